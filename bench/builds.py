"""One program in one setting: compiled in each way, trained and packed. Every result is kept."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import cross, running
from .programs import HOSTS, Kernels, Program
from .settings import Setting
from .workspace import Command, Workspace, digest, emptied, query_version, run, step

# The libraries name a source after the x86 extension that it needs.
EXTENSIONS = {
    "_ssse3": ["-mssse3"],
    "_sse41": ["-msse4.1"],
    "_sse42": ["-msse4.2"],
    "_avx2": ["-mavx2", "-mbmi2"],
    "_pclmulqdq": ["-msse4.2", "-mpclmul"],
}


@dataclass(frozen=True)
class Pgo:
    """What one build does about profiles."""

    name: str
    option: str = ""
    """As both compilers spell it after `-f` or `-C`."""
    launcher: Command = ()
    inputs: Sequence[Path] = ()
    """The files whose change calls for another build."""
    check: Command = ()
    """Judges the build while its objects are there. What it prints is kept beside the image."""

    @staticmethod
    def ready(name: str, profile: Path) -> "Pgo":
        return Pgo(name, f"profile-use={profile}", inputs=[profile])

    def judge(self, image: Path) -> None:
        if self.check:
            # A verdict other than a pass is a result, and no failure.
            image.with_name("check.json").write_text(run(["sh", "-c", '"$@"; [ $? != 2 ]', "sh", *self.check]))


@dataclass(frozen=True)
class Build:
    workspace: Workspace
    program: Program
    setting: Setting

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.program.version, self.setting.name]))

    @property
    def folder(self) -> Path:
        return self.workspace.folder / self.program.name / self.name

    @property
    def root(self) -> Path:
        return self.program.unpacked(self.workspace.folder / "sources")

    @property
    def capture(self) -> Path:
        return self.folder / "capture"

    def command(self, image: Path, workload: Sequence[str]) -> Command:
        return [image, *self.program.arguments(self.root, workload)]

    def instrumented(self) -> Path:
        if self.setting.is_front_end:
            return self.image(Pgo("instrumented", "profile-instr-generate"))
        capturing: Command = [self.workspace.profport, "capture", "-o", self.capture, "--"]
        return self.image(Pgo("instrumented", "profile-generate", capturing))

    def profile(self) -> Path:
        command, profile = self.command(self.instrumented(), self.program.training), self.folder / "native.profdata"

        def train() -> None:
            raw = emptied(self.folder / "raw") / "run.profraw"
            running.execute(self.workspace, self.setting, command, self.root, {"LLVM_PROFILE_FILE": str(raw)})
            run([self.workspace.profport, "merge", raw, "-o", profile])

        return step(profile, command, train)

    def pack(self, profport: Path) -> Path:
        pack, profile = self.folder / "packs" / f"{digest(profport)}.profpack", self.profile()
        source: Command = ["--from", self.capture]
        if self.setting.is_front_end:
            script = " && ".join(map(shlex.join, self.compile_commands(emptied(self.folder / "import"), [])))
            source = ["--dir", self.folder / "import" / "state", "--", "sh", "-c", script]
        return step(pack, [profile], lambda: run([profport, "pack", "-o", pack, profile, *source], self.root))

    def image(self, pgo: Pgo) -> Path:
        image = self.folder / pgo.name / ("program.exe" if self.setting.system == "windows" else "program")

        def make() -> None:
            print(f"building {image.parent}", file=sys.stderr)
            (self._cargo if self.program.is_rust else self._clang)(image, pgo)

        host = HOSTS / self.program.host
        texts = [host / "Cargo.lock", host / "src" / "main.rs"] if host.is_dir() else [host]
        flags = [self.program.flags, self.program.kernels.get(self.setting.processor), self.setting]
        return step(image, [*flags, self.compiler_version, *texts, *pgo.inputs], make)

    @property
    def compiler_version(self) -> str:
        if not self.program.is_rust:
            return query_version(f"clang-{self.setting.llvm}")
        return query_version(f"{self.workspace.next_rust}/rustc" if self.setting.has_next_rust else "rustc")

    @property
    def driver(self) -> list[str]:
        is_cxx = not self.program.host.endswith(".c")
        compiler = [f"clang++-{self.setting.llvm}", "-std=c++17"] if is_cxx else [f"clang-{self.setting.llvm}"]
        return [*compiler, "-O2", *cross.compile_flags(self.setting, is_cxx), *self.setting.flags]

    def compile_commands(self, objects: Path, flags: Sequence[str]) -> list[list[str]]:
        """Each ends with its source, `-o` and its object."""
        program, processor = self.program, self.setting.processor
        start = [*self.driver, "-w", "-DNDEBUG", "-I.", *program.flags, *flags]
        start += program.kernels.get(processor, Kernels()).flags

        def command(source: Path) -> list[str]:
            extensions = next((it for end, it in EXTENSIONS.items() if source.stem.endswith(end)), [])
            output = objects / f"{source.parent.name}-{source.stem}.o"
            return [*start, *(extensions if processor == "x86" else []), "-c", str(source), "-o", str(output)]

        return [command(source) for source in program.units(self.root, processor)]

    def _clang(self, image: Path, pgo: Pgo) -> None:
        commands = self.compile_commands(image.parent, [f"-f{pgo.option}"] if pgo.option else [])
        root = self.root

        def compiled(words: list[str]) -> Path:
            inputs = [words, root / words[-3], self.compiler_version, *pgo.inputs]
            return step(Path(words[-1]), inputs, lambda: run([*pgo.launcher, *words], root))

        with ThreadPoolExecutor(self.workspace.jobs) as pool:
            objects = list(pool.map(compiled, commands))
        runtime = cross.profile_runtime(self.workspace, self.setting) if pgo.option.endswith("generate") else []
        pgo.judge(image)
        run([*self.driver, "-fuse-ld=lld-22", *objects, *runtime, *cross.link_flags(self.setting), "-o", image])

    def _cargo(self, image: Path, pgo: Pgo) -> None:
        is_windows, built = self.setting.system == "windows", emptied(image.with_name("target"))
        triple = "x86_64-pc-windows-msvc" if is_windows else "x86_64-unknown-linux-gnu"
        flags = [f"-C{pgo.option}"] if pgo.option else []
        flags += cross.rust_for_msvc(self.workspace, image.parent) if is_windows else []
        environment = {"CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags)}
        if self.setting.has_next_rust:
            environment["PATH"] = f"{self.workspace.next_rust}{os.pathsep}{os.environ['PATH']}"
        options = ["--release", "--locked", f"--target={triple}", f"--target-dir={built}", f"-j{self.workspace.jobs}"]
        package = self.create_package()
        run([*pgo.launcher, "cargo", "build", *options, *self.setting.flags], package, environment)
        name = re.findall(r'name = "(.*)"', (package / "Cargo.toml").read_text())[0]
        shutil.copy(built / triple / "release" / f"{name}{image.suffix}", image)
        pgo.judge(image)
        shutil.rmtree(built)

    def create_package(self) -> Path:
        program, package = self.program, self.folder / "package"
        if not program.crate:
            return HOSTS / program.host
        (package / "src").mkdir(parents=True, exist_ok=True)
        shutil.copy(HOSTS / program.host, package / "src" / "main.rs")
        shutil.copy(HOSTS / "text.rs", package / "src")
        if not (package / "Cargo.lock").exists():
            (package / "Cargo.toml").write_text(
                '[package]\nname = "program"\nedition = "2021"\n[workspace]\n'
                f'[dependencies]\n{program.crate} = "={program.version}"\n'
            )
            day = ["-Zunstable-options", f"--publish-time={program.published}T23:59:59Z"]
            run(["cargo", "generate-lockfile", *day], package, {"RUSTC_BOOTSTRAP": "1"})
        return package
