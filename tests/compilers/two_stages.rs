//! Porting a profile with a context-sensitive stage, and adding that stage again as docs/reference/pack.md says.

use crate::support::{Outcome, Scratch};

const SOURCE: &str = "
volatile unsigned in;
__attribute__((noinline)) void crunch(int n) { for (int i = 0; i < n; i++) if ((in + i) % 3) in += i; }
int main(void) { for (int i = 0; i < 500; i++) crunch(i); return 0; }
";

fn run(scratch: &Scratch, command: &str) -> Outcome {
    match command.split(' ').collect::<Vec<_>>()[..] {
        ["profport", ref words @ ..] => scratch.profport(words).exits(0),
        ref words => scratch.tool(words[0], &words[1..]),
    }
}

/// Builds with `options`, runs, and merges the run into `output` with the files in `earlier`.
fn train(scratch: &Scratch, options: &str, earlier: &str, output: &str) {
    run(scratch, &format!("clang-22 -O2 -Werror app.c -o app {options}"));
    run(scratch, &format!("env LLVM_PROFILE_FILE={output}.profraw ./app"));
    run(scratch, &format!("profport merge -o {output} {earlier}{output}.profraw")).omits("warning");
}

#[test]
fn the_ir_part_is_ported_and_a_second_stage_fits_on_top() {
    let scratch = Scratch::new();
    scratch.write("app.c", SOURCE);
    run(&scratch, "profport capture -o capture -- clang-22 -O2 -fprofile-generate -c app.c");
    train(&scratch, "-fprofile-generate", "", "first");
    train(&scratch, "-fprofile-use=first -fcs-profile-generate", "first.profraw ", "both");

    for command in ["port both capture --from capture -o ported", "pack -o pack --from capture both"] {
        run(&scratch, &format!("profport {command}")).complains("omits 2 context-sensitive records");
    }
    run(&scratch, "profport merge -o unpacked pack");
    for taken in ["ported", "unpacked"] {
        assert_eq!(scratch.as_llvm_reads(22, taken), scratch.as_llvm_reads(22, "first"), "{taken}");
    }
    let only_second = scratch.profport("port both.profraw capture --from capture".split(' '));
    only_second.exits(2).complains("only the second stage");

    train(&scratch, "-fprofile-use=ported -fcs-profile-generate", "ported ", "again");
    let compile =
        "clang-22 -O2 -Werror -fprofile-use=again -mllvm -pgo-warn-missing-function -S -emit-llvm app.c -o -";
    run(&scratch, compile).says("CSProfileSummary");
}
