"""Pointers, aggregates and function types, and which builtin types LLVM has too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.ir import (
    AnyFloat,
    Attribute,
    Constraint,
    FloatType,
    IntegerType,
    IRError,
    SignlessInteger,
    Type,
    VectorType,
    i64,
    instance_of,
    registry,
    require,
)
from pyopt.ir.builtin.attributes import quote
from pyopt.syntax import AttrPrinter, Parser
from pyopt.syntax.parse_types import parse_count

_FLOATS = {"bf16", "f16", "f32", "f64", "f80", "f128"}


class LLVMType(Type):
    """Inside another of the dialect's types, one is written without `!llvm.`."""


def _parse_nested(p: Parser) -> Type:
    known = registry.dialect("llvm").attributes.get(f"!{p.token}")
    if known is None:
        return p.parse_type()
    p.parse_keyword()
    p.enter()
    type = known.parse_body(p).expect(Type)
    p.depth -= 1
    return type


def _nested_text(p: AttrPrinter, *types: Type) -> str:
    return ", ".join(
        [p.attr(type).removeprefix("!llvm.") if isinstance(type, LLVMType) else p.attr(type) for type in types]
    )


class VoidType(LLVMType, name="llvm.void"):
    """The result of a function that has none."""


class TokenType(LLVMType, name="llvm.token"):
    """A value that cannot be stored or chosen between."""


class LabelType(LLVMType, name="llvm.label"):
    """The type of a block."""


class MetadataType(LLVMType, name="llvm.metadata"):
    """The type of metadata as an operand."""


class TargetType(LLVMType, name="llvm.target"):
    """`!llvm.target<"name", i32, 0>`: opaque to all but one back end."""

    name: str
    types: tuple[Type, ...] = ()
    numbers: tuple[int, ...] = ()

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        name, types, numbers = p.parse_string(), list[Type](), list[int]()
        while p.accept(","):
            if numbers or p.at_integer():
                numbers.append(p.parse_integer())
            else:
                types.append(p.parse_type())
        p.expect(">")
        return cls(name, tuple(types), tuple(numbers))

    def body(self, p: AttrPrinter) -> str:
        return f"<{', '.join([quote(self.name), *map(p.attr, self.types), *map(str, self.numbers)])}>"


class PointerType(LLVMType, name="llvm.ptr"):
    """`!llvm.ptr`, or in another address space, `!llvm.ptr<3>`."""

    is_memref_element: ClassVar[bool] = True
    is_vector_element: ClassVar[bool] = True
    space: int = 0

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(p.parse_enclosed("<>", p.parse_integer) if p.token == "<" else 0)

    def verify(self) -> None:
        require(0 <= self.space < 1 << 32, "an address space is an unsigned 32-bit number")

    def body(self, p: AttrPrinter) -> str:
        return f"<{self.space}>" if self.space else ""


def _require_element(type: Type, of: str) -> None:
    require(
        not isinstance(type, VoidType | FuncType | TokenType | LabelType | MetadataType),
        f"invalid {of} element type: '{type}'",
    )


class ArrayType(LLVMType, name="llvm.array"):
    """`!llvm.array<4 x f32>`"""

    count: int
    element: Type

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        count = parse_count(p)
        element = _parse_nested(p)
        p.expect(">")
        return cls(count, element)

    def verify(self) -> None:
        _require_element(self.element, "array")

    def body(self, p: AttrPrinter) -> str:
        return f"<{self.count} x {_nested_text(p, self.element)}>"


class StructType(LLVMType, name="llvm.struct"):
    """`!llvm.struct<(i32, ptr)>`, which may be `packed` or have a name. One that `is_opaque` has only the name."""

    elements: tuple[Type, ...]
    is_packed: bool = False
    name: str | None = None
    is_opaque: bool = False

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        name = p.parse_string() if p.token[0] == '"' else None
        if name is not None:
            p.expect(",")
        is_opaque = name is not None and p.accept("opaque")
        is_packed = not is_opaque and p.accept("packed")
        elements = [] if is_opaque else p.parse_list("(", ")", lambda: _parse_nested(p))
        p.expect(">")
        return cls(tuple(elements), is_packed, name, is_opaque)

    def verify(self) -> None:
        for element in self.elements:
            _require_element(element, "LLVM structure")

    def body(self, p: AttrPrinter) -> str:
        members = "opaque" if self.is_opaque else f"{'packed ' * self.is_packed}({_nested_text(p, *self.elements)})"
        return f"<{members}>" if self.name is None else f"<{quote(self.name)}, {members}>"


class FuncType(LLVMType, name="llvm.func"):
    """`!llvm.func<i32 (ptr, ...)>`"""

    result: Type
    inputs: tuple[Type, ...]
    is_variadic: bool = False

    @classmethod
    def of(cls, inputs: Sequence[Type], results: Sequence[Type], is_variadic: bool = False) -> FuncType:
        require(len(results) <= 1, "failed to construct function type: expected zero or one function result")
        return cls(results[0] if results else void, tuple(inputs), is_variadic)

    @property
    def results(self) -> tuple[Type, ...]:
        return () if self.result is void else (self.result,)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        result = _parse_nested(p)
        inputs = p.parse_list("(", ")", lambda: None if p.accept("...") else _parse_nested(p))
        require(None not in inputs[:-1], "'...' must come after all the argument types")
        p.expect(">")
        return cls(result, tuple(filter(None, inputs)), None in inputs)

    def verify(self) -> None:
        require(not isinstance(self.result, FuncType), f"invalid function result type: '{self.result}'")
        for type in self.inputs:
            require(not isinstance(type, VoidType | FuncType), f"invalid function argument type: '{type}'")

    def body(self, p: AttrPrinter) -> str:
        inputs = [_nested_text(p, type) for type in self.inputs] + ["..."] * self.is_variadic
        return f"<{_nested_text(p, self.result)} ({', '.join(inputs)})>"


void, ptr = VoidType(), PointerType()


def is_compatible(type: Type) -> bool:
    """Whether LLVM IR has the type."""
    if isinstance(type, IntegerType):
        return not type.sign
    if isinstance(type, FloatType):
        return type.name in _FLOATS
    if isinstance(type, VectorType):
        return type.rank == 1 and is_compatible(type.element)
    return isinstance(type, LLVMType) and all(isinstance(each, Type) and is_compatible(each) for each in type.children)


def member_type(aggregate: Type, position: Sequence[int]) -> Type:
    """The type at a position in nested arrays and structs."""
    for at in position:
        if not isinstance(aggregate, ArrayType | StructType):
            raise IRError(f"expected LLVM IR structure/array type, got: '{aggregate}'")
        count = aggregate.count if isinstance(aggregate, ArrayType) else len(aggregate.elements)
        require(0 <= at < count, f"position out of bounds: {at}")
        aggregate = aggregate.element if isinstance(aggregate, ArrayType) else aggregate.elements[at]
    return aggregate


def descriptor_type(rank: int, index: Type = i64, space: int = 0) -> StructType:
    """What a ranked memref is lowered to: the allocated and the aligned pointer, the offset, sizes and strides."""
    pointer, row = PointerType(space), ArrayType(rank, index)
    return StructType((pointer, pointer, index, *[row, row] * bool(rank)))


def scalar_or_vector_of(scalar: Constraint[Type], description: str) -> Constraint[Type]:
    def accepts(type: Type) -> object:
        return is_compatible(type) and scalar.accepts(type.element if isinstance(type, VectorType) else type)

    return Constraint(f"{description} or LLVM dialect-compatible vector of {description}", accepts)


AnyValue: Constraint[Type] = Constraint(
    "LLVM dialect-compatible type", lambda type: is_compatible(type) and not isinstance(type, VoidType | FuncType)
)
Aggregate: Constraint[Type] = Constraint("LLVM aggregate type", lambda type: isinstance(type, ArrayType | StructType))
Pointer = instance_of(PointerType, "LLVM pointer type")
Vector = instance_of(VectorType, "vector").where("LLVM dialect-compatible vector type", is_compatible)
Integers = scalar_or_vector_of(SignlessInteger, "signless integer")
Floats = scalar_or_vector_of(AnyFloat, "floating point LLVM type")
Pointers = scalar_or_vector_of(Pointer, "LLVM pointer type")
