#!/usr/bin/env python3
"""Remakes the dumps and profiles in fixtures/heuristics from each folder's source file. Needs clang 22."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

CASES = Path(__file__).resolve().parents[1] / "fixtures" / "heuristics"
DUMPING = ["-gline-tables-only", "-gcolumn-info", "-mllvm", "-print-after=pgo-instr-gen,ctx-instr-gen"]


def trimmed(dump: str) -> str:
    """Leaves out what a capture does not read, and what names this machine."""
    dump = re.sub(r", (align \d+|!(tbaa|llvm\.loop|range|noundef) !\d+)| +; preds.*| #\d+| noundef| dso_local", "", dump)
    dump = re.sub(r", (checksumkind|checksum|scopeLine|flags|spFlags|unit|type|atom\w+|keyInstructions): [^,)]+", "", dump)
    kept = r"source_filename|target triple|@|define|[ }]|[\w.]+:|!\d+ = (distinct )?!(DI(Subp|Loc|File|Lex)|\{!\"branch)"
    kept += "|; Function Attrs: noinline"
    dump = re.sub(r"; Function Attrs:.* noinline.*", "; Function Attrs: noinline", dump)
    return "".join(line for line in dump.splitlines(keepends=True) if re.match(kept, line))


def remake(source: Path, scratch: Path) -> None:
    program, raw = scratch / "program", scratch / "run.profraw"
    compiler = ["clang++-22" if source.suffix == ".cpp" else "clang-22", "-O2", "-w", "-fprofile-generate", *DUMPING]
    compiler += ["-fdebug-compilation-dir=.", "-include", "../prelude.h", source.name, "-o", str(program)]
    extra = re.findall(r"^// Target flags: (.*)", source.read_text(), re.MULTILINE)
    for build, flags in [("trained", []), ("target", ["-DTARGET", *" ".join(extra).split()])]:
        dump = subprocess.run(compiler + flags, cwd=source.parent, capture_output=True, text=True, check=True).stderr
        source.with_name(f"{build}.ll").write_text(trimmed(dump))
        subprocess.run([program], env={"LLVM_PROFILE_FILE": raw}, check=True)
        profile = source.with_name(f"{build}.proftext")
        subprocess.run(["llvm-profdata-22", "merge", "--text", str(raw), "-o", str(profile)], check=True)
        profile.write_text(re.sub(r"^#.*\n", "", profile.read_text(), flags=re.MULTILINE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"])
    with tempfile.TemporaryDirectory() as scratch:
        for name in parser.parse_args().names:
            for source in sorted(CASES.glob(f"{name}/case.c*")):
                remake(source, Path(scratch))


if __name__ == "__main__":
    main()
