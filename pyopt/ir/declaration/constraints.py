"""What a declaration can say about the type of an operand or result."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.shaped import (
    BaseMemRefType,
    BaseTensorType,
    MemRefType,
    RankedType,
    ShapedType,
    TensorType,
    VectorType,
)
from pyopt.ir.builtin.types import FloatType, IntegerType, IntegralType, i1, index

if TYPE_CHECKING:
    from pyopt.ir.declaration.fields import Field

T_co = TypeVar("T_co", bound=Type, covariant=True)
T = TypeVar("T", bound=Type)
S = TypeVar("S", bound=ShapedType)


class Constraint(Generic[T_co]):
    """A set of types, with the words that describe it in an error."""

    def __init__(self, description: str, accepts: Callable[[Any], object]) -> None:
        self.description = description
        self.accepts = accepts

    def __or__(self, other: Constraint[Type] | Type) -> Constraint[Type]:
        second = as_constraint(other)
        return Constraint(
            f"{self.description} or {second.description}", lambda type: self.accepts(type) or second.accepts(type)
        )

    def where(self, description: str, test: Callable[[T_co], object]) -> Constraint[T_co]:
        """Those of the types that pass `test`, under a new description."""
        return Constraint(description, lambda type: self.accepts(type) and test(type))

    def of(self: Constraint[S], element: Constraint[Type] | Type) -> Constraint[S]:
        """Those of the shaped types whose elements satisfy `element`."""
        inner = as_constraint(element)
        return self.where(f"{self.description} of {inner.description} values", lambda type: inner.accepts(type.element))


def instance_of(kind: type[T], description: str) -> Constraint[T]:
    return Constraint(description, lambda type: isinstance(type, kind))


def as_constraint(given: Constraint[Type] | Type) -> Constraint[Type]:
    return Constraint(str(given), lambda type: type is given) if isinstance(given, Type) else given


def like(scalar: Constraint[Type] | Type, description: str) -> Constraint[Type]:
    """A scalar, or a vector or tensor of such scalars."""
    accepts = as_constraint(scalar).accepts
    return Constraint(description, lambda type: accepts(type.scalar) and not isinstance(type, BaseMemRefType))


class Derived:
    """A type that follows from other fields: the parser and the constructor infer it, the verifier checks it.

    `compute` gets, for each source, an operand's or result's type (a list if variadic, None if absent) or an
    attribute's value. For a variadic field it returns a list, or one type for all. It may raise IRError.
    """

    def __init__(self, compute: Callable[..., Any], *sources: Field | str) -> None:
        self.compute = compute
        self._sources = sources

    @cached_property
    def sources(self) -> list[str]:
        return [source if isinstance(source, str) else source.name for source in self._sources]


def identity(type: Any) -> Any:
    return type


def same_as(source: Field | str) -> Derived:
    return Derived(identity, source)


def element_of(source: Field | str) -> Derived:
    return Derived(lambda type: type.scalar, source)


def bools_like(source: Field | str) -> Derived:
    """i1 in the shape of `source`."""
    return Derived(lambda type: type.with_scalar(i1), source)


AnyType: Constraint[Type] = Constraint("any type", lambda type: True)
AnyInteger = instance_of(IntegerType, "integer")
AnyFloat = instance_of(FloatType, "floating-point")
SignlessInteger = AnyInteger.where("signless integer", lambda type: not type.sign)
SignlessIntegerOrIndex: Constraint[IntegralType] = Constraint(
    "signless integer or index", lambda type: type is index or SignlessInteger.accepts(type)
)
AnyShaped = instance_of(ShapedType, "shaped")
AnyRanked = instance_of(RankedType, "ranked shaped")
AnyTensor = instance_of(BaseTensorType, "tensor")
RankedTensor = instance_of(TensorType, "ranked tensor")
AnyMemRef = instance_of(BaseMemRefType, "ranked or unranked memref")
RankedMemRef = instance_of(MemRefType, "memref")
StridedMemRef = RankedMemRef.where("strided memref", lambda type: type.strides_and_offset() is not None)
AnyVector = instance_of(VectorType, "vector")
BoolLike = like(i1, "bool-like")
FloatLike = like(AnyFloat, "floating-point-like")
IntegerLike = like(SignlessInteger, "signless-fixed-width-integer-like")
IntegerOrIndexLike = like(SignlessIntegerOrIndex, "signless-integer-like")
