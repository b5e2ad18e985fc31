"""Layouts: how a wave's part of a tensor lies in its lanes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from pyopt.dialects import amdgpu, wave
from pyopt.integers import ceil_div
from pyopt.ir import Value, require

# Along each dimension, in the order of their names, where a piece of the first lane starts.
Place = tuple[tuple[str, int], ...]
_MOST_PIECES = 4096
# The rows of a sum that lie together in one lane.
_ROWS_PER_LANE = 4


class Spread(NamedTuple):
    """Along one dimension, `lanes` lanes that are `stride` apart take `run` elements each, and then go round again."""

    stride: int = 1
    lanes: int = 1
    run: int = 1

    @property
    def period(self) -> int:
        return self.lanes * self.run


# At most one dimension has a run above 1. A thread holds a vector, a piece, for each place.
Layout = Mapping[str, Spread]


def vector_dim(layout: Layout) -> str | None:
    return next((dim for dim, spread in layout.items() if spread.run > 1), None)


def piece_length(layout: Layout) -> int:
    return math.prod(spread.run for spread in layout.values())


def restricted(layout: Layout, dims: Iterable[str]) -> Layout:
    return {dim: layout[dim] for dim in dims}


def place_of(offsets: Mapping[str, int], dims: Iterable[str]) -> Place:
    return tuple((dim, offsets[dim]) for dim in sorted(dims))


def places(layout: Layout, extents: Mapping[str, int]) -> list[Place]:
    ranges = {dim: range(0, extents[dim], layout[dim].period) for dim in sorted(layout)}
    count = math.prod(map(len, ranges.values()))
    require(count <= _MOST_PIECES, f"each thread would hold {count} vectors of it; give its dimensions smaller tiles")
    return [tuple(zip(ranges, offsets, strict=True)) for offsets in product(*ranges.values())]


def coalesced(extents: Mapping[str, int], lanes: int, longest_run: int, shortest_run: int = 1) -> Layout:
    """Adjacent lanes take adjacent pieces of the last dimension, and those that are left over go to earlier ones."""
    layout: dict[str, Spread] = {}
    stride = 1
    for dim, extent in reversed([*extents.items()]):
        run = 1 if layout else max(1 << max(min(extent // lanes, longest_run), 1).bit_length() - 1, shortest_run)
        count = min(lanes // stride, 1 << (ceil_div(extent, run) - 1).bit_length())
        layout[dim], stride = Spread(stride if count > 1 else 1, count, run), stride * count
    return layout


def _matrix(value: Value, rows: Spread, columns: Spread) -> Layout:
    *batch, row, column = wave.shape_of(value) or ()
    return {**dict.fromkeys(batch, Spread()), row: rows, column: columns}


def sum_layout(op: wave.MmaOp) -> Layout:
    size = op.instruction().size
    return _matrix(op.result, Spread(size, amdgpu.WAVE_SIZE // size, _ROWS_PER_LANE), Spread(1, size))


def factor_layouts(op: wave.MmaOp, known: Sequence[Layout | None]) -> list[Layout]:
    """Of both factors, and then of their scales. `known` has the layouts that the factors have already.

    The order along K does not matter as long as both factors have the same, so a sum can be a factor as it lies.
    """
    kind, depth = op.instruction(), (wave.shape_of(op.lhs) or ())[-1]
    across, groups = Spread(1, kind.size), amdgpu.WAVE_SIZE // kind.size
    count = kind.k // groups
    if kind.is_scaled:
        runs = [count // 2 if wave.element_width(op.lhs) == 8 else count]
    else:
        held = [layout[depth] for layout in known if layout]
        runs = [each.run for each in held if each[:2] == (kind.size, groups) and count % each.run == 0] + [count]
    factors = [_matrix(value, across, Spread(kind.size, groups, runs[0])) for value in (op.lhs, op.rhs)]
    return factors + [_matrix(value, across, Spread(kind.size, groups)) for value in op.scales]


def recast(layout: Layout, source: Value, target: Value) -> Layout | None:
    """The layout in which the other side of a bitcast has the same bits in each piece, if there is one."""
    names = dict(zip(wave.shape_of(source) or (), wave.shape_of(target) or (), strict=True))
    old, new = wave.element_width(source), wave.element_width(target)
    moved = {names[dim]: spread for dim, spread in layout.items()}
    if old == new:
        return moved
    dim = next(after for before, after in names.items() if before != after)
    run, rest = divmod(moved[dim].run * old, new)
    return None if rest or vector_dim(moved) not in (None, dim) else {**moved, dim: moved[dim]._replace(run=run)}
