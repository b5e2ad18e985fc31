"""A cursor over tokens, with the literals and lists that every part of the syntax is made of."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import TypeVar

from pyopt.diagnostics import MAX_NESTING, IRError
from pyopt.ir.builtin.locations import Location
from pyopt.syntax.source import END, Source, TokenLocation

T = TypeVar("T")

DIGITS = frozenset("0123456789")
LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_")
# Reading a decimal number takes time that is quadratic in its length.
MAX_DIGITS = 100_000

_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_SIMPLE_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_VERBATIM_MARK = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|->|[<>()\[\]{}"\0]')
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}


class Reader:
    """`parse_x` consumes an x or raises a located IRError; `at_x` says whether one is next."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = source.tokens()
        self.pos = 0
        self.depth = 0

    @property
    def token(self) -> str:
        return self.tokens[self.pos]

    def peek(self, ahead: int = 1) -> str:
        return self.tokens[self.pos + ahead]

    def location(self, pos: int | None = None) -> Location:
        return TokenLocation(self.source, self.pos if pos is None else pos)

    def error(self, message: str, pos: int | None = None) -> IRError:
        """An error to raise, at the next token or at `pos`."""
        return IRError(message, self.location(pos))

    def expected(self, what: str, pos: int | None = None) -> IRError:
        token = self.tokens[self.pos if pos is None else pos]
        if token == '"':
            return self.error("expected '\"' to end the string literal", pos)
        found = "the end of the input" if token == END else f"'{self.source.in_full(token)[:40]}'"
        return self.error(f"expected {what}, but found {found}", pos)

    def enter(self) -> None:
        """Counts one level of nesting; the caller lowers `depth` when it leaves."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"the input is nested more than {MAX_NESTING} deep")

    def accept(self, token: str) -> bool:
        if self.tokens[self.pos] != token:
            return False
        self.pos += 1
        return True

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if self.tokens[self.pos] != token:
                raise self.expected(f"'{token}'")
            self.pos += 1

    def at_keyword(self) -> bool:
        return self.tokens[self.pos][0] in LETTERS

    def parse_keyword(self) -> str:
        token = self.tokens[self.pos]
        if token[0] not in LETTERS:
            raise self.expected("a keyword")
        self.pos += 1
        return token

    def parse_name(self) -> str:
        """A keyword or a string."""
        return self.parse_string() if self.token[0] == '"' else self.parse_keyword()

    def parse_choice(self, choices: Collection[str]) -> str:
        """One of the keywords, which may be quoted."""
        choice = self.token.strip('"')
        if choice not in choices:
            raise self.expected(f"one of {', '.join(choices)}")
        self.pos += 1
        return choice

    def at_integer(self) -> bool:
        token = self.tokens[self.pos + (self.token == "-")]
        return token[0] in DIGITS and "." not in token

    def parse_integer(self, bits: int | None = 64) -> int:
        """An integer that fits in `bits` as a signed number; with None, of any size."""
        start, negative = self.pos, self.accept("-")
        token = self.tokens[self.pos]
        if len(token) > MAX_DIGITS:
            raise self.error(f"integer constant out of range: it has more than {MAX_DIGITS} digits")
        try:
            value = int(token, 16 if token.startswith("0x") else 10) if token.isascii() and "_" not in token else None
        except ValueError:
            value = None
        if value is None:
            raise self.expected("an integer")
        self.pos += 1
        value = -value if negative else value
        if bits is not None and not -(1 << bits - 1) <= value < 1 << bits - 1:
            raise self.error("integer value too large", start)
        return value

    def parse_string(self) -> str:
        token = self.tokens[self.pos]
        if token[0] != '"' or len(token) < 2:
            raise self.expected("a string")
        text = self._unescape(token[1:-1])
        self.pos += 1
        return text

    def _unescape(self, text: str) -> str:
        def meaning(escape: re.Match[bytes]) -> bytes:
            if len(escape[1]) == 1 and escape[1] not in _SIMPLE_ESCAPES:
                raise self.error("unknown escape in string literal")
            return _SIMPLE_ESCAPES.get(escape[1]) or bytes([int(escape[1], 16)])

        text = self.source.in_full(text)
        if "\\" not in text:
            return text
        return _ESCAPE.sub(meaning, text.encode("utf-8", "surrogateescape")).decode("utf-8", "surrogateescape")

    def parse_symbol_name(self) -> str:
        token = self.tokens[self.pos]
        if token[0] != "@" or len(token) < 2:
            raise self.expected("a symbol name such as @name")
        name = self._unescape(token[2:-1]) if token[1] == '"' else token[1:]
        self.pos += 1
        return name

    def parse_separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items, with commas between."""
        items = [item()]
        while self.tokens[self.pos] == ",":
            self.pos += 1
            items.append(item())
        return items

    def parse_enclosed(self, brackets: str, item: Callable[[], T]) -> T:
        """One item between a pair of brackets, such as "<>"."""
        self.expect(brackets[0])
        found = item()
        self.expect(brackets[1])
        return found

    def parse_list(self, opening: str, closing: str, item: Callable[[], T]) -> list[T]:
        """Any number of items, with commas between, in brackets."""
        self.expect(opening)
        items = [] if self.tokens[self.pos] == closing else self.parse_separated(item)
        if not self.accept(closing):
            raise self.expected(f"',' or '{closing}'")
        return items

    def parse_verbatim(self) -> str:
        """The text of a balanced `<...>`, brackets included, just as it is written."""
        start, open_brackets = self.source.offsets[self.pos], []
        for mark in _VERBATIM_MARK.finditer(self.source.abridged, start):
            if mark[0] in _CLOSERS:
                open_brackets.append(_CLOSERS[mark[0]])
            elif "\0" in mark[0] or (len(mark[0]) == 1 and mark[0] != open_brackets.pop()):
                break
            if not open_brackets:
                self.pos = self.source.resume_at(mark.end(), self.tokens)
                return self.source.in_full(self.source.abridged[start : mark.end()])
        raise self.error("unbalanced brackets or quotes, or a NUL, in the dialect's '<...>'")

    def touches_previous(self) -> bool:
        """Whether no space stands before the next token."""
        return self.source.abridged[self.source.offsets[self.pos] - 1] not in " \t\r\n"
