"""Reads numbers, and the `dense`, `sparse`, `dense_resource` and `array` attributes that hold them."""

from __future__ import annotations

from binascii import unhexlify
from typing import TYPE_CHECKING, NamedTuple

from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import DenseArrayAttr
from pyopt.ir.builtin.blobs import Blob
from pyopt.ir.builtin.elements import (
    DenseAttr,
    DenseResourceAttr,
    DenseStringAttr,
    SparseAttr,
    is_bit,
    number_part,
    pack_numbers,
    storage_size,
    unpacked_bits,
)
from pyopt.ir.builtin.shaped import RankedType, TensorType
from pyopt.ir.builtin.types import ComplexType, FloatType, IntegerType, NumberType, i1, i64, index
from pyopt.syntax.reader import DIGITS, Reader
from pyopt.syntax.source import MARKS

if TYPE_CHECKING:
    from pyopt.syntax.attr_parser import AttrParser


def parse_number(p: Reader, type: NumberType) -> int:
    """An integer of the type, or the bits of a float of it."""
    start, token = p.pos, p.token
    negative = token == "-"
    literal = p.peek() if negative else token
    if isinstance(type, FloatType):
        return _parse_float(p, type, literal, negative)
    if token in ("true", "false"):
        if type.width != 1:
            raise p.error(f"expected i1 type for '{token}'")
        p.pos += 1
        return int(token == "true")
    if literal[0] in DIGITS and "." in literal:
        raise p.error(f"floating point value not valid for the type '{type}'")
    value, width = p.parse_integer(bits=None), type.width
    sign = type.sign if isinstance(type, IntegerType) else "s"
    if negative and sign == "u":
        raise p.error("negative integer literal not valid for unsigned integer type", start)
    magnitude = ~value if negative else value
    if (magnitude.bit_length() > width - (negative or sign == "s") and (value or negative)) or (negative and not value):
        raise p.error(f"integer constant out of range for the type '{type}'", start)
    return value


def _parse_float(p: Reader, type: FloatType, literal: str, negative: bool) -> int:
    if literal.startswith("0x"):
        if negative:
            raise p.error("hexadecimal float literal should not have a leading minus")
        bits = p.parse_integer(bits=None)
        if bits >> type.width:
            raise p.error("hexadecimal float constant out of range for type", p.pos - 1)
        return bits
    if literal[0] not in DIGITS:
        raise p.expected("a floating point literal")
    if "." not in literal:
        error = p.error("unexpected decimal integer literal for a floating point value")
        raise error.note("add a trailing dot to make the literal a float", p.location())
    p.pos += 1 + negative
    # MLIR reads every literal as an f64 first.
    return type.encoding.encode(-float(literal) if negative else float(literal))


def parse_hex_data(p: Reader) -> bytes | Blob:
    token = p.token
    if p.source.blobs and token.startswith('"0x') and (mark := MARKS.fullmatch(token[3:-1])):
        p.pos += 1
        return p.source.blobs[int(mark[1])]
    try:
        data = unhexlify(token[3:-1]) if token.startswith('"0x') else None
    except ValueError:
        data = None
    if data is None:
        raise p.error("expected string containing hex digits starting with `0x`")
    p.pos += 1
    return data


class _Literal(NamedTuple):
    """Elements whose type is not known yet: where each starts, and the shape of the brackets, if any."""

    start: int
    elements: list[int]
    shape: tuple[int, ...] | None


def _scan_literal(p: Reader) -> _Literal:
    start, elements = p.pos, list[int]()

    def scan_number() -> None:
        p.accept("-")
        if p.token[0] not in DIGITS and p.token not in ("true", "false") and (p.token[0] != '"' or len(p.token) < 2):
            raise p.expected("element literal of primitive type")
        p.pos += 1

    def scan() -> tuple[int, ...]:
        if p.token != "[":
            elements.append(p.pos)
            if p.token == "(":
                p.parse_list("(", ")", scan_number)
            else:
                scan_number()
            return ()
        p.enter()
        shapes = p.parse_list("[", "]", scan)
        p.depth -= 1
        if len(set(shapes)) > 1:
            raise p.error("tensor literal is invalid; ranks are not consistent between elements", p.pos - 1)
        return (len(shapes), *(shapes[0] if shapes else ()))

    return _Literal(start, elements, scan() or None)


def _elements(p: Reader, literal: _Literal, type: RankedType) -> DenseAttr | DenseStringAttr:
    """Goes back over the literal, now that its type is known."""
    if literal.shape is not None and literal.shape != type.shape:
        shapes = f"({list(literal.shape)}) does not match type ({list(type.shape)})"
        raise p.error(f"inferred shape of elements literal {shapes}", literal.start)
    if not literal.elements and type.element_count:
        raise p.error(f"parsed zero elements, but type ('{type}') expected at least 1", literal.start)
    resume, attr = p.pos, None
    data: bytes | Blob
    if not isinstance(type.element, NumberType | ComplexType):
        strings = []
        for p.pos in literal.elements:
            strings.append(p.parse_string())
        attr = DenseStringAttr(type, tuple(strings))
    elif literal.shape is None and p.tokens[literal.start][0] == '"':
        p.pos = literal.start
        data = _from_hex(p, type)
    else:
        data = pack_numbers(number_part(type.element), _numbers(p, literal, type.element))
    p.pos = resume
    return attr or DenseAttr.stored_as(type, data)


def _numbers(p: Reader, literal: _Literal, element: Type) -> list[int]:
    part, numbers = number_part(element), []
    for p.pos in literal.elements:
        if part is element:
            numbers.append(parse_number(p, part))
        else:
            p.expect("(")
            numbers.append(parse_number(p, part))
            p.expect(",")
            numbers.append(parse_number(p, part))
            p.expect(")")
    return numbers


def _from_hex(p: Reader, type: RankedType) -> bytes | Blob:
    data, count = parse_hex_data(p), type.element_count
    if is_bit(type.element):
        if (flags := unpacked_bits(data[:], count)) is not None:
            return flags
    elif len(data) in (storage_size(type.element), storage_size(type.element) * count):
        return data
    raise p.error(f"elements hex data size is invalid for provided type: '{type}'", p.pos - 1)


def _literal_type(p: AttrParser, given: Type | None) -> RankedType:
    if given is None:
        p.expect(":")
    at, type = p.pos, given or p.parse_type()
    if not isinstance(type, RankedType) or not type.is_static:
        raise p.error("elements literal must be a shaped type of static shape", at)
    return type


def parse_dense(p: AttrParser, type: Type | None) -> Attribute:
    p.expect("<")
    literal = _Literal(p.pos, [], None) if p.token == ">" else _scan_literal(p)
    p.expect(">")
    return _elements(p, literal, _literal_type(p, type))


def parse_sparse(p: AttrParser, type: Type | None) -> Attribute:
    p.expect("<")
    if p.accept(">"):
        shaped = _literal_type(p, type)
        no_values = _elements(p, _Literal(p.pos, [], None), TensorType((0,), shaped.element))
        return SparseAttr(shaped, DenseAttr(TensorType((0, shaped.rank), i64), b""), no_values)
    indices = _scan_literal(p)
    p.expect(",")
    values = _scan_literal(p)
    p.expect(">")
    shaped = _literal_type(p, type)
    indices_type = TensorType(indices.shape or (1, shaped.rank), i64)
    values_type = TensorType(values.shape or indices_type.shape[:1], shaped.element)
    return SparseAttr(shaped, _elements(p, indices, indices_type).expect(DenseAttr), _elements(p, values, values_type))


def parse_dense_resource(p: AttrParser, type: Type | None) -> Attribute:
    p.expect("<")
    resource = p.resource(p.parse_name())
    p.expect(">")
    if type is None:
        p.expect(":")
    return DenseResourceAttr(type or p.parse_type(), resource)  # type: ignore[arg-type]


def parse_dense_array(p: AttrParser, _: Type | None) -> Attribute:
    p.expect("<")
    at, element = p.pos, p.parse_type()
    if not isinstance(element, NumberType) or element is index:
        raise p.error(f"expected integer or float type, got: '{element}'", at)
    if element is not i1 and element.width % 8:
        raise p.error("element type bitwidth must be a multiple of 8", at)
    values = p.parse_separated(lambda: parse_number(p, element)) if p.accept(":") else []
    p.expect(">")
    return DenseArrayAttr(element, tuple(values))
