"""Times `pack`, `port` and `use` on a very large C++ program, made of copies of Luau. Needs Linux."""

import argparse
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ..builds import Build
from ..programs import LUAU
from ..settings import LINUX, WINDOWS
from ..workspace import Workspace
from . import copies
from .tools import Command, Cost, print_header, print_row, run_once

COPIES = (1, 5, 25, 50)
MANY_THREADS = 64
# One in this many of Luau's units is compiled.
UNIT_STEP = 5


def generated(folder: Path, sources: list[Path], count: int) -> Path:
    if not (folder / "trained.profdata").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        # In a process of its own, since a child's peak memory starts from the size of its parent.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(copies.program, folder, sources[0], sources[1], sources[2], count).result()
    return folder


def launcher_cost(command: Command, folder: Path) -> Cost:
    """The processor time of a compilation, and the peak memory of the launcher alone, which the compiler's would hide."""
    megabytes, before = 0.0, os.times()
    with subprocess.Popen(command, cwd=folder) as child:
        while child.poll() is None:
            with contextlib.suppress(OSError, IndexError):
                megabytes = int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text())[0]) / 1024
            time.sleep(0.01)
    if child.returncode != 0:
        sys.exit(f"{command} ended with status {child.returncode}")
    after = os.times()
    return Cost(after.children_user + after.children_system - before.children_user - before.children_system, megabytes)


def time_whole_program(options: argparse.Namespace, folders: list[Path]) -> None:
    print_header("job", "functions", "units", "all cores", f"{MANY_THREADS} threads")
    pack = ["pack", "-o", "app.profpack", "--from", "trained", "trained.profdata"]
    port = ["port", "trained.profdata", "target", "--from", "trained", "-o", "out"]
    for job in (pack, port):
        for folder in folders:
            starts: list[Command] = [[], ["env", f"RAYON_NUM_THREADS={MANY_THREADS}"]]
            costs = [run_once([*start, options.profport, *job], folder) for start in starts]
            shown = json.loads(subprocess.check_output([options.profport, "show", "--format=json", folder / pack[2]]))
            print_row(job[0], f"{shown['pack']['functions']:,}", f"{len(os.listdir(folder / 'trained')):,}", *costs)


def time_units(options: argparse.Namespace, target: Build, small: Path, large: Path) -> None:
    print_header("unit", "its own pack", "the largest pack", "ratio of times")
    for words in target.compile_commands(options.cache, [])[::UNIT_STEP]:
        commands = [[options.profport, "use", folder / "app.profpack", "--", *words] for folder in (small, large)]
        rounds = [[launcher_cost(command, target.root) for command in commands] for _ in range(options.runs)]
        own, largest = (min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds))
        print_row(Path(words[-3]).name, own, largest, f"{largest.seconds / own.seconds:.2f}")


def report(options: argparse.Namespace) -> None:
    options.cache = options.work / "speed"
    trained, target = (Build(Workspace.of(options), LUAU, setting) for setting in (LINUX, WINDOWS))
    target.profile()
    sources = [trained.profile(), trained.capture, target.capture]
    folders = [generated(options.cache / f"copies-{count}", sources, count) for count in COPIES]
    time_whole_program(options, folders)
    time_units(options, target, folders[0], folders[-1])
