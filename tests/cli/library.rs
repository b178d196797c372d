//! The library's public functions, beyond the example in its documentation.

use profport::{ErrorKind, Inputs, Limits};

use crate::port::{TO_WINDOWS, with_captures};

#[test]
fn porting_gives_the_figures_of_the_command() {
    let scratch = with_captures();
    let mut inputs = Inputs::new(scratch.path("linux.profdata"), [scratch.path("windows")]);
    inputs.from = Some(scratch.path("linux"));
    let ported = profport::port(&inputs, &scratch.path("out")).unwrap();
    let report = scratch.profport(TO_WINDOWS.iter().chain(&["--format", "json"])).exits(0).json();
    let share = |part: &str| {
        100.0 * report["weight"][part].as_f64().unwrap() / report["profile"]["weight"].as_f64().unwrap()
    };
    assert!(ported.lost_percent > 0.0);
    assert_eq!(
        [ported.exact_percent, ported.inferred_percent, ported.lost_percent],
        ["exact", "inferred", "left_out"].map(share)
    );
}

#[test]
fn a_limit_that_is_not_a_number_is_refused() {
    let scratch = with_captures();
    let inputs = Inputs::new(scratch.path("linux.profdata"), [scratch.path("windows")]);
    let mut limits = [Limits::default(); 2];
    (limits[0].max_loss, limits[1].max_new_loss) = (f64::NAN, f64::NAN);
    for limits in limits {
        assert_eq!(profport::check(&inputs, limits).unwrap_err().kind(), ErrorKind::Incompatible);
    }
}

#[test]
fn a_check_gives_every_figure_that_its_limits_test() {
    let scratch = with_captures();
    let arguments = ["linux.profdata", "windows", "--from", "linux"];
    let report = scratch.check_report(arguments);
    scratch.write("baseline", scratch.check_report(["linux.profdata", "linux"]).to_string());
    let mut inputs = Inputs::new(scratch.path("linux.profdata"), [scratch.path("windows")]);
    inputs.from = Some(scratch.path("linux"));
    let check = profport::check_since(&inputs, &scratch.path("baseline"), Limits::default()).unwrap();
    assert!((check.estimated_percent.unwrap() - report["estimated_percent"].as_f64().unwrap()).abs() < 1e-9);
    assert_eq!([check.newly_lost_percent, check.gone_cold_percent], [Some(check.lost_percent), Some(0.0)]);
}
