"""Structured ops. Where the points are independent, an element of a result is worked out only when it is asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from pyopt.algebra.formulas import integers
from pyopt.dialects.linalg import Index, Pack, RelayoutOp, Structured, Unpack, is_indexed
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
    inside,
    merged,
    negated,
    poison,
    same_sizes,
)
from pyopt.execute.symbolic.flow import Values, counted_loop, merged_all, summarized
from pyopt.execute.symbolic.machine import FEW, is_pure
from pyopt.execute.symbolic.values import are_known

encode(Index)(lambda op, machine: machine.values[op.result])
encode(Structured)(lambda op, machine, *fields: _Nest(op, machine).run())


class _Nest:
    def __init__(self, op: Structured, machine: SymbolicMachine) -> None:
        self._op, self._machine, self._maps, self._outputs = op, machine, op.indexing_maps, op.init_positions()
        self._operands, self._captured = [machine.values[each] for each in op.operands], machine.captured(op.body)
        indexed = [at for at, each in enumerate(op.operands[: self._outputs.start]) if is_indexed(each.type)]
        self._inputs = [at for at in indexed if op.body_reads(at)]
        self._lanes = [loop for loop in self._maps[-1].positions if loop is not None] if self._outputs else []
        self._sizes = self._loop_sizes()

    def run(self) -> Values:
        machine = self._machine
        with machine.under(every(size > 0 for size in self._sizes)):
            self._require_bounds()
        results = self._by_lanes() if self._has_lanes() else self._by_points()
        return results if self._op.results else ()

    def _loop_sizes(self) -> list[Int]:
        sizes: dict[int, Int] = {}
        for operand, map in zip(self._operands, self._maps, strict=True):
            for loop, size in zip(map.positions, operand.shape if map.results else (), strict=True):
                if loop is not None:
                    self._machine.require(sizes.setdefault(loop, size) == size)
                    sizes[loop] = size if isinstance(size, int) else sizes[loop]
            if isinstance(operand, View):
                self._machine.require(operand.is_valid)
        return [sizes[loop] for loop in range(len(sizes))]

    def _require_bounds(self) -> None:
        sizes = self._sizes
        for point in (self._machine.any_point(sizes), [0] * len(sizes), [size - 1 for size in sizes]):
            for at in (*self._inputs, *self._outputs):
                rows = zip(
                    self._maps[at].positions, self._maps[at].evaluate(point), self._operands[at].shape, strict=True
                )
                is_within = every(inside([index], [size]) for loop, index, size in rows if loop is None)
                self._machine.require(negated(inside(point, sizes)) | is_within)

    def _body(self, point: Point, elements: dict[int, Scalar], totals: Sequence[Scalar]) -> list[Scalar]:
        op, start = self._op, self._outputs.start
        arguments = [elements.get(at, operand) for at, operand in enumerate(self._operands[:start])]
        counters = {each.result: Scalar(integers.wrapped(point[each.dim], 64, True)) for each in op.index_ops}
        with self._machine.scope(self._captured | counters):
            return self._machine.run_block(op.body.block, [*arguments, *totals])

    # One point after another, which is right for any body and for buffers that overlap.

    def _by_points(self) -> Values:
        machine, maps = self._machine, self._maps

        def element(source: Tensor | View, at: int, point: Point) -> Scalar:
            place = maps[at].evaluate(point)
            return machine.load(source, place) if isinstance(source, View) else source[place]

        def trip(point: Point, outputs: Values) -> Values:
            elements = {at: element(self._operands[at], at, point) for at in self._inputs}
            pairs = [*zip(self._outputs, outputs, strict=True)]
            yielded = self._body(point, elements, [element(output, at, point) for at, output in pairs])
            updated = []
            for (at, output), value in zip(pairs, yielded, strict=True):
                if isinstance(output, View):
                    machine.store(output, maps[at].evaluate(point), value)
                updated.append(output if isinstance(output, View) else output.updated(maps[at].evaluate(point), value))
            return updated

        outputs = [self._operands[at] for at in self._outputs]
        return counted_loop(machine, [(0, size, 1) for size in self._sizes], outputs, trip)

    # One element of the outputs at a time.

    def _has_lanes(self) -> bool:
        maps = [self._maps[at] for at in self._outputs]
        are_lanes = all(
            each.is_projected_permutation(allow_zeros=True) and {*each.positions} - {None} == {*self._lanes}
            for each in maps
        )
        if not maps or not are_lanes or not is_pure(self._op.body):
            return False
        buffers = [(at, each) for at in (*self._inputs, *self._outputs) if isinstance(each := self._operands[at], View)]

        def is_independent(at: int, output: View) -> bool:
            others = [(position, each) for position, each in buffers if position != at and output.may_share(each)]
            is_in_place = all(
                position not in self._outputs and self._maps[position] is self._maps[at] and output.is_same(each)
                for position, each in others
            )
            return output.layout.is_nested and (not others or (is_in_place and self._maps[at].is_permutation))

        return all(is_independent(at, each) for at, each in buffers if at in self._outputs)

    def _by_lanes(self) -> Values:
        op, machine, maps, lanes = self._op, self._machine, self._maps, self._lanes
        has_points = every(size > 0 for size in self._sizes)
        with machine.under(has_points):
            tensors = {at: machine.read(self._operands[at]) for at in (*self._inputs, *self._outputs)}
        serial = [loop for loop, size in enumerate(self._sizes) if loop not in lanes and (size == 1) is not True]
        trips = [self._sizes[loop] for loop in serial]
        types = [tensors[at].element for at in self._outputs]

        def elements(lane: Point) -> Sequence[Scalar]:
            def whole(trip: Point) -> Point:
                counters = dict(zip((*lanes, *serial), (*lane, *trip), strict=False))
                return [counters.get(loop, 0) for loop in range(len(self._sizes))]

            def step(trip: Point) -> Callable[[Sequence[Scalar]], Sequence[Scalar]]:
                given = {at: tensors[at][maps[at].evaluate(whole(trip))] for at in self._inputs}
                return lambda totals: self._body(whole(trip), given, totals)

            totals: Sequence[Scalar] = [
                tensors[at][maps[at].evaluate(whole(()))] if serial or op.body_reads(at) else poison(type)
                for at, type in zip(self._outputs, types, strict=True)
            ]
            if machine.approach.summarizes and not (are_known(trips) and math.prod(trips) <= FEW):
                return summarized(machine, trips, totals, types, step)
            for trip, is_made in machine.points(trips):
                totals = merged_all(is_made, step(trip)(totals), totals)
            return totals

        computed = machine.generated([self._sizes[loop] for loop in lanes], types, elements)
        results = [self._laid_over(tensors[at], at, each) for at, each in zip(self._outputs, computed, strict=True)]
        for at, result in zip(self._outputs, results, strict=True):
            if isinstance(self._operands[at], View):
                with machine.under(has_points):
                    machine.write(self._operands[at], result)
        return results

    def _laid_over(self, init: Tensor, at: int, computed: Tensor) -> Tensor:
        """Along a dimension that no loop walks, only the first element is written."""
        positions = self._maps[at].positions

        def cover(point: Point) -> tuple[Bool, Callable[[], Scalar]]:
            is_hit = every(index == 0 for loop, index in zip(positions, point, strict=True) if loop is None)
            return is_hit, lambda: computed[[point[positions.index(loop)] for loop in self._lanes]]

        return init.overlaid(cover)


def _tiles(op: RelayoutOp, machine: SymbolicMachine, plain: Point, packed: Point, sizes: list[Any]) -> dict[int, Int]:
    """The size of the tiles along each dimension that has them."""
    if op.source.type.element is not op.dest.type.element:
        raise NoEncoding("has no encoding: its source and its result have different element types")
    tiles = dict(zip(op.inner_dims_pos, machine.numbers(sizes), strict=True))
    machine.require(every(size >= 1 for size in tiles.values()))
    tiles = {dim: max(size, 1) if isinstance(size, int) else size for dim, size in tiles.items()}
    counts = [-(-plain[dim] // tiles.get(dim, 1)) for dim in op.outer_order]
    machine.require(same_sizes([*counts, *tiles.values()], packed))
    return tiles


@encode(Pack)
def _pack(
    op: Pack, machine: SymbolicMachine, source: Tensor, dest: Tensor, padding: Scalar | None, sizes: list[Any]
) -> Tensor:
    tiles, rank = _tiles(op, machine, source.shape, dest.shape, sizes), len(source.shape)
    machine.require(padding is not None or every(source.shape[dim] % size == 0 for dim, size in tiles.items()))

    def element(point: Point) -> Scalar:
        outer, inner = dict(zip(op.outer_order, point, strict=False)), dict(zip(tiles, point[rank:], strict=True))
        plain = [outer[dim] * tiles.get(dim, 1) + inner.get(dim, 0) for dim in range(rank)]
        return source[plain] if padding is None else merged(inside(plain, source.shape), source[plain], padding)

    return Tensor(dest.shape, dest.element, element)


@encode(Unpack)
def _unpack(op: Unpack, machine: SymbolicMachine, source: Tensor, dest: Tensor, sizes: list[Any]) -> Tensor:
    tiles = _tiles(op, machine, dest.shape, source.shape, sizes)

    def element(point: Point) -> Scalar:
        outer = [point[dim] // tiles.get(dim, 1) for dim in op.outer_order]
        return source[[*outer, *(point[dim] % size for dim, size in tiles.items())]]

    return Tensor(dest.shape, dest.element, element)
