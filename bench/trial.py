"""One row's builds: without a profile, with the target's own, and with the trained one in each of profport's ways."""

import json
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import running
from .builds import Build, Pgo
from .rows import Row
from .running import Measurement
from .workspace import Command, Workspace, digest, run, step

WAYS = ("use", "use-cold", "port", "remap", "as-is", "empty")


@dataclass(frozen=True)
class Trial:
    workspace: Workspace
    row: Row
    runs_training: bool = False

    @property
    def target(self) -> Build:
        return Build(self.workspace, *self.row.target)

    @property
    def trained(self) -> list[Build]:
        return [Build(self.workspace, *side) for side in self.row.trained]

    @cached_property
    def plain(self) -> Measurement:
        return self._measure(Pgo("none"))

    @cached_property
    def native(self) -> Measurement:
        return self._checked(Pgo.ready("native", self.target.profile()))

    def pack(self, profport: Path) -> Path:
        packs = [build.pack(profport) for build in self.trained]
        if len(packs) == 1:
            return packs[0]
        pack = self.target.folder / "packs" / f"{self.row.change}-{digest(profport)}.profpack"
        return step(pack, packs, lambda: run([profport, "pack", "-o", pack, *packs]))

    def profile(self, profport: Path, way: str) -> Path:
        """The target's whole profile, for a way other than `use`."""
        if way == "as-is":
            return self.trained[0].profile()
        if way == "empty":
            text, empty = self.workspace.folder / "empty.proftext", self.workspace.folder / "empty.profdata"
            text.write_text(":ir\nno_such_function\n1\n1\n1\n")
            return step(empty, [text], lambda: run([profport, "merge", text, "--for-llvm=19", "-o", empty]))
        profile = self.target.folder / "profiles" / f"{way}-{self.row.change}-{digest(profport)}.profdata"
        # This also makes the target's capture. `remap` is meant for those who have none.
        instrumented = self.target.instrumented()
        inputs = (
            [self.pack(profport), self.target.capture] if way == "port" else [self.trained[0].profile(), instrumented]
        )
        return step(profile, inputs, lambda: run([profport, way, *inputs, "-o", profile]))

    def through(self, profport: Path, way: str) -> Measurement:
        if not way.startswith("use"):
            profile = self.profile(profport, way)
            return self._checked(Pgo.ready(f"{way}-{digest(profile)}", profile))
        return self._checked(self._using(profport, way))

    def verdict(self, profport: Path, way: str) -> str:
        """What `check` says of the build through `use`, with no option given."""
        if not way.startswith("use"):
            return ""
        report = json.loads(self.target.image(self._using(profport, way)).with_name("check.json").read_text())
        return f"{report['verdict']}, {report['lost_percent']:.1f}% lost"

    def _using(self, profport: Path, way: str) -> Pgo:
        pack, name = self.pack(profport), f"{way}-{self.row.change}-{digest(profport)}"
        rules = ["--rules", "untrained-is-cold"] if way == "use-cold" else []
        receipts = self.target.folder / name / "receipts"
        launcher: Command = [profport, "use", pack, *rules, "--receipts", receipts, "--"]
        return Pgo(name, "", launcher, [pack], [profport, "check", pack, receipts, "--format=json", "--top=0"])

    def _measure(self, pgo: Pgo) -> Measurement:
        target = self.target
        workload = target.program.training if self.runs_training else target.program.other
        command = target.command(target.image(pgo), workload)
        return running.measure(self.workspace, target.setting, command, target.root, self.row.kind == "library")

    def _checked(self, pgo: Pgo) -> Measurement:
        measured = self._measure(pgo)
        if measured.checksum != self.plain.checksum:
            sys.exit(f"{self.row.name} prints {measured.checksum} as {pgo.name}, and {self.plain.checksum} without PGO")
        return measured
