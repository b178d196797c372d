"""The programs of the benchmark. Each has a host with `main`, which runs a workload and prints a checksum."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import sources
from .workspace import HERE, run

HOSTS = HERE / "hosts"


@dataclass(frozen=True)
class Kernels:
    """What a library's own build adds for one kind of processor."""

    sources: Sequence[str] = ()
    flags: Sequence[str] = ()


@dataclass(frozen=True)
class Program:
    name: str
    host: str
    """In hosts/. Its suffix gives the language, and a folder is a Cargo package."""
    crate: str = ""
    debian: str = ""
    version: str = ""
    published: str = ""
    """The day of that version. A Rust program gets the dependencies of that day too."""
    root: str = ""
    """The folder of the C or C++ sources within the download."""
    sources: Sequence[str] = ()
    unused: str = "$^"
    """Matches the sources that are left out."""
    flags: Sequence[str] = ()
    kernels: Mapping[str, Kernels] = field(default_factory=dict)
    prepare: Callable[[Path], object] | None = None
    training: Sequence[str] = ("training",)
    other: Sequence[str] = ("other",)
    """Arguments for the workload that is not trained. A pattern stands for the files that it matches."""
    is_held_out: bool = False
    """Only reported: nothing in profport may be chosen by looking at it."""

    @property
    def is_rust(self) -> bool:
        return Path(self.host).suffix in ("", ".rs")

    def release(self, version: str, published: str, root: str = "") -> "Program":
        return replace(self, version=version, published=published, root=root or self.root)

    def unpacked(self, folder: Path) -> Path:
        """Where it is compiled and run."""
        if self.is_rust or not (self.crate or self.debian):
            return HOSTS
        download = sources.crate if self.crate else sources.debian_source
        root = download(self.crate or self.debian, self.version, folder) / self.root
        if self.prepare and not (root / "prepared").exists():
            self.prepare(root)
            (root / "prepared").touch()
        return root

    def units(self, root: Path, processor: str) -> list[Path]:
        """By relative paths, which become part of the names of static functions."""
        patterns = [*self.sources, *self.kernels.get(processor, Kernels()).sources]
        found = sorted(path.relative_to(root) for pattern in patterns for path in root.glob(pattern))
        return [*(path for path in found if not re.search(self.unused, str(path))), HOSTS / self.host]

    def arguments(self, root: Path, workload: Sequence[str]) -> list[str]:
        def expanded(word: str) -> list[str]:
            return sorted(str(path.relative_to(root)) for path in root.glob(word)) if "*" in word else [word]

        return [file for word in workload for file in expanded(word)]


def _write_zlib_ng_headers(root: Path) -> None:
    templates = {"zconf-ng.h": "zconf-ng.h.in", "zlib-ng.h": "zlib-ng.h.in"}
    for header, template in {**templates, "zlib_name_mangling-ng.h": "zlib_name_mangling.h.empty"}.items():
        (root / header).write_text((root / template).read_text().replace("@ZLIB_SYMBOL_PREFIX@", ""))


def _write_glslang_version(root: Path) -> None:
    run([sys.executable, "build_info.py", ".", "-i", "build_info.h.tmpl", "-o", "glslang/build_info.h"], root)


def _defines(names: str) -> list[str]:
    return [f"-D{name}" for name in names.split()]


_LUA_TRAINING, _LUA_OTHER = [str(HOSTS / "training.lua"), "5"], [str(HOSTS / "other.lua"), "3"]
_LUAU_PARTS = ("Common", "Ast", "Bytecode", "Compiler", "VM")
_WITHOUT_X86 = Kernels(flags=["-include", str(HOSTS / "without_x86.h")])

LUA = Program(
    "lua",
    "lua_host.c",
    crate="lua-src",
    sources=["*.c"],
    # Lua seeds its string hashes with the time, which would make instruction counts vary.
    flags=["-Dluai_makeseed(...)=1"],
    training=_LUA_TRAINING,
    other=_LUA_OTHER,
).release("551.0.0", "2026-08-05", "lua-5.5.1")
LUAU = Program(
    "luau",
    "luau_host.cpp",
    crate="luau0-src",
    sources=[f"{part}/src/*{'Builder' if part == 'Bytecode' else ''}.cpp" for part in _LUAU_PARTS],
    flags=[f"-I{part}/include" for part in _LUAU_PARTS],
    training=_LUA_TRAINING,
    other=_LUA_OTHER,
).release("0.23.0", "2026-11-03", "luau")
SQLITE = Program("sqlite", "sqlite.c", crate="libsqlite3-sys", sources=["sqlite3.c"], is_held_out=True).release(
    "0.41.0", "2026-12-10", "sqlite3"
)

DOCUMENTS = Program("documents", "documents", training=["training", "10"], other=["other", "4"])
TOML_EDIT = Program("toml_edit", "toml.rs", crate="toml_edit").release("0.25.22", "2026-12-17")
MINIZ_OXIDE = Program("miniz_oxide", "deflate.rs", crate="miniz_oxide").release("0.9.1", "2026-03-13")
PULLDOWN_CMARK = Program("pulldown-cmark", "markdown.rs", crate="pulldown-cmark").release("0.13.0", "2025-02-12")
ROXMLTREE = Program("roxmltree", "xml.rs", crate="roxmltree", is_held_out=True).release("0.21.3", "2026-12-11")
RIPGREP = Program("ripgrep", "", crate="ripgrep", version="15.2.0")

# Kernels are chosen through pointers. Some portable ones are compiled on every processor, and some only where needed.
LIBWEBP = Program(
    "libwebp",
    "webp.c",
    crate="libwebp-sys",
    version="0.14.5",
    root="vendor",
    sources=["src/dec/*.c", "src/dsp/*.c", "src/enc/*.c", "src/utils/*.c", "sharpyuv/*.c"],
    unused=r"_(mips\w+|msa|avx2)\.c",
    kernels={"x86": Kernels(flags=["-DWEBP_HAVE_SSE41"]), "portable": Kernels(flags=["-U__SSE2__"])},
)
# Kernels are chosen through pointers. Some are one template, compiled once for each processor.
ZLIB_NG = Program(
    "zlib-ng",
    "zlib_ng.c",
    crate="libz-ng-sys",
    version="1.1.33",
    root="src/zlib-ng",
    sources=["*.c", "arch/generic/*.c"],
    unused="^gz|chorba|infback",
    flags=_defines(
        "WITH_OPTIM WITH_ALL_FALLBACKS WITHOUT_CHORBA WITHOUT_CHORBA_SSE HAVE_ATTRIBUTE_ALIGNED HAVE_BUILTIN_CTZ "
        "HAVE_BUILTIN_CTZLL HAVE_POSIX_MEMALIGN HAVE_SYS_AUXV_H"
    ),
    kernels={
        "x86": Kernels(
            [f"arch/x86/{it}.c" for it in ("*_sse2", "*_ssse3", "*_avx2", "*_sse42", "crc32_pclmulqdq", "*_features")],
            _defines("X86_FEATURES HAVE_CPUID_GNU X86_SSE2 X86_SSSE3 X86_SSE42 X86_AVX2 X86_PCLMULQDQ_CRC"),
        ),
        "aarch64": Kernels(
            ["arch/arm/*_neon.c", "arch/arm/arm_features.c"], _defines("ARM_FEATURES ARM_NEON ARM_NEON_HASLD4")
        ),
    },
    prepare=_write_zlib_ng_headers,
)
# Kernels are chosen at compile time and through pointers, within one unit.
LIBDEFLATE = Program(
    "libdeflate",
    "libdeflate.c",
    crate="libdeflate-sys",
    version="1.27.1",
    root="libdeflate",
    sources=["lib/*.c", "lib/*/*.c"],
    kernels={"portable": _WITHOUT_X86},
)
# Kernels are chosen by a branch.
BLAKE3 = Program(
    "blake3",
    "blake3.c",
    crate="blake3",
    version="1.8.9",
    root="c",
    sources=["blake3.c", "blake3_dispatch.c", "blake3_portable.c"],
    kernels={
        "x86": Kernels(["blake3_sse41.c"], _defines("BLAKE3_NO_SSE2 BLAKE3_NO_AVX2 BLAKE3_NO_AVX512")),
        "portable": Kernels(flags=_defines("BLAKE3_NO_SSE2 BLAKE3_NO_SSE41 BLAKE3_NO_AVX2 BLAKE3_NO_AVX512")),
        "aarch64": Kernels(["blake3_neon.c"]),
    },
)
# Kernels are chosen at compile time, and are inlined.
XXHASH = Program(
    "xxHash",
    "xxhash.c",
    crate="xxhash-c-sys",
    version="0.8.7",
    root="src/c",
    sources=["xxhash.c"],
    kernels={"portable": Kernels(flags=["-DXXH_VECTOR=0"])},
    is_held_out=True,
)
# The same, in its search for matches and in its copies.
ZSTD = Program(
    "zstd",
    "zstd.c",
    crate="zstd-sys",
    version="2.2.1",
    root="zstd/lib",
    sources=["common/*.c", "compress/*.c", "decompress/*.c"],
    flags=_defines("ZSTD_DISABLE_ASM DYNAMIC_BMI2=0"),
    kernels={"portable": Kernels(flags=["-DZSTD_NO_INTRINSICS"])},
    is_held_out=True,
)
# Kernels are chosen at compile time and through pointers. It is all in Debian's headers.
STB_IMAGE = Program(
    "stb_image",
    "stb_image.c",
    flags=["-idirafter/usr/include"],
    kernels={"portable": Kernels(flags=["-DSTBI_NO_SIMD"]), "aarch64": Kernels(flags=["-DSTBI_NEON"])},
    is_held_out=True,
)
MESHOPTIMIZER = Program("meshoptimizer", "meshes.cpp", crate="meshopt", sources=["*.cpp"], is_held_out=True).release(
    "0.7.0", "2026-10-17", "vendor/src"
)

# Small, but nearly all of its time is inside the standard library.
CONTAINERS = Program("containers", "containers.cpp")
TEMPLATES = Program("templates", "templates.cpp", flags=["-I/usr/include/eigen3"])
GLSLANG = Program(
    "glslang",
    "glslang.cpp",
    debian="glslang",
    version="12.0.0",
    sources=[
        *(f"glslang/{part}/**/*.cpp" for part in ("GenericCodeGen", "MachineIndependent", "OSDependent/Unix")),
        *("OGLCompilersDLL/*.cpp", "SPIRV/*.cpp", "StandAlone/ResourceLimits.cpp"),
    ],
    unused="SPVRemapper|SpvTools|disassemble",
    flags=["-fno-rtti", "-fno-exceptions"],
    prepare=_write_glslang_version,
    training=["Test/spv.*.frag"],
    other=["Test/spv.subgroup[A-B]*.comp", "Test/spv.[a-m]*.vert"],
)
PROTOBUF = Program(
    "protobuf",
    "protobuf.cpp",
    debian="protobuf",
    version="3.21.12",
    sources=[f"src/google/protobuf/{part}*.cc" for part in ("", "io/", "stubs/", "compiler/", "compiler/cpp/")],
    unused=r"test|mock|main|gzip|win32|zip_writer|subprocess|command_line|plugin\.cc"
    r"|stubs/(time|statusor|bytestream)|protobuf/(?!descriptor)\w+\.pb|protobuf/service",
    flags=["-Isrc", "-DHAVE_PTHREAD"],
    training=["src/google/protobuf/*unittest.proto", "src/google/protobuf/test_messages*.proto"],
    other=["benchmarks/datasets/google_message[12]/**/*.proto", "conformance/*.proto", "examples/*.proto"],
    is_held_out=True,
)
