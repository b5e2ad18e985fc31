"""The binary forms of the builtin attributes and types, as tables that serve reading and writing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from pyopt.bytecode.primitives import Buffer, Cursor
from pyopt.diagnostics import require
from pyopt.ir import registry
from pyopt.ir.builtin import attributes as a
from pyopt.ir.builtin import elements as e
from pyopt.ir.builtin import locations as loc
from pyopt.ir.builtin import shaped as s
from pyopt.ir.builtin import types as t
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.blobs import Blob
from pyopt.ir.builtin.layouts import AffineMap, MemRefLayout
from pyopt.ir.declaration.fields import DYNAMIC

if TYPE_CHECKING:
    from pyopt.bytecode.read_tables import ReadTables
    from pyopt.bytecode.write_tables import WriteTables

# Checking a sparse attribute spells out its indices, which a splat would give for free.
_MOST_REPEATED_INDICES = 1 << 16
_SIGNS = ("", "s", "u")
_NONE = t.NoneType()


class Field(NamedTuple):
    read: Callable[[Cursor, ReadTables], Any]
    write: Callable[[Buffer, WriteTables, Any], object]


class Row(NamedTuple):
    """One binary form. `parts` gives a value for each field, for where `applies` holds."""

    kind: type[Attribute]
    fields: Sequence[Field]
    make: Callable[..., Attribute]
    parts: Callable[[Any], Sequence[Any]] = attrgetter("params")
    applies: Callable[[Any], object] = lambda attr: True


def _attribute_of(kind: Any = Attribute) -> Field:
    return Field(lambda c, tables: tables.attribute(c, kind), lambda b, tables, attr: b.number(tables.attribute(attr)))


def _type_of(kind: Any = Type) -> Field:
    return Field(lambda c, tables: tables.type(c, kind), lambda b, tables, type: b.number(tables.type(type)))


def list_of(item: Field) -> Field:
    def write(b: Buffer, tables: WriteTables, values: Sequence[Any]) -> None:
        b.number(len(values))
        for value in values:
            item.write(b, tables, value)

    return Field(lambda c, tables: tuple(c.listed(lambda: item.read(c, tables))), write)


def _converted(field: Field, after_reading: Callable[[Any], Any], before_writing: Callable[[Any], Any]) -> Field:
    return Field(
        lambda c, tables: after_reading(field.read(c, tables)),
        lambda b, tables, value: field.write(b, tables, before_writing(value)),
    )


def _write_blob(b: Buffer, tables: WriteTables, data: bytes | Blob) -> None:
    b.number(len(data))
    b.raw(data)


def _read_number(c: Cursor, tables: ReadTables, kind: type[t.NumberType]) -> tuple[int, t.NumberType]:
    type = tables.type(c, kind)
    words = [c.byte()] if type.width <= 8 else [c.signed()] if type.width <= 64 else c.listed(c.signed)
    bits = int.from_bytes(e.pack_numbers(t.i64, words), "little")
    return bits if bits.bit_length() <= type.width else bits % (1 << type.width), type


def _write_number(b: Buffer, tables: WriteTables, number: tuple[int, t.NumberType]) -> None:
    bits, type = number
    b.number(tables.type(type))
    if type.width <= 8:
        return b.byte(bits)
    data = bits.to_bytes((bits.bit_length() + 63) // 64 * 8 or 8, "little")
    if type.width > 64:
        b.number(len(data) // 8)
    for at in range(0, len(data), 8):
        b.signed(int.from_bytes(data[at : at + 8], "little", signed=True))


def _read_strings(c: Cursor, tables: ReadTables) -> e.DenseStringAttr:
    type = tables.type(c, s.RankedType)
    c.require(not isinstance(type.element, t.NumberType | t.ComplexType), "strings stand for numbers")
    return e.DenseStringAttr(type, tuple(c.times(1 if c.number() else type.element_count, lambda: tables.string(c))))


def _write_strings(b: Buffer, tables: WriteTables, attr: e.DenseStringAttr) -> None:
    for number in (tables.type(attr.type), len(attr.strings) == 1, *map(tables.string, attr.strings)):
        b.number(number)


def _write_entry(b: Buffer, tables: WriteTables, entry: tuple[str, Attribute]) -> None:
    _NAME.write(b, tables, entry[0])
    _ANY.write(b, tables, entry[1])


_ANY, _TYPE, _LOCATION = _attribute_of(), _type_of(), _attribute_of(loc.LocationAttr)
OPTIONAL_ATTRIBUTE = Field(
    lambda c, tables: tables.optional_attribute(c),
    lambda b, tables, attr: b.flagged(tables.attribute(attr) if attr else 0, attr),
)
_NUMBER = Field(lambda c, tables: c.number(), lambda b, tables, number: b.number(number))
_FLAG = Field(lambda c, tables: bool(c.byte()), lambda b, tables, flag: b.byte(flag))
_STRING = Field(lambda c, tables: tables.string(c), lambda b, tables, text: b.number(tables.string(text)))
_BLOB = Field(lambda c, tables: c.blob(c.number()), _write_blob)
_RESOURCE = Field(
    lambda c, tables: c.pick(tables.handles, "resource"), lambda b, tables, r: b.number(tables.resource(r))
)
_NAME = _converted(_attribute_of(a.StringAttr), attrgetter("value"), a.StringAttr)
_SYMBOL = _converted(_attribute_of(a.SymbolRefAttr), attrgetter("root"), a.SymbolRefAttr)
_ENTRY = Field(lambda c, tables: (_NAME.read(c, tables), _ANY.read(c, tables)), _write_entry)
_SIGNED = Field(lambda c, tables: c.signed(), lambda b, tables, number: b.signed(number))
_SHAPE = list_of(_converted(_SIGNED, lambda n: None if n == DYNAMIC else n, lambda n: DYNAMIC if n is None else n))
_LAYOUT = _converted(
    _attribute_of(MemRefLayout | a.OpaqueAttr),
    lambda attr: a.OpaqueLayout(attr) if isinstance(attr, a.OpaqueAttr) else attr,
    lambda layout: layout.attribute if isinstance(layout, a.OpaqueLayout) else layout,
)


def _dictionary(entries: Sequence[tuple[str, Attribute]]) -> a.DictAttr:
    named = dict(entries)
    require(len(named) == len(entries) and "" not in named, "a dictionary has an empty or a repeated key")
    return a.DictAttr.of(named)


def _file_range(file: str, numbers: Sequence[int]) -> loc.FileLoc:
    require(len(numbers) <= 4, "a range in a file has more than four numbers")
    line, column, *end = (*numbers, 0, 0)[: max(len(numbers), 2)]
    return loc.FileLoc(file, line, column, ([line, *end][-2], end[-1]) if end else None)


def _dense_array(element: t.NumberType, count: int, data: bytes | Blob) -> a.DenseArrayAttr:
    is_valid = element is t.i1 or (element is not t.index and element.width and element.width % 8 == 0)
    require(is_valid and len(data) == count * e.storage_size(element), f"the data does not fit an array of {element}")
    stored = e.DenseAttr(s.TensorType((count,), element), data[:])
    return a.DenseArrayAttr(element, tuple(stored.stored_numbers()) * (count if stored.is_splat else 1))


def _dense(type: s.RankedType, data: bytes | Blob) -> e.DenseAttr:
    require(isinstance(type.element, t.NumberType | t.ComplexType), f"'{type}' does not hold numbers")
    flags = e.unpacked_bits(data[:], type.element_count) if e.is_bit(type.element) else data
    require(flags is not None, f"the data does not fit the type '{type}'")
    return e.DenseAttr.stored_as(type, flags or b"")


def _sparse(type: s.RankedType, indices: e.DenseAttr, values: Any) -> e.SparseAttr:
    is_spelled = not indices.is_splat and indices.type.element_count
    is_small = is_spelled or max(indices.type.static_shape, default=0) <= _MOST_REPEATED_INDICES
    require(is_small and indices.type.element is t.i64, "invalid indices of a sparse attribute")
    require(values.type.element is type.element, "the values of a sparse attribute are not of its type")
    return e.SparseAttr(type, indices, values)


def _integer_type(code: int) -> t.IntegerType:
    require(code % 4 < len(_SIGNS), "an integer type has an unknown signedness")
    return t.IntegerType(code // 4, _SIGNS[code % 4])  # type: ignore[arg-type]


def _only(attr: Attribute) -> Row:
    return Row(type(attr), (), lambda: attr, lambda each: (), lambda each: each is attr)


def _plain(kind: type[Attribute], applies: Callable[[Any], object] = lambda attr: True, **fields: Field) -> Row:
    """Its fields are parameters of the class, by name."""
    return Row(
        kind,
        [*fields.values()],
        lambda *values: kind(**dict(zip(fields, values, strict=True))),
        lambda attr: [getattr(attr, name) for name in fields],
        applies,
    )


def _memref_parts(type: s.MemRefType) -> tuple[Any, ...]:
    return type.shape, type.element, type.layout or AffineMap.identity(type.rank)


_ATTRIBUTES = (
    _plain(a.ArrayAttr, elements=list_of(_ANY)),
    Row(a.DictAttr, [list_of(_ENTRY)], _dictionary),
    _plain(a.StringAttr, lambda attr: attr.type is _NONE, value=_STRING),
    _plain(a.StringAttr, value=_STRING, type=_TYPE),
    _plain(a.SymbolRefAttr, lambda attr: not attr.nested, root=_NAME),
    _plain(a.SymbolRefAttr, root=_NAME, nested=list_of(_SYMBOL)),
    Row(Type, [_TYPE], lambda type: type, lambda type: [type]),
    _only(a.UNIT),
    Row(
        a.IntegerAttr,
        [Field(lambda c, tables: _read_number(c, tables, t.IntegralType), _write_number)],
        lambda number: a.IntegerAttr(*number),
        lambda attr: [(attr.unsigned, attr.type)],
    ),
    Row(
        a.FloatAttr,
        [Field(lambda c, tables: _read_number(c, tables, t.FloatType), _write_number)],
        lambda number: a.FloatAttr(*number),
        lambda attr: [attr.params],
    ),
    _plain(loc.CallSiteLoc, callee=_LOCATION, caller=_LOCATION),
    Row(loc.FileLoc, [_NAME, _NUMBER, _NUMBER], loc.FileLoc, lambda at: at.params[:3], lambda at: at.end is None),
    _plain(loc.FusedLoc, lambda fused: fused.metadata is None, parts=list_of(_LOCATION)),
    _plain(loc.FusedLoc, parts=list_of(_LOCATION), metadata=_ANY),
    _plain(loc.NameLoc, name=_NAME, child=_LOCATION),
    _only(loc.UNKNOWN),
    _plain(e.DenseResourceAttr, type=_type_of(s.ShapedType), resource=_RESOURCE),
    Row(
        a.DenseArrayAttr,
        [_type_of(t.NumberType), _NUMBER, _BLOB],
        _dense_array,
        lambda attr: [attr.element, len(attr.values), e.pack_numbers(attr.element, attr.values)],
    ),
    Row(e.DenseAttr, [_type_of(s.RankedType), _BLOB], _dense, lambda attr: [attr.type, attr.packed]),
    Row(e.DenseStringAttr, [Field(_read_strings, _write_strings)], lambda attr: attr, lambda attr: [attr]),
    Row(
        e.SparseAttr,
        [_type_of(s.RankedType), _attribute_of(e.DenseAttr), _attribute_of(e.DenseAttr | e.DenseStringAttr)],
        _sparse,
    ),
    # It is written as text, so that it stays one with its mentions inside other text.
    Row(a.DistinctAttr, [_ANY], lambda referenced: a.DistinctAttr(object(), referenced), applies=lambda attr: False),
    Row(loc.FileLoc, [_NAME, list_of(_NUMBER)], _file_range, lambda at: [at.file, (at.line, at.column, *at.end)]),
)

_TYPES = (
    Row(t.IntegerType, [_NUMBER], _integer_type, lambda type: [type.width * 4 + _SIGNS.index(type.sign)]),
    _only(t.index),
    _plain(t.FunctionType, inputs=list_of(_TYPE), results=list_of(_TYPE)),
    *(_only(t.FloatType(name)) for name in ("bf16", "f16", "f32", "f64", "f80", "f128")),
    _plain(t.ComplexType, element=_TYPE),
    Row(s.MemRefType, [_SHAPE, _TYPE, _LAYOUT], s.MemRefType, _memref_parts, lambda type: type.memory_space is None),
    Row(
        s.MemRefType,
        [_ANY, _SHAPE, _TYPE, _LAYOUT],
        lambda space, shape, element, layout: s.MemRefType(shape, element, layout, space),
        lambda type: [type.memory_space, *_memref_parts(type)],
    ),
    _only(_NONE),
    _plain(s.TensorType, lambda type: type.encoding is None, shape=_SHAPE, element=_TYPE),
    _plain(s.TensorType, encoding=_ANY, shape=_SHAPE, element=_TYPE),
    _plain(t.TupleType, elements=list_of(_TYPE)),
    _plain(s.UnrankedMemRefType, lambda type: type.memory_space is None, element=_TYPE),
    _plain(s.UnrankedMemRefType, memory_space=_ANY, element=_TYPE),
    _plain(s.UnrankedTensorType, element=_TYPE),
    _plain(s.VectorType, lambda type: not type.is_scalable, shape=_SHAPE, element=_TYPE),
    _plain(s.VectorType, scalable=list_of(_FLAG), shape=_SHAPE, element=_TYPE),
)

# The rows for each code, by a dialect's name and whether they are of types. A dialect's `bytecode` module adds its own.
CODES: dict[tuple[str, bool], dict[int, Row]] = {
    ("builtin", False): dict(enumerate(_ATTRIBUTES)),
    ("builtin", True): dict(enumerate(_TYPES)),
}


def codes_of(dialect: str, of_types: bool) -> dict[int, Row]:
    registry.load_companion(dialect, "bytecode")
    return CODES.get((dialect, of_types), {})
