"""What it takes to build for Windows and for AArch64 without a vendor's SDK. The C files are in platforms/."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from . import sources
from .settings import Setting
from .workspace import HERE, Workspace, run, step

PLATFORMS = HERE / "platforms"
MINGW = "--target=x86_64-w64-windows-gnu"
MINGW_GCC = "x86_64-w64-mingw32-g++-posix"


def _mingw_library(name: str) -> Path:
    return Path(run([MINGW_GCC, f"-print-file-name={name}"]).strip())


def compile_flags(setting: Setting, is_cxx: bool) -> list[str]:
    if setting.system == "windows":
        gcc = _mingw_library("libgcc.a").parent
        headers = [f"-isystem{gcc}/include/c++{below}" for below in ("", "/x86_64-w64-mingw32")]
        return [MINGW, *(["-nostdinc++", *headers] if is_cxx else [])]
    return ["--target=aarch64-linux-gnu"] if setting.processor == "aarch64" else []


def link_flags(setting: Setting) -> list[str]:
    if setting.system == "windows":
        return [f"-L{_mingw_library('libgcc.a').parent}", "-static", "-lpthread"]
    # The system's shared libc++ may be older than the compiler's headers.
    return ["-static" if setting.processor == "aarch64" else "-static-libstdc++", "-pthread", "-lm"]


def profile_runtime(workspace: Workspace, setting: Setting) -> Sequence[str | Path]:
    """The words that link an instrumented program."""
    downloads = workspace.folder / "sources"
    if setting.processor == "aarch64":
        package = sources.debian_binary(f"libclang-rt-{setting.llvm}-dev", "arm64", downloads)
        return ["-u__llvm_profile_runtime", next(package.rglob("libclang_rt.profile-aarch64.a"))]
    if setting.system != "windows":
        return ["-fprofile-generate"]
    # minicov carries the portable part of LLVM's runtime. This release writes the raw version of LLVM 19 to 22.
    portable = sources.crate("minicov", "0.3.8", downloads) / "c"
    parts = ["", "Buffer", "Internal", "PlatformWindows", "Value", "Writer"]
    files = [*(portable / f"InstrProfiling{part}.c" for part in parts), PLATFORMS / "profile_file.c"]
    flags = ["-O2", "-w", f"-I{portable}", "-DCOMPILER_RT_HAS_ATOMICS", "-DCOMPILER_RT_PROFILE_BAREMETAL"]

    def compiled(file: Path) -> Path:
        output = workspace.folder / "windows" / f"{file.stem}.o"
        return step(output, [file], lambda: run(["clang-22", MINGW, *flags, "-c", file, "-o", output]))

    return [compiled(file) for file in files]


def rust_for_msvc(workspace: Workspace, beside: Path) -> list[str]:
    """rustc's flags to link with MinGW's start-up code and import libraries in place of Microsoft's."""
    folder = workspace.folder / "windows"
    stand_in, source = folder / "msvc_runtime.o", PLATFORMS / "msvc_runtime.c"
    step(stand_in, [source], lambda: run(["clang-22", MINGW, "-O2", "-c", source, "-o", stand_in]))
    for name in ["advapi32", "dbghelp", "kernel32", "ntdll", "userenv", "ws2_32"]:
        shutil.copy(_mingw_library(f"lib{name}.a"), folder / f"{name}.lib")
    # Wine 8 lacks this library, which Rust's standard library imports.
    run([MINGW_GCC, "-shared", "-static", PLATFORMS / "bcryptprimitives.def", "-o", beside / "bcryptprimitives.dll"])
    runtime = map(_mingw_library, ["crt2.o", "libmingw32.a", "libmingwex.a", "libucrt.a", "libgcc.a"])
    unused = ["??_7type_info@@6B@", "__GSHandlerCheck", "__report_rangecheckfailure"]
    aliases = ["__chkstk=___chkstk_ms", "__image_base__=__ImageBase", *(f"{name}=never_called" for name in unused)]
    words = ["-lldmingw", "/nodefaultlib", f"/libpath:{folder}", stand_in, *runtime]
    words += [f"/alternatename:{alias}" for alias in aliases]
    return ["-Clinker=lld-link-22", *(f"-Clink-arg={word}" for word in words)]
