//! Checks a profile against a build, remaps it, and lists the heaviest functions that are still lost.
//!
//!     cargo run --example make_it_fit -- fixtures/calc/linux.profdata fixtures/calc/windows-instrumented.dll out.profdata

use std::error::Error;
use std::path::PathBuf;

use profport::{Inputs, Limits};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [profile, target, output] = &arguments[..] else {
        return Err("usage: make_it_fit PROFILE TARGET OUTPUT".into());
    };

    let inputs = Inputs::new(profile, [target]);
    let before = profport::check(&inputs, Limits::default())?;
    for warning in profport::remap(&inputs, output)? {
        eprintln!("warning: {warning}");
    }
    let after = profport::check(&Inputs::new(output, [target]), Limits::default())?;

    println!("lost: {:.1}% before, {:.1}% after", before.lost_percent, after.lost_percent);
    for record in after.records.iter().filter(|record| record.status != "applies").take(5) {
        println!("{:>12}  {:<12} {}", record.weight, record.status, record.name.escape_ascii());
    }
    Ok(())
}
