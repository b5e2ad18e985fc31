"""Memref ops on unknown offsets, sizes and strides. A view that is not valid is undefined only once it is used."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from pyopt.algebra.formulas import integers
from pyopt.dialects import memref
from pyopt.dialects.arith.encode import combiner
from pyopt.dialects.tensor.encode import collapsed, is_slice_of, size_at
from pyopt.execute.symbolic import (
    Bool,
    Int,
    NoEncoding,
    Point,
    Scalar,
    SymbolicMachine,
    Tensor,
    View,
    encode,
    every,
    merged,
    negated,
    poison,
    same_sizes,
    some,
)
from pyopt.execute.symbolic.machine import encode_global, knows_vector_buffers
from pyopt.execute.symbolic.memory import Layout, Memory, Region
from pyopt.ir import ElementsAttr, MemRefType, Op, TensorType, Type, VectorType, i1
from pyopt.ir.interfaces.slices import without_dims


def new_layout(type: Type, sizes: Point) -> Layout:
    """That of a new buffer."""
    if isinstance(type, MemRefType) and type.has_identity_layout:
        return Layout.dense(sizes)
    strided = type.strides_and_offset() if isinstance(type, MemRefType) else None
    if strided is None or None in (strided.offset, *strided.strides):
        raise NoEncoding(f"has no encoding: it makes a buffer with the layout of '{type}'")
    return Layout.of(strided.offset, sizes, strided.strides)


@encode(memref.AllocLikeOp)
def _alloc(op: memref.AllocLikeOp, machine: SymbolicMachine, sizes: list[Scalar], symbols: list[Scalar]) -> View:
    type, kind = op.result.type, "stack" if isinstance(op, memref.Alloca) else "heap"
    shape, element = machine.sizes(type.shape, sizes), type.element
    if isinstance(element, VectorType):
        if not type.has_identity_layout or element.is_scalable:
            raise NoEncoding(f"has no encoding: it makes a '{type}'")
        return machine.allocate(op, element.element, Layout.dense([*shape, *element.shape]), kind)
    return machine.allocate(op, element, new_layout(type, shape), kind)


encode(memref.Dealloc)(lambda op, machine, buffer: machine.free(buffer))


@encode(memref.AllocaScope)
def _alloca_scope(op: memref.AllocaScope, machine: SymbolicMachine) -> list[Any]:
    with machine.stack_frame():
        return machine.run_block(op.body.block)


@encode_global(memref.Global)
def _global(op: memref.Global, machine: SymbolicMachine) -> View:
    """One that can be written holds its initial value in the first call, and anything in a later one."""
    if op not in machine.globals:
        type, value = op.type, op.initial_value
        layout = new_layout(type, type.static_shape)
        if not layout.is_nested or layout.offset < 0:
            raise NoEncoding(f"has no encoding: @{op.sym_name} has the layout of '{type}'")
        anything = machine.unknown(("global", op.sym_name), TensorType(type.shape, type.element))
        if value is None:
            machine.foreign_globals[op.sym_name] = TensorType(type.shape, type.element)
        initial = Tensor.splat(poison(type.element), type.static_shape, type.element)
        initial = machine.constant(value, type) if isinstance(value, ElementsAttr) else initial
        is_first = op.constant or machine.unknown("is first call", i1).number != 0
        memory = Memory(lambda layout, point: poison(type.element), type.element, "global")
        memory.fill(layout, anything if value is None else merged(is_first, initial, anything), True)
        memory.is_constant, memory.is_written = op.constant, False
        machine.globals[op] = View([Region(memory, 0 if layout.is_empty else layout.extent()[1] + 1)], layout)
    return machine.globals[op]


encode(memref.GetGlobal)(lambda op, machine: _global(machine.symbols.lookup(op, op.symbol), machine))


@encode(memref.Load)
def _load(op: memref.Load, machine: SymbolicMachine, buffer: View, indices: list[Scalar]) -> Any:
    point, type = machine.numbers(indices), op.result.type
    if not isinstance(type, VectorType):
        return machine.load(buffer, point)
    return Tensor.of(
        [machine.load(buffer, [*point, *lane]) for lane in np.ndindex(type.shape)], type.shape, type.element
    )


@encode(memref.Store)
def _store(op: memref.Store, machine: SymbolicMachine, value: Any, buffer: View, indices: list[Scalar]) -> None:
    point = machine.numbers(indices)
    for lane in np.ndindex(value.shape if isinstance(value, Tensor) else ()):
        machine.store(buffer, [*point, *lane], value[lane] if isinstance(value, Tensor) else value)


for _kind in (memref.AllocLikeOp, memref.Dealloc, memref.Load, memref.Store):
    knows_vector_buffers.add(_kind, True)


@encode(memref.AtomicRMW)
def _atomic_rmw(
    op: memref.AtomicRMW, machine: SymbolicMachine, value: Scalar, buffer: View, at: list[Scalar]
) -> Scalar:
    old = machine.load(buffer, point := machine.numbers(at))
    machine.store(
        buffer, point, value if op.kind == "assign" else combiner(machine, op.kind, op.value.type)(old, value)
    )
    return old


@encode(memref.GenericAtomicRMW)
def _generic_atomic_rmw(op: Op, machine: SymbolicMachine, buffer: View, indices: list[Scalar]) -> Scalar:
    old = machine.load(buffer, point := machine.numbers(indices))
    machine.store(buffer, point, machine.run_block(op.regions[0].block, [old])[0])
    return old


@encode(memref.Copy)
def _copy(op: memref.Copy, machine: SymbolicMachine, source: View, target: View) -> None:
    for ours, theirs in product(source.regions, target.regions):
        if ours.memory is theirs.memory and len(source.shape) == len(target.shape):
            with machine.under(ours.when & theirs.when):
                _require_no_overlap(machine, ours.holding(source.layout), theirs.holding(target.layout))
    machine.write(target, machine.read(source))


def _require_no_overlap(machine: SymbolicMachine, read: Layout, written: Layout) -> None:
    """No element that moves may go to where another one comes from."""
    if read.is_same(written):
        return
    rank, shape = len(read.sizes), [*read.sizes, *read.sizes]

    def check(points: Point) -> list[Scalar]:
        one, other = points[:rank], points[rank:]
        stays = [read.position(each) == written.position(each) for each in (one, other)]
        machine.require(some(stays) | (read.position(one) != written.position(other)))
        return []

    machine.generated(shape, [], check)
    # What views that lie in a row need, said of all points at once.
    if all(each.is_same(Layout.dense(read.sizes)._replace(offset=each.offset)) for each in (read, written)):
        distance = abs(read.offset - written.offset)
        machine.require((distance == 0) | (distance >= math.prod(read.sizes)))


encode(memref.Prefetch)(lambda op, machine, *fields: None)
encode(memref.AssumeAlignment, memref.DistinctObjects, memref.MemorySpaceCast)(lambda op, machine, buffers: buffers)


@encode(memref.Dim)
def _dim(op: memref.Dim, machine: SymbolicMachine, source: View, dim: Scalar) -> Scalar:
    with machine.under(source.is_valid):
        return Scalar(integers.wrapped(size_at(machine, source.shape, dim), 64, True), negated(source.is_valid))


encode(memref.Rank)(lambda op, machine, source: Scalar(len(source.shape), negated(source.is_valid)))


def _typed(view: View, type: Type) -> View:
    """As the type states it, which it must fit. A stride or an offset that is never used may differ."""
    if not isinstance(type, MemRefType):
        return view
    strided, (offset, sizes, strides, is_nested) = type.strides_and_offset(), view.layout
    if strided is None or len(sizes) != type.rank:
        raise NoEncoding(f"has no encoding: it gives a view the type '{type}'")
    fits = same_sizes(sizes, type.shape) & every(size >= 0 for size in sizes)
    sizes = [own if size is None else size for own, size in zip(sizes, type.shape, strict=True)]
    stated = Layout.dense(sizes).strides if type.has_identity_layout else strided.strides
    steps = every(same_sizes([a], [b]) | (size == 1) for a, b, size in zip(strides, stated, sizes, strict=True))
    fits &= view.layout.is_empty | (steps & same_sizes([offset], [strided.offset]))
    kept = [own if new is None else new for own, new in zip(strides, stated, strict=True)]
    layout = Layout.of(offset if strided.offset is None else strided.offset, sizes, kept)
    is_nested &= same_sizes(kept, strides) is True
    return view.derived(layout._replace(is_nested=layout.is_nested or is_nested), fits)


def _numbers(*lists: Sequence[Scalar | int]) -> tuple[Bool, list[list[Int]]]:
    """Whether none is poison, and the numbers."""
    is_poison = some(each.is_poison for entries in lists for each in entries if isinstance(each, Scalar))
    return negated(is_poison), [
        [each.number if isinstance(each, Scalar) else each for each in entries] for entries in lists
    ]


encode(memref.Cast)(lambda op, machine, source: _typed(source, op.result.type))


@encode(memref.SubView)
def _subview(op: memref.SubView, machine: SymbolicMachine, source: View, *lists: list[Scalar | int]) -> View:
    (are_defined, (offsets, sizes, steps)), dropped, old = _numbers(*lists), op.dropped_dims, source.layout
    strides = [step * stride for step, stride in zip(steps, old.strides, strict=True)]
    is_nested = old.is_nested and every(step > 0 for step in steps) is True
    layout = Layout(old.position(offsets), without_dims(sizes, dropped), without_dims(strides, dropped), is_nested)
    return _typed(source.derived(layout, are_defined & is_slice_of(old.sizes, offsets, sizes, steps)), op.result.type)


def _anywhere(source: View, layout: Layout, is_valid: Bool = True) -> View:
    """A view of the same buffer that may reach all of it, or beyond."""
    for region in source.regions:
        region.memory.is_reinterpreted = True
    return replace(source.derived(layout, is_valid), is_inside=False)


@encode(memref.ReinterpretCast)
def _reinterpret_cast(op: Op, machine: SymbolicMachine, source: View, *lists: list[Scalar | int]) -> View:
    are_defined, (offsets, sizes, strides) = _numbers(*lists)
    return _typed(_anywhere(source, Layout.of(offsets[0], sizes, strides), are_defined), op.results[0].type)


@encode(memref.ExtractStridedMetadata)
def _metadata(op: memref.ExtractStridedMetadata, machine: SymbolicMachine, source: View) -> list[Any]:
    view = _typed(source, op.source.type)
    numbers = view.layout.offset, *view.shape, *view.layout.strides
    return [
        _anywhere(view, Layout.dense(())),
        *[Scalar(integers.wrapped(each, 64, True), negated(view.is_valid)) for each in numbers],
    ]


@encode(memref.Transpose)
def _transpose(op: memref.Transpose, machine: SymbolicMachine, source: View) -> View:
    (offset, sizes, strides, _), dims = source.layout, op.source_dims
    return _typed(
        source.derived(Layout.of(offset, [sizes[dim] for dim in dims], [strides[dim] for dim in dims])), op.result.type
    )


@encode(memref.ExpandShape)
def _expand_shape(op: memref.ExpandShape, machine: SymbolicMachine, source: View, given: list[Scalar | int]) -> View:
    are_defined, (sizes,) = _numbers(given)
    strides = [1] * len(sizes)
    for group, stride in zip(op.reassociation, source.layout.strides, strict=True):
        strides[group[0] : group[-1] + 1] = [
            stride * step for step in Layout.dense([sizes[dim] for dim in group]).strides
        ]
    layout = source.layout._replace(sizes=sizes, strides=strides)
    return _typed(source.derived(layout, are_defined & same_sizes(collapsed(op, sizes), source.shape)), op.result.type)


@encode(memref.CollapseShape)
def _collapse_shape(op: memref.CollapseShape, machine: SymbolicMachine, source: View) -> View:
    old, strides, are_contiguous = source.layout, [], []
    for group in op.reassociation:
        # From the inside out: the stride of the first dimension that is walked, and how many elements there are so far.
        stride, count = old.strides[group[-1]], old.sizes[group[-1]]
        for dim in reversed(group[:-1]):
            is_next = old.strides[dim] == stride * count
            are_contiguous.append(is_next | (old.sizes[dim] == 1) | (count == 1))
            stride = stride if is_next is True else integers.choose(count == 1, old.strides[dim], stride)
            count *= old.sizes[dim]
        strides.append(stride)
    layout = Layout.of(old.offset, collapsed(op, old.sizes), strides)
    return _typed(source.derived(layout, old.is_empty | every(are_contiguous)), op.result.type)
