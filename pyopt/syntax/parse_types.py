"""Reads the builtin types."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import OpaqueAttr, OpaqueLayout
from pyopt.ir.builtin.floats import FLOAT_FORMATS
from pyopt.ir.builtin.layouts import MemRefLayout, Size, StridedLayout
from pyopt.ir.builtin.shaped import MemRefType, TensorType, UnrankedMemRefType, UnrankedTensorType, VectorType
from pyopt.ir.builtin.types import ComplexType, FloatType, IntegerType, NoneType, TupleType, index
from pyopt.syntax.reader import DIGITS, Reader

if TYPE_CHECKING:
    from pyopt.syntax.attr_parser import AttrParser

_INTEGER_TYPE = re.compile(r"([su]?)i(\d{1,9})", re.ASCII)
_LEADING_DIGITS = re.compile(r"\d{1,19}", re.ASCII)


def keyword_type(token: str) -> Type | None:
    """The type that is one word."""
    if token in FLOAT_FORMATS:
        return FloatType(token)
    if match := _INTEGER_TYPE.fullmatch(token):
        return IntegerType(int(match[2]), match[1])  # type: ignore[arg-type]
    return {"index": index, "none": NoneType()}.get(token)


def _consume_prefix(p: Reader, length: int) -> None:
    """The lexer sees `4x8xf32` as `4` and `x8xf32`, so dimensions are peeled off the front of a token."""
    rest = p.token[length:]
    if rest:
        p.tokens[p.pos] = rest
    else:
        p.pos += 1


def _expect_x(p: Reader) -> None:
    if p.token[0] != "x":
        raise p.expected("'x' in dimension list")
    _consume_prefix(p, 1)


def _dimension(p: Reader) -> Size:
    if p.accept("?"):
        return None
    digits = _LEADING_DIGITS.match(p.token)
    if digits is None:
        raise p.expected("a dimension size")
    _consume_prefix(p, digits.end())
    return int(digits[0])


def parse_count(p: Reader) -> int:
    """`4 x`"""
    count = _dimension(p)
    if count is None:
        raise p.expected("a number", p.pos - 1)
    _expect_x(p)
    return count


def _shape(p: Reader) -> tuple[Size, ...] | None:
    """`4x?x`, or None for `*x`."""
    if p.accept("*"):
        _expect_x(p)
        return None
    sizes = []
    while p.token[0] in DIGITS or p.token == "?":
        sizes.append(_dimension(p))
        _expect_x(p)
    return tuple(sizes)


def _tensor(p: AttrParser) -> Type:
    shape, element = _shape(p), p.parse_type()
    if shape is None:
        return UnrankedTensorType(element)
    return TensorType(shape, element, p.parse_attribute() if p.accept(",") else None)


def _vector(p: AttrParser) -> Type:
    sizes, scalable = [], []
    while p.token[0] in DIGITS or p.token == "[":
        scalable.append(p.accept("["))
        sizes.append(_dimension(p) or 0)
        if scalable[-1]:
            p.expect("]")
        _expect_x(p)
    return VectorType(tuple(sizes), p.parse_type(), tuple(scalable))


def parse_size(p: Reader) -> Size:
    return None if p.accept("?") else p.parse_integer()


def _memref_parameter(p: AttrParser) -> Attribute:
    if p.token != "offset":
        return p.parse_attribute()
    # The older spelling of `strided<>`: `offset: 0, strides: [1, ?]`.
    p.expect("offset", ":")
    offset = parse_size(p)
    p.expect(",", "strides", ":")
    return StridedLayout(tuple(p.parse_list("[", "]", lambda: parse_size(p))), offset)


def _memref(p: AttrParser) -> Type:
    shape, element = _shape(p), p.parse_type()
    layout: MemRefLayout | None = None
    space: Attribute | None = None
    while p.accept(","):
        at, parameter = p.pos, _memref_parameter(p)
        if isinstance(space, OpaqueAttr) and layout is None and not isinstance(parameter, MemRefLayout):
            layout, space = OpaqueLayout(space), None
        if space is not None:
            raise p.error("expected memory space to be last in memref type, and only one", at)
        if isinstance(parameter, MemRefLayout):
            layout = parameter
        else:
            space = parameter
    if shape is not None:
        return MemRefType(shape, element, layout, space)
    if layout is not None:
        raise p.error("cannot have a layout for an unranked memref type")
    return UnrankedMemRefType(element, space)


# What stands between the angle brackets after each keyword.
PARAMETRIC_TYPES: dict[str, Callable[[AttrParser], Type]] = {
    "tensor": _tensor,
    "vector": _vector,
    "memref": _memref,
    "complex": lambda p: ComplexType(p.parse_type()),
    "tuple": lambda p: TupleType(() if p.token == ">" else tuple(p.parse_types())),
}
