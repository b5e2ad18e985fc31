"""Tensors with symbolic shapes."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.wave.expressions import MentionsSymbols, check_symbol_name
from pyopt.ir import Attribute, Constraint, Enum, MemRefType, NumberType, Type, Value, VectorType, require
from pyopt.ir.builtin.attributes import name_text
from pyopt.syntax import AttrPrinter, Parser

ADDRESS_SPACE = Enum("wave.address_space", ["unspecified", "global", "shared", "register"])
# The dimensions of a tensor; None is `any`, a shape that is not known yet.
Shape = tuple[str, ...] | None


def shape_text(shape: Shape) -> str:
    return "any" if shape is None else f"[{', '.join(f'@{name_text(dim)}' for dim in shape)}]"


class Tensor(Type, MentionsSymbols, name="wave.tensor"):
    """`!wave.tensor<[@M, @N] of f16, <global>>`"""

    shape: Shape
    element: Type
    space: str = "unspecified"

    def verify(self) -> None:
        require(isinstance(self.element, NumberType), f"elements must be integers or floats, not '{self.element}'")
        require(len(set(self.mentioned)) == len(self.mentioned), f"{shape_text(self.shape)} repeats a dimension")
        for dim in self.mentioned:
            check_symbol_name(dim)

    @property
    def mentioned(self) -> Sequence[str]:
        return self.shape or ()

    def with_shape(self, shape: Shape) -> Tensor:
        return Tensor(shape, self.element, self.space)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        shape = None if p.accept("any") else tuple(p.parse_list("[", "]", p.parse_symbol_name))
        p.expect("of")
        element = p.parse_type()
        space = parse_case(p, ADDRESS_SPACE) if p.accept(",") else "unspecified"
        p.expect(">")
        return cls(shape, element, space)

    def body(self, p: AttrPrinter) -> str:
        space = "" if self.space == "unspecified" else f", <{self.space}>"
        return f"<{shape_text(self.shape)} of {p.attr(self.element)}{space}>"


def parse_case(p: Parser, enum: Enum[str]) -> str:
    return enum.unwrap(enum.parse(p).expect(enum.cls))


def _is_in(type: Type, *spaces: str) -> bool:
    return isinstance(type, Tensor) and type.space in (*spaces, "unspecified")


def _is_short_vector(type: Type) -> bool:
    return isinstance(type, VectorType) and type.rank == 1 and not type.is_scalable


InRegisters: Constraint[Type] = Constraint(
    "a Wave tensor in registers or a 1-D vector", lambda type: _is_in(type, "register") or _is_short_vector(type)
)
InMemory: Constraint[Type] = Constraint(
    "a Wave tensor in memory or a memref", lambda type: _is_in(type, "global", "shared") or isinstance(type, MemRefType)
)
TensorOrVector: Constraint[Type] = Constraint(
    "a Wave tensor or a 1-D vector", lambda type: isinstance(type, Tensor) or _is_short_vector(type)
)


def element_type(value: Value) -> Type:
    return value.type.element if isinstance(value.type, Tensor) else value.type.scalar


def shape_of(value: Value) -> Shape:
    """None also for what is not a tensor."""
    return value.type.shape if isinstance(value.type, Tensor) else None


def length_of(value: Value) -> int | None:
    """The elements per thread, once the value is a vector."""
    return value.type.element_count if isinstance(value.type, VectorType) else None


def is_tensor(value: Value, space: str | None = None) -> bool:
    return isinstance(value.type, Tensor) and space in (None, value.type.space)
