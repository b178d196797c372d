"""`run` and `compare`: what a ported profile saves, beside what the target's own training saves."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .trial import Trial
from .workspace import print_header, print_row

# A share of a smaller saving than this would be mostly chance.
MIN_SAVING = 0.01


def change(value: int, reference: int) -> str:
    return f"{value / reference - 1:+.1%}"


def report(trials: Sequence[Trial], binaries: Mapping[str, Path], way: str) -> None:
    """`binaries` has each profport under the prefix of its columns."""
    figures = [f"{prefix}{figure}" for prefix in binaries for figure in (way, "share", "size", "misses", "check")]
    print_header(["row"], ["own profile", "own size", *figures])
    for trial in trials:
        row = trial.row
        if row.target[1].has_next_rust and trial.workspace.next_rust is None:
            print(f"{row.name} is left out, since it needs --next-rust", file=sys.stderr)
            continue
        cells = []
        plain, native = trial.plain.instructions, trial.native
        saving = plain - native.instructions
        for profport in binaries.values():
            ported = trial.through(profport, way)
            cells += [
                change(ported.instructions, plain),
                f"{(plain - ported.instructions) / saving:.0%}" if saving > plain * MIN_SAVING else "",
                change(ported.code_size, native.code_size),
                change(ported.cache_misses, native.cache_misses) if native.cache_misses else "",
                trial.verdict(profport, way),
            ]
        own = change(native.instructions, plain), change(native.code_size, trial.plain.code_size)
        print_row(row.name + " (held out)" * row.target[0].is_held_out, *own, *cells)
