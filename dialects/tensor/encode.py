"""Tensor ops as functions from indices to elements, so that sizes need not be known."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from pyopt.algebra.formulas import integers
from pyopt.dialects import tensor
from pyopt.execute.symbolic import (
    Bool,
    Int,
    NoEncoding,
    Point,
    Scalar,
    SymbolicMachine,
    Tensor,
    encode,
    every,
    inside,
    negated,
    poison,
    same_sizes,
)
from pyopt.execute.symbolic.values import chosen
from pyopt.ir import Op, TensorType
from pyopt.ir.interfaces.slices import with_dims, without_dims


def as_result(op: Op, machine: SymbolicMachine, value: Tensor) -> Tensor:
    """The tensor, which must have the sizes that the result's type claims."""
    type = op.results[0].type
    if not isinstance(type, TensorType):
        return value
    machine.require(same_sizes(value.shape, type.shape))
    if len(value.shape) != type.rank:
        raise NoEncoding("has no encoding: it changes the rank")
    return value.with_shape(type.shape)


@encode(tensor.Empty)
def _empty(op: tensor.Empty, machine: SymbolicMachine, sizes: list[Scalar]) -> Tensor:
    return _splat(op, machine, poison(op.result.type.element), sizes)


@encode(tensor.Splat)
def _splat(op: tensor.Splat | tensor.Empty, machine: SymbolicMachine, value: Scalar, sizes: list[Scalar]) -> Tensor:
    return Tensor.splat(value, machine.sizes(op.result.type.shape, sizes), op.result.type.element)


@encode(tensor.FromElements)
def _from_elements(op: tensor.FromElements, machine: SymbolicMachine, elements: list[Scalar]) -> Tensor:
    return Tensor.of(elements, op.result.type.static_shape, op.result.type.element)


@encode(tensor.Generate)
def _generate(op: tensor.Generate, machine: SymbolicMachine, sizes: list[Scalar]) -> Tensor:
    return machine.from_region(machine.sizes(op.result.type.shape, sizes), op.result.type.element, op.regions[0])


encode(tensor.Rank)(lambda op, machine, source: Scalar(len(source.shape)))


def size_at(machine: SymbolicMachine, shape: Point, dim: Scalar) -> Int:
    at = machine.number(dim)
    machine.require(inside([at], [len(shape)]))
    return reduce(lambda found, each: integers.choose(at == each, shape[each], found), range(len(shape)), 0)


@encode(tensor.Dim)
def _dim(op: tensor.Dim, machine: SymbolicMachine, source: Tensor, dim: Scalar) -> Scalar:
    return Scalar(size_at(machine, source.shape, dim))


@encode(tensor.Extract)
def _extract(op: tensor.Extract, machine: SymbolicMachine, source: Tensor, indices: list[Scalar]) -> Scalar:
    machine.require(inside(point := machine.numbers(indices), source.shape))
    return source[point]


@encode(tensor.Insert)
def _insert(op: tensor.Insert, machine: SymbolicMachine, scalar: Scalar, dest: Tensor, indices: list[Scalar]) -> Tensor:
    machine.require(inside(point := machine.numbers(indices), dest.shape))
    machine.single_writes += 1
    return dest.updated(point, scalar)


encode(tensor.Cast)(as_result)


def collapsed(op: Any, shape: Point) -> Point:
    return [math.prod([shape[dim] for dim in group]) for group in op.reassociation]


@encode(tensor.CollapseShape)
def _collapse(op: tensor.CollapseShape, machine: SymbolicMachine, source: Tensor) -> Tensor:
    return as_result(op, machine, source.regrouped(collapsed(op, source.shape), op.reassociation))


@encode(tensor.ExpandShape)
def _expand(op: tensor.ExpandShape, machine: SymbolicMachine, source: Tensor, sizes: list[Scalar | int]) -> Tensor:
    shape = machine.sizes(machine.numbers(sizes))
    machine.require(same_sizes(collapsed(op, shape), source.shape))
    return as_result(op, machine, source.regrouped(shape, op.reassociation))


@encode(tensor.Reshape)
def _reshape(op: tensor.Reshape, machine: SymbolicMachine, source: Tensor, sizes: Tensor) -> Tensor:
    (rank,) = sizes.shape
    if not isinstance(rank, int):
        raise NoEncoding("has no encoding: the rank of its result depends on the input")
    shape = machine.sizes([None] * rank, [sizes[[dim]] for dim in range(rank)])
    machine.require(math.prod(shape) == source.count)
    return as_result(op, machine, source.reshaped(shape))


def is_slice_of(shape: Point, offsets: Point, sizes: Point, strides: Point) -> Bool:
    rows = zip(shape, offsets, sizes, strides, strict=True)
    return every(
        (size <= 0) | inside([first, first + (size - 1) * step], [extent] * 2) for extent, first, size, step in rows
    )


def _slice(machine: SymbolicMachine, shape: Point, lists: Sequence[list[Any]]) -> tuple[Point, Point, Point]:
    offsets, sizes, strides = (
        machine.numbers(lists[0]),
        machine.sizes([None] * len(shape), lists[1]),
        machine.numbers(lists[2]),
    )
    machine.require(is_slice_of(shape, offsets, sizes, strides))
    return offsets, sizes, strides


@encode(tensor.ExtractSlice)
def _extract_slice(op: tensor.ExtractSlice, machine: SymbolicMachine, source: Tensor, *lists: list[Any]) -> Tensor:
    (offsets, sizes, strides), dropped = _slice(machine, source.shape, lists), op.dropped_dims

    def element(point: Point) -> Scalar:
        rows = zip(offsets, with_dims(point, dropped, 0), strides, strict=True)
        return source[[first + at * step for first, at, step in rows]]

    return Tensor(without_dims(sizes, dropped), source.element, element)


@encode(tensor.InsertSlice)
def inserted(
    op: tensor.InsertSliceOp, machine: SymbolicMachine, source: Tensor, dest: Tensor, *lists: list[Any]
) -> Tensor:
    (offsets, sizes, strides), dropped = _slice(machine, dest.shape, lists), op.dropped_dims
    machine.require(same_sizes(source.shape, without_dims(sizes, dropped)))
    machine.require(every((size <= 1) | (step != 0) for size, step in zip(sizes, strides, strict=True)))
    steps = [integers.choose(step == 0, 1, step) for step in strides]
    machine.single_writes += source.count if isinstance(source.count, int) else 0

    def cover(point: Point) -> tuple[Bool, Callable[[], Scalar]]:
        rows = [(at - first, step) for at, first, step in zip(point, offsets, steps, strict=True)]
        own = [distance // step for distance, step in rows]
        is_hit = every(distance % step == 0 for distance, step in rows) & inside(own, sizes)
        return is_hit, lambda: source[without_dims(own, dropped)]

    return dest.overlaid(cover)


@encode(tensor.Pad)
def _pad(op: tensor.Pad, machine: SymbolicMachine, source: Tensor, *amounts: list[Scalar | int]) -> Tensor:
    low, high = (machine.sizes(machine.numbers(each)) for each in amounts)
    shape = machine.sizes([sum(each) for each in zip(low, source.shape, high, strict=True)])

    def own(point: Point) -> Point:
        return [at - before for at, before in zip(point, low, strict=True)]

    padding = machine.from_region(
        shape, source.element, op.regions[0], lambda at: negated(inside(own(at), source.shape))
    )
    return as_result(op, machine, padding.overlaid(lambda at: (inside(own(at), source.shape), lambda: source[own(at)])))


@encode(tensor.Concat)
def _concat(op: tensor.Concat, machine: SymbolicMachine, inputs: list[Tensor]) -> Tensor:
    dim = op.dim

    def joined(first: Tensor, second: Tensor) -> Tensor:
        machine.require(same_sizes(without_dims(first.shape, [dim]), without_dims(second.shape, [dim])))
        length = first.shape[dim]

        def element(point: Point) -> Scalar:
            rest = [*point[:dim], point[dim] - length, *point[dim + 1 :]]
            return chosen(point[dim] < length, lambda: first[point], lambda: second[rest])

        return Tensor(
            [*first.shape[:dim], *machine.sizes([length + second.shape[dim]]), *first.shape[dim + 1 :]],
            first.element,
            element,
        )

    return as_result(op, machine, reduce(joined, inputs))
