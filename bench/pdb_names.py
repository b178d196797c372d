"""Measures the names that `remap` reconstructs from a PDB, against those that clang gives the same functions.

The target is compiled for the MSVC ABI with MinGW's headers, so no SDK is needed. It is never run.
"""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import cross, programs, running
from .builds import Build, Pgo
from .settings import LINUX, WINDOWS
from .workspace import Workspace, print_header, print_row, run, step

PROGRAMS = {it.name: it for it in (programs.CONTAINERS, programs.MESHOPTIMIZER, programs.GLSLANG, programs.PROTOBUF)}
# These make MinGW's headers take clang for GCC.
GCC_MACROS = ["-fgnuc-version=12", "-U_MSC_VER", "-D__MINGW32__", "-D__MINGW64__", "-D__declspec=__declspec"]
MSVC_FLAGS = ["--target=x86_64-pc-windows-msvc", "-fno-ms-compatibility", "-fno-delayed-template-parsing", *GCC_MACROS]
# Without a runtime library, the linker cannot resolve native thread-local storage.
MSVC_FLAGS += ["-femulated-tls"]


def compile_for_msvc(build: Build, name: str, flags: Sequence[str]) -> dict[str, Path]:
    """Returns the object of each source file."""
    headers = [flag for flag in cross.compile_flags(WINDOWS, is_cxx=True) if flag != cross.MINGW]
    headers += ["-nostdlibinc", "-idirafter/usr/x86_64-w64-mingw32/include"]
    commands, root = build.compile_commands(build.folder / name, [*MSVC_FLAGS, *headers, *flags]), build.root
    commands = [command for command in commands if "OSDependent/Unix" not in command[-3]]

    def compile_unit(command: list[str]) -> tuple[str, Path]:
        return command[-3], step(Path(command[-1]), [command], lambda: run(command, root))

    with ThreadPoolExecutor(build.workspace.jobs) as pool:
        return dict(pool.map(compile_unit, commands))


def train(build: Build) -> Path:
    command = build.command(build.image(Pgo("generate", "profile-generate")), build.program.training)
    raw, profile = build.folder / "generate" / "run.profraw", build.folder / "generate" / "merged.profdata"

    def run_workload() -> None:
        running.execute(build.workspace, build.setting, command, build.root, {"LLVM_PROFILE_FILE": str(raw)})
        run(["llvm-profdata-22", "merge", raw, "-o", profile])

    return step(profile, command, run_workload)


def link_dll(build: Build) -> Path:
    objects, dll = compile_for_msvc(build, "msvc", ["-g", "-gcodeview"]).values(), build.folder / "msvc.dll"
    options = ["/dll", "/noentry", "/nodefaultlib", "/debug", "/force:unresolved", f"/out:{dll}"]
    return step(dll, list(objects), lambda: run(["lld-link-22", *options, *objects]))


def list_compiler_names(build: Build) -> set[str]:
    """Returns the PGO name of every function that the front end emits or declares, before any is inlined."""
    names = set()
    for source, bitcode in compile_for_msvc(build, "bitcode", ["-emit-llvm", "-Xclang=-disable-llvm-passes"]).items():
        for line in run(["llvm-nm-22", bitcode]).splitlines():
            kind, symbol = line.split()[-2:]
            names.add(f"{source};{symbol}" if kind == "t" else symbol)
    return names


def run_check(build: Build, profile: Path, target: Path) -> Any:
    command: list[str | Path] = [build.workspace.profport, "check", "--format=json", profile, target]
    # A verdict other than a pass is a result, and no failure.
    return json.loads(run(["sh", "-c", '"$@"; [ $? != 2 ]', "sh", *command]))


def measure_program(build: Build) -> None:
    profile, dll, expected_names = train(build), link_dll(build), list_compiler_names(build)
    compile_for_msvc(build, "msvc-instrumented", ["-fprofile-generate"])
    instrumented, remapped = build.folder / "msvc-instrumented", build.folder / "remapped.profdata"
    total_weight = run_check(build, profile, dll)["profile"]["weight"]

    def measure_applying_share(target: Path) -> str:
        run([build.workspace.profport, "remap", profile, target, "-o", remapped])
        return f"{run_check(build, remapped, instrumented)['summary']['applies']['weight'] / total_weight:.1%}"

    shares = [measure_applying_share(target) for target in (instrumented, dll)]
    # The last `remap` was from the DLL, so this lists the names that it wrote.
    publics = set(re.findall(r"`(.+)`", run(["llvm-pdbutil-22", "dump", "-publics", dll.with_suffix(".pdb")])))
    records = run_check(build, remapped, dll)["records"]
    written = [record for record in records if "?" in record["name"] and record["name"] not in publics]
    wrong = [record for record in written if record["name"] not in expected_names]
    exact_share = 1 - sum(it["weight"] for it in wrong) / max(sum(it["weight"] for it in written), 1)
    print_row(build.program.name, *shares, len(written), len(wrong), f"{exact_share:.2%}")
    for record in wrong:
        print(f"  wrong, {record['weight'] / total_weight:.2%} of the weight: {record['name']}", file=sys.stderr)


def report(options: argparse.Namespace) -> None:
    figures = ["applies, from instrumented objects", "from the PDB", "names reconstructed", "wrong", "exact, by weight"]
    print_header(["program"], figures)
    for name in options.program or PROGRAMS:
        measure_program(Build(Workspace.of(options), PROGRAMS[name], LINUX))
