"""How memref's ops run. A view shares its source's buffer, with the offset and strides that native code would have."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from pyopt.dialects import memref
from pyopt.dialects.arith.reductions import combining_op
from pyopt.execute import (
    Array,
    CannotRun,
    Closure,
    Machine,
    MemRef,
    Poison,
    Translator,
    UndefinedBehaviour,
    constant_value,
    evaluate,
    translate,
)
from pyopt.execute.conventions import global_view
from pyopt.execute.memory import row_major
from pyopt.execute.rules import in_lanes, keeps_apart
from pyopt.execute.values import check_slice
from pyopt.ir import ElementsAttr, MemRefType, Op, Type
from pyopt.ir.interfaces.slices import with_values, without_dims

# Allocation.


@evaluate(memref.AllocLikeOp)
def _alloc(op: memref.AllocLikeOp, machine: Machine, sizes: list[int], symbols: list[int]) -> MemRef:
    type, shape = op.result.type, with_values(op.result.type.shape, sizes)
    return machine.allocate(op, type, shape, symbols, "stack" if isinstance(op, memref.Alloca) else "heap")


@evaluate(memref.Realloc)
def _realloc(op: memref.Realloc, machine: Machine, source: MemRef, size: int | None) -> MemRef:
    resized = machine.allocate(op, op.result.type, op.result.type.static_shape if size is None else [size])
    kept = min(source.sizes, resized.sizes)
    resized.view(0, kept).write(source.view(0, kept).read())
    machine.free(op, source)
    return resized


@evaluate(memref.Dealloc)
def _dealloc(op: memref.Dealloc, machine: Machine, buffer: MemRef) -> None:
    machine.free(op, buffer)


@translate(memref.AllocaScope)
def _alloca_scope(op: memref.AllocaScope, t: Translator) -> None:
    with t.frame(op):
        t.assign(op.results, t.body(op.body.block))


@evaluate(memref.GetGlobal)
def _get_global(op: memref.GetGlobal, machine: Machine) -> MemRef:
    definition = machine.symbols.lookup(op, op.symbol)
    assert isinstance(definition, memref.Global)
    return _global_buffer(definition, machine)[0]


@global_view(memref.Global)
def _global_buffer(definition: memref.Global, machine: Machine) -> tuple[MemRef, MemRefType]:
    if definition not in machine.globals:
        is_overwritten = not definition.constant and machine.is_written_elsewhere(definition)
        type, value = definition.type, None if is_overwritten else definition.initial_value
        contents = machine.contents_from_elsewhere(definition, type) if value is None else None
        if type.layout_map().symbols:
            raise CannotRun(f"cannot be run: the layout of @{definition.sym_name} is not static")
        buffer = machine.globals[definition] = machine.allocate(definition, type, type.static_shape, kind="global")
        if contents := constant_value(value) if isinstance(value, ElementsAttr) else contents:
            buffer.write(contents)
        if definition.constant:
            buffer.buffer.make_constant()
    return machine.globals[definition], definition.type


# Elements.


@evaluate(memref.Load)
@in_lanes
def _load(op: memref.Load, machine: Machine, buffer: MemRef, indices: list[Any]) -> Array:
    return buffer.gather(buffer.locate(indices, machine.lanes))


@evaluate(memref.Store)
@in_lanes
def _store(op: memref.Store, machine: Machine, value: Array, buffer: MemRef, indices: list[Any]) -> None:
    buffer.scatter(buffer.locate(indices, machine.lanes), value)


# For one lane the translator has a shortcut.
translate(memref.Load)(lambda op, t: t.load(op.result, op.memref, [*map(t.name, op.indices)]))
translate(memref.Store)(lambda op, t: t.store(op.value, op.memref, [*map(t.name, op.indices)]))


@evaluate(memref.AtomicRMW)
def _atomic_rmw(op: memref.AtomicRMW, machine: Machine, value: Any, buffer: MemRef, indices: list[int]) -> Any:
    type = op.value.type
    combine = None if op.kind == "assign" else machine.combiner(combining_op(op.kind, type), type)
    return buffer.update(indices, lambda old: combine(old, value) if combine else value)


@evaluate(memref.GenericAtomicRMW)
def _generic_atomic_rmw(op: Op, machine: Machine, buffer: MemRef, indices: list[int], body: Closure) -> Any:
    return buffer.update(indices, lambda old: body(old)[0])


@evaluate(memref.Copy)
def _copy(op: memref.Copy, machine: Machine, source: MemRef, target: MemRef) -> None:
    machine.spend(math.prod(source.sizes) >> 8)
    if source.buffer.base is target.buffer.base and source.sizes == target.sizes:
        read, written = (
            each.positions() + each.buffer.start // each.buffer.data.dtype.itemsize for each in (source, target)
        )
        moved = read != written
        # Native code copies in an order of its own choosing.
        if (shared := np.intersect1d(read[moved], written[moved])).size:
            raise UndefinedBehaviour(f"copies between views that overlap, at position {shared[0]} of their buffer")
    target.write(source.read())


@evaluate(memref.Prefetch)
def _prefetch(op: memref.Prefetch, machine: Machine, buffer: MemRef, indices: list[int]) -> None:
    """It is only a hint, whatever the indices."""


@translate(memref.DmaStart, memref.DmaWait)
def _dma(op: Op, t: Translator) -> None:
    raise CannotRun("cannot be run: DMA needs hardware that works beside the program")


# Pure ops.


class _Invalid(Poison):
    """The result of a pure op that was misused. Passes may run such an op needlessly, so only a use is an error."""

    __slots__ = ("error",)

    def __init__(self, origin: int, error: UndefinedBehaviour) -> None:
        super().__init__(origin)
        self.error = error

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("__") else self.error


def _pure(*op_types: type[Op]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """As `evaluate`, for an op whose undefined behaviour waits until a result is used."""

    def register(rule: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(rule)
        def deferring(op: Op, machine: Machine, *operands: Any) -> Any:
            try:
                return rule(op, machine, *operands)
            except UndefinedBehaviour as error:
                machine.explained(error, op)
                invalid = _Invalid(machine.poison(op, "this op's operands were not valid").origin, error)
                return invalid if len(op.results) == 1 else [invalid] * len(op.results)

        return evaluate(*op_types)(deferring)

    return register


def _typed(view: MemRef, type: Type) -> MemRef:
    """Checks a view against its type. A stride or offset that is never used becomes the one that the type states."""
    view.check_type(type)
    layout = type.strides_and_offset() if isinstance(type, MemRefType) else None
    if layout is None or not (0 in view.sizes or 1 in view.sizes):
        return view
    pairs = zip((layout.offset, *layout.strides), (view.offset, *view.strides), strict=True)
    offset, *strides = [actual if stated is None else stated for stated, actual in pairs]
    return view.view(offset, view.sizes, strides)


@evaluate(memref.Dim)
def _dim(op: memref.Dim, machine: Machine, source: MemRef | Poison, dim: int) -> int | Poison:
    if isinstance(source, Poison):
        return source
    if not 0 <= dim < len(source.sizes):
        raise UndefinedBehaviour(f"is out of bounds: dimension {dim} of the shape {list(source.sizes)}")
    return source.sizes[dim]


@_pure(memref.Rank)
def _rank(op: Op, machine: Machine, source: MemRef) -> int:
    return len(source.sizes)


@_pure(memref.ExtractAlignedPointerAsIndex)
def _address(op: Op, machine: Machine, source: MemRef) -> int:
    return machine.address(source.buffer)


@_pure(memref.ExtractStridedMetadata)
def _metadata(op: memref.ExtractStridedMetadata, machine: Machine, source: MemRef) -> list[Any]:
    view = _typed(source, op.source.type)
    return [view.view(0, ()), view.offset, *view.sizes, *view.strides]


@evaluate(memref.AssumeAlignment, memref.DistinctObjects, memref.MemorySpaceCast)
def _same_buffers(op: Op, machine: Machine, buffers: Any) -> Any:
    return buffers


keeps_apart(memref.DistinctObjects)(lambda op: True)


@_pure(memref.Cast)
def _cast(op: memref.Cast, machine: Machine, source: MemRef) -> MemRef:
    return _typed(source, op.result.type)


@_pure(memref.SubView)
def _subview(
    op: memref.SubView, machine: Machine, source: MemRef, offsets: list[int], sizes: list[int], steps: list[int]
) -> MemRef:
    check_slice(source.sizes, offsets, sizes, steps)
    strides, dropped = [step * stride for step, stride in zip(steps, source.strides, strict=True)], op.dropped_dims
    view = source.view(source.positions_of(offsets), without_dims(sizes, dropped), without_dims(strides, dropped))
    return _typed(view, op.result.type)


@_pure(memref.ReinterpretCast)
def _reinterpret_cast(
    op: Op, machine: Machine, source: MemRef, offsets: list[int], sizes: list[int], strides: list[int]
) -> MemRef:
    return _typed(source.view(offsets[0], sizes, strides), op.result.type)


@_pure(memref.Transpose)
def _transpose(op: memref.Transpose, machine: Machine, source: MemRef) -> MemRef:
    dims = op.source_dims
    view = source.view(source.offset, [source.sizes[dim] for dim in dims], [source.strides[dim] for dim in dims])
    return _typed(view, op.result.type)


@_pure(memref.View)
def _view(op: memref.View, machine: Machine, source: MemRef, shift: int, dynamic: list[int]) -> MemRef:
    sizes = with_values(op.result.type.shape, dynamic)
    buffer = source.buffer.reinterpreted(op.result.type.element, shift, math.prod(sizes))
    if (end := shift + buffer.length * buffer.data.itemsize) > source.sizes[0]:
        raise UndefinedBehaviour(f"is out of bounds: bytes {shift} to {end} of a view of {source.sizes[0]}")
    return MemRef(buffer, 0, sizes)


@_pure(memref.ExpandShape)
def _expand_shape(op: memref.ExpandShape, machine: Machine, source: MemRef, sizes: list[int]) -> MemRef:
    strides = [1] * len(sizes)
    for group, size, stride in zip(op.reassociation, source.sizes, source.strides, strict=True):
        parts = [sizes[dim] for dim in group]
        if math.prod(parts) != size:
            raise UndefinedBehaviour(f"splits a dimension of the size {size} into {parts}")
        strides[group[0] : group[-1] + 1] = [stride * step for step in row_major(parts)]
    return _typed(source.view(source.offset, sizes, strides), op.result.type)


def _merged_stride(source: MemRef, dims: Sequence[int]) -> int:
    """The one stride that walks these dimensions in order."""
    walked = [dim for dim in dims if source.sizes[dim] != 1] or dims[:1]
    for outer, inner in pairwise(walked):
        if source.strides[outer] != source.strides[inner] * source.sizes[inner] and 0 not in source.sizes:
            raise UndefinedBehaviour(
                f"merges dimensions {outer} and {inner}, which are not contiguous "
                f"with sizes {list(source.sizes)} and strides {list(source.strides)}"
            )
    return source.strides[walked[-1]] if walked else 1


@_pure(memref.CollapseShape)
def _collapse_shape(op: memref.CollapseShape, machine: Machine, source: MemRef) -> MemRef:
    sizes = [math.prod(source.sizes[dim] for dim in group) for group in op.reassociation]
    strides = [_merged_stride(source, group) for group in op.reassociation]
    return _typed(source.view(source.offset, sizes, strides), op.result.type)


@evaluate(memref.Reshape)
def _reshape(op: memref.Reshape, machine: Machine, source: MemRef, shape: MemRef) -> MemRef:
    sizes: list[int] = shape.read().defined().tolist()
    if math.prod(sizes) != math.prod(source.sizes):
        raise UndefinedBehaviour(f"gives the shape {sizes} to a buffer of the shape {list(source.sizes)}")
    # An unranked source has no type to promise this.
    source.check_type(MemRefType((None,) * len(source.sizes), op.source.type.element))
    return _typed(source.view(0, sizes), op.result.type)
