"""The builtin attributes, apart from elements, affine structures and locations."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import IRError
from pyopt.ir.builtin.attribute import Attribute, Type, TypedAttribute, dialect_symbol
from pyopt.ir.builtin.layouts import MemRefLayout, Size
from pyopt.ir.builtin.types import FloatType, IntegralType, NoneType, NumberType, i1, i64

if TYPE_CHECKING:
    from collections.abc import Sequence

    from pyopt.ir.builtin.layouts import AffineMap
    from pyopt.ir.builtin.printer import AttrPrinter

BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(rb"[^ !#-\[\]-~]")
_NONE = NoneType()


def quote(text: str) -> str:
    """A string literal. Bytes that are not UTF-8 are held in `text` as surrogate escapes."""
    data = text.encode("utf-8", "surrogateescape")
    escaped = _NEEDS_ESCAPE.sub(lambda byte: b"\\\\" if byte[0] == b"\\" else b"\\%02X" % byte[0][0], data)
    return f'"{escaped.decode()}"'


def name_text(name: str) -> str:
    """A key or symbol name, quoted if it has to be."""
    return name if BARE_NAME.fullmatch(name) else quote(name)


def number_text(type: NumberType, value: int) -> str:
    """An integer's value, or a float's bits, without the type."""
    if isinstance(type, FloatType):
        return type.encoding.text(value)
    if type is i1:
        return "true" if value else "false"
    return str(value)


class UnitAttr(Attribute):
    def format(self, p: AttrPrinter) -> str:
        return "unit"


class IntegerAttr(TypedAttribute):
    """`value` is wrapped into the type's range, which is signed unless the type is unsigned: `true` is -1."""

    value: int
    type: IntegralType = i64

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        return params[1].wrap(int(params[0])), params[1]

    @property
    def unsigned(self) -> int:
        return self.type.unsigned(self.value)

    def format(self, p: AttrPrinter) -> str:
        return number_text(i1, self.value) if self.type is i1 else f"{self.value} : {p.attr(self.type)}"


class FloatAttr(TypedAttribute):
    """Held as its bit pattern, so that signed zeros and NaN payloads stay distinct."""

    bits: int
    type: FloatType

    @staticmethod
    def of(value: float, type: FloatType) -> FloatAttr:
        return FloatAttr(type.encoding.encode(value), type)

    @cached_property
    def value(self) -> float:
        return self.type.encoding.decode(self.bits)

    def format(self, p: AttrPrinter) -> str:
        return f"{self.type.encoding.text(self.bits)} : {p.attr(self.type)}"


def number_attr(value: float, type: Type) -> IntegerAttr | FloatAttr:
    """`value` as a constant of an integer, index or float type."""
    if isinstance(type, FloatType):
        return FloatAttr.of(value, type)
    return IntegerAttr(int(value), type.expect(IntegralType))


class StringAttr(TypedAttribute):
    value: str
    type: Type = _NONE

    def format(self, p: AttrPrinter) -> str:
        return quote(self.value) + ("" if self.type is _NONE else f" : {p.attr(self.type)}")


class SymbolRefAttr(Attribute):
    """`@root`, or `@root::@nested`."""

    root: str
    nested: tuple[str, ...] = ()

    def format(self, p: AttrPrinter) -> str:
        return "::".join(f"@{name_text(name)}" for name in (self.root, *self.nested))


class ArrayAttr(Attribute):
    elements: tuple[Attribute, ...]

    def format(self, p: AttrPrinter) -> str:
        return f"[{', '.join([p.bare_attr(element) for element in self.elements])}]"


class DictAttr(Attribute):
    """Named attributes, sorted by name: the order says nothing about how they were written."""

    entries: tuple[tuple[str, Attribute], ...]

    @staticmethod
    def of(entries: Mapping[str, Attribute]) -> DictAttr:
        return DictAttr(tuple(entries.items()))

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        return (tuple(sorted(params[0], key=lambda entry: entry[0])),)

    @cached_property
    def mapping(self) -> Mapping[str, Attribute]:
        return dict(self.entries)

    def format(self, p: AttrPrinter) -> str:
        return p.dictionary(self.mapping)


class DenseArrayAttr(Attribute):
    """`array<i64: 1, 2>`. Floats are held as their bit patterns."""

    element: NumberType
    values: tuple[int, ...]

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        element, values = params
        return element, tuple(map(element.wrap, values)) if isinstance(element, IntegralType) else values

    def elements_text(self) -> str:
        return ", ".join([number_text(self.element, value) for value in self.values])

    def format(self, p: AttrPrinter) -> str:
        return f"array<{p.attr(self.element)}{': ' if self.values else ''}{self.elements_text()}>"


class DistinctAttr(Attribute):
    """Equal only to itself: `identity` is a fresh `object()` for each."""

    identity: object
    referenced: Attribute

    def alias(self) -> str | None:
        return None if isinstance(self.referenced, UnitAttr) else "distinct"

    def format(self, p: AttrPrinter) -> str:
        number = p.distinct_number(self)
        return f"distinct[{number}]<{'' if isinstance(self.referenced, UnitAttr) else p.attr(self.referenced)}>"


class OpaqueAttr(TypedAttribute):
    """An attribute of an unregistered dialect, kept as its text."""

    dialect: str
    text: str
    type: Type = _NONE

    def format(self, p: AttrPrinter) -> str:
        return dialect_symbol("#", self.dialect, self.text) + ("" if self.type is _NONE else f" : {p.attr(self.type)}")


class OpaqueLayout(MemRefLayout):
    """An unregistered attribute that is known to be a layout, because a memory space follows it."""

    attribute: OpaqueAttr

    def layout_map(self, shape: Sequence[Size]) -> AffineMap:
        raise IRError(f"cannot interpret the layout {self.attribute}, whose dialect is not loaded")

    def verify_layout(self, shape: Sequence[Size]) -> None:
        """Nothing is known about it."""

    def format(self, p: AttrPrinter) -> str:
        return p.attr(self.attribute)


UNIT = UnitAttr()
TRUE, FALSE = IntegerAttr(1, i1), IntegerAttr(0, i1)
