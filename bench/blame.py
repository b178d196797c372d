"""`blame`: which functions a row's loss is in, and which of their counts differ from the target's own training."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .savings import change
from .trial import Trial
from .workspace import print_header, print_row, run

BRANCHES_LISTED = 6


def report(trial: Trial, top: int) -> None:
    profport = trial.workspace.profport
    plain, native, used = trial.plain, trial.native, trial.through(profport, "use")
    own, ported = (change(it.instructions, plain.instructions) for it in (native, used))
    print(f"\n{trial.row.name}: {own} with its own profile, and {ported} through `use`")

    def loss(function: str) -> int:
        return used.by_function.get(function, 0) - native.by_function.get(function, 0)

    ranked = sorted({*used.by_function, *native.by_function}, key=loss, reverse=True)
    losers = [function for function in ranked[:top] if loss(function) > 0]
    # What one build inlines shows as a loss in one function and a gain in another.
    gainers = [function for function in ranked[-top // 2 :] if loss(function) < 0]
    print_header(["function"], ["no profile", "own profile", "use", "loss"])
    for function in [*losers, *gainers]:
        counts = (f"{it.by_function.get(function, 0):,}" for it in (plain, native, used))
        print_row(function[:100], *counts, f"{loss(function) / plain.instructions:+.2%}")

    # `use` keeps no profile, so the counts are those of `port`, which differ from its own only between units.
    profile = trial.profile(profport, "port")
    packs = [trial.target.pack(profport), profile.with_suffix(".profpack")]
    run([profport, "pack", "-o", packs[1], "--from", trial.target.capture, profile])
    print_header(["function", "branch"], ["own profile", "ported"])
    for function in [*losers, *gainers]:
        for cells in _wrong_counts(*(_record(profport, pack, function) for pack in packs)):
            print_row(function[:60], *cells)


def _record(profport: Path, pack: Path, symbol: str) -> dict[str, Any] | None:
    shown = run(["sh", "-c", '"$@" || true', "sh", profport, "show", pack, "--function", symbol, "--format=json"])
    records: list[dict[str, Any]] = json.loads(shown)["functions"] if shown.startswith("{") else []
    return next((record for record in records if record["name"].split(";")[-1] == symbol), None)


def _wrong_counts(own: dict[str, Any] | None, ported: dict[str, Any] | None) -> Iterator[tuple[str, str, str]]:
    weights = [f"{record['weight']:,}" if record else "no record" for record in (own, ported)]
    yield "all counters", weights[0], weights[1]
    if own is None or ported is None:
        return

    def error(pair: tuple[dict[str, Any], dict[str, Any]]) -> int:
        return sum(abs(a - b) for a, b in zip(pair[0]["counts"], pair[1]["counts"], strict=False))

    pairs = sorted(zip(own["branches"], ported["branches"], strict=False), key=error, reverse=True)
    for right, wrong in filter(error, pairs[:BRANCHES_LISTED]):
        place = f"line {right['line']}" + (f", in {right['inlined_from']}" if right["inlined_from"] else "")
        yield place, " / ".join(map(str, right["counts"][:8])), " / ".join(map(str, wrong["counts"][:8]))
