"""What passes and plugins build IR with: `from pyopt.dialects import build`.

A function that inserts ops takes the builder first. An index is `Mixed`: an int where it is static, else a value.
A function on shaped values takes a tensor or a memref, and builds the ops of that dialect.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pyopt.dialects import affine, arith, memref, scf, tensor
from pyopt.dialects.affine.compose import add, apply, maximum, minimum, multiply
from pyopt.dialects.affine.expand import expand_extremum
from pyopt.dialects.arith import index_value
from pyopt.dialects.arith.reductions import combining_op, neutral_value
from pyopt.ir import (
    AffineMap,
    BaseMemRefType,
    Builder,
    FloatType,
    IRError,
    MemRefType,
    Mixed,
    RankedType,
    Type,
    Value,
    f32,
    i64,
    index,
)
from pyopt.ir.interfaces.slices import Slice
from pyopt.memo import cache

__all__ = [
    "Nest",
    "Range",
    "Slice",
    "add",
    "apply",
    "cast",
    "combine",
    "combining_op",
    "constant",
    "convert",
    "dynamic_sizes",
    "empty",
    "empty_like",
    "extract_slice",
    "if_else",
    "if_then",
    "index_value",
    "index_values",
    "insert_slice",
    "load",
    "loop_nest",
    "maximum",
    "minimum",
    "multiply",
    "neutral_value",
    "size",
    "sizes",
    "store",
]

# Numbers.


def constant(b: Builder, number: float, type: Type = index) -> Value[Any]:
    """A scalar, or a splat of a vector or tensor type."""
    return b(arith.Constant.of(number, type))


def index_values(b: Builder, entries: Iterable[Mixed]) -> list[Value]:
    return [constant(b, entry) if isinstance(entry, int) else entry for entry in entries]


def convert(b: Builder, value: Value, element: Type, unsigned: bool = False) -> Value:
    """A number, or a vector or tensor of them, in another number type."""
    source = value.type.scalar
    if source is element:
        return value
    if kind := arith.cast_op(source, element, unsigned):
        return b(kind(value, result=value.type.with_scalar(element)))
    floats = [each for each in (source, element) if isinstance(each, FloatType)]
    between = f32 if len(floats) == 2 else i64
    if not arith.cast_op(source, between) or not arith.cast_op(between, element):
        raise IRError(f"cannot convert '{source}' to '{element}'")
    return convert(b, convert(b, value, between, unsigned), element, unsigned)


def combine(b: Builder, kind: str, left: Value, right: Value) -> Value:
    """One step of a reduction, whose kind is spelled as in any dialect."""
    op = combining_op(kind, left.type.scalar)
    if op is None:
        raise IRError(f"""the reduction "{kind}" does not apply to '{left.type}'""")
    return b(op(left, right))


# Tensors and buffers.


def _is_buffer(value: Value) -> bool:
    return isinstance(value.type, BaseMemRefType)


def size(b: Builder, shaped: Value, dim: int) -> Mixed:
    return (memref.dim_size if _is_buffer(shaped) else tensor.mixed_size)(b, shaped, dim)


def sizes(b: Builder, shaped: Value) -> list[Mixed]:
    return [size(b, shaped, dim) for dim in range(shaped.type.expect(RankedType).rank)]


def dynamic_sizes(b: Builder, shaped: Value, type: Type | None = None) -> list[Value]:
    """Its size along each dimension that is dynamic in `type`, or else in its own type."""
    return [index_value(b, size(b, shaped, dim)) for dim in (type or shaped.type).expect(RankedType).dynamic_dims]


def empty(b: Builder, type: Type, dynamic: Iterable[Mixed] = ()) -> Value[Any]:
    """A tensor, or a buffer for the caller to free, whose elements are not defined. `dynamic` has its `?` sizes."""
    return b(
        (memref.Alloc if isinstance(type, BaseMemRefType) else tensor.Empty)(index_values(b, dynamic), result=type)
    )


def empty_like(b: Builder, shaped: Value, type: Type | None = None) -> Value[Any]:
    """The same, with the sizes of `shaped`. Without `type` it has that one's type, less any layout."""
    type = type or (shaped.type.replace(layout=None) if isinstance(shaped.type, MemRefType) else shaped.type)
    return empty(b, type, dynamic_sizes(b, shaped, type))


def cast(b: Builder, shaped: Value, type: Type) -> Value[Any]:
    """The value under `type`, through a cast if it has another."""
    return (
        shaped if shaped.type is type else b((memref.Cast if _is_buffer(shaped) else tensor.Cast)(shaped, result=type))
    )


def load(b: Builder, shaped: Value, indices: Iterable[Mixed], is_affine: bool = False) -> Value:
    """With `is_affine`, a buffer is read by an `affine.load`."""
    operands, types = [shaped, *index_values(b, indices)], (shaped.type.scalar,)
    if not isinstance(shaped.type, MemRefType):
        return b(tensor.Extract.create(operands, types))
    if is_affine:
        return b(affine.Load.create(operands, types, {"map": AffineMap.identity(len(operands) - 1)}))
    return b(memref.Load.create(operands, types))


def store(b: Builder, element: Value, shaped: Value, indices: Iterable[Mixed], is_affine: bool = False) -> Value:
    """Gives the new tensor, or the same buffer."""
    operands = [element, shaped, *index_values(b, indices)]
    if not isinstance(shaped.type, MemRefType):
        return b(tensor.Insert.create(operands, (shaped.type,)))
    b.insert(
        affine.Store.create(operands, (), {"map": AffineMap.identity(len(operands) - 2)})
        if is_affine
        else memref.Store.create(operands)
    )
    return shaped


def extract_slice(b: Builder, shaped: Value, slice: Slice, dropped: Collection[int] = ()) -> Value[Any]:
    """A part of a tensor or a view of a buffer, without the unit dimensions `dropped`."""
    return b((memref.SubView.dropping if _is_buffer(shaped) else tensor.ExtractSlice.of)(shaped, slice, dropped))


def insert_slice(b: Builder, part: Value, shaped: Value, slice: Slice) -> Value:
    """Gives the new tensor, or the same buffer. `part` may lack unit dimensions of the slice."""
    if not _is_buffer(shaped):
        return b(tensor.InsertSlice(part, shaped, *slice))
    b.insert(memref.Copy(part, b(memref.SubView.of(shaped, slice, part.type.expect(RankedType).shape))))
    return shaped


# Control flow.


class Range(NamedTuple):
    """What a loop counts. A bound that is a map stands for its greatest result if lower, and its least if upper."""

    lower: Mixed | affine.Applied
    upper: Mixed | affine.Applied
    step: Mixed = 1


class Nest:
    """Loops that are being built. The body reads `counters` and `carried`, and sets `carried` for the next trip."""

    def __init__(self, inits: Iterable[Value]) -> None:
        # Outermost first.
        self.loops: list[scf.For | affine.For] = []
        self.counters: list[Value] = []
        self.carried: Sequence[Value] = [*inits]

    @property
    def results(self) -> list[Value]:
        """What is carried out of the last trip."""
        return [*(self.loops[0].results if self.loops else self.carried)]


@cache
def _static_affine_loop(lower: int, upper: int, step: int) -> affine.For:
    """A model to copy, which is much quicker than building."""
    return affine.For.of(lower, upper, step)


def _empty_loop(b: Builder, range: Range, inits: Sequence[Value], is_affine: bool) -> scf.For | affine.For:
    def bound(entry: Mixed | affine.Applied, greatest: bool) -> Value:
        return expand_extremum(b, entry, greatest) if isinstance(entry, affine.Applied) else index_value(b, entry)

    lower, upper, step = range
    if not is_affine:
        return scf.For.over(bound(lower, greatest=True), bound(upper, greatest=False), index_value(b, step), inits)
    if not isinstance(step, int):
        raise IRError("the step of an affine loop must be static")
    if isinstance(lower, int) and isinstance(upper, int) and not inits:
        return _static_affine_loop(lower, upper, step).clone_in_order({})
    return affine.For.of(lower, upper, step, inits)


@contextmanager
def loop_nest(
    b: Builder, ranges: Iterable[Range | Mixed], inits: Iterable[Value] = (), is_affine: bool = False
) -> Iterator[Nest]:
    """Builds inside an `scf.for`, or an `affine.for`, for each range. A size is the range from 0 up to it."""
    nest = Nest(inits)
    with b.excursion():
        for each in ranges:
            loop = b.insert(
                _empty_loop(b, each if isinstance(each, Range) else Range(0, each), nest.carried, is_affine)
            )
            body = loop.regions[0].block
            b.block, b.anchor = body, body.last
            nest.loops.append(loop)
            nest.counters.append(body.args[0])
            nest.carried = body.args[1:]
        yield nest
        yielded = nest.carried
        for loop in reversed(nest.loops) if yielded else ():
            b.at_end(loop.regions[0].block).insert((affine.Yield if is_affine else scf.Yield).create(yielded))
            yielded = loop.results


@contextmanager
def if_then(b: Builder, condition: Value) -> Iterator[None]:
    """Builds inside an `scf.if` that has no results and no other branch."""
    with b.inside(b.insert(scf.If.on(condition)).then_region.block):
        yield


def if_else(
    b: Builder, condition: Value, then: Callable[[], Sequence[Value]], otherwise: Callable[[], Sequence[Value]]
) -> list[Value]:
    """The results of an `scf.if`. Each function builds one branch, and returns what that yields."""
    op = b.insert(scf.If.on(condition, with_else=True))
    for region, branch in zip(op.regions, (then, otherwise), strict=True):
        with b.inside(region.block):
            region.block.terminator.set_operands(branch())
    op.set_results(op.then_region.block.terminator.operand_types)
    return [*op.results]
