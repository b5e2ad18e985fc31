"""The lexer. Tokens are plain strings in one list, and a position is an index into it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from pyopt.diagnostics import Position
from pyopt.input_files import Contents, read_input
from pyopt.ir.builtin.blobs import CHUNK, LARGE, Blob
from pyopt.ir.builtin.locations import FileLoc, Location, LocationAttr

BYTECODE_MAGIC = b"ML\xefR"
# Follows the last token. It is not empty, so that any token's first character can be looked at.
END = "\0"

_SUFFIX = r"(?:\d+|[A-Za-z$._-][\w$.-]*)"
_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_TOKEN = re.compile(
    rf"""[ \t\r\n\0]*+(?://[^\r\n]*+[ \t\r\n\0]*+)*+
    ( %{_SUFFIX}(?:\#\d+)? | [A-Za-z_][\w$.]*+ | [,:=()<>\[\]]
    | 0x[0-9a-fA-F]\w* | \d+(?:\.\d*(?:[eE][-+]?\d+)?)?
    | -> | \.\.\. | \{{-\# | \#-\}} | [\#!^]{_SUFFIX} | @?{_STRING} | @[A-Za-z_][\w$.]* | . | \Z )""",
    re.ASCII | re.VERBOSE,
)

# No decoded file has this half of a surrogate pair in it. The blob's number follows.
MARK = "\udbff"
MARKS = re.compile(rf"{MARK}(\d+)")
_OPENING = b'"0x'
_LONG_HEX = re.compile(rb'"0x[^"]{%d}' % (2 * LARGE))
_WINDOW = 32 * LARGE


def _next_quote(contents: Contents, start: int) -> int:
    step = _WINDOW
    while window := contents[start : start + step]:
        if (found := window.find(b'"')) >= 0:
            return start + found
        start, step = start + step, CHUNK
    return -1


def _is_hex(blob: Blob) -> bool:
    try:
        return blob.checksum >= 0
    except ValueError:
        return False


def abridged(contents: Contents) -> tuple[str, list[Blob]]:
    """The text with a short mark for the digits of each long hex string, even one in a comment or another string."""
    texts, blobs = list[str](), list[Blob]()
    kept = at = 0
    while at < len(contents):
        found = _LONG_HEX.search(contents[at : at + _WINDOW])
        if found is None:
            at += _WINDOW - 2 * LARGE - len(_OPENING)
            continue
        start = at + found.start() + len(_OPENING)
        at = _next_quote(contents, start)
        if at < 0:
            break
        blob = Blob(contents, start, (at - start) // 2, is_hex=True)
        if (at - start) % 2 == 0 and _is_hex(blob):
            texts += [contents[kept:start].decode("utf-8", "surrogateescape"), f"{MARK}{len(blobs)}"]
            blobs.append(blob)
            kept = at
    return "".join([*texts, contents[kept:].decode("utf-8", "surrogateescape")]), blobs


class Source:
    """A file's text, or one chunk of it that starts at `first_line` and `first_column`.

    Tokens and offsets are those of `abridged`, in which a mark stands for the digits of each of the `blobs`.
    """

    def __init__(self, text: str, name: str = "<string>", first_line: int = 1, first_column: int = 1) -> None:
        self.abridged = text
        self.name = name
        self.first_line = first_line
        self.first_column = first_column
        self.blobs: Sequence[Blob] = ()
        # What the file holds instead of text.
        self.bytecode: Contents | None = None

    @staticmethod
    def read(path: str, lazily: bool = False) -> Source:
        """The file at `path`, or standard input for "-". Bytes that are not UTF-8 survive to the output.

        With `lazily`, weights stay in the file, which then must not be overwritten while the module is in use.
        """
        return Source.of_bytes(read_input(path, lazily), "<stdin>" if path == "-" else path)

    @staticmethod
    def of_bytes(contents: Contents, name: str) -> Source:
        is_bytecode = contents[: len(BYTECODE_MAGIC)] == BYTECODE_MAGIC
        text, blobs = ("", []) if is_bytecode else abridged(contents)
        source = Source.of(text, name)
        source.blobs, source.bytecode = blobs, contents if is_bytecode else None
        return source

    @staticmethod
    def of(text: str, name: str) -> Source:
        """Text as an editor may have saved it, with a BOM or CRLF."""
        return Source(text.removeprefix("\ufeff").replace("\r\n", "\n"), name)

    @property
    def text(self) -> str:
        return self.in_full(self.abridged)

    def in_full(self, text: str) -> str:
        """A part of `abridged` as the file has it."""
        return MARKS.sub(lambda mark: self.blobs[int(mark[1])].as_written().decode(), text) if self.blobs else text

    def split(self, marker: str) -> list[Source]:
        if self.bytecode is not None:
            return [self]
        chunks, line = list[Source](), self.first_line
        for text in self.abridged.split(marker):
            chunks.append(Source(text, self.name, line, len(marker) + 1 if chunks else self.first_column))
            chunks[-1].blobs = self.blobs
            line += text.count("\n")
        return chunks

    def tokens(self, start: int = 0) -> list[str]:
        tokens: list[str] = _TOKEN.findall(self.abridged, start)
        while tokens and not tokens[-1]:
            tokens.pop()
        tokens += [END] * 3  # enough for any look-ahead
        return tokens

    @cached_property
    def offsets(self) -> list[int]:
        """Where each token starts. Only diagnostics and verbatim text need this, so it is a second pass."""
        return self._offsets(0)

    def _offsets(self, start: int) -> list[int]:
        return [match.start(1) for match in _TOKEN.finditer(self.abridged, start) if match[1]]

    def resume_at(self, offset: int, tokens: list[str]) -> int:
        """The position of the first token after verbatim text that ends at `offset`."""
        position = bisect_left(self.offsets, offset)
        if self.offsets[position - 1] != offset - 1:  # the text held `//`, which hid its end
            tokens[position:] = self.tokens(offset)
            self.offsets[position:] = self._offsets(offset)
        return position

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.abridged))]

    @cached_property
    def _marks(self) -> tuple[list[int], list[int]]:
        """Where each mark is, and how much shorter than the file all those before it have made the text."""
        marks = [*MARKS.finditer(self.abridged)]
        saved = (2 * len(self.blobs[int(mark[1])]) - len(mark[0]) for mark in marks)
        return [mark.start() for mark in marks], [0, *accumulate(saved)]

    def position(self, token: int) -> Position:
        return self.position_of(self.offsets[token] if token < len(self.offsets) else len(self.abridged.rstrip()))

    def position_of(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset) - 1
        column = offset - self._line_starts[line] + (self.first_column if line == 0 else 1)
        if self.blobs:
            places, saved = self._marks
            column += saved[bisect_left(places, offset)] - saved[bisect_left(places, self._line_starts[line])]
        return Position(self.name, self.first_line + line, column)

    def line_text(self, line: int) -> str | None:
        """The text of a line of the file, if it is in this chunk."""
        at, starts = line - self.first_line, self._line_starts
        if not 0 <= at < len(starts):
            return None
        text = self.in_full(self.abridged[starts[at] : starts[at + 1] - 1 if at + 1 < len(starts) else None])
        return " " * (self.first_column - 1) + text if at == 0 else text


class TokenLocation(Location):
    """A token by its number; its line and column are worked out only when asked for."""

    __slots__ = ("source", "token")

    def __init__(self, source: Source, token: int) -> None:
        self.source = source
        self.token = token

    def position(self) -> Position:
        return self.source.position(self.token)

    def as_attribute(self) -> LocationAttr:
        return FileLoc(*self.position())
