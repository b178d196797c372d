"""Measures what profport is worth, and what it costs. bench/README.md describes each command."""

import argparse
import os
from collections.abc import Callable

from . import blame, cost, pairing, pdb_names, rows, savings, training
from .speed import scale, tools
from .trial import WAYS, Trial
from .workspace import HERE, Workspace, full_path

Options = argparse.Namespace


def list_rows(_: Options) -> None:
    for row in rows.ROWS:
        print(row.name + " (slow)" * row.is_slow + " (held out)" * row.target[0].is_held_out)


def measure(options: Options) -> None:
    binaries = {"old ": options.profport, "new ": options.new} if "new" in options else {"": options.profport}
    selected = rows.selected(options.rows, options.slow, options.held_out)
    savings.report([Trial(Workspace.of(options), row, options.training) for row in selected], binaries, options.way)


def find_blame(options: Options) -> None:
    for row in rows.selected([options.row], True, False):
        blame.report(Trial(Workspace.of(options), row), options.top)


def time_launcher(options: Options) -> None:
    names, figures = options.program or ("luau", "templates", "ripgrep"), options.figure or cost.FIGURES[:3]
    cost.report(Workspace.of(options), names, figures, options.every)


def measure_training(options: Options) -> None:
    training.print_report(Workspace.of(options), options.part or training.PARTS)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    commands, built = top.add_subparsers(required=True, metavar="COMMAND"), HERE.parent / "target"

    def command(name: str, action: Callable[[Options], None], summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(action=action)
        if name == "compare":
            added.add_argument("profport", metavar="OLD", type=full_path)
            added.add_argument("new", metavar="NEW", type=full_path)
        else:
            added.add_argument("--profport", type=full_path, default=built / "release" / "profport")
        added.add_argument("--work", type=full_path, default=built / "bench", help="keeps downloads and builds")
        added.add_argument("--jobs", type=int, default=os.cpu_count())
        added.add_argument("--next-rust", type=full_path, metavar="BIN", help="a newer Rust than the PATH's")
        return added

    command("rows", list_rows, "List the rows")
    for added in (
        command("run", measure, "Measure the saving and the code size of each row"),
        command("compare", measure, "Do that for two profport binaries, side by side"),
    ):
        added.add_argument("rows", nargs="*", metavar="ROW", help="a regular expression; default: all")
        added.add_argument("--way", choices=WAYS, default="use", help="how the profile reaches the target")
        added.add_argument("--training", action="store_true", help="measure the workload that was trained")
        added.add_argument("--slow", action="store_true", help="add the programs that take minutes to build")
        added.add_argument("--held-out", action="store_true", help="add the programs that are kept out of tuning")

    added = command("blame", find_blame, "Say which functions a row's loss is in, and which counts are wrong")
    added.add_argument("row", metavar="ROW")
    added.add_argument("--top", type=int, default=8, help="how many functions to list")

    added = command("cost", time_launcher, "Time the launcher against a compile with a ready profile")
    added.add_argument("--program", action="append", choices=cost.PROGRAMS, help="default: luau, templates and ripgrep")
    added.add_argument("--figure", action="append", choices=cost.FIGURES, help="default: use, receipts and codeview")
    added.add_argument("--every", type=int, default=1, metavar="N", help="time only every Nth C or C++ unit")

    added = command("training", measure_training, "Time workloads under `train`, and train three real programs")
    added.add_argument("--part", action="append", choices=training.PARTS, help="default: all")

    added = command("speed", tools.report, "Time profport's commands against LLVM's tools")
    added.add_argument("--runs", type=int, default=3, help="how often each command is run")
    added.add_argument("--only", default="", metavar="REGEX", help="run only the jobs whose titles match")
    added = command("scale", scale.report, "Time `pack`, `port` and `use` on a very large program")
    added.add_argument("--runs", type=int, default=3, help="how often each unit is compiled")
    command("pairing", pairing.report, "Measure pairing by name on Qt and on LLVM's library")
    added = command("pdb-names", pdb_names.report, "Measure the MSVC names that are reconstructed from a PDB")
    added.add_argument("--program", action="append", choices=pdb_names.PROGRAMS, help="default: all")
    return top


if __name__ == "__main__":
    arguments = parser().parse_args()
    arguments.action(arguments)
