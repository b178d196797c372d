#!/usr/bin/env python3
"""Fills a folder for each fuzz target with sound inputs, made from the fixtures: seed.py PROFPORT FOLDER."""

import hashlib
import lzma
import subprocess
import sys
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
SHAPES = FIXTURES / "raw/shapes.profraw"
LINUX, MSVC = "--target=x86_64-linux-gnu", "--target=x86_64-pc-windows-msvc"

RARE_TEXT = """:csir
:entry_first
:temporal_prof_traces
1
2
3
f,a.c;g,
f
0x1000000000000001
1
18446744073709551615
a.c;g
2
2
0
9
$2
0xa1
3
3
0
1
2
f:5
** External Symbol **:1
1
1
1
8:5
2
1
1
_ZTV1a:4
"""

RARE_RULES = """profport-rules 1
main "a b"
rename _Z1fv ?f@@YAXXZ 0x1f
copy main other
reference f g
path calc.cpp C:\\src\\calc.cpp
name 3foo N1a1bE
type l x
encoding 1fv 1gv
"""

RUST_NAMES = [
    "a.0123456789abcdef-cgu.0;_ZN4core3ptr28drop_in_place$LT$a..Item$GT$17h0123456789abcdefE",
    "_RINvNtCs1234_4core3ptr13drop_in_placeNtCs5678_1a4ItemEBz_",
]

# Small enough to mutate quickly, with a select, a switch, value sites, an inlined call and unwinding.
SOURCE = """
struct Guard { ~Guard(); };
static int twice(int n) { return n > 9 ? n : 2 * n; }
int run(int (*step)(int), char *to, int n) {
  Guard guard;
  for (int i = 0; i < n; i++)
    switch (step(i)) {
      case 1: n = twice(n); break;
      case 2: __builtin_memset(to, 0, n); break;
    }
  return n;
}
"""

Seeds = Iterator[tuple[str, bytes]]


def run(*command: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, check=True, capture_output=True)


def profiles(profport: Path, scratch: Path) -> Seeds:
    yield "raw", SHAPES.read_bytes()
    yield "raw", SHAPES.read_bytes() * 2
    rare, out = scratch / "rare", scratch / "out"
    rare.write_text(RARE_TEXT)
    for source in (SHAPES, FIXTURES / "calc/linux.profdata", rare):
        yield "text", run(profport, "merge", "--text", source).stdout
        for llvm in (14, 17, 18, 23):
            run(profport, "merge", "-o", out, f"--for-llvm={llvm}", source)
            yield "indexed", out.read_bytes()


def names_and_rules() -> Seeds:
    namesakes = defaultdict(list)
    for listing in sorted(FIXTURES.glob("names/*.txt")):
        for line in listing.read_text().splitlines():
            function, name = line.split(" ", 1)
            namesakes[function].append(name)
    for first, *others in namesakes.values():
        for other in others:
            yield "names", f"{first}\n{other}".encode()
    yield "names", "\n".join(RUST_NAMES).encode()
    yield "names", b"_ZN6holderIPKcEC2Ev\nholder<const char *>::holder"
    yield "rules", RARE_RULES.encode()
    for path in ROOT.glob("rules/*.txt"):
        yield "rules", path.read_bytes()


def unit_contents(unit: bytes) -> bytes:
    """What src/ir/capture/format compresses, after a signature line, a version, two sized fields and a checksum."""
    at = unit.index(b"\n") + 5
    for _ in ("fingerprint", "origin"):
        at += 4 + int.from_bytes(unit[at : at + 4], "little")
    return zlib.decompress(unit[at + 4 :])


def block_contents(stored: bytes) -> Iterator[bytes]:
    """What each sealed block holds: a block is a checksum of 8 bytes and a raw LZMA2 stream."""
    while stored:
        stream = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
        yield stream.decompress(stored[8:])
        stored = stream.unused_data


def packs() -> Seeds:
    yield from (("packs", path.read_bytes()) for path in sorted(FIXTURES.glob("calc/*.profpack")))
    pack = (FIXTURES / "calc/both-version-4.profpack").read_bytes()
    head_end = 40 + int.from_bytes(pack[20:24], "little")
    head = next(block_contents(pack[40:head_end]))
    # The head has a copy of each block's checksum, and the first block follows the index.
    first_block = next(at for at in range(head_end, len(pack), 8) if pack[at : at + 8] in head)
    for place, contents in enumerate([head, *block_contents(pack[first_block:])]):
        yield "packs", bytes([place]) + contents
    for version in (1, 2):
        receipt = (FIXTURES / f"calc/windows-version-{version}.profreceipt").read_bytes()
        yield "receipts", receipt
        yield "receipts", next(block_contents(receipt[23:]))


def builds(profport: Path, scratch: Path) -> Seeds:
    source, built = scratch / "run.cpp", scratch / "run.o"
    source.write_text(SOURCE)
    compiler: list[str | Path] = ["clang++-22", "-O2", "-c", source, "-o", built]
    dump = ["-gline-tables-only", "-gcolumn-info", "-mllvm", "-print-after=pgo-instr-gen,ctx-instr-gen"]
    units: list[bytes] = []
    for target in (LINUX, MSVC):
        yield "ir", run(*compiler, target, "-fprofile-generate", *dump).stderr
        capture = scratch / f"capture{len(units)}"
        run(profport, "capture", "-o", capture, "--", *compiler, target)
        units.append(next(capture.rglob("*.profunit")).read_bytes())
    yield "captures", units[0]
    contents = [unit_contents(unit) for unit in units]
    for pair in (contents, contents[::-1]):
        yield "captures", b"".join(unit.ljust(max(map(len, pair)), b"\0") for unit in pair)

    for target in (LINUX, MSVC, "--target=arm64-apple-macos", "--target=i686-linux-gnu"):
        for option in ("-fprofile-generate", "-g"):
            run(*compiler, target, option)
            yield "binaries", built.read_bytes()
    run("ar", "rcS", scratch / "run.a", built, FIXTURES / "calc/linux-instrumented.o")
    for path in (scratch / "run.a", *FIXTURES.glob("calc/*.dll")):
        yield "binaries", path.read_bytes()


def main() -> None:
    profport, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for target, seed in (*profiles(profport, scratch), *names_and_rules(), *builds(profport, scratch), *packs()):
            (folder / target).mkdir(parents=True, exist_ok=True)
            (folder / target / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)


if __name__ == "__main__":
    main()
