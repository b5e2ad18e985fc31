"""The builtin types that have no shape."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Literal

from pyopt.diagnostics import require
from pyopt.ir.builtin.attribute import Type, dialect_symbol
from pyopt.ir.builtin.floats import FLOAT_FORMATS, FloatFormat

if TYPE_CHECKING:
    from pyopt.ir.builtin.printer import AttrPrinter

MAX_INTEGER_WIDTH = (1 << 24) - 1


class NumberType(Type):
    """An integer, index or float type."""

    is_memref_element: ClassVar[bool] = True
    is_vector_element: ClassVar[bool] = True

    if TYPE_CHECKING:

        @property
        def width(self) -> int: ...

    def format(self, p: AttrPrinter) -> str:
        return str(self)


class IntegralType(NumberType):
    """An integer or index type."""

    @property
    def is_unsigned(self) -> bool:
        return False

    @property
    def lowest(self) -> int:
        return 0 if self.is_unsigned else -(1 << self.width >> 1)

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.width) - 1

    def wrap(self, value: int) -> int:
        """`value` modulo 2**width, in the type's range: signed, unless the type is unsigned."""
        width = self.width
        value &= (1 << width) - 1
        return value - (value >> (width - 1) << width) if width and not self.is_unsigned else value

    def unsigned(self, value: int) -> int:
        return value & ((1 << self.width) - 1)


class IntegerType(IntegralType):
    """`i32`; with a sign of "s" or "u", `si32` or `ui32`."""

    width: int
    sign: Literal["", "s", "u"] = ""

    def verify(self) -> None:
        require(0 <= self.width <= MAX_INTEGER_WIDTH, f"integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits")

    @property
    def is_unsigned(self) -> bool:
        return self.sign == "u"

    def __str__(self) -> str:
        return f"{self.sign}i{self.width}"


class IndexType(IntegralType):
    """`index`, which pyopt folds and runs as 64 bits."""

    @property
    def width(self) -> int:
        return 64

    def __str__(self) -> str:
        return "index"


class FloatType(NumberType):
    """A float type, by its name: `FloatType("bf16")`."""

    name: str

    def verify(self) -> None:
        require(self.name in FLOAT_FORMATS, f"unknown float type '{self.name}'")

    @property
    def encoding(self) -> FloatFormat:
        return FLOAT_FORMATS[self.name]

    @property
    def width(self) -> int:
        return self.encoding.width

    def __str__(self) -> str:
        return self.name


class NoneType(Type):
    def format(self, p: AttrPrinter) -> str:
        return "none"


class ComplexType(Type):
    is_memref_element: ClassVar[bool] = True
    element: Type

    def verify(self) -> None:
        require(isinstance(self.element, IntegerType | FloatType), "invalid element type for complex")

    def format(self, p: AttrPrinter) -> str:
        return f"complex<{p.attr(self.element)}>"


class TupleType(Type):
    elements: tuple[Type, ...]

    def alias(self) -> str | None:
        return "tuple" if len(self.elements) > 16 else None

    def format(self, p: AttrPrinter) -> str:
        return f"tuple<{p.attrs(self.elements)}>"


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def format(self, p: AttrPrinter) -> str:
        return p.signature(self.inputs, self.results)


class OpaqueType(Type):
    """A type of an unregistered dialect, kept as its text."""

    dialect: str
    text: str

    def format(self, p: AttrPrinter) -> str:
        return dialect_symbol("!", self.dialect, self.text)


i1, i8, i16, i32, i64 = (IntegerType(width) for width in (1, 8, 16, 32, 64))
f16, bf16, f32, f64 = (FloatType(name) for name in ("f16", "bf16", "f32", "f64"))
index = IndexType()
