"""Makes the capture and profile of a very large C++ program from Luau's, by copying it under other names.

The first copy keeps its names, so Luau's sources are sources of the large program too. The standard library's files
keep theirs, so its templates have instances from every copy.
"""

import re
import struct
import subprocess
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from .inputs import leb128

T = TypeVar("T")
SIGNATURE = b"\x89profport unit\r\n" + struct.pack("<I", 2)
# Stands for a copy's tag until that is known, and is as long.
BLANK = b"~Q~"
# Each unit repeats one in this many of the functions that headers define.
REPEAT_STEP = 6


class Scope(NamedTuple):
    name: bytes
    file: bytes
    line: int


class Symbol(NamedTuple):
    text: bytes


@dataclass(frozen=True)
class Function:
    name: bytes
    symbol: bytes
    scope: Scope
    # All that is stored after its symbol, with the entries of tables in place of their numbers.
    pieces: list[bytes | Scope | Symbol]


@dataclass(frozen=True)
class Unit:
    origin: bytes
    # The triple and the flags, as stored.
    start: bytes
    aliases: list[list[bytes]]
    address_taken: list[bytes]
    functions: list[Function]


class Reader:
    """Walks the stored types of src/ir/capture/format/v2.rs."""

    def __init__(self, plain: bytes) -> None:
        self.plain, self.at = plain, 0

    def take(self, length: int) -> bytes:
        self.at += length
        return self.plain[self.at - length : self.at]

    def number(self) -> int:
        byte = self.take(1)[0]
        return byte if byte < 0x80 else byte & 0x7F | self.number() << 7

    def numbers(self, count: int) -> list[int]:
        return [self.number() for _ in range(count)]

    def text(self) -> bytes:
        return self.take(self.number())

    def table(self, entry: Callable[[], T]) -> list[T]:
        """An option is stored like a table of one entry or none."""
        return [entry() for _ in range(self.number())]

    def edge(self) -> None:
        self.number()
        self.table(self.number)
        is_case = self.number() == 1
        self.numbers(1 + is_case)
        self.table(self.number)

    def function(self, scopes: list[Scope], symbols: list[bytes]) -> tuple[bytes, int, list[bytes | Scope | int]]:
        name, (symbol, length) = self.text(), self.numbers(2)
        symbols[symbol] = name[-length:] if length else symbols[symbol]
        pieces: list[bytes | Scope | int] = []
        start = self.at

        def reference() -> int:
            nonlocal start
            pieces.append(self.plain[start : self.at])
            number, start = self.number(), self.at
            return number

        self.take(8)
        self.numbers(4)
        self.table(self.edge)
        for _ in range(self.number()):
            pieces.append(scopes[reference()])
            self.number()
            for _ in range(self.number()):
                kind = self.numbers(5)[-1]
                if kind == 0:
                    pieces.append(reference())
                # The fields of an inlined call, a branch, a select and a value site; two end in an option.
                self.numbers({1: 1, 3: 2, 4: 3, 6: 2}.get(kind, 0))
                if kind in (3, 4):
                    self.table(self.number)
                self.take(1)
        return name, symbol, [*pieces, self.plain[start : self.at]]


def read_unit(path: Path) -> Unit:
    header = Reader(path.read_bytes())
    if header.take(len(SIGNATURE)) != SIGNATURE:
        raise ValueError(f"{path} is no unit of format version 2")
    _, origin = (header.take(int.from_bytes(header.take(4), "little")) for _ in range(2))
    reader = Reader(zlib.decompress(header.plain[header.at + 4 :]))
    reader.text()
    reader.table(reader.number)
    reader.number()
    start = reader.plain[: reader.at]
    scopes = reader.table(lambda: Scope(reader.text(), reader.text(), reader.number()))
    symbols = reader.table(reader.text)
    aliases, address_taken = reader.table(partial(reader.numbers, 2)), reader.table(reader.number)
    functions = []
    for name, symbol, stored in reader.table(partial(reader.function, scopes, symbols)):
        pieces = [Symbol(symbols[piece]) if isinstance(piece, int) else piece for piece in stored]
        scope = next(piece for piece in pieces if isinstance(piece, Scope))
        functions.append(Function(name, symbols[symbol], scope, pieces))
    named_aliases = [[symbols[symbol] for symbol in alias] for alias in aliases]
    return Unit(origin, start, named_aliases, [symbols[symbol] for symbol in address_taken], functions)


def renamed(text: bytes, tag: bytes) -> bytes:
    """Mangled names keep their length. No tag changes nothing."""
    return re.sub(rb"(?<=L)uau|lua|(?=\.(cpp|h)\b)", tag, text) if tag else text


def plain_unit(unit: Unit, repeats: list[Function], tag: bytes) -> bytes:
    scopes: dict[Scope, int] = {}
    symbols: dict[bytes, int] = {}

    def text(value: bytes, is_renamed: bool = True) -> bytes:
        value = renamed(value, tag) if is_renamed else value
        return leb128(len(value)) + value

    def table(entries: Iterable[bytes]) -> bytes:
        listed = list(entries)
        return leb128(len(listed)) + b"".join(listed)

    def symbol(value: bytes) -> bytes:
        return leb128(symbols.setdefault(value, len(symbols)))

    def piece(value: bytes | Scope | Symbol) -> bytes:
        if isinstance(value, Scope):
            return leb128(scopes.setdefault(value, len(scopes)))
        return symbol(value.text) if isinstance(value, Symbol) else value

    defined = {function.symbol: function for function in [*repeats, *unit.functions]}.values()
    functions = table(b"".join([text(it.name), symbol(it.symbol), b"\0", *map(piece, it.pieces)]) for it in defined)
    aliases = table(b"".join(map(symbol, alias)) for alias in unit.aliases)
    address_taken = table(map(symbol, unit.address_taken))
    scope_table = table(text(it.name) + text(it.file, b"usr/" not in it.file) + leb128(it.line) for it in scopes)
    return unit.start + scope_table + table(map(text, symbols)) + aliases + address_taken + functions


def tags(copies: int) -> list[bytes]:
    return [b"", *(b"q%02x" % copy for copy in range(1, copies))]


def capture(folder: Path, original: Path, copies: int) -> None:
    units = [read_unit(path) for path in sorted(original.rglob("*.profunit"))]
    functions = {function.name: function for unit in units for function in unit.functions}.values()
    inline = [it for it in functions if it.name == it.symbol and not it.scope.file.endswith(b".cpp")]
    folder.mkdir()
    for number, unit in enumerate(units):
        header = SIGNATURE + struct.pack("<II", 0, len(unit.origin)) + unit.origin
        header += struct.pack("<I", zlib.crc32(header))
        first, other = (plain_unit(unit, inline[number % REPEAT_STEP :: REPEAT_STEP], tag) for tag in (b"", BLANK))
        for tag in tags(copies):
            plain = other.replace(BLANK, tag) if tag else first
            (folder / f"{tag.decode()}-{number}.profunit").write_bytes(header + zlib.compress(plain, 1))


def program(folder: Path, profile: Path, trained: Path, target: Path, copies: int) -> None:
    """A function that all copies share gets the counts of all."""
    capture(folder / "trained", trained, copies)
    capture(folder / "target", target, copies)
    records = subprocess.check_output(["llvm-profdata-22", "merge", "--text", profile]).split(b":ir\n", 1)[1]
    text = folder / "trained.proftext"
    text.write_bytes(b":ir\n" + b"".join(renamed(records, tag) for tag in tags(copies)))
    subprocess.run(["llvm-profdata-22", "merge", text, "-o", text.with_suffix(".profdata")], check=True)
    text.unlink()
