"""Runs profport beside LLVM 22's tools, and prints time and peak memory as ratios. Needs Linux.

docs/internals/performance.md describes the method, and the inputs.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ..pairing import library
from . import inputs

Command = Sequence[str | Path]
SMALL_SIZE = 1_000
SIZES = (100_000, 1_000_000)
PACK_SIZES = (1_000, 10_000)
CROWD_SIZES = (10_000, 100_000)
PROFDATA = "llvm-profdata-22"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


@dataclass(frozen=True)
class Run(Cost):
    # `seconds` is the elapsed time. This is the user and system time of all threads.
    cpu_seconds: float


@dataclass(frozen=True)
class Job:
    title: str
    folder: Path
    ours: Command
    # LLVM's ways of doing the job, of which the fastest counts.
    theirs: Sequence[Command] = ()


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.cores = sorted(os.sched_getaffinity(0))

    def generated(self, name: str, generate: Callable[..., None], *arguments: object) -> Path:
        folder: Path = self.options.cache / name
        if not folder.is_dir():
            print(f"generating {folder}", file=sys.stderr)
            draft = folder.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            # In a process of its own, since a child's peak memory starts from the size of its parent.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(generate, draft, *arguments).result()
            draft.rename(folder)
        return folder

    def profile_jobs(self, size: int) -> Iterator[Job]:
        profport, example = self.options.profport, self.options.profport.parent / "examples" / "make_it_fit"
        for kind, generate, source in (
            ("globals", inputs.profiles, self.options.linux),
            ("locals", inputs.local_profiles, self.options.linux),
            ("qt", inputs.write_qt_profiles, self.options.qt),
        ):
            folder, what = self.generated(f"{kind}-{size}", generate, source, size), f"{size:,} {kind}"
            first, second = "first.profdata", "second.profdata"
            yield Job(f"show, {what}", folder, [profport, "show", first], [[PROFDATA, "show", first]])
            overlap = [PROFDATA, "overlap", first, second]
            yield Job(f"check, {what}", folder, [profport, "check", first, second], [overlap])
            yield Job(f"diff, {what}", folder, [profport, "diff", first, second], [overlap])
            remap = [PROFDATA, "merge", first, "--remapping-file=pairs.txt", "-o", "out"]
            yield Job(f"remap, {what}", folder, [profport, "remap", first, "--rules=pairs.txt", "-o", "out"], [remap])
            merge = ["merge", first, second, "-o", "out"]
            yield Job(f"merge, {what}", folder, [profport, *merge], self.at_any_thread_count(merge))
            yield Job(f"explain, {what}", folder, [profport, "explain", "run", first, second])
            # The example checks, remaps and checks again.
            script = f"{' '.join(overlap)} && {PROFDATA} merge {first} -o out && {PROFDATA} overlap out {second}"
            yield Job(f"library, {what}", folder, [example, first, second, "out"], [["sh", "-c", script]])

    def create_pack_job(self, function_count: int) -> Job:
        profport = self.options.profport
        directory = self.generated(f"pack-{function_count}", inputs.write_trained_program, profport, function_count)
        pack = [profport, "pack", "-o", "out", "--from", "trained", "app.profraw"]
        merge = [PROFDATA, "merge", "-o", "out", "app.profraw"]
        return Job(f"pack, {function_count:,} functions", directory, pack, [merge])

    def raw_job(self, files: int) -> Job:
        folder = self.generated("raw", inputs.raw_files, self.options.linux)
        merge = ["merge", str(files), "-o", "out"]
        # The larger job only shows growth.
        theirs = self.at_any_thread_count(merge) if files == inputs.RAW_FILES else []
        return Job(f"merge, {files:,} raw files", folder, [self.options.profport, *merge], theirs)

    def names_job(self) -> Job:
        folder = self.generated("names", inputs.name_lists, self.options.linux, self.options.macos)
        cxxmap = ["llvm-cxxmap-22", "-r", "rules.txt", "linux.txt", "macos.txt"]
        return Job(
            "check, against the macOS library",
            folder,
            [self.options.profport, "check", "linux.profdata", self.options.macos],
            [cxxmap],
        )

    def crowd_jobs(self, size: int) -> Iterator[Job]:
        for kind in inputs.CROWDS:
            # The records of one name cannot share a hash.
            for is_one_hash in (False,) if kind == "namesakes" else (False, True):
                folder = self.generated(f"{kind}-{size}-{is_one_hash}", inputs.crowd, kind, size, is_one_hash)
                title = f"{size:,} {kind}{' with one CFG hash' if is_one_hash else ''}"
                profport, files = self.options.profport, ["first.profdata", "second.profdata"]
                yield Job(f"check, {title}", folder, [profport, "check", *files])
                yield Job(f"remap, {title}", folder, [profport, "remap", *files, "-o", "out"])

    def at_any_thread_count(self, merge: Command) -> list[Command]:
        counts = {min(2**power, len(self.cores)) for power in range(8)}
        return [[PROFDATA, *merge, "-j", str(threads)] for threads in sorted(counts)]

    def compare(self, job: Job) -> Cost:
        """Prints the row of `job` if it has a peer, and returns profport's CPU time and peak memory."""
        # The commands alternate, so that load on the machine slows all of them.
        commands = [job.ours, *job.theirs]
        rounds = [[run_once(command, job.folder) for command in commands] for _ in range(self.options.runs)]
        own_runs, peer_runs = [runs[0] for runs in rounds], [run for runs in rounds for run in runs[1:]]
        ours = get_min_cpu_cost(own_runs)
        if peer_runs:
            theirs = get_min_cpu_cost(peer_runs)
            elapsed_ratio = min(run.seconds for run in peer_runs) / min(run.seconds for run in own_runs)
            ratios = f"{theirs.seconds / ours.seconds:.2g}", f"{elapsed_ratio:.2g}"
            print_row(job.title, ours, theirs, *ratios, f"{ours.megabytes / theirs.megabytes:.0%}")
        return ours

    def run(self) -> None:
        tenfold = [
            *zip(*map(self.profile_jobs, SIZES)),
            (self.raw_job(inputs.RAW_FILES), self.raw_job(10 * inputs.RAW_FILES)),
            (self.create_pack_job(PACK_SIZES[0]), self.create_pack_job(PACK_SIZES[1])),
            *zip(*map(self.crowd_jobs, CROWD_SIZES)),
        ]
        jobs = [*self.profile_jobs(SMALL_SIZE), *(job for pair in tenfold for job in pair), self.names_job()]
        print_header("job", "profport", "LLVM", "speed by CPU time", "speed by elapsed time", "share of the memory")
        costs = {job.title: self.compare(job) for job in jobs if re.search(self.options.only, job.title)}
        print_header("job", "a tenth of the input", "all of it", "growth in time", "growth in memory")
        for small, large in tenfold:
            if (part := costs.get(small.title)) and (full := costs.get(large.title)):
                growth = full.seconds / part.seconds, full.megabytes / part.megabytes
                print_row(large.title, part, full, *(f"{factor:.1f}" for factor in growth))


def get_min_cpu_cost(runs: Sequence[Run]) -> Cost:
    fastest = min(runs, key=lambda run: run.cpu_seconds)
    return Cost(fastest.cpu_seconds, fastest.megabytes)


def run_once(command: Command, folder: Path) -> Run:
    log = folder / "log"
    with log.open("w") as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    # A check that fails or is inconclusive has still done its job.
    if child.returncode not in ((0, 1, 3) if command[1] == "check" else (0,)):
        sys.exit(f"{command} ended with status {child.returncode}; see {log}")
    (folder / "out").unlink(missing_ok=True)
    return Run(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def report(options: argparse.Namespace) -> None:
    wheels = options.work / "wheels"
    options.cache = options.work / "speed"
    options.linux, options.macos = (
        library(wheels, "ll-linux", "libllvmlite.so"),
        library(wheels, "ll-mac", "libllvmlite.dylib"),
    )
    options.qt = library(wheels, "qt-linux", "libQt6Core.so.6")
    Benchmark(options).run()
