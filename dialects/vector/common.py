"""What the vector ops share: type constraints, dimensions, and the question of whether an op takes a mask."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from pyopt.ir import AnyVector, IRError, NumberType, Op, Type, VectorType, i1

NonZeroRankVector = AnyVector.where("vector of rank 1 or more", lambda type: type.rank > 0)
FixedVector = AnyVector.where("fixed-length vector", lambda type: not type.is_scalable)
MaskVector = NonZeroRankVector.of(i1)

# The position, or shuffle index, that gives poison.
POISON_INDEX = -1


class Dim(NamedTuple):
    """A dimension of a vector. The length of a scalable one is `size` times a number that the machine chooses."""

    size: int
    scalable: bool = False

    def __str__(self) -> str:
        return f"[{self.size}]" if self.scalable else str(self.size)


UNIT_DIM = Dim(1)


def dims_of(type: Type) -> list[Dim]:
    """A vector's dimensions; a scalar has none."""
    return list(map(Dim, type.shape, type.scalable)) if isinstance(type, VectorType) else []


def vector_of(dims: Iterable[Dim], element: Type) -> VectorType:
    listed = list(dims)
    return VectorType(tuple(dim.size for dim in listed), element, tuple(dim.scalable for dim in listed))


def vector_or_scalar(dims: list[Dim], element: Type) -> Type:
    return vector_of(dims, element) if dims else element


def lane_type(type: Type) -> Type:
    """A vector's element type; any other type, a tensor too, is itself."""
    return type.element if isinstance(type, VectorType) else type


def row_bits(type: Type) -> int:
    """The bits of a scalar, or of a vector's last dimension."""
    if not isinstance(type.scalar, NumberType):
        raise IRError(f"needs elements of a known width, but got '{type.scalar}'")
    return math.prod(dim.size for dim in dims_of(type)[-1:]) * type.scalar.width


class KeepsElementType(Op):
    """The result has the element type of the first operand."""

    def verify_types(self) -> None:
        self.check(
            self.operands[0].type.scalar is self.results[0].type.scalar,
            "failed to verify that source operand and result have same element type",
        )


class Maskable(Op):
    """May stand inside a `vector.mask`, which then switches off some of its lanes."""

    # Whether the mask may say what the lanes that are off hold in the result.
    takes_passthru: ClassVar[bool] = False

    def expected_mask_type(self) -> VectorType:
        raise NotImplementedError

    @property
    def is_masked(self) -> bool:
        parent = self.parent_op
        return parent is not None and parent.name == "vector.mask"

    def depends_on_parent(self) -> bool:
        return self.is_masked
