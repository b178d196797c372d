"""The rows of the benchmark: what is trained, and how the target differs."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from . import programs as p
from .programs import Program
from .settings import (
    AARCH64,
    CLANG_19,
    LIBCXX,
    LINUX,
    LINUX_FRONT_END,
    NEXT_RUST_FAT_LTO,
    PORTABLE,
    THIN_LTO,
    WINDOWS,
    WINDOWS_FRONT_END,
    Setting,
)

Side = tuple[Program, Setting]


@dataclass(frozen=True)
class Row:
    kind: str
    """What differs."""
    change: str
    trained: Sequence[Side]
    """Several trainings go into one pack."""
    target: Side
    is_slow: bool = False
    """Whether one build takes a minute or more. Such a row runs only with --slow."""

    @property
    def name(self) -> str:
        return f"{self.kind}/{self.target[0].name}/{self.change}"


def _moved(kind: str, program: Program, trained: Setting, target: Setting, is_slow: bool = False) -> Row:
    return Row(kind, f"{trained.name}-to-{target.name}", [(program, trained)], (program, target), is_slow)


def _aged(program: Program, version: str, published: str, root: str = "", is_slow: bool = False) -> Row:
    return Row("age", version, [(program.release(version, published, root), LINUX)], (program, LINUX), is_slow)


def _with_old_training(fresh: Side, old: Side, target: Side, is_slow: bool = False) -> list[Row]:
    """A fresh training elsewhere beside an old one on the target, and the old one alone."""
    both = Row("trainings", f"{fresh[1].name}-and-old-to-{target[1].name}", [fresh, old], target, is_slow)
    return [both, Row("trainings", f"old-to-{target[1].name}", [old], target, is_slow)]


_OLD_LUAU = p.LUAU.release("0.15.11", "2025-10-26")
_OLD_LIBDEFLATE = p.LIBDEFLATE.release("1.25.0", "")
_OLD_ZLIB_NG = p.ZLIB_NG.release("1.1.23", "")

ROWS = [
    *(_moved("same", program, LINUX, LINUX) for program in (p.LUA, p.DOCUMENTS)),
    *(_moved("system", program, LINUX, WINDOWS) for program in (p.LUA, p.DOCUMENTS)),
    _moved("system", p.LUAU, LINUX, WINDOWS, is_slow=True),
    _moved("import", p.LUA, LINUX_FRONT_END, WINDOWS_FRONT_END),
    _moved("import", p.LUAU, LINUX_FRONT_END, WINDOWS_FRONT_END, is_slow=True),
    _moved("library", p.CONTAINERS, LINUX, LIBCXX),
    _moved("library", p.CONTAINERS, LIBCXX, LINUX),
    _moved("library", p.TEMPLATES, LINUX, LIBCXX, is_slow=True),
    _moved("library", p.LUAU, LIBCXX, LINUX, is_slow=True),
    *(_moved("library", program, LINUX, LIBCXX, is_slow=True) for program in (p.GLSLANG, p.PROTOBUF)),
    *(
        _moved("processor", program, LINUX, target)
        for program in (p.LIBWEBP, p.ZLIB_NG, p.LIBDEFLATE, p.BLAKE3, p.STB_IMAGE, p.XXHASH, p.ZSTD)
        for target in (PORTABLE, AARCH64)
    ),
    _aged(p.LUA, "548.0.0", "2025-06-05", "lua-5.4.8"),
    _aged(p.LUAU, "0.15.11", "2025-10-26", is_slow=True),
    _aged(p.SQLITE, "0.36.0", "2025-12-20", is_slow=True),
    _aged(p.MESHOPTIMIZER, "0.6.2", "2025-10-09"),
    _aged(p.TOML_EDIT, "0.23.10", "2025-12-17"),
    _aged(p.MINIZ_OXIDE, "0.8.5", "2025-02-21"),
    _aged(p.PULLDOWN_CMARK, "0.10.0", "2024-02-03"),
    _aged(p.ROXMLTREE, "0.19.0", "2023-11-18"),
    _moved("compiler", p.LUA, CLANG_19, THIN_LTO),
    _moved("compiler", p.DOCUMENTS, LINUX, NEXT_RUST_FAT_LTO),
    # This program has no history, so only its compiler is old.
    *_with_old_training((p.CONTAINERS, LIBCXX), (p.CONTAINERS, CLANG_19), (p.CONTAINERS, LINUX)),
    *_with_old_training((p.LUAU, LIBCXX), (_OLD_LUAU, LINUX), (p.LUAU, LINUX), is_slow=True),
    *(
        row
        for program, old in ((p.LIBDEFLATE, _OLD_LIBDEFLATE), (p.ZLIB_NG, _OLD_ZLIB_NG))
        for target in (PORTABLE, AARCH64)
        for row in _with_old_training((program, LINUX), (old, target), (program, target))
    ),
]


def selected(patterns: Sequence[str], has_slow: bool, has_held_out: bool) -> list[Row]:
    """A row that a pattern names in full is taken in any case."""

    def is_wanted(row: Row) -> bool:
        is_allowed = (has_slow or not row.is_slow) and (has_held_out or not row.target[0].is_held_out)
        return row.name in patterns or (is_allowed and any(re.search(it, row.name) for it in patterns or [""]))

    return [row for row in ROWS if is_wanted(row)] or sys.exit("no row matches; `rows` lists them")
