"""Runs a structured op in the quickest way that gives what its loops would."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

from pyopt.dialects.linalg import Structured, is_indexed
from pyopt.dialects.linalg.evaluate import reductions
from pyopt.dialects.linalg.evaluate.boxes import Box, Output, in_order, point_count, split, take
from pyopt.dialects.linalg.evaluate.lanes import LaneBody, Values
from pyopt.dialects.linalg.evaluate.points import PointBody, are_independent
from pyopt.dialects.linalg.evaluate.reductions import Reduction, sum_of_products, varying_loops, widest_loop
from pyopt.execute import Array, Machine, MemRef, Translator, UndefinedBehaviour, as_array, translate
from pyopt.execute.rules import keeps_apart, reorders
from pyopt.ir import Op

# About how many points of array operations take as long as one trip of a scalar loop.
_POINTS_PER_STEP = 64
# With fewer independent points than this for each trip, arrays cost more than they save.
_FEWEST_LANES = 8


@translate(Structured)
def _structured(op: Structured, t: Translator) -> None:
    captured = op.body.captured_values()
    values = ", ".join(f"{t.constant(value)}: {t.name(value)}" for value in captured)
    t.line(f"[{t.names(op.results)}] = {t.constant(_Nest(op, t.machine))}([{t.names(op.operands)}], {{{values}}})")


class _Nest:
    """The loops that index every output directly are its lanes: they are independent, so they run at once."""

    def __init__(self, op: Structured, machine: Machine) -> None:
        self._op, self._machine, self._maps = op, machine, op.indexing_maps
        self._outputs, loops = op.init_positions(), range(op.loop_count)
        self._lanes = [loop for loop in loops if all(loop in self._maps[at].positions for at in self._outputs)]
        self._serial = [loop for loop in loops if loop not in self._lanes]
        self._body, self._points = LaneBody.of(op, machine), PointBody(op, machine)
        self._reduction = Reduction.of(op) if self._serial else None

    def __call__(self, operands: list[Any], captured: Values) -> Sequence[Array]:
        op, box = self._op, self._whole_box(operands)
        if not point_count(box):
            return [operands[at] for at in self._outputs] if op.results else ()
        is_narrow = not self._reduction and point_count(box, self._lanes) < min(_FEWEST_LANES, point_count(box))
        # On arrays each output is read, which a kernel's watcher would hold against it.
        is_watched = any(isinstance(each, MemRef) and each.buffer.watcher for each in operands)
        if self._body is None or is_narrow or is_watched or not are_independent(op, operands, captured):
            return self._points.run(box, operands, captured)
        arrays = [
            each.read() if isinstance(each, MemRef) and (op.body_reads(at) or at in self._outputs) else each
            for at, each in enumerate(operands)
        ]
        results = self._on_arrays(self._body, box, arrays, captured)
        if op.results:
            return results
        for at, result in zip(self._outputs, results, strict=True):
            operands[at].write(result)
        return ()

    def _whole_box(self, operands: Sequence[Any]) -> Box:
        sizes: dict[int, int] = {}
        for at, (operand, map) in enumerate(zip(operands, self._maps, strict=True)):
            shape = operand.shape if map.results else ()
            for dim, (loop, size) in enumerate(zip(map.positions, shape, strict=True)):
                if loop is not None and sizes.setdefault(loop, size) != size:
                    raise UndefinedBehaviour(
                        f"has sizes that disagree: loop d{loop} has {sizes[loop]} trips, "
                        f"but dimension {dim} of operand #{at} has {size} elements"
                    )
        return tuple([range(sizes[loop]) for loop in range(len(sizes))])

    def _on_arrays(self, body: LaneBody, whole: Box, arrays: list[Any], values: Values) -> list[Array]:
        outputs = [Output(arrays[at], self._maps[at]) for at in self._outputs]
        reduction = self._reduction
        if reduction is None:
            self._sweep(body, whole, arrays, outputs, values)
        elif point_count(whole) > reductions.EXACT_POINTS and reduction.product:
            self._contract(body, reduction.combiner, reduction.product, whole, arrays, outputs[0], values)
        else:
            self._reduce(body, reduction, whole, arrays, outputs[0], values)
        return [output.finish() for output in outputs]

    def _run(self, body: LaneBody, box: Box, arrays: list[Any], values: Values) -> None:
        op = self._op
        for at, arg in enumerate(op.body.args[: self._outputs.start]):
            if arg.users:
                values[arg] = take(arrays[at], self._maps[at], box) if is_indexed(op.operands[at].type) else arrays[at]
        body.run(box, values)

    def _sweep(self, body: LaneBody, whole: Box, arrays: list[Any], outputs: list[Output], values: Values) -> None:
        """One trip of the other loops at a time, on all lanes."""
        op = self._op
        self._machine.spend(point_count(whole) // _POINTS_PER_STEP + point_count(whole, self._serial))
        for part in in_order(whole, self._lanes):
            trips = [[each] if loop in self._lanes else _singles(each) for loop, each in enumerate(part)]
            for box in product(*trips):
                for arg, output in zip(op.body.args[self._outputs.start :], outputs, strict=True):
                    if arg.users:
                        values[arg] = output.take(box)
                self._run(body, box, arrays, values)
                for yielded, output in zip(op.yielded, outputs, strict=True):
                    output.put(box, as_array(values[yielded], yielded.type))

    def _reduce(
        self, body: LaneBody, reduction: Reduction, whole: Box, arrays: list[Any], output: Output, values: Values
    ) -> None:
        """All the terms of a box at once."""
        combine, rest = body.kernels[reduction.combiner], body.without(reduction.combiner)
        self._machine.spend(point_count(whole) // _POINTS_PER_STEP)
        for box in in_order(whole, range(len(whole))):
            self._run(rest, box, arrays, values)
            terms = as_array(values[reduction.term], reduction.term.type)
            output.put(box, reduction.fold(combine, output.take(box), terms, box, self._serial))

    def _contract(
        self, body: LaneBody, total: Op, product: Op, whole: Box, arrays: list[Any], output: Output, values: Values
    ) -> None:
        """Only the factors are computed by the body, each on no more loops than it varies along."""
        element, rest = product.results[0].type, body.without(total, product)
        skipped = (*total.results, *product.results)
        extents = [loops for value, loops in varying_loops(self._op).items() if value.users and value not in skipped]
        self._machine.spend(point_count(whole) // _POINTS_PER_STEP**2)
        for box in split(whole, lambda part: widest_loop(part, extents)):
            self._run(rest, box, arrays, values)
            left, right = (as_array(values[each], element) for each in product.operands)
            sums = sum_of_products(left, right, box, self._serial, element)
            output.put(box, *body.kernels[total](output.take(box), sums))


def _singles(trips: range) -> list[range]:
    return [range(trip, trip + 1) for trip in trips]


reorders(Structured)(lambda op: not op.is_all_parallel)
keeps_apart(Structured)(lambda op: True)
