"""Generates the benchmark's inputs, the same on every run. Names are LLVM's own; counts are synthetic."""

import hashlib
import random
import re
import struct
import subprocess
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

RAW_FILES = 200
# With their names and value sites, these make a raw file of 1.7 MB.
RAW_RECORDS = 11_500
FUNCTIONS_PER_UNIT = 250


@dataclass(frozen=True)
class Record:
    name: str
    cfg_hash: int
    counters: list[int]
    # The callees of its one indirect call, each with a count, if it has such a call.
    calls: dict[str, int] | None = None

    def text(self) -> str:
        lines = [self.name, self.cfg_hash, len(self.counters), *self.counters]
        if self.calls is not None:
            lines += [1, 0, 1, len(self.calls), *(f"{name}:{count}" for name, count in self.calls.items())]
        return "\n".join(map(str, lines)) + "\n"


def cxx_functions(library: Path, *nm_options: str) -> list[str]:
    """The mangled names of a library's functions, without the underscore that Mach-O adds."""
    listing = subprocess.check_output(["llvm-nm-22", "--defined-only", *nm_options, library], text=True)
    symbols = (line.split()[1:] for line in listing.splitlines())
    names = {"_" + name.lstrip("_") for kind, name in symbols if kind in "tTW" and "." not in name}
    return sorted(name for name in names if name.startswith("_Z"))


def in_namespace(name: str, namespace: str) -> str:
    return name.replace("4llvm", f"{len(namespace)}{namespace}")


def many_names(library: Path, count: int, namespace: str = "ll") -> list[str]:
    """`count` distinct names: those that mention `llvm`, again and again under other namespaces."""
    names = [name for name in cxx_functions(library) if "4llvm" in name]
    random.Random(0).shuffle(names)
    return [in_namespace(names[i % len(names)], f"{namespace}{i // len(names):02}") for i in range(count)]


def records(names: list[str], run: int) -> Iterator[Record]:
    """One training run. A function has the same shape in every run, and two in three never run."""
    shapes, counts = random.Random(0), random.Random(1 + run)
    for name in names:
        cfg_hash, counters = shapes.getrandbits(60), 1 + int(shapes.expovariate(1 / 6))
        callees = shapes.sample(names, 2) if shapes.random() < 0.1 else None
        scale = int(10 ** counts.uniform(0, 7)) if counts.random() < 1 / 3 else 0
        calls = None if callees is None else {callee: scale for callee in callees if scale}
        yield Record(name, cfg_hash, [int(scale * counts.random()) for _ in range(counters)], calls)


def write_indexed(path: Path, contents: Iterable[Record]) -> None:
    text = path.with_suffix(".proftext")
    with text.open("w") as out:
        out.write(":ir\n")
        out.writelines(record.text() for record in contents)
    subprocess.run(["llvm-profdata-22", "merge", text, "-o", path], check=True)
    text.unlink()


def edited(contents: Iterable[Record]) -> Iterator[Record]:
    """A later build: of each hundred functions, two have another CFG and one has given way to a new one."""
    for index, record in enumerate(contents):
        if index % 100 == 0:
            yield replace(record, name=f"_Z12added{index:07}v")
        else:
            yield replace(record, cfg_hash=record.cfg_hash ^ 1) if index % 50 == 1 else record


def profiles(folder: Path, library: Path, count: int) -> None:
    """A profile, one of a later build, and pairs that rename every function."""
    names = many_names(library, count)
    write_indexed(folder / "first.profdata", records(names, 0))
    write_indexed(folder / "second.profdata", edited(records(names, 1)))
    with (folder / "pairs.txt").open("w") as out:
        out.writelines(f"{old} {new}\n" for old, new in zip(names, many_names(library, count, "mm")))


def local_records(symbols: list[str], count: int) -> Iterator[Record]:
    """Each symbol once as a global, and then as a static of many files. Sizes and counts have long tails."""
    draw = random.Random(1)
    for index in range(count):
        copy, at = divmod(index, len(symbols))
        size, has_run = min(2000, int(2 * draw.paretovariate(1.1))), draw.random() < 0.3
        cfg_hash = draw.getrandbits(60)
        counters = [int(draw.paretovariate(0.5)) % 10**10 if has_run else 0 for _ in range(size)]
        calls = {symbols[at - 1]: 90, symbols[at - 2]: 10} if has_run and draw.random() < 0.3 else None
        yield Record(f"lib{copy}/f{at % 997}.cpp;" * (copy > 0) + symbols[at], cfg_hash, counters, calls)


def local_profiles(folder: Path, library: Path, count: int) -> None:
    """The same three files as `profiles` makes."""
    contents = list(local_records(cxx_functions(library), count))
    write_indexed(folder / "first.profdata", contents)
    write_indexed(folder / "second.profdata", edited(contents))
    with (folder / "pairs.txt").open("w") as out:
        out.writelines(f"{record.name} {record.name}2\n" for record in contents)


def generate_qt_records(symbols: list[str], record_count: int, run: int) -> Iterator[Record]:
    """Repeats `symbols` in other namespaces. A quarter of the functions are static, and half of them ran."""
    shapes, counts = random.Random(7), random.Random(8 + run)
    for index in range(record_count):
        copy, symbol_index = divmod(index, len(symbols))
        prefix = f"../../src/module{copy}/file{symbol_index // 40}.cpp;" if shapes.random() < 0.25 else ""
        name = prefix + re.sub("^_ZNK?", rf"\g<0>5qt{copy:03}", symbols[symbol_index])
        cfg_hash, counter_count = shapes.getrandbits(60), 1 + int(shapes.lognormvariate(1, 1.2))
        scale = int(counts.lognormvariate(5, 4)) if shapes.random() < 0.5 else 0
        has_call = shapes.random() < 0.15
        calls = {name: scale} if scale else {}
        counters = [counts.randint(0, scale) for _ in range(counter_count)]
        yield Record(name, cfg_hash, counters, calls if has_call else None)


def write_qt_profiles(directory: Path, qt_core: Path, record_count: int) -> None:
    """Writes the same three files as `profiles`. This input is held out: never use it to tune profport."""
    libraries = sorted(qt_core.parent.glob("libQt6*.so.6"))
    exported = {name.partition("@")[0] for library in libraries for name in cxx_functions(library, "--dynamic")}
    symbols = sorted(name for name in exported if name.startswith("_ZN"))
    write_indexed(directory / "first.profdata", generate_qt_records(symbols, record_count, 0))
    write_indexed(directory / "second.profdata", edited(generate_qt_records(symbols, record_count, 1)))
    with (directory / "pairs.txt").open("w") as out:
        for record in generate_qt_records(symbols, record_count, 0):
            out.write(f"{record.name} {record.name.replace('5qt', '5qu', 1)}\n")


def write_trained_program(directory: Path, profport: Path, function_count: int) -> None:
    """Generates a C program, and writes its capture and the raw profile of one run."""
    shapes, unit_count = random.Random(0), function_count // FUNCTIONS_PER_UNIT
    for unit in range(unit_count):
        lines = ["extern volatile unsigned sink;"]
        for index in range(FUNCTIONS_PER_UNIT):
            moduli = shapes.choices(range(2, 30), k=shapes.randint(1, 8))
            body = "".join(f"  if (n % {modulus} == 0) sink += {modulus};\n" for modulus in moduli)
            lines.append(f"__attribute__((noinline)) static void f{index}(unsigned n) {{\n{body}}}")
        calls = " ".join(f"f{index}(n);" for index in range(FUNCTIONS_PER_UNIT))
        lines.append(f"void run{unit}(unsigned n) {{ {calls} }}")
        (directory / f"unit{unit}.c").write_text("\n".join(lines))
    calls = " ".join(f"void run{unit}(unsigned); run{unit}(n);" for unit in range(unit_count))
    main = f"volatile unsigned sink; int main(void) {{ for (unsigned n = 0; n < 1000; n++) {{ {calls} }} }}"
    (directory / "main.c").write_text(main)
    sources = sorted(path.name for path in directory.glob("*.c"))
    build = ["clang-22", "-O2", "-fprofile-generate", *sources, "-o", "app"]
    subprocess.run([profport, "capture", "-o", "trained", "--", *build], cwd=directory, check=True)
    subprocess.run(["./app"], cwd=directory, env={"LLVM_PROFILE_FILE": "app.profraw"}, check=True)


def name_lists(folder: Path, linux: Path, macos: Path) -> None:
    """The two libraries' names and the rules for llvm-cxxmap, and a profile of the Linux names."""
    names = cxx_functions(linux)
    write_indexed(folder / "linux.profdata", records(names, 0))
    (folder / "linux.txt").write_text("\n".join(names))
    (folder / "macos.txt").write_text("\n".join(cxx_functions(macos)))
    (folder / "rules.txt").write_text("name St3__1 St\nname St7__cxx11 St\ntype l x\ntype m y\n")


def leb128(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + leb128(number >> 7)


def raw_profile(contents: list[Record], names: bytes) -> bytes:
    """Raw version 10, as an x86-64 program writes it."""
    address = {record.name: 0x40_0000 + 16 * index for index, record in enumerate(contents)}
    data, counters, values = bytearray(), bytearray(), bytearray()
    for record in contents:
        pointers = (len(counters) - len(data), 0, address[record.name], 0)
        data += hashlib.md5(record.name.encode()).digest()[:8]
        data += struct.pack("<Q4qIH10x", record.cfg_hash, *pointers, len(record.counters), record.calls is not None)
        counters += struct.pack(f"<{len(record.counters)}Q", *record.counters)
        if record.calls is not None:
            values += struct.pack("<4IQ", 24 + 16 * len(record.calls), 1, 0, 1, len(record.calls))
            values += b"".join(struct.pack("<2Q", address[name], n) for name, n in record.calls.items())
    sizes = (0, len(contents), 0, len(counters) // 8, 0, 0, 0, len(names))
    header = struct.pack("<16Q", 0xFF6C7072_6F667281, 1 << 56 | 10, *sizes, 0, 0, 0, 0, 0, 2)
    return b"".join([header, data, counters, names, bytes(-len(names) % 8), values])


def raw_files(folder: Path, library: Path) -> None:
    """Runs of one program, and a folder with ten links to each."""
    names, chunks = sorted(many_names(library, RAW_RECORDS)), b""
    for start in range(0, len(names), 100):
        plain = "\x01".join(names[start : start + 100]).encode()
        packed = zlib.compress(plain)
        chunks += leb128(len(plain)) + leb128(len(packed)) + packed
    few, many = folder / str(RAW_FILES), folder / str(10 * RAW_FILES)
    few.mkdir()
    many.mkdir()
    for run in range(RAW_FILES):
        path = few / f"{run}.profraw"
        path.write_bytes(raw_profile(list(records(names, run)), chunks))
        for link in range(10):
            (many / f"{link}-{run}.profraw").hardlink_to(path)


# Functions that are hard to tell apart: the names of the n-th in the profile and in the target.
CROWDS: dict[str, Callable[[int], tuple[str, str]]] = {
    "overloads": lambda n: (f"_Z1f7T{n:06}", f"?f@@YAXUT{n:06}@@@Z"),
    "instances": lambda n: (f"_Z1fI7T{n:06}Evm", f"??$f@UT{n:06}@@@@YAX_K@Z"),
    "statics": lambda n: (f"/src/f{n}.c;init", f"C:\\src\\f{n}.c;init"),
    "rust-instances": lambda n: (f"_ZN3app1f17h{2 * n:016x}E", f"_ZN3app1f17h{2 * n + 1:016x}E"),
    "namesakes": lambda _: ("_Z1fv", "?f@@YAXXZ"),
}


def crowd(folder: Path, kind: str, count: int, is_one_hash: bool) -> None:
    for side, file in enumerate(("first.profdata", "second.profdata")):
        members = (Record(CROWDS[kind](n)[side], 1 if is_one_hash else 1 + n, [1 + n]) for n in range(count))
        write_indexed(folder / file, members)
