"""Kinds of declared attribute: which attributes are valid, their Python value, and their text in a custom form."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from pyopt.ir.builtin.attribute import Attribute, Type, TypedAttribute
from pyopt.ir.builtin.attributes import (
    UNIT,
    ArrayAttr,
    DenseArrayAttr,
    DictAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    name_text,
    quote,
)
from pyopt.ir.builtin.layouts import AffineMap
from pyopt.ir.builtin.types import FunctionType, IntegralType, i1, i32, i64, index

if TYPE_CHECKING:
    from pyopt.ir.builtin.printer import AttrPrinter
    from pyopt.ir.text import Parser

V = TypeVar("V")
A = TypeVar("A", bound=Attribute)


class AttrKind(Generic[V]):
    """By default an attribute is its own value, and is written as anywhere else."""

    description = "any attribute"
    _test: Callable[[V], object] | None = None

    def matches(self, attr: Attribute) -> bool:
        return True

    def wrap(self, value: Any) -> Attribute:
        return value  # type: ignore[no-any-return]

    def unwrap(self, attr: Any) -> V:
        return attr  # type: ignore[no-any-return]

    def starts(self, p: Parser) -> bool:
        """Whether one is next, where it is optional."""
        return bool(p.at_attribute())

    def parse(self, p: Parser) -> Attribute:
        return cast(Attribute, p.parse_attribute())

    def text(self, p: AttrPrinter, attr: Any) -> str:
        return p.attr(attr)

    def accepts(self, attr: Attribute) -> bool:
        return self.matches(attr) and (self._test is None or bool(self._test(self.unwrap(attr))))

    def where(self, description: str, test: Callable[[V], object]) -> Self:
        """The same kind, for only the values that pass `test`."""
        narrowed = copy.copy(self)
        narrowed.description, narrowed._test = description, test
        return narrowed


class InstanceOf(AttrKind[A]):
    """Any attribute of a class. A dialect's attribute is written without its `#dialect.name` prefix."""

    def __init__(self, cls: type[A], description: str = "") -> None:
        self.cls = cls
        self.description = description or cls.mnemonic or cls.__name__

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, self.cls)

    def starts(self, p: Parser) -> bool:
        return p.token[0] in ("<", self.cls.sigil) if self.cls.mnemonic else p.at_attribute()

    def parse(self, p: Parser) -> Attribute:
        return cast(Attribute, p.parse_stripped(self.cls, self.description))

    def text(self, p: AttrPrinter, attr: Any) -> str:
        return p.stripped(attr) if self.cls.mnemonic else p.attr(attr)


class IntegerKind(AttrKind[int]):
    """An integer of one type, written without it."""

    def __init__(self, type: IntegralType, description: str) -> None:
        self.type = type
        self.description = description

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, IntegerAttr) and attr.type is self.type

    def wrap(self, value: int) -> Attribute:
        return IntegerAttr(value, self.type)

    def unwrap(self, attr: IntegerAttr) -> int:
        return bool(attr.value) if self.type is i1 else attr.value

    def starts(self, p: Parser) -> bool:
        return p.token in ("true", "false") if self.type is i1 else p.at_integer()

    def parse(self, p: Parser) -> Attribute:
        return cast(Attribute, p.parse_attribute(self.type))

    def text(self, p: AttrPrinter, attr: IntegerAttr) -> str:
        return p.attr(attr) if self.type is i1 else str(attr.value)


class _StringKind(AttrKind[str]):
    description = "string attribute"

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, StringAttr)

    def wrap(self, value: str) -> Attribute:
        return StringAttr(value)

    def unwrap(self, attr: StringAttr) -> str:
        return attr.value

    def starts(self, p: Parser) -> bool:
        return bool(p.token[0] == '"')

    def parse(self, p: Parser) -> Attribute:
        return StringAttr(p.parse_string())

    def text(self, p: AttrPrinter, attr: StringAttr) -> str:
        return quote(attr.value)


class _SymbolNameKind(_StringKind):
    """The string that names a symbol where it is defined, written `@name`."""

    def starts(self, p: Parser) -> bool:
        return bool(p.token[0] == "@")

    def parse(self, p: Parser) -> Attribute:
        return StringAttr(p.parse_symbol_name())

    def text(self, p: AttrPrinter, attr: StringAttr) -> str:
        return f"@{name_text(attr.value)}"


class _FlatSymbolRefKind(AttrKind[str]):
    description = "flat symbol reference attribute"

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, SymbolRefAttr) and not attr.nested

    def wrap(self, value: str) -> Attribute:
        return SymbolRefAttr(value)

    def unwrap(self, attr: SymbolRefAttr) -> str:
        return attr.root

    def starts(self, p: Parser) -> bool:
        return bool(p.token[0] == "@")


class DenseArrayKind(AttrKind[tuple[int, ...]]):
    """`array<i64: 1, 2>`, written `[1, 2]`."""

    def __init__(self, element: IntegralType, description: str) -> None:
        self.element = element
        self.description = description

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, DenseArrayAttr) and attr.element is self.element

    def wrap(self, value: Sequence[int]) -> Attribute:
        return DenseArrayAttr(self.element, tuple(value))

    def unwrap(self, attr: DenseArrayAttr) -> tuple[int, ...]:
        return tuple(map(bool, attr.values)) if self.element is i1 else attr.values

    def starts(self, p: Parser) -> bool:
        return bool(p.token == "[")

    def parse(self, p: Parser) -> Attribute:
        return self.wrap(p.parse_list("[", "]", lambda: p.parse_number(self.element)))

    def text(self, p: AttrPrinter, attr: DenseArrayAttr) -> str:
        return f"[{attr.elements_text()}]"


class ArrayOf(AttrKind[tuple[V, ...]]):
    """An array attribute whose elements are all of one kind."""

    def __init__(self, element: AttrKind[V]) -> None:
        self.element = element
        self.description = f"array of {element.description}"

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, ArrayAttr) and all(map(self.element.accepts, attr.elements))

    def wrap(self, value: Sequence[V]) -> Attribute:
        return value if isinstance(value, Attribute) else ArrayAttr(tuple(map(self.element.wrap, value)))

    def unwrap(self, attr: ArrayAttr) -> tuple[V, ...]:
        return tuple(map(self.element.unwrap, attr.elements))

    def starts(self, p: Parser) -> bool:
        return p.token[0] in "[#"


class UnitKind(AttrKind[bool]):
    description = "unit attribute"

    def matches(self, attr: Attribute) -> bool:
        return attr is UNIT

    def wrap(self, value: bool) -> Attribute:
        return UNIT

    def unwrap(self, attr: Attribute) -> bool:
        return True


ANY_ATTR: AttrKind[Attribute] = AttrKind()
BOOL = IntegerKind(i1, "bool attribute")
I32 = IntegerKind(i32, "32-bit signless integer attribute")
I64 = IntegerKind(i64, "64-bit signless integer attribute")
INDEX = IntegerKind(index, "index attribute")
ALIGNMENT = I64.where("a positive power of two", lambda value: value > 0 and value & (value - 1) == 0)
STRING = _StringKind()
SYMBOL_NAME = _SymbolNameKind()
FLAT_SYMBOL_REF = _FlatSymbolRefKind()
DENSE_BOOLS = DenseArrayKind(i1, "i1 dense array attribute")
DENSE_I32S = DenseArrayKind(i32, "i32 dense array attribute")
DENSE_I64S = DenseArrayKind(i64, "i64 dense array attribute")
ANY_TYPE = InstanceOf(Type, "any type attribute")
FUNCTION_TYPE = InstanceOf(FunctionType, "type attribute of function type")
TYPED_ATTR = InstanceOf(TypedAttribute, "TypedAttr instance")
AFFINE_MAP = InstanceOf(AffineMap, "AffineMap attribute")
DICTIONARY = InstanceOf(DictAttr, "dictionary of named attribute values")
