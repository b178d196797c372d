"""`cost`: the processor time of builds through the launcher, against the same builds without it."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from . import sources
from .builds import Build
from .programs import CONTAINERS, LUA, LUAU, RIPGREP, TEMPLATES
from .settings import CLANG_19, LIBCXX, LINUX, WINDOWS
from .workspace import Command, Workspace, emptied, print_header, print_row, run, step

CLANG_PROGRAMS = {program.name: program for program in (LUA, LUAU, CONTAINERS, TEMPLATES)}
PROGRAMS = (*CLANG_PROGRAMS, RIPGREP.name)
FIGURES = ("use", "receipts", "codeview", "same-code", "capture", "trainings")
Action = Callable[[], object]
# A figure's name, and its steps: each through profport, and without.
Comparison = tuple[str, Sequence[tuple[Action, Action]]]


def seconds(action: Action) -> float:
    """The processor time of all the processes that `action` waits for."""
    before = os.times()
    action()
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def of_clang(workspace: Workspace, name: str, figures: Sequence[str], every: int) -> Iterator[Comparison]:
    profport, trained = workspace.profport, Build(workspace, CLANG_PROGRAMS[name], LINUX)
    pack, scratch = trained.pack(profport), emptied(workspace.folder / "cost" / name)
    for figure in figures:
        build, launcher, ours = trained, [profport, "use", pack], []
        theirs = [f"-fprofile-use={trained.profile()}"]
        before: Command = []
        if figure == "receipts":
            launcher += ["--receipts", scratch / "receipts"]
        elif figure == "same-code":
            # Cold code is quicker to compile. With it on both sides, the difference is the launcher's alone.
            launcher += ["--rules", "untrained-is-cold"]
        elif figure == "trainings":
            # Here both sides go through `use`: with three trainings of the program, and with one.
            launcher[2] = _with_three_trainings(pack, trained, scratch)
            before, theirs = [profport, "use", pack, "--"], []
        elif figure == "capture":
            launcher = [profport, "capture", "-o", scratch / "capture"]
            ours = theirs = ["-fprofile-generate"]
        elif figure == "codeview":
            # CodeView needs a Windows target, where the ready profile must be a ported one.
            build, ours = Build(workspace, trained.program, WINDOWS), ["-g", "-gcodeview", "-idirafter/usr/include"]
            theirs = [*ours, f"-fprofile-use={_ported(build, pack, ours, every)}"]
        pairs = zip(build.compile_commands(scratch, ours), build.compile_commands(scratch, theirs), strict=True)
        compile_in = partial(partial, run, cwd=build.root)
        yield figure, [(compile_in([*launcher, "--", *a]), compile_in([*before, *b])) for a, b in list(pairs)[::every]]


def _with_three_trainings(pack: Path, trained: Build, folder: Path) -> Path:
    """The other two are of other builds, as they are in use."""
    profport, settings = trained.workspace.profport, (CLANG_19, WINDOWS if trained.program is LUA else LIBCXX)
    others = [Build(trained.workspace, trained.program, setting).pack(profport) for setting in settings]
    run([profport, "pack", "-o", folder / "three.profpack", pack, *others])
    return folder / "three.profpack"


def _ported(build: Build, pack: Path, flags: Sequence[str], every: int) -> Path:
    profport, folder = build.workspace.profport, build.folder / f"cost-{every}"
    profile = folder / "ported.profdata"

    def make() -> None:
        for words in build.compile_commands(emptied(folder), flags)[::every]:
            run([profport, "capture", "-o", folder / "capture", "--", *words], build.root)
        run([profport, "port", pack, folder / "capture", "-o", profile])

    return step(profile, [flags], make)


def of_ripgrep(workspace: Workspace, figures: Sequence[str]) -> Iterator[Comparison]:
    profport, folder = workspace.profport, workspace.folder / RIPGREP.name
    root = sources.crate(RIPGREP.crate, RIPGREP.version, workspace.folder / "sources")
    manifest, triple = (root / "Cargo.toml").read_text(), "x86_64-unknown-linux-gnu"
    (root / "Cargo.toml").write_text(manifest if "[workspace]" in manifest else f"{manifest}\n[workspace]\n")
    run(["cargo", "fetch", "--locked"], root)

    def cargo(launcher: Command, flag: str = "") -> None:
        options = ["--release", "--locked", f"--target={triple}", f"--target-dir={emptied(folder / 'target')}"]
        run([*launcher, "cargo", "build", *options, f"-j{workspace.jobs}"], root, {"CARGO_ENCODED_RUSTFLAGS": flag})

    def captured(capture: str) -> None:
        cargo([profport, "capture", "-o", emptied(folder / capture), "--"], "-Cprofile-generate")

    def train() -> None:
        captured("capture")
        raw = emptied(folder / "raw") / "run.profraw"
        search: Command = [folder / "target" / triple / "release" / "rg", "-n", "-i", r"\w+ fn \w+|regex", root]
        run([*search, "--no-ignore"], env={"LLVM_PROFILE_FILE": str(raw)})
        run([profport, "merge", raw, "-o", profile])

    profile, pack = folder / "native.profdata", folder / "app.profpack"
    step(profile, [RIPGREP.version], train)
    run([profport, "pack", "-o", pack, "--from", folder / "capture", profile])
    if "use" in figures:
        yield "use", [(partial(cargo, [profport, "use", pack, "--"]), partial(cargo, [], f"-Cprofile-use={profile}"))]
    if "capture" in figures:
        yield "capture", [(partial(captured, "timed-capture"), partial(cargo, [], "-Cprofile-generate"))]


def report(workspace: Workspace, names: Sequence[str], figures: Sequence[str], every: int) -> None:
    print_header(["program", "figure"], ["through profport", "without", "ratio"])
    for name in names:
        comparisons = (
            of_clang(workspace, name, figures, every) if name in CLANG_PROGRAMS else of_ripgrep(workspace, figures)
        )
        for figure, steps in comparisons:
            # The two builds take turns, so that a busy machine slows both alike.
            ours, theirs = map(sum, zip(*((seconds(a), seconds(b)) for a, b in steps), strict=True))
            print_row(name, figure, f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}")
