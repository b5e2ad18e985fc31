"""Small things that several transformations of structured ops build or check."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pyopt.dialects import build, complex, linalg
from pyopt.ir import (
    AffineDim,
    AffineExpr,
    AffineMap,
    Builder,
    ComplexType,
    MemRefType,
    Mixed,
    Op,
    TensorType,
    Type,
    Value,
    static_sizes,
)
from pyopt.ir.registry import op_class
from pyopt.rewrite import Rewriter
from pyopt.rewrite.changes import require

T = TypeVar("T")


def require_permutation(op: Op, name: str, order: Sequence[int], length: int) -> None:
    is_valid = len(order) == length and linalg.is_permutation(order)
    require(op, is_valid, f"needs {name} to be a permutation of {length} dimensions, but got {list(order)}")


def require_structured(op: Op) -> None:
    require(op, isinstance(op, linalg.Structured), "is not a structured op")


def require_tensors(op: linalg.Structured) -> None:
    require_structured(op)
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


def add_body(op: linalg.Generic, compute: Callable[..., Value]) -> linalg.Generic:
    """Fills the body of a new op. `compute` takes a builder and the arguments, and gives what to yield."""
    b = Builder(op.loc).at_end(op.body.block)
    b.insert(linalg.Yield([compute(b, *op.body.args)]))
    return op


def gathered(b: Builder, source: Value, subscripts: Sequence[AffineExpr], sizes: Sequence[Mixed]) -> linalg.Generic:
    """Fills a new tensor; `subscripts` give the element of `source` for each of its indices."""
    maps = [AffineMap.of(len(sizes), subscripts), AffineMap.identity(len(sizes))]
    dest = scratch(b, sizes, source.type.scalar)
    op = linalg.Generic([source], [dest], maps=maps, iterators=[linalg.PARALLEL] * len(sizes))
    return b.insert(add_body(op, lambda b, element, old: element))


def loop_size(b: Builder, op: linalg.Structured, loop: int) -> Mixed:
    position, dim = op.loop_sources[loop]
    return build.size(b, op.operands[position], dim)


def packed_sizes(b: Builder, op: linalg.RelayoutOp) -> list[Mixed]:
    packed = op.dest if op.packs else op.source
    return [*(build.size(b, packed, dim) for dim in range(op.plain_type.rank)), *op.inner_tiles]


def zero(b: Builder, element: Type) -> Value:
    """A number or a complex number."""
    if not isinstance(element, ComplexType):
        return build.constant(b, 0, element)
    part = build.constant(b, 0, element.element)
    return b(complex.Create(part, part, result=element))


def renumber_loops(op: linalg.Structured, counters: Sequence[AffineExpr]) -> None:
    """For a body that was written for other loops. `counters` has each of those in terms of the op's."""
    b = Rewriter()
    for old in op.index_ops:
        expr = counters[old.dim]
        used = [b.at(old)(linalg.Index(dim=loop)) if expr.uses(AffineDim(loop)) else 0 for loop in range(op.loop_count)]
        b.replace(old, build.index_value(b.at(old), build.apply(b, AffineMap.of(op.loop_count, [expr]), used)))


def named_op(name: str) -> type[linalg.Structured]:
    """Most are rows of a table, and have no name in Python."""
    kind = op_class(name)
    assert issubclass(kind, linalg.Structured)
    return kind
