"""The ways in which a program is built: for which system and processor, by which compiler, with which options."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Setting:
    name: str
    system: str = "linux"
    """`windows` is MinGW for C and C++, and the MSVC ABI for Rust."""
    processor: str = "x86"
    """`portable` is x86-64 with the library's own kernels compiled out."""
    llvm: int = 22
    flags: Sequence[str] = ()
    """For clang, or for Cargo."""
    has_next_rust: bool = False
    is_front_end: bool = False
    """Whether it is trained with -fprofile-instr-generate."""


LINUX = Setting("linux")
WINDOWS = Setting("windows", system="windows")
LINUX_FRONT_END = Setting("linux-front-end", is_front_end=True)
WINDOWS_FRONT_END = Setting("windows-front-end", system="windows", is_front_end=True)
PORTABLE = Setting("portable", processor="portable")
AARCH64 = Setting("aarch64", processor="aarch64")
LIBCXX = Setting("libc++", flags=["-stdlib=libc++"])
CLANG_19 = Setting("clang-19", llvm=19)
THIN_LTO = Setting("thin-lto", flags=["-flto=thin"])
NEXT_RUST_FAT_LTO = Setting(
    "next-rust-fat-lto",
    flags=['--config=profile.release.lto="fat"', "--config=profile.release.codegen-units=1"],
    has_next_rust=True,
)
