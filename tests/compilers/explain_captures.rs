//! What `check` and `explain` add when both builds are captured.

use serde_json::json;

use crate::support::Scratch;

const PROGRAM: &str = "volatile int a, b;
__attribute__((noinline)) void grown(int n) {
#ifdef TARGET
  if (n < 0) b = 0;
#endif
  if (n % 4 == 0) a = n;
}
#ifdef TARGET
#define HINTED(condition) __builtin_expect(condition, 0)
#else
#define HINTED(condition) (condition)
#endif
__attribute__((noinline)) void hinted(int n) {
  if (HINTED(n >= 10)) a = n; else { b = n; b = 0; }
}
int main(void) { for (int n = 0; n < 100; ++n) { grown(n); hinted(n); } }
";

#[test]
fn branches_that_differ_are_shown_with_their_counts() {
    let scratch = Scratch::new();
    scratch.write("x.c", PROGRAM);
    let compile = ["--", "clang-22", "-O2", "-fprofile-generate=raw", "-c", "x.c"];
    scratch.profport(["capture", "-o", "wanted"].iter().chain(&compile).chain(&["-DTARGET"])).exits(0);
    scratch.profport(["capture", "-o", "trained"].iter().chain(&compile)).exits(0);
    scratch.tool("clang-22", ["-fprofile-generate", "x.o", "-o", "x"]);
    scratch.tool(scratch.path("x"), [""; 0]);
    scratch.tool("llvm-profdata-22", ["merge", "raw", "-o", "p"]);
    let run =
        |command: &[&str]| scratch.profport(command.iter().chain(&["p", "wanted", "--from", "trained"]));

    run(&["check"])
        .exits(1)
        .says("grown (blocks 3 to 5)")
        .says("misapplied hinted")
        .says("profport port p wanted --from trained");
    let branches =
        |function| run(&["explain", function, "--format", "json"]).json()["functions"][0]["branches"].clone();
    let line = |line, change, before, after| json!([{"line": line, "inlined_from": null, "change": change, "before": before, "after": after}]);
    // Training says nothing of a new branch but how often it is reached.
    let taken = branches("grown")[0]["after"][0][0].as_u64().unwrap();
    assert_eq!(branches("grown"), line(4, "only target", json!([]), json!([[taken, 100 - taken]])));
    assert_eq!(branches("hinted"), line(14, "misread", json!([[10, 90]]), json!([[90, 10]])));
    run(&["explain", "hinted"]).exits(0).says("14 misread 10/90 90/10");
}
