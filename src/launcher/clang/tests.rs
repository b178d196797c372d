//! The driver's answers about command lines, and the route that each takes.

use std::path::Path;

use super::Plan;
use super::job::Abilities;
use super::route::{Route, choose};
use crate::ir::capture::Side;
use crate::launcher::call::Call;
use crate::launcher::caveat::Caveat;
use crate::launcher::words::Quoting;

const ABLE: Abilities = Abilities {
    prints_to_folder: true,
    reads_pipe: true,
    defines_macro: true,
    heeds_loop_locations: false,
    newest_profile: 12,
};

/// The plan for these commands, which are quoted as the driver quotes them.
fn plan_of(abilities: Abilities, banner: &str, commands: &[&str]) -> Plan {
    let mut answer = banner.as_bytes().to_vec();
    for command in commands {
        answer.extend(
            b"\n "
                .iter()
                .copied()
                .chain(command.split(' ').flat_map(|it| Quoting::Posix.quoted(it.as_bytes()))),
        );
    }
    let mut plan = Plan::read(&answer, &Call::parse(&["clang".into()], Path::new("")).unwrap().unwrap());
    plan.jobs.iter_mut().for_each(|job| job.abilities = abilities);
    plan
}

fn plan(commands: &[&str]) -> Plan {
    plan_of(ABLE, "clang version 19.1.0", commands)
}

fn route(abilities: Abilities, options: &str) -> String {
    let job = format!("clang -cc1 -triple x86_64-linux-gnu -emit-obj -O2 {options} -o a.o -x c a.c");
    match choose(&plan_of(abilities, "", &[&job])) {
        Route::Aside(reason) => reason,
        route => format!("{route:?}"),
    }
}

#[test]
fn each_option_takes_its_route_for_a_reason() {
    for (options, expected) in [
        (
            "-Wall -I /include -D A=1 -dependency-file a.d -exception-model=sjlj -mllvm -x86-asm-syntax=intel",
            "Pipe",
        ),
        ("-gcodeview -gno-column-info -debug-info-kind=constructor", "Pipe"),
        ("-fopenmp", "OpenMP"),
        ("-emit-llvm-bc -flto=thin", "would keep the added locations"),
        ("-fnext-years-option", "`-fnext-years-option`: it is not known"),
        ("-fnext-years-option -fopenmp -flto=thin -debug-info-kind=line-tables-only", "Pipe"),
        ("-mllvm -pgo-instrument-entry -debug-info-kind=limited", "may move counters"),
    ] {
        let found = route(ABLE, options);
        assert!(found.contains(expected), "{options}: {found}");
    }
}

#[test]
fn the_route_follows_what_the_compiler_can_do() {
    let heeding = Abilities { heeds_loop_locations: true, ..ABLE };
    assert!(route(heeding, "-w").contains("loops"));
    assert_eq!(route(heeding, "-debug-info-kind=limited"), "Pipe");
    assert!(route(Abilities { reads_pipe: false, ..ABLE }, "-w").contains("cannot print"));
}

#[test]
fn the_drivers_jobs_say_whether_a_call_can_take_a_profile() {
    let call = Call::parse(&["clang".into()], Path::new("")).unwrap().unwrap();
    for (command, exemption, is_optimized) in [
        ("ld -o app a.o", Some("it only links"), false),
        ("clang -cc1 -emit-obj -O2 -o a.o -x c a.c", None, true),
        ("clang -cc1 -emit-obj -O2 -O0 -o a.o -x c a.c", None, false),
        ("clang -cc1 -emit-obj -O2 -E -o a.i -x c a.c", Some("it compiles no source to code"), false),
        (
            "clang -cc1 -emit-obj -fcuda-is-device -o a.o -x c a.c",
            Some("it compiles IR, or code for a device"),
            false,
        ),
    ] {
        let invocation = plan(&[command]).describe(&call);
        assert_eq!((invocation.exemption, invocation.is_optimized), (exemption, is_optimized), "{command}");
    }
}

#[test]
fn a_job_starts_from_its_source_and_ends_in_its_product() {
    let plan = plan(&[
        "clang -cc1 -emit-module-interface -O2 -o m.pcm -x c++ m.cppm",
        "clang -cc1 -emit-obj -O2 -o /tmp/m-1.o -x pcm m.pcm",
        "clang -cc1 -emit-obj -O2 -fcuda-is-device -o k.o -x cuda k.cu",
        "clang -cc1 -emit-obj -emit-pch -o h.pch -x c++ h.cxx",
        "clang -cc1as -o s.o s.s",
        "ld -o app /tmp/m-1.o k.o s.o",
        "dsymutil -o app.dSYM app",
    ]);
    let [job] = &plan.jobs[..] else { panic!("{plan:?}") };
    assert_eq!([&job.source, &job.product], ["m.cppm", "app"]);
    assert_eq!(choose(&plan), Route::Aside("it runs the compiler several times".into()));
}

#[test]
fn of_several_architectures_the_first_is_captured() {
    let jobs = ["arm64", "x86_64"]
        .map(|arch| format!("clang -cc1 -triple {arch} -emit-obj -O2 -o {arch}.o -x c a.c"));
    let plan = plan(&[&jobs[0], &jobs[1], "lipo -create -output a.o arm64.o x86_64.o"]);
    let (jobs, caveats) = plan.units();
    assert!(matches!(jobs[..], [job] if job.has(&["-triple arm64"]) && job.product == Path::new("a.o")));
    assert_eq!(caveats, [(Caveat::SeveralArchitectures, "a.c".into())]);
}

#[test]
fn an_origin_has_the_options_that_matter_no_path_and_the_release_whose_profiles_it_reads() {
    let job = "clang -cc1 -emit-obj -O2 -D LEVEL=3 -D ROOT=\"/home/me\" -I /home/me -Wall -fprofile-instrument=llvm \
               -mllvm --disable-vp=true -target-feature -sse4a -o a.o -x c /home/me/a.c";
    let origin = plan_of(ABLE, "Apple clang version 17.0.0 (clang-1700.0.13.3)", &[job]).jobs[0].origin();
    assert_eq!((&*origin.version, origin.llvm, origin.side), ("17.0.0", 19, Side::Trained));
    let expected = ["-DLEVEL=3", "-DROOT", "-O2", "-mllvm -disable-vp", "-target-feature -sse4a"];
    assert_eq!(Vec::from_iter(origin.options), expected);
}
