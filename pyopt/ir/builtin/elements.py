"""Constants of shaped types. Dense data stays bytes, and a splat stays one element."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import IRError, require
from pyopt.ir.builtin.attribute import Type, TypedAttribute
from pyopt.ir.builtin.attributes import FloatAttr, IntegerAttr, name_text, number_attr, number_text, quote
from pyopt.ir.builtin.blobs import LARGE, Blob, HexDigits, as_blob
from pyopt.ir.builtin.shaped import RankedType, ShapedType
from pyopt.ir.builtin.types import ComplexType, FloatType, IntegralType, NumberType, i1
from pyopt.memo import cache

if TYPE_CHECKING:
    from pyopt.ir.builtin.printer import AttrPrinter

# More elements than this print as hex.
HEX_ABOVE = 100
_STRUCT_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
ELIDED = "dense_resource<__elided__>"


def number_part(element: Type) -> NumberType:
    """The type of each stored number: a complex element is two."""
    return (element.element if isinstance(element, ComplexType) else element).expect(NumberType)


@cache
def storage_size(element: Type) -> int:
    """The bytes that one element takes. An i1 takes a whole byte, and is packed only in hex text."""
    return (number_part(element).width + 7) // 8 * (1 + isinstance(element, ComplexType))


def pack_numbers(part: NumberType, numbers: Iterable[int]) -> bytes:
    """Integers, or floats' bit patterns, as little-endian bytes."""
    size, mask = storage_size(part), (1 << part.width) - 1
    unsigned = [number & mask for number in numbers]
    if size in _STRUCT_CODES:
        return struct.pack(f"<{len(unsigned)}{_STRUCT_CODES[size]}", *unsigned)
    return b"".join([number.to_bytes(size, "little") for number in unsigned])


def is_bit(element: Type) -> bool:
    return isinstance(element, IntegralType) and element.width == 1


def packed_bits(flags: bytes) -> bytes:
    """Elements of i1 as hex text and bytecode have them: eight to a byte."""
    bits = flags[::-1].translate(bytes.maketrans(b"\0\1", b"01"))
    return int(bits or b"0", 2).to_bytes((len(flags) + 7) // 8, "little")


def unpacked_bits(data: bytes, count: int) -> bytes | None:
    """The reverse, where a byte of equal bits is a splat; None if the data does not fit the count."""
    if data in (b"\x00", b"\xff"):
        return bytes([data[0] & 1])
    if len(data) != (count + 7) // 8:
        return None
    bits = f"{int.from_bytes(data, 'little'):0{count}b}"[::-1][:count]
    return bits.encode().translate(bytes.maketrans(b"01", b"\0\1"))


def _nested_list(items: list[str], shape: Sequence[int]) -> str:
    for size in reversed(shape):
        items = [f"[{', '.join(items[at : at + size])}]" for at in range(0, len(items), size)]
    return items[0] if items else ""


class ElementsAttr(TypedAttribute):
    """A constant tensor, vector or memref initialiser."""

    if TYPE_CHECKING:

        @property
        def type(self) -> RankedType: ...

    def verify(self) -> None:
        require(
            isinstance(self.type, RankedType) and self.type.is_static, "elements literal type must have static shape"
        )


class DenseAttr(ElementsAttr, bulky=True):
    """Numbers in row-major order, `storage_size` bytes each; one element alone stands for all.

    Large `data` is read from the input when it is first asked for. `stored` is the same without reading it.
    """

    type: RankedType
    data: bytes

    if not TYPE_CHECKING:

        @property
        def data(self):
            return self.stored.data if isinstance(self.stored, Blob) else self.stored

    @property
    def stored(self) -> bytes | Blob:
        return self.__dict__["data"]  # type: ignore[no-any-return]

    @property
    def params(self) -> tuple[Any, ...]:
        return self.type, self.stored

    @staticmethod
    def stored_as(type: RankedType, data: bytes | Blob) -> DenseAttr:
        return DenseAttr(type, data)  # type: ignore[arg-type]

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        shaped, data = params
        size = storage_size(shaped.element)
        if len(data) >= LARGE:
            data = as_blob(data)
            if not size or not data.repeats_every(size):
                return shaped, data
            return shaped, as_blob(data[:size]) if size >= LARGE else data[:size]
        data = data[:]
        # All elements are equal if the data equals itself shifted by one.
        return shaped, data[:size] if data.startswith(data[size:]) else data

    def verify(self) -> None:
        super().verify()
        size = storage_size(self.type.element)
        if len(self.stored) not in (size, size * self.type.element_count):
            raise IRError(f"elements data of {len(self.stored)} bytes does not fit the type '{self.type}'")

    @staticmethod
    def of(type: RankedType, values: Iterable[float]) -> DenseAttr:
        """From all the elements as Python numbers, or from one for a splat."""
        part = number_part(type.element)
        numbers = map(part.encoding.encode, values) if isinstance(part, FloatType) else map(int, values)
        return DenseAttr(type, pack_numbers(part, numbers))

    @staticmethod
    def of_attrs(type: RankedType, elements: Iterable[IntegerAttr | FloatAttr]) -> DenseAttr:
        numbers = [each.bits if isinstance(each, FloatAttr) else each.value for each in elements]
        return DenseAttr(type, pack_numbers(number_part(type.element), numbers))

    @property
    def is_splat(self) -> bool:
        return len(self.stored) == storage_size(self.type.element)

    def stored_numbers(self) -> Sequence[int]:
        """The integers, or floats' bit patterns, that are stored: for a splat, just one element's."""
        part = number_part(self.type.element)
        size, data = storage_size(part), self.data
        numbers: Sequence[int]
        if size in _STRUCT_CODES:
            numbers = struct.unpack(f"<{len(data) // size}{_STRUCT_CODES[size]}", data)
        else:
            numbers = (
                [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)] if size else [0]
            )
        return list(map(part.wrap, numbers)) if isinstance(part, IntegralType) else numbers

    def values(self) -> list[Any]:
        """Every element as a Python int or float. This expands a splat."""
        part, numbers = number_part(self.type.element), self.stored_numbers()
        stored: list[Any] = list(map(part.encoding.decode, numbers) if isinstance(part, FloatType) else numbers)
        return stored * self.type.element_count if self.is_splat else stored

    def element(self, position: int = 0) -> IntegerAttr | FloatAttr:
        """The number at a row-major position."""
        part = self.type.element.expect(NumberType)
        size = storage_size(part)
        start = 0 if self.is_splat else position * size
        bits = int.from_bytes(self.stored[start : start + size], "little")
        return FloatAttr(bits, part) if isinstance(part, FloatType) else IntegerAttr(bits, part.expect(IntegralType))

    def with_type(self, type: RankedType) -> DenseAttr:
        """The same data in another shape; a splat takes any."""
        return DenseAttr.stored_as(type, self.stored)

    @property
    def packed(self) -> Blob:
        """The data as hex text and bytecode have it."""
        if not is_bit(self.type.element):
            return as_blob(self.stored)
        return Blob(bytes([0xFF * self.data[0]]) if self.is_splat else packed_bits(self.data))

    def _prints_as_hex(self, above: int) -> bool:
        return not self.is_splat and 0 <= above < self.type.element_count

    def literal(self, allow_hex: bool = True, hex_above: int = HEX_ABOVE) -> str:
        """What stands between the angle brackets."""
        if allow_hex and self._prints_as_hex(hex_above):
            return f'"0x{HexDigits(self.packed)}"'
        part = number_part(self.type.element)
        items = [number_text(i1 if part.width == 1 else part, number) for number in self.stored_numbers()]
        if isinstance(self.type.element, ComplexType):
            items = [f"({real},{imaginary})" for real, imaginary in zip(items[::2], items[1::2], strict=True)]
        return items[0] if self.is_splat else _nested_list(items, self.type.static_shape) if items else ""

    def format(self, p: AttrPrinter) -> str:
        if p.elides(self.type) and not self.is_splat:
            return f"{ELIDED} : {p.attr(self.type)}"
        is_hex = self._prints_as_hex(p.options.hex_above)
        literal = f'"0x{p.hex_digits(self.packed)}"' if is_hex else p.bulky(self.literal(allow_hex=False))
        return f"dense<{literal}> : {p.attr(self.type)}"


class DenseStringAttr(ElementsAttr, bulky=True):
    """The elements of a type that is not a number; one alone stands for all."""

    type: RankedType
    strings: tuple[str, ...]

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        shaped, strings = params
        return shaped, strings[:1] if len(set(strings)) == 1 else strings

    def literal(self, allow_hex: bool = True, hex_above: int = HEX_ABOVE) -> str:
        items = list(map(quote, self.strings))
        return _nested_list(items, self.type.static_shape) if len(items) > 1 else "".join(items)

    def format(self, p: AttrPrinter) -> str:
        literal = ELIDED if p.elides(self.type) and len(self.strings) > 1 else f"dense<{self.literal()}>"
        return f"{literal} : {p.attr(self.type)}"


class SparseAttr(ElementsAttr, bulky=True):
    """Zero everywhere but at `indices`."""

    type: RankedType
    indices: DenseAttr
    values: DenseAttr | DenseStringAttr

    def verify(self) -> None:
        super().verify()
        require(self.values.type.rank == 1, "expected 1-d tensor for sparse element values")
        rank, (count, *rest) = self.type.rank, self.indices.type.shape or (None,)
        fits = count == self.values.type.shape[0] and (rest == [rank] or (not rest and rank == 1))
        require(fits, "the shapes of the sparse indices and values do not match the type")
        for coordinates in self.coordinates():
            if not all(0 <= at < size for at, size in zip(coordinates, self.type.static_shape, strict=True)):
                raise IRError(f"sparse index {list(coordinates)} is not contained within the type '{self.type}'")

    def coordinates(self) -> list[Sequence[int]]:
        flat, rank = self.indices.values(), self.type.rank
        return [flat[at * rank : (at + 1) * rank] for at in range(self.values.type.element_count)]

    def to_dense(self) -> DenseAttr:
        values, shape, size = self.values.expect(DenseAttr), self.type.static_shape, storage_size(self.type.element)
        data = bytearray(size * self.type.element_count)
        for number, coordinates in reversed(list(enumerate(self.coordinates()))):
            start = size * sum(at * math.prod(shape[dim + 1 :]) for dim, at in enumerate(coordinates))
            data[start : start + size] = values.data if values.is_splat else values.data[number * size :][:size]
        return DenseAttr(self.type, bytes(data))

    def format(self, p: AttrPrinter) -> str:
        parts = (self.indices, self.values)
        if any(p.elides(part.type) and not (isinstance(part, DenseAttr) and part.is_splat) for part in parts):
            return f"{ELIDED} : {p.attr(self.type)}"
        count = self.values.type.element_count
        values = self.values.literal(hex_above=p.options.hex_above)
        listed = f"{self.indices.literal(allow_hex=False)}, {values}" if count else ""
        return f"sparse<{listed}> : {p.attr(self.type)}"


class Resource:
    """A named blob from the end of the file. `blob` and `data` are None where the file only names it."""

    def __init__(self, name: str, data: bytes | Blob | None = None, alignment: int = 1) -> None:
        self.name = name
        self.blob = None if data is None else as_blob(data)
        self.alignment = alignment

    @property
    def data(self) -> bytes | None:
        return None if self.blob is None else self.blob.data

    @data.setter
    def data(self, data: bytes | None) -> None:
        self.blob = None if data is None else Blob(data)


class DenseResourceAttr(ElementsAttr, bulky=True):
    type: RankedType
    resource: Resource

    def verify(self) -> None:
        require(isinstance(self.type, ShapedType), "`dense_resource` expected a shaped type")

    def to_dense(self) -> DenseAttr:
        if self.resource.blob is None:
            raise IRError(f"the data of dense_resource<{self.resource.name}> is not in the file")
        return DenseAttr.stored_as(self.type, self.resource.blob)

    def format(self, p: AttrPrinter) -> str:
        p.resources[self.resource] = None
        return f"dense_resource<{name_text(self.resource.name)}> : {p.attr(self.type)}"


def splat_attr(value: float, type: Type) -> TypedAttribute:
    """`value` as a constant of a scalar type, or in every element of a shaped one."""
    return DenseAttr.of(type, [value]) if isinstance(type, RankedType) else number_attr(value, type)
