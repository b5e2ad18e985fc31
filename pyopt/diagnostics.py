"""Errors, warnings and remarks, and where they are sent."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple, Self

# How deep regions, attributes, types and affine expressions may nest.
MAX_NESTING = 1200


Severity = Literal["error", "warning", "remark", "note"]


class Position(NamedTuple):
    """A place to point a diagnostic at."""

    file: str
    line: int
    column: int


class Place:
    """What a diagnostic can be about: a `Location` of the IR."""

    __slots__ = ()

    def position(self) -> Position | None:
        raise NotImplementedError


class Diagnostic:
    """One message about a place in the input, with any notes that explain it."""

    def __init__(self, severity: Severity, message: str, loc: Place | None = None) -> None:
        self.severity = severity
        self.message = message
        self.loc = loc
        self.notes: list[Diagnostic] = []

    def note(self, message: str, loc: Place | None = None) -> Self:
        self.notes.append(Diagnostic("note", message, loc))
        return self

    @property
    def place(self) -> str:
        """`file:line:col`, as far as it is known."""
        position = self.loc.position() if self.loc else None
        return f"{position.file}:{position.line}:{position.column}" if position else "<unknown>:0"

    def __str__(self) -> str:
        own = f"{self.place}: {self.severity}: {self.message}" if self.loc else f"{self.severity}: {self.message}"
        return "\n".join([own, *map(str, self.notes)])


class IRError(Exception):
    """A fault in the input, or a pass that refuses it.

    Code that does not know where it is (a type's verifier, say) leaves `loc` out; the parser, the verifier or the
    rewrite driver that called it fills the location in.
    """

    def __init__(self, message: str, loc: Place | None = None) -> None:
        super().__init__(message)
        self.diagnostics = [Diagnostic("error", message, loc)]

    @property
    def message(self) -> str:
        return self.diagnostics[0].message

    def note(self, message: str, loc: Place | None = None) -> Self:
        """Attaches a note to the latest error."""
        self.diagnostics[-1].note(message, loc)
        return self

    def also(self, other: IRError) -> Self:
        """Reports another error together with this one."""
        self.diagnostics += other.diagnostics
        return self

    def locate(self, loc: Place, prefix: str = "") -> Self:
        """Places the errors that have no location yet."""
        for diagnostic in self.diagnostics:
            if diagnostic.loc is None:
                diagnostic.loc = loc
                diagnostic.message = prefix + diagnostic.message
        return self

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


_handler: ContextVar[Callable[[Diagnostic], None] | None] = ContextVar("diagnostic_handler", default=None)


@contextmanager
def handling_diagnostics(handler: Callable[[Diagnostic], None]) -> Iterator[None]:
    """Sends the warnings and remarks emitted inside the block to `handler`."""
    token = _handler.set(handler)
    try:
        yield
    finally:
        _handler.reset(token)


def emit(diagnostic: Diagnostic) -> None:
    """Reports something that does not stop the run; with no handler it becomes a Python warning."""
    handler = _handler.get()
    if handler is None:
        import warnings

        warnings.warn(str(diagnostic), stacklevel=2)
    else:
        handler(diagnostic)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A suffix for a message about an unknown name; empty when nothing is close."""
    from difflib import SequenceMatcher, get_close_matches

    close = {
        each: SequenceMatcher(None, each, name).ratio() for each in get_close_matches(name, list(known), cutoff=0.7)
    }
    best = sorted(f"'{each}'" for each, ratio in close.items() if ratio == max(close.values()))
    return f"; did you mean {' or '.join(best)}?" if best else ""


def require(condition: object, message: str) -> None:
    """Raises an error that the caller's caller will locate."""
    if not condition:
        raise IRError(message)
