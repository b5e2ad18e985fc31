"""The kernel of any job that is no product: loops over its axes, with vectors along the innermost."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import vector
from pyopt.ir import Value
from pyopt.passes.cpu.code.kernel import Kernel
from pyopt.passes.cpu.code.loops import Span
from pyopt.passes.cpu.code.points import (
    CHAINS,
    Lanes,
    Point,
    axis_to_reduce_along,
    is_one_vector,
    lane_count,
    scattered,
    vector_runs,
)
from pyopt.passes.cpu.graph.constants import is_weight, rearranged, static
from pyopt.passes.cpu.graph.expressions import (
    Expr,
    Load,
    Reduce,
    find,
    first_store,
    merged,
    placed,
    replaced,
    rewritten,
)
from pyopt.passes.cpu.graph.jobs import in_memory_order, main_load
from pyopt.passes.cpu.graph.numbers import Axis, Positions, evenly, likely

# A square of this many rows is transposed in registers.
_LARGEST_SQUARE = 8
_MOST_NEIGHBOURS = 8


def sweep(kernel: Kernel, roots: Sequence[Expr], axes: Sequence[Axis], is_shared: bool = False) -> None:
    """If it `is_shared`, each part of the kernel does its share."""
    target = first_store(roots)
    axes = in_memory_order(axes, target)
    lanes = lane_count(kernel, *roots)
    # A reduction that has vectors of its own finds its weights as they should be.
    for version in (_with_weights_in_order(roots, axes), roots):
        roots, few = merged(with_merged_depth(version), axes)
        if along := _vector_axis(roots, few, lanes) if target else None:
            break
    axes = few
    if is_shared and kernel.parts > 1:
        roots, axes = _own_share(kernel, roots, axes, along, lanes)
        along = along and axes[-1]
    if along is None:
        for positions in kernel.points(axes):
            Point(kernel, positions).run(roots)
    elif across := _axis_to_transpose(roots, axes, lanes):
        for positions in kernel.points([axis for axis in axes[:-1] if axis is not across]):
            _sweep_squares(kernel, roots, positions, across, Lanes(along, min(lanes, _LARGEST_SQUARE)))
    elif slide := _axis_to_slide_along(roots, axes):
        for positions in kernel.points([axis for axis in axes[:-1] if axis is not slide]):
            _sweep_windows(kernel, roots, positions, slide, Lanes(along, lanes))
    else:
        vectors = 1 if scattered(along, *roots) or len(roots) > 1 else CHAINS if find(Reduce, *roots) else 2
        for positions in kernel.points(axes[:-1]):
            _sweep_row(kernel, roots, positions, along, [*vector_runs(kernel, along.size, lanes, vectors)])


def with_merged_depth(roots: Sequence[Expr], guide: Expr | None = None) -> list[Expr]:
    """With as few axes to reduce over as can be, in the order in which `guide` or else the term has them in memory."""
    for total in find(Reduce, *roots):
        (term,), over = merged(total.operands, in_memory_order(total.over, main_load(guide or total.term, total.over)))
        return replaced(roots, total, total.but(operands=(term,), over=tuple(over)))
    return [*roots]


def _with_weights_in_order(roots: Sequence[Expr], axes: Sequence[Axis]) -> list[Expr]:
    if not axes:
        return [*roots]
    depth = [axis for each in find(Reduce, *roots) for axis in each.over]
    order = [*axes[:-1], *depth, axes[-1]]
    moved = [*filter(is_weight, scattered(axes[-1], *roots))]
    return rewritten(roots, lambda each: rearranged(each, order) if each in moved else each)


def _vector_axis(roots: Sequence[Expr], axes: Sequence[Axis], lanes: int) -> Axis | None:
    """None if a reduction has a better one."""
    for total in find(Reduce, *roots):
        is_poor = not axes or scattered(axes[-1], total) or likely(axes[-1].size) < lanes
        if is_poor and axis_to_reduce_along(total, lanes):
            return None
    return axes[-1] if axes else None


def _own_share(
    kernel: Kernel, roots: Sequence[Expr], axes: Sequence[Axis], along: Axis | None, lanes: int
) -> tuple[list[Expr], list[Axis]]:
    """Cuts the outermost axis that divides evenly enough. An axis of vectors is cut between vectors."""
    cut = next(
        (axis for axis in axes if likely(axis.size) % kernel.parts == 0 or likely(axis.size) > 8 * kernel.parts), None
    )
    cut = cut or max(axes, key=lambda axis: likely(axis.size))
    grain = lanes * CHAINS if cut is along else 1
    lower, upper, _ = kernel.own(kernel.ceil_div(cut.size, grain))
    own = Axis(kernel.greatest(kernel.least(upper * grain, cut.size) - lower * grain, 0))
    return placed(roots, {cut: own + lower * grain}), [own if axis is cut else axis for axis in axes]


def _sweep_row(kernel: Kernel, roots: Sequence[Expr], positions: Positions, along: Axis, runs: Sequence[Span]) -> None:
    for run in runs:
        for counter in kernel.each(run):
            Point(kernel, {**positions, along: counter}, Lanes(along, run.step)).run(roots)


def _axis_to_slide_along(roots: Sequence[Expr], axes: Sequence[Axis]) -> Axis | None:
    """One along which neighbours share some of what they reduce: their weights, or the overlap of their windows."""
    *outer, inner = axes
    for total in find(Reduce, *roots):
        if outer and isinstance(outer[-1].size, int) and inner in total.axes and not scattered(inner, *roots):
            loads, slide, last = find(Load, total), outer[-1], total.over[-1]
            steps = [(each.stride(slide), each.stride(last)) for each in loads if inner in each.axes]
            if any(likely(step) < likely(window_step * last.size) for step, window_step in steps):
                return slide
    return None


def _sweep_windows(kernel: Kernel, roots: Sequence[Expr], positions: Positions, slide: Axis, lanes: Lanes) -> None:
    (total,), size = find(Reduce, *roots), static(slide.size)
    count = evenly(size, _MOST_NEIGHBOURS)
    for span in (Span(0, size - size % count, count), Span(size - size % count, size, size % count)):
        for first in kernel.each(span):
            for run in [*vector_runs(kernel, lanes.axis.size, lanes.width, 1)]:
                for counter in kernel.each(run):
                    corner = Point(
                        kernel, {**positions, slide: first, lanes.axis: counter}, Lanes(lanes.axis, run.step)
                    )
                    for point in corner.reduce_with_neighbours(total, slide, span.step):
                        point.run(roots)


def _axis_to_transpose(roots: Sequence[Expr], axes: Sequence[Axis], lanes: int) -> Axis | None:
    """One along which a load that is scattered along the innermost has whole vectors."""
    *outer, inner = axes
    side = min(lanes, _LARGEST_SQUARE)
    fitting = (axis for axis in outer if likely(axis.size) >= side and _turned_loads(roots, inner, axis))
    return None if find(Reduce, *roots) or likely(inner.size) < side else next(fitting, None)


def _turned_loads(roots: Sequence[Expr], along: Axis, across: Axis) -> list[Load]:
    loads = (each for each in scattered(along, *roots) if isinstance(each, Load))
    return [each for each in loads if not each.operands and is_one_vector(each, across)]


def _sweep_squares(kernel: Kernel, roots: Sequence[Expr], positions: Positions, across: Axis, lanes: Lanes) -> None:
    along, side = lanes
    turned = _turned_loads(roots, along, across)
    height, width = (kernel.floor_div(axis.size, side) * side for axis in (across, along))
    for row in kernel.each(Span(0, height, side)):
        for column in kernel.each(Span(0, width, side)):
            points = [Point(kernel, {**positions, across: row + at, along: column}, lanes) for at in range(side)]
            for each in turned:
                corners = [{**positions, across: row, along: column + at} for at in range(side)]
                columns = [Point(kernel, corner, Lanes(across, side)).value(each) for corner in corners]
                for point, value in zip(points, _transposed(kernel, columns), strict=True):
                    point.values[each] = value
            for point in points:
                point.run(roots)
    for rows, start in ((Span(0, height), width), (Span(height, across.size), 0)):
        for row in kernel.each(rows) if start != along.size else ():
            _sweep_row(kernel, roots, {**positions, across: row}, along, [Span(start, along.size)])


def _transposed(kernel: Kernel, rows: list[Value]) -> list[Value]:
    """Each round swaps the off-diagonal quarters of squares that are twice as large as in the round before."""
    side = len(rows)
    for half in (1 << power for power in range(side.bit_length() - 1)):
        upper = [lane - half + side if lane & half else lane for lane in range(side)]
        lower = [lane + half for lane in upper]
        rows = [
            kernel.b(vector.Shuffle(rows[at & ~half], rows[at | half], mask=lower if at & half else upper))
            for at in range(side)
        ]
    return rows
