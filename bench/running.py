"""Runs a program natively, under Wine or under qemu, and counts what it executes."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .cross import PLATFORMS
from .settings import Setting
from .workspace import Command, Workspace, digest, run, step

# Debian's `wine` is a script, which valgrind would measure in place of the program.
WINE_LOADER = "/usr/lib/wine/wine64"
# Fixed, since Cachegrind would otherwise take the host's.
CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]


@dataclass(frozen=True)
class Measurement:
    instructions: int
    by_function: Mapping[str, int]
    cache_misses: int
    """Of the instruction cache; 0 unless it was simulated."""
    code_size: int
    checksum: str


def execute(
    workspace: Workspace, setting: Setting, command: Command, cwd: Path, env: Mapping[str, str], tool: Command = ()
) -> str:
    if setting.processor == "aarch64":
        return run(["qemu-aarch64", *tool, *command], cwd, env)
    if setting.system != "windows":
        return run([*tool, *command], cwd, env)
    wine = {"WINEPREFIX": str(workspace.folder / "wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
    # Otherwise the loader starts itself again, out of valgrind's sight.
    return run([*tool, WINE_LOADER, *command], cwd, {**wine, "WINELOADERNOEXEC": "1", **env})


def measure(workspace: Workspace, setting: Setting, command: Command, cwd: Path, has_cache: bool) -> Measurement:
    """`command` starts with the image. For Windows it ends with a number of rounds."""
    image = _under_fixed_length(workspace, Path(command[0]))
    command = [image, *command[1:]]

    def counted(words: Command, name: str) -> tuple[Counter[str], int, str]:
        counts, printed = image.with_name(f"{name}.counts"), image.with_name(f"{name}.printed")
        tool = _counter(workspace, setting, counts, has_cache)

        def make() -> None:
            if setting.system == "windows":
                # This starts Wine's services, which would otherwise be forked under valgrind.
                execute(workspace, setting, words, cwd, {})
            printed.write_text(execute(workspace, setting, words, cwd, {"COUNTS_FILE": str(counts)}, tool))

        step(printed, [*words, has_cache], make)
        return *_read_counts(counts, has_cache), printed.read_text().strip()

    by_function, misses, checksum = counted(command, "workload")
    if setting.system == "windows":
        by_function.subtract(counted([*command[:-1], "0"], "start-up")[0])
    sections = re.findall(r"^\.text\S*\s+(\d+)", run(["llvm-size-22", "-A", image]), re.MULTILINE)
    return Measurement(by_function.total(), by_function, misses, sum(map(int, sections)), checksum)


def _under_fixed_length(workspace: Workspace, image: Path) -> Path:
    """The length of a program's path moves its stack, and with that the instructions of `memcmp` and its like."""
    link = workspace.folder / "links" / digest(str(image.parent))
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(image.parent)
    return link / image.name


def _counter(workspace: Workspace, setting: Setting, counts: Path, has_cache: bool) -> Command:
    if setting.processor == "aarch64":
        plugin, source = workspace.folder / "qemu_counter.so", PLATFORMS / "qemu_counter.c"
        step(plugin, [source], lambda: run(["clang-22", "-O2", "-shared", "-fPIC", source, "-o", plugin]))
        return ["-cpu", "neoverse-n1", "-plugin", plugin]
    simulation = ["--cache-sim=yes", *CACHES] if has_cache else ["--cache-sim=no"]
    return ["valgrind", "--tool=cachegrind", "--demangle=no", *simulation, f"--cachegrind-out-file={counts}"]


def _read_counts(counts: Path, has_cache: bool) -> tuple[Counter[str], int]:
    """From Cachegrind's format: the instructions of each function, and all misses of the instruction cache."""
    by_function, function, misses = Counter[str](), "", 0
    for line in counts.read_text().splitlines():
        if line.startswith("fn="):
            function = line[3:].split(".llvm.")[0]
        elif line[:1].isdigit():
            fields = line.split()
            by_function[function] += int(fields[1])
            misses += int(fields[2]) if has_cache else 0
    return by_function, misses
