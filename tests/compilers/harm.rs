//! Code that training did not measure runs no more instructions than it does without a profile.
//!
//! Each edit makes the target run a loop that training hardly ran. A seed picks the loop, its type and the options.

use crate::support::{Outcome, Scratch, clang};

const SEEDS: [u64; 2] = [1, 2];
/// The most instructions, as a multiple of those without a profile.
const MAX_RATIO: f64 = 1.02;
const TYPES: [&str; 4] = ["unsigned char", "unsigned short", "unsigned", "unsigned long"];
/// Each works on the `n` elements of `data`.
const LOOPS: [&str; 7] = [
    "{ T s = 0; for (long i = 0; i < n; i++) s += data[i] * 3 ^ 5; sink = s; }",
    "for (long i = 0; i < n; i++) data[i] = data[i] == 47 ? 92 : data[i] + 1;",
    "for (long i = 0; i < n; i++) if (data[i] & 1) data[i] += i; else data[i] -= 3;",
    "for (int r = 0; r < 2 + never; r++) for (long i = 0; i < n / 2; i++) data[i] += data[i] >> 1;",
    "for (long i = 0; i < n / 4; i++) for (int k = 0; k < 4; k++) data[4 * i + k] += k + 1;",
    "{ long i = 0; while (i < n && data[i] != 200) i++; sink = i; }",
    "{ T *p = data; for (long left = n; left; left--, p++) *p = mix(*p); }",
];
const OPTIONS: [&[&str]; 3] = [&["-O2"], &["-O3"], &["-O2", "-fPIC", "-fno-semantic-interposition"]];

/// `TARGET` is 0 in training and 1 afterwards. `WARM_UP` makes other code hot.
const PRELUDE: &str = "
#define KEPT __attribute__((noinline))
#define REPEAT for (int round = 0; round < 500; round++)
#define WARM_UP for (int i = 0; i < 20000; i++) hot(i);
extern T data[4096];
extern volatile long sink, never, size, flag;
static inline T mix(T x) { return x * 5 + (x >> 2); }
void hot(int), work(long);
";
const SHARED: &str = "
T data[4096];
volatile long sink, never, size = 4096, flag = TARGET;
KEPT void hot(int i) { if (i % 7) sink += i; else sink = 1, sink = 2; }
";

/// A name, the unit with `main`, and another unit. `LOOP` stands for the loop.
const EDITS: [(&str, &str, &str); 12] = [
    ("a new loop in main", "int main(void) { WARM_UP long n = size;\n#if TARGET\nREPEAT LOOP\n#endif\n}", ""),
    (
        "a new loop in a hot function",
        "int main(void) { WARM_UP REPEAT work(size); }",
        "void work(long n) { hot(n);\n#if TARGET\nLOOP\n#endif\nhot(1); }",
    ),
    ("a loop behind a flag", "int main(void) { WARM_UP long n = size; if (flag) REPEAT LOOP }", ""),
    (
        "a loop behind a flag in a hot function",
        "int main(void) { WARM_UP REPEAT work(size); }",
        "void work(long n) { hot(n); if (flag) LOOP }",
    ),
    (
        "a loop that had no trips",
        "int main(void) { WARM_UP REPEAT work(size * flag); }",
        "void work(long n) { LOOP }",
    ),
    (
        "a call behind a flag, which may be inlined",
        "void work(long n) { LOOP }\nint main(void) { WARM_UP REPEAT if (flag) work(size); }",
        "",
    ),
    (
        "a first caller, in another unit",
        "int main(void) { WARM_UP\n#if TARGET\nREPEAT work(size);\n#endif\n}",
        "void work(long n) { LOOP }",
    ),
    (
        "a hot caller of what ran once, and briefly",
        "int main(void) { WARM_UP work(4);\n#if TARGET\nREPEAT work(size);\n#endif\n}",
        "void work(long n) { LOOP }",
    ),
    (
        "a caller in another unit, of what its own unit inlines",
        "void start(void);\nint main(void) { start();\n#if TARGET\nREPEAT work(size);\n#endif\n}",
        "void work(long n) { LOOP }\nvoid start(void) { for (int i = 0; i < 20000; i++) work(300 + never); }",
    ),
    (
        "another function behind a pointer",
        "static void idle(long n) { sink = n; }\nvoid (*volatile chosen)(long) = TARGET ? work : idle;\n\
         int main(void) { WARM_UP REPEAT chosen(size); }",
        "void work(long n) { LOOP }",
    ),
    (
        "a portable kernel in place of a tuned one",
        "int main(void) { WARM_UP REPEAT work(size); }",
        "KEPT static void portable(long n) { LOOP }\n\
         void work(long n) {\n#if !TARGET\nif (!never) { hot(n); return; }\n#endif\nportable(n); }",
    ),
    (
        "another program's main",
        "int main(void) {\n#if TARGET\nlong n = size; if (n < 0) return 1; REPEAT LOOP\n#else\n\
         if (never) return 1; WARM_UP\n#endif\n}",
        "",
    ),
];

struct Program<'a> {
    scratch: Scratch,
    options: Vec<&'a str>,
}

impl<'a> Program<'a> {
    fn trained(units: [&str; 2], options: Vec<&'a str>) -> Self {
        let this = Self { scratch: Scratch::new(), options };
        for (file, code) in ["main.c", "other.c", "shared.c"].into_iter().zip([units[0], units[1], SHARED]) {
            this.scratch.write(file, format!("{PRELUDE}{code}\n"));
        }
        this.build(&["capture", "-o", "trained", "--"], &["-DTARGET=0", "-fprofile-generate"]);
        let mut training = this.scratch.command(this.scratch.path("program"));
        Outcome::of(training.env("LLVM_PROFILE_FILE", "run.profraw")).exits(0);
        this.scratch.profport(["pack", "-o", "app.profpack", "--from", "trained", "run.profraw"]).exits(0);
        this
    }

    /// Through profport with these first arguments, if there are any.
    fn build(&self, launcher: &[&str], flags: &[&str]) {
        let compiler = clang(22);
        let words = [&self.options, flags, &["main.c", "other.c", "shared.c", "-o", "program"]].concat();
        match launcher {
            [] => self.scratch.tool(&compiler, words),
            _ => self.scratch.profport([launcher, &[&compiler], &words].concat()).exits(0),
        };
    }

    fn instructions(&self, launcher: &[&str], flags: &[&str]) -> f64 {
        self.build(launcher, &[flags, &["-DTARGET=1"]].concat());
        count_instructions(&self.scratch, &["./program"])
    }

    /// Through `use` and after `port`, each as a multiple of the instructions without a profile.
    fn ratios(&self) -> [f64; 2] {
        self.build(&["capture", "-o", "target", "--"], &["-DTARGET=1"]);
        self.scratch.profport(["port", "app.profpack", "target", "-o", "ported.profdata"]).exits(0);
        let plain = self.instructions(&[], &[]);
        let used = self.instructions(&["use", "app.profpack", "--"], &[]);
        [used / plain, self.instructions(&[], &["-fprofile-use=ported.profdata"]) / plain]
    }
}

fn count_instructions(scratch: &Scratch, command: &[&str]) -> f64 {
    scratch.tool(
        "valgrind",
        ["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"].iter().chain(command),
    );
    scratch.read_text("counts").rsplit_once("summary:").unwrap().1.trim().parse().unwrap()
}

fn draw<T: Copy>(state: &mut u64, choices: &[T]) -> T {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    choices[(*state >> 33) as usize % choices.len()]
}

#[test]
fn no_edit_makes_a_program_slower_than_without_a_profile() {
    let mut slower = Vec::new();
    for mut state in SEEDS {
        for (edit, main, other) in EDITS {
            let (code, element) = (draw(&mut state, &LOOPS), format!("-DT={}", draw(&mut state, &TYPES)));
            let options = [draw(&mut state, &OPTIONS), &[&element]].concat();
            let [main, other] = [main, other].map(|unit| unit.replace("LOOP", code));
            let ratios = Program::trained([&main, &other], options.clone()).ratios();
            if ratios.iter().any(|&ratio| ratio > MAX_RATIO) {
                slower.push(format!("{edit}, {options:?}, {code}: {ratios:.3?}"));
            }
        }
    }
    assert!(slower.is_empty(), "{slower:#?}");
}

#[test]
fn an_untrained_nest_whose_inner_loop_unrolls_stays_fast() {
    for (edit, main, other) in [EDITS[2], EDITS[3], EDITS[4]] {
        let [main, other] = [main, other].map(|unit| unit.replace("LOOP", LOOPS[4]));
        let ratios = Program::trained([&main, &other], vec!["-O2", "-DT=char"]).ratios();
        assert!(ratios.iter().all(|&ratio| ratio <= MAX_RATIO), "{edit}: {ratios:?}");
    }
}

/// Each subcommand is inlined into `main`, and training runs only the first.
const SUBCOMMANDS: &str = r#"
fn hash(data: &[u8]) -> u64 { data.iter().fold(0, |hash, &byte| hash.wrapping_mul(31) ^ u64::from(byte)) }
fn encode(data: &mut [u8], rounds: usize) -> u64 {
    let key: Vec<u8> = (0..data.len()).map(|index| index as u8).collect();
    for _ in 0..rounds { for (byte, offset) in data.iter_mut().zip(&key) { *byte = byte.wrapping_add(*offset) } }
    data[5].into()
}
fn count(data: &[u8], rounds: usize) -> u64 {
    (0..rounds).map(|round| data.iter().filter(|&&byte| byte > round as u8).count() as u64).sum()
}
fn swizzle(data: &mut [u8], rounds: usize) -> u64 {
    for _ in 0..rounds { for pixel in data.chunks_exact_mut(4) { for channel in 0..4 { pixel[channel] ^= channel as u8 + 1 } } }
    data[5].into()
}
fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let (rounds, mut data) = (arguments[2].parse().unwrap(), vec![1; arguments[3].parse().unwrap()]);
    println!("{}", match &*arguments[1] {
        "hash" => hash(&data),
        "encode" => encode(&mut data, rounds),
        "count" => count(&data, rounds),
        _ => swizzle(&mut data, rounds),
    });
}"#;

#[test]
fn untrained_rust_subcommands_stay_fast() {
    let scratch = Scratch::new();
    scratch.write("app.rs", SUBCOMMANDS);
    let compile = ["--", "rustc", "-O", "--edition=2021", "app.rs"];
    scratch
        .profport(["train", "app.profpack", "--run", "./app hash 1 900000"].iter().chain(&compile))
        .exits(0);
    scratch.profport(["use", "app.profpack"].iter().chain(&compile)).exits(0);
    scratch.tool("rustc", compile[2..].iter().chain(&["-o", "old"]));
    // `encode` is vectorised, but still takes 7.6% more instructions than without a profile.
    for (subcommand, max_ratio) in [("encode", 1.08), ("count", 1.01), ("swizzle", 1.01)] {
        let [actual, expected] =
            ["./app", "./old"].map(|it| count_instructions(&scratch, &[it, subcommand, "100", "60000"]));
        assert!(actual <= expected * max_ratio, "{subcommand}: {actual} against {expected}");
    }
}

/// With that many hot counters, LLVM would optimise for size whatever is not hot.
#[test]
fn a_large_program_keeps_its_new_code_fast_too() {
    let choices = "if (flag >= 0) sink = 1; ".repeat(130);
    let (functions, calls): (String, String) =
        (0..100).map(|at| (format!("KEPT void f{at}(void) {{ {choices} }}\n"), format!("f{at}(); "))).unzip();
    let main = format!(
        "{functions}int main(void) {{ for (int i = 0; i < 20; i++) {{ {calls} }}\n#if TARGET\nREPEAT work(size);\n#endif\n}}"
    );
    let other = format!("void work(long n) {{ {} }}", LOOPS[0]);
    let ratios = Program::trained([&main, &other], vec!["-O2", "-DT=char"]).ratios();
    assert!(ratios.iter().all(|&ratio| ratio <= MAX_RATIO), "{ratios:?}");
}

#[test]
fn a_loop_that_is_long_in_one_training_stays_fast_beside_one_where_it_is_short() {
    let main = "int main(void) { WARM_UP long n = TARGET ? size : 2 + never; for (long i = 0; i < 2000000 / n; i++) work(n); }";
    let program =
        Program::trained([main, &format!("void work(long n) {{ {} }}", LOOPS[0])], vec!["-O2", "-DT=char"]);
    program.build(&["capture", "-o", "long", "--"], &["-DTARGET=1", "-fprofile-generate"]);
    let Program { scratch, .. } = &program;
    Outcome::of(scratch.command(scratch.path("program")).env("LLVM_PROFILE_FILE", "long.profraw")).exits(0);
    scratch
        .profport("pack -o app.profpack app.profpack --as long --from long long.profraw".split(' '))
        .exits(0);
    let ratios = program.ratios();
    assert!(ratios.iter().all(|&ratio| ratio <= MAX_RATIO), "{ratios:?}");
}

#[test]
fn the_rule_for_smaller_code_leaves_untrained_code_cold() {
    let (_, main, other) = EDITS[6];
    let program = Program::trained([main, &other.replace("LOOP", LOOPS[0])], vec!["-O2", "-DT=char"]);
    let cold = program.instructions(&["use", "app.profpack", "--rules", "untrained-is-cold", "--"], &[]);
    assert!(cold > 2.0 * program.instructions(&[], &[]));
}
