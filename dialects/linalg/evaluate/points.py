"""Runs a structured op one point at a time, which is right for any body and for buffers that overlap."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from pyopt.dialects.linalg import Index, Structured, is_indexed
from pyopt.dialects.linalg.evaluate.boxes import Box, in_order, point_count, subscripts
from pyopt.dialects.linalg.evaluate.lanes import Values
from pyopt.execute import Array, Buffer, Machine, MemRef, Translator
from pyopt.execute.memory import row_major
from pyopt.ir import AffineMap, Value, index


def _overlap(first: MemRef, second: MemRef) -> bool:
    if first.buffer is not second.buffer:
        return first.buffer.base is second.buffer.base
    return bool(np.isin(first.positions(), second.positions()).any())


def _repeats_elements(view: MemRef) -> bool:
    if view.place is None and view.strides == row_major(view.sizes):
        return False
    positions = view.positions()
    return np.unique(positions).size < positions.size


def are_independent(op: Structured, operands: Sequence[Any], captured: Values) -> bool:
    """Whether the op does the same if it reads all its buffers first, and writes its outputs last."""
    maps, inits = op.indexing_maps, op.init_positions()
    for at in () if op.results else inits:
        output = operands[at]
        others = [*captured.values(), *operands[at + 1 :]]
        for position, each in enumerate(operands[: inits.start]):
            if isinstance(each, MemRef) and op.body_reads(position):
                is_in_place = maps[position] is maps[at] and maps[at].is_permutation and each.is_same_view(output)
                others += [] if is_in_place else [each]
        if _repeats_elements(output) or any(isinstance(each, MemRef) and _overlap(each, output) for each in others):
            return False
    return True


def _as_buffer(array: Array) -> MemRef:
    return MemRef(Buffer(array.data.flatten(), array.all_marks.flatten(), "stack"), 0, array.shape)


def _positions(view: MemRef, map: AffineMap, box: Box) -> list[int]:
    positions = view.positions_of(subscripts(map, box, view.sizes))
    return list(np.broadcast_to(positions, [*(len(each) for each in box)]).reshape(-1).tolist())


class PointBody:
    def __init__(self, op: Structured, machine: Machine) -> None:
        self._op, self._machine = op, machine

    @cached_property
    def _function(self) -> Callable[..., Sequence[Any]]:
        """Takes the loop counters, the body's arguments and then what it captures."""
        body = self._op.body
        point = Value(index)
        t = Translator(self._machine, [point, *body.args, *body.captured_values()])
        for inner in body.block.ops[:-1]:
            if isinstance(inner, Index):
                t.line(f"{t.name(inner.result)} = {t.name(point)}[{inner.dim}]")
            else:
                t.op(inner)
        return t.build(t.names(self._op.yielded))

    def run(self, whole: Box, operands: Sequence[Any], captured: Values) -> Sequence[Array]:
        op, function = self._op, self._function
        inits, maps = op.init_positions(), op.indexing_maps
        read = [at for at, each in enumerate(op.operands) if is_indexed(each.type) and op.body_reads(at)]
        views = {at: each if isinstance(each := operands[at], MemRef) else _as_buffer(each) for at in (*read, *inits)}
        flat = {at: MemRef(view.buffer, 0, [view.buffer.length]) for at, view in views.items()}
        arguments = [*operands, *captured.values()]
        self._machine.spend(point_count(whole) * len(views))
        for box in in_order(whole, range(len(whole))):
            positions = {at: _positions(view, maps[at], box) for at, view in views.items()}
            for trip, point in enumerate(product(*box)):
                for at in read:
                    arguments[at] = flat[at].load((positions[at][trip],))
                for at, value in zip(inits, function(point, *arguments), strict=True):
                    flat[at].store((positions[at][trip],), value)
        return [views[at].read() for at in inits] if op.results else ()
