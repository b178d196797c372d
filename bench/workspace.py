"""The benchmark's working folder, its tools, and steps that are redone only when their inputs change."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
Command = Sequence[str | Path]


def full_path(text: str) -> Path:
    return Path(text).resolve()


def run(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Returns the standard output, or ends the benchmark with both streams if the command fails."""
    words = [str(word) for word in command]
    if shutil.which(words[0]) is None:
        sys.exit(f"{words[0]} is not installed; bench/README.md lists what the benchmark needs")
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)}\nfailed with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


@cache
def query_version(program: str) -> str:
    return run([program, "--version"])


@cache
def _file_digest(path: Path, _modified: int) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def digest(*inputs: object) -> str:
    """Files count by their contents, and everything else by its text."""
    total = hashlib.sha256()
    for item in inputs:
        if isinstance(item, Path) and item.is_file():
            total.update(_file_digest(item, item.stat().st_mtime_ns))
        else:
            total.update(repr(item).encode())
    return total.hexdigest()[:12]


def step(result: Path, inputs: Sequence[object], make: Callable[[], object]) -> Path:
    """Calls `make` unless `result` stands, made from the same inputs."""
    stamp, wanted = result.with_name(result.name + ".stamp"), digest(*inputs)
    if not (result.exists() and stamp.exists() and stamp.read_text() == wanted):
        result.parent.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        make()
        stamp.write_text(wanted)
    return result


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(labels: Sequence[str], figures: Sequence[str]) -> None:
    print()
    print_row(*labels, *figures)
    print("|" + "---|" * len(labels) + "--:|" * len(figures))


@dataclass(frozen=True)
class Workspace:
    folder: Path
    profport: Path
    """Makes the captures, which are kept: every later profport reads them."""
    jobs: int
    next_rust: Path | None
    """The `bin` folder of a newer Rust than the one on the PATH."""

    @staticmethod
    def of(options: argparse.Namespace) -> "Workspace":
        if not options.profport.is_file():
            sys.exit(f"{options.profport} does not exist: run `cargo build --release`, or give --profport")
        options.work.mkdir(parents=True, exist_ok=True)
        return Workspace(options.work, options.profport, options.jobs, options.next_rust)
