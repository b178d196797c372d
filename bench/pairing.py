"""Measures pairing by name on Qt and on LLVM's library, with LLVM's own demanglers as the judge.

The libraries come from wheels, which are downloaded once. They have no profile, so one is made
from the Linux symbols, with synthetic counts.
"""

import argparse
import json
import re
import subprocess
import sys
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

WHEELS = {
    "qt-linux": ("PyQt6-Qt6==6.7.3", "manylinux_2_28_x86_64"),
    "qt-mac": ("PyQt6-Qt6==6.7.3", "macosx_11_0_arm64"),
    "qt-win": ("PyQt6-Qt6==6.7.3", "win_amd64"),
    "ll-linux": ("llvmlite==0.49.0", "manylinux2014_x86_64"),
    "ll-mac": ("llvmlite==0.50.0", "macosx_12_0_arm64"),
    "ll-win": ("llvmlite==0.50.0", "win_amd64"),
}
# What the two demanglers print differently, and what the platforms spell differently, in order.
SPELLINGS = [
    (r"\[abi:\w+\]|\b(class|struct|enum|union|noexcept|__cdecl|__ptr64)\b|__(1|cxx11|fs)::|_V2::", ""),
    (r"\b(long long|__int64)\b", "long"),
    (r"__va_list_tag", "char"),
    (r"\b(_iobuf|__sFILE)\b", "_IO_FILE"),
    (r"\(void\)", "()"),
    (r"\(\w[\w:]*\)(?=-?\d)|(?<=\d)(ull|ul|ll|u|l)\b", ""),
    (r"\btrue\b", "1"),
    (r"\bfalse\b", "0"),
    (r"\s+", ""),
    (r"\*const(?=[,)])", "*"),
]


def run(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=False).stdout


def library(work: Path, wheel: str, name: str) -> Path:
    folder = work / wheel
    if not folder.exists():
        package, platform = WHEELS[wheel]
        options = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.12", "--platform", platform]
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", *options, "-d", folder, package], check=True)
        zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder)
    return next(path for path in folder.rglob(name) if path.is_file())


def functions(binary: Path, *options: str) -> list[str]:
    """The C++ functions of an ELF or Mach-O file."""
    rows = (line.split() for line in run("llvm-nm-22", "--defined-only", *options, binary).splitlines())
    names = {re.sub(r"^__Z|@.*", lambda m: "_Z" * (m[0] == "__Z"), row[2]) for row in rows if row[1] in "TtWw"}
    return sorted(name for name in names if name.startswith("_Z") and "." not in name)


def plain(text: str) -> str:
    for pattern, replacement in SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text


def demangled_itanium(names: list[str]) -> dict[str, str]:
    """Each name's signature, without the result type that a template's has."""
    lines = "\n".join(names) + "\n"
    whole, short = (run("llvm-cxxfilt-22", *flags, stdin=lines).splitlines() for flags in ([], ["-p"]))
    return {name: text[max(text.find(start + "("), 0) :] for name, text, start in zip(names, whole, short)}


def demangled_msvc(names: list[str]) -> dict[str, str]:
    parts = ("access-specifier", "calling-convention", "member-type")
    options = [f"--no-{part}" for part in parts]
    lines = "\n".join(names) + "\n"
    with_result, without = (run("llvm-undname-22", *options, *more, stdin=lines) for more in ([], ["--no-return-type"]))
    signatures = {}
    for long, short in zip(with_result.split("\n\n"), without.split("\n\n")):
        (name, _, text), brief = long.partition("\n"), short.partition("\n")[2]
        # `--no-return-type` also drops the results of callbacks, so it only tells where the name starts.
        if "(" in brief and not name.startswith("??_"):
            signatures[name] = text[max(text.find(brief.partition("(")[0]), 0) :]
    return signatures


def qualified_name(signature: str) -> str:
    depth = 0
    for place in range(signature.rfind(")"), -1, -1):
        depth += {")": 1, "(": -1}.get(signature[place], 0)
        if depth == 0:
            return plain(signature[:place])
    return signature


def overloads(signatures: dict[str, str]) -> dict[str, set[str]]:
    grouped = defaultdict(set)
    for signature in signatures.values():
        grouped[qualified_name(signature)].add(signature)
    return grouped


def write_profile(path: Path, names: Iterable[str]) -> Path:
    path.write_text(":ir\n" + "".join(f"{name}\n1\n1\n100\n\n" for name in names))
    return path


def check(profport: str, *arguments: str | Path) -> Any:
    return json.loads(run(profport, "check", "--format", "json", *arguments))


def counterparts(report: Any) -> dict[str, str]:
    return {it["name"]: it["counterpart"]["name"].split(";")[-1] for it in report["records"] if it["counterpart"]}


def measure_qt(profport: str, work: Path, module: str, platform: str) -> None:
    ours = demangled_itanium(functions(library(work, "qt-linux", f"libQt6{module}.so.6"), "-D"))
    ours = {name: text for name, text in ours.items() if not name.startswith("_ZT")}
    if platform == "MSVC":
        target = library(work, "qt-win", f"Qt6{module}.dll")
        theirs = demangled_msvc(re.findall(r"Name: (\?\S+)", run("llvm-readobj-22", "--coff-exports", target)))
    else:
        target = library(work, "qt-mac", f"Qt{module}")
        theirs = demangled_itanium(functions(target, "--extern-only"))
    found = counterparts(check(profport, write_profile(work / "qt.proftext", ours), target))
    our_overloads, their_overloads = overloads(ours), overloads(theirs)
    comparable = {
        text for name, group in our_overloads.items() if len(group) == len(their_overloads[name]) for text in group
    }
    # The variants of a constructor or destructor are one function to a demangler.
    pairs = {(ours[name], theirs[other]) for name, other in found.items() if name in ours and other in theirs}
    unpaired = comparable - {text for text, _ in pairs}
    sources = defaultdict(set)
    for text, other in pairs:
        sources[other].add(text)
    doubtful = [(text, other) for text, other in pairs if plain(text) != plain(other) or len(sources[other]) > 1]
    share = 100 - 100 * len(unpaired) / len(comparable)
    print(
        f"Qt {module}, {platform}: {share:.2f}% of {len(comparable)} paired; {len(doubtful)} of {len(pairs)} pairs to read"
    )
    print("".join(f"  unpaired: {text}\n" for text in sorted(unpaired)), end="")
    print("".join(f"  read: {text}\n     = {other}\n" for text, other in sorted(doubtful)), end="")


def measure_llvm(profport: str, work: Path) -> None:
    dylib = library(work, "ll-mac", "libllvmlite.dylib")
    ours, theirs = functions(library(work, "ll-linux", "libllvmlite.so")), functions(dylib)
    profile, rules = write_profile(work / "llvm.proftext", ours), work / "fragments.txt"
    rules.write_text("name St St3__1\n")
    for name, names in (("old.txt", ours), ("new.txt", theirs)):
        (work / name).write_text("\n".join(names) + "\n")
    rows = (
        line.split() for line in run("llvm-cxxmap-22", "-r", rules, work / "old.txt", work / "new.txt").splitlines()
    )
    renames, shared = {old: new for old, new in rows if old != new}, set(ours) & set(theirs)
    # llvm-cxxmap ignores thunk offsets and linkage, and so also breaks up pairs that the compiler finds as they are.
    expected = {old: new for old, new in renames.items() if not {old, new} & shared}
    print(f"llvm-cxxmap: {len(renames)} renames, {len(renames) - len(expected)} from or to a name that both sides have")
    for label, options in (("built-in rules", []), ("its fragment rule too", ["--rules", str(rules)])):
        report = check(profport, profile, dylib, *options)
        found = counterparts(report)
        missed = [old for old, new in expected.items() if found.get(old) != new]
        print(f"LLVM, macOS, {label}: {report['summary']['renamed']['records']} renames of {len(ours)} names,", end=" ")
        print(f"with {len(expected) - len(missed)} of llvm-cxxmap's other {len(expected)}")
        print("".join(f"  missed: {old}\n     -> {found.get(old)}\n" for old in missed[:20]), end="")

    start = time.monotonic()
    report = check(profport, profile, library(work, "ll-win", "llvmlite.dll"), "--top", "1")
    print(f"LLVM, stripped MSVC DLL: {report['lost_percent']}% certainly lost, in {time.monotonic() - start:.2f} s")


def report(options: argparse.Namespace) -> None:
    profport, wheels = str(options.profport), options.work / "wheels"
    for module in ("Core", "Gui", "Widgets"):
        for platform in ("MSVC", "macOS"):
            measure_qt(profport, wheels, module, platform)
    measure_llvm(profport, wheels)
