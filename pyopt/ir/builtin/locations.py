"""Where an op came from."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.diagnostics import Place, Position
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import quote

if TYPE_CHECKING:
    from pyopt.ir.builtin.printer import AttrPrinter


class Location(Place):
    """A token of the input, or a `loc(...)` attribute."""

    __slots__ = ()

    def as_attribute(self) -> LocationAttr:
        raise NotImplementedError


class LocationAttr(Attribute, Location):
    def position(self) -> Position | None:
        files = (each for each in self.walk() if isinstance(each, FileLoc))
        return next((Position(each.file, each.line, each.column) for each in files), None)

    def as_attribute(self) -> LocationAttr:
        return self

    def alias(self) -> str:
        return "loc"

    def format(self, p: AttrPrinter) -> str:
        return f"loc({self.body(p)})"


class UnknownLoc(LocationAttr):
    def body(self, p: AttrPrinter) -> str:
        return "unknown"


class FileLoc(LocationAttr):
    """A point in a file, or with an `end` (line, column), a range."""

    file: str
    line: int
    column: int
    end: tuple[int, int] | None = None

    def body(self, p: AttrPrinter) -> str:
        start = f"{quote(self.file)}:{self.line}:{self.column}"
        if self.end is None or self.end == (self.line, self.column):
            return start
        return f"{start} to {'' if self.end[0] == self.line else self.end[0]}:{self.end[1]}"


class NameLoc(LocationAttr):
    name: str
    child: LocationAttr

    def body(self, p: AttrPrinter) -> str:
        return quote(self.name) + ("" if self.child is UNKNOWN else f"({p.nested_location(self.child)})")

    @property
    def children(self) -> tuple[Attribute, ...]:
        return () if self.child is UNKNOWN else (self.child,)


class CallSiteLoc(LocationAttr):
    callee: LocationAttr
    caller: LocationAttr

    def body(self, p: AttrPrinter) -> str:
        return f"callsite({p.nested_location(self.callee)} at {p.nested_location(self.caller)})"


class FusedLoc(LocationAttr):
    parts: tuple[LocationAttr, ...]
    metadata: Attribute | None = None

    @staticmethod
    def of(locations: list[LocationAttr], metadata: Attribute | None = None) -> LocationAttr:
        """Drops repeats and unknown parts, and merges nested fusions of the same metadata."""
        parts: dict[LocationAttr, None] = {}
        for each in locations:
            nested = each.parts if isinstance(each, FusedLoc) and each.metadata is metadata else (each,)
            parts.update(dict.fromkeys(part for part in nested if part is not UNKNOWN))
        kept = tuple(parts) or (UNKNOWN,)
        return kept[0] if len(kept) == 1 and metadata is None else FusedLoc(kept, metadata)

    def body(self, p: AttrPrinter) -> str:
        metadata = f"<{p.attr(self.metadata)}>" if self.metadata else ""
        return f"fused{metadata}[{', '.join([p.nested_location(part) for part in self.parts])}]"


UNKNOWN = UnknownLoc()
