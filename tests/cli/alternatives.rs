//! Targets that stand for each other get a verdict each, and the parts of one program form a union.

use serde_json::json;

use crate::support::{Scratch, text_profile};

/// Writes a profile in which `hot` has nearly all of the weight, and targets of (name, CFG hash).
fn with_targets(targets: &[(&str, &[(&str, u64)])]) -> Scratch {
    let scratch = Scratch::new();
    let trained: [(_, _, &[u64]); 4] =
        [("main", 1, &[1]), ("util", 1, &[1]), ("a.c;hot", 1, &[98]), ("other", 1, &[0])];
    scratch.write("profile", text_profile(&trained));
    for (file, functions) in targets {
        scratch.write(
            file,
            text_profile(&Vec::from_iter(functions.iter().map(|&(name, hash)| (name, hash, &[0][..])))),
        );
    }
    scratch
}

#[test]
fn a_variant_that_fits_does_not_hide_one_that_does_not() {
    let base = [("main", 1), ("util", 1), ("a.c;hot", 1)];
    for hot in [("a.c;hot", 2), ("avx/a.c;hot", 1), ("a.c;hot_avx", 1)] {
        let scratch = with_targets(&[("base", &base), ("avx", &[("main", 1), ("util", 1), hot])]);
        let report = scratch.check_report(["profile", "base", "avx"]);
        let verdicts = [0, 1].map(|at| &report["targets"][at]["alternative"]["verdict"]);
        assert_eq!(json!([report["verdict"], verdicts]), json!(["fail", ["pass", "fail"]]), "{hot:?}");
        scratch.profport(["check", "profile", "avx", "base"]).exits(1).says("and avx has the worst result");
    }
}

#[test]
fn libraries_form_a_union_with_each_variant() {
    let program = [("main", 1), ("util", 1), ("new", 1)];
    let scratch =
        with_targets(&[("one", &program), ("two", &program), ("library", &[("a.c;hot", 1), ("util", 1)])]);
    scratch.profport(["check", "profile", "one", "two", "library", "--max-loss", "0"]).exits(0);
    scratch
        .profport(["check", "profile", "one", "library", "--max-loss", "0"])
        .exits(0)
        .omits("alternatives");
}

#[test]
fn programs_that_were_trained_together_share_the_profile() {
    let [one, two] = ["a.c;hot", "other"].map(|own| [("main", 1), ("util", 1), (own, 1)]);
    let scratch = with_targets(&[("one", &one), ("two", &two)]);
    scratch.profport(["check", "profile", "one", "two", "--max-loss", "0"]).exits(0);
}
