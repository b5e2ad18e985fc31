"""Small things that several transformations of structured ops build or check."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from pyopt.dialects import build, linalg
from pyopt.ir import AffineMap, Builder, MemRefType, Mixed, Op, TensorType, Type, Value, static_sizes
from pyopt.rewrite import Declined

T = TypeVar("T")


def require(op: Op, condition: object, reason: str) -> None:
    if not condition:
        raise Declined(op, reason)


def require_permutation(op: Op, name: str, order: Sequence[int], length: int) -> None:
    is_valid = len(order) == length and linalg.is_permutation(order)
    require(op, is_valid, f"needs {name} to be a permutation of {length} dimensions, but got {list(order)}")


def require_tensors(op: linalg.Structured) -> None:
    require(op, op.results and op.is_on_tensors, "is not on tensors")


def permuted(entries: Sequence[T], order: Sequence[int]) -> list[T]:
    return [entries[at] for at in order]


def scratch(b: Builder, sizes: Sequence[Mixed], element: Type, on_buffers: bool = False) -> Value[Any]:
    """A tensor whose elements are not defined, or a buffer for the caller to free."""
    type = (MemRefType if on_buffers else TensorType)(static_sizes(sizes), element)
    return build.empty(b, type, [size for size in sizes if isinstance(size, Value)])


def transposed(b: Builder, source: Value, order: Sequence[int]) -> linalg.Transpose:
    """Transposes into a new tensor or buffer."""
    sizes = [build.size(b, source, dim) for dim in order]
    dest = scratch(b, sizes, source.type.scalar, isinstance(source.type, MemRefType))
    return b.insert(linalg.Transpose(source, dest, permutation=order))


def generic_like(
    op: linalg.Structured,
    operands: Sequence[Value],
    maps: Sequence[AffineMap],
    iterators: Sequence[linalg.IteratorType],
) -> linalg.Generic:
    """A generic op, in no block yet, that takes away the body of `op`."""
    count = len(op.inputs)
    return linalg.Generic(operands[:count], operands[count:], maps=maps, iterators=iterators, body=op.body.take())
