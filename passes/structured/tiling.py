"""Cuts an op's work into tiles, with loops that go over them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pyopt.dialects import linalg
from pyopt.dialects.tiling import Tileable, Tiled, tiling_of
from pyopt.ir import AffineDim, ArrayAttr, Loop, Mixed, Op, Value, constant_int
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.structured.pieces import permuted, require_permutation
from pyopt.passes.structured.tiles import Nest, Shares, Trip, TripBuilder, for_nest, forall_nest
from pyopt.rewrite import Rewriter, transformation
from pyopt.rewrite.changes import require


class Tiling(NamedTuple):
    """The op that does one tile's work, the loops around it from the outermost, and its slices of the operands."""

    op: Op
    loops: Sequence[Loop]
    parts: Sequence[Value] = ()


def cuts_of(tiling: Tileable[Any], sizes: Sequence[Mixed], order: Sequence[int] = ()) -> dict[int, Mixed]:
    """The size for each loop that is cut, outermost first. `order` lists the first loops, and the rest follow."""
    op, count = tiling.op, tiling.loop_count
    require(op, len(sizes) <= count, f"is given too many tiles: expected at most {count}, found {len(sizes)}")
    require(op, all((constant_int(size) or 0) >= 0 for size in sizes), "cannot have tiles of a negative size")
    order = [*order, *range(len(order), count)]
    require_permutation(op, "the interchange", order, count)
    cuts = {loop: sizes[loop] for loop in order if loop < len(sizes) and constant_int(sizes[loop]) != 0}
    tiling.check_cuts(cuts)
    return cuts


def check_order(tiling: Tileable[Any], order: Sequence[int]) -> None:
    """Declines unless the loops may be nested so. One that is cut into tiles is listed twice."""
    reductions = [loop for loop in order if loop in tiling.reductions]
    if order != sorted(order):
        tiling.check_reordering(reductions != sorted(reductions))


def _tile(
    tiling: Tileable[Any], build_nest: Callable[[Rewriter, list[Mixed], list[Value], TripBuilder], Nest]
) -> Tiling:
    b, made = Rewriter().at(tiling.op), list[Tiled]()

    def body(trip: Trip) -> list[tuple[Value, Slice]]:
        made.append(tiling.tiled(b, trip.tile, trip.destinations))
        return [(value, tiling.result_slice(b, trip.tile, at)) for at, value in enumerate(made[0].values)]

    nest = build_nest(b, tiling.domain(b), tiling.destinations(b), body)
    b.replace(tiling.op, nest.results)
    return Tiling(made[0].op, nest.loops, made[0].parts)


@transformation
def tile(op: Op, sizes: Sequence[Mixed], interchange: Sequence[int] = ()) -> Tiling:
    """Gives each loop whose size is not 0 an `scf.for` over its tiles. `interchange` orders them, outermost first."""
    tiling = tiling_of(op)
    if not (cuts := cuts_of(tiling, sizes, interchange)):
        return Tiling(op, [])
    check_order(tiling, [*cuts, *(loop for loop in range(tiling.loop_count) if cuts.get(loop) != 1)])
    return _tile(tiling, lambda b, domain, inits, body: for_nest(b, domain, cuts, inits, body))


def tile_in_shares(tiling: Tileable[Any], shares: Shares) -> Tiling:
    op, cuts = tiling.op, shares.numbers
    require(op, cuts, "is given no loop to cut")
    for loop in tiling.reductions:
        is_whole = loop not in cuts or (shares.by_count and cuts[loop] == 1)
        require(op, is_whole, f"reduces along loop {loop}, so its tiles are not independent; use tile_reduction")
    mapped = shares.mapping.elements if shares.mapping else cuts
    require(op, len(mapped) == len(cuts), f"needs a mapping for each of its {len(cuts)} tiled loops")
    tiling.check_reordering(within_reductions=False)
    return _tile(tiling, lambda b, domain, inits, body: forall_nest(b, domain, shares, inits, body))


@transformation
def tile_to_forall(op: Op, sizes: Sequence[Mixed], by_count: bool = False, mapping: ArrayAttr | None = None) -> Tiling:
    """Makes one `scf.forall` over the tiles. With `by_count`, `sizes` has the number of tiles along each loop."""
    tiling = tiling_of(op)
    return tile_in_shares(tiling, Shares(cuts_of(tiling, sizes), by_count, mapping))


@transformation
def interchange(op: linalg.Generic, order: Sequence[int]) -> linalg.Generic:
    """Makes the loop `order[i]` the op's loop `i`."""
    require(op, isinstance(op, linalg.Generic), "has its loops in a fixed order; generalize it first")
    require_permutation(op, "the interchange", order, op.loop_count)
    check_order(tiling_of(op), order)
    places = linalg.inverse_permutation(order)
    op.maps = [map.substitute([AffineDim(at) for at in places], (), map.dims, 0) for map in op.maps]
    op.iterators = permuted(op.iterators, order)
    for counter in op.find(linalg.Index):
        if counter.owner is op:
            counter.dim = places[counter.dim]
    return op
