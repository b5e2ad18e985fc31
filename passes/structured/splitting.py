"""Cuts an op in two along a loop, and chooses tile sizes that leave no partial tile."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import arith, build, cf
from pyopt.dialects.tiling import Extent, tiling_of
from pyopt.integers import ceil_div
from pyopt.ir import Mixed, Op, Value, affine_dims, affine_symbols, constant_int
from pyopt.passes.structured.tiles import extent
from pyopt.passes.structured.tiling import check_order
from pyopt.rewrite import Rewriter, transformation
from pyopt.rewrite.changes import require

_d0, _d1 = affine_dims(2)
_s0, _s1 = affine_symbols(2)


def _require_loop(op: Op, loop: int) -> None:
    count = tiling_of(op).loop_count
    require(op, 0 <= loop < count, f"has {count} loops, so dimension {loop} does not exist in it")


@transformation
def split(op: Op, loop: int, size: Mixed) -> list[Op]:
    """One op for the first `size` trips of a loop, and one for the rest. A part that is known to be empty has none."""
    _require_loop(op, loop)
    require(op, (constant_int(size) or 0) >= 0, "cannot be split at a negative position")
    tiling, b = tiling_of(op), Rewriter().at(op)
    tiling.check_cuts([loop])
    check_order(tiling, [loop, *range(tiling.loop_count)])
    domain = tiling.domain(b)
    first = build.minimum(b, [_d0, _d1], [size, domain[loop]])
    rest = build.apply(b, _d0 - _d1, [domain[loop], first])
    if first == 0 or rest == 0:
        return [op]
    results, parts = tiling.destinations(b), []
    for along in (extent(0, first), extent(first, rest)):
        tile: list[Extent] = [along if at == loop else extent(0, whole) for at, whole in enumerate(domain)]
        tiled = tiling.tiled(b, tile, results)
        results = [
            build.insert_slice(b, value, whole, tiling.result_slice(b, tile, at))
            for at, (value, whole) in enumerate(zip(tiled.values, results, strict=True))
        ]
        parts.append(tiled.op)
    b.replace(op, results)
    return parts


def trip_count(op: Op, loop: int) -> Mixed:
    _require_loop(op, loop)
    return tiling_of(op).domain(Rewriter().at(op))[loop]


class TwoSizes(NamedTuple):
    """Tiles of `low` cover a loop up to `split_point`, and tiles of `high` the rest."""

    low: Mixed
    high: Mixed
    split_point: Mixed


def two_tile_sizes(op: Op, trips: Mixed, target: int, divisor: int = 1) -> TwoSizes:
    """Multiples of `divisor`, at most `target` rounded up. That they cover dynamic `trips` is asserted at run time."""
    require(op, target > 0 and divisor > 0, "needs a positive target size and divisor")
    require(
        op,
        not isinstance(trips, int) or (trips and trips % divisor == 0),
        f"has a loop that tiles of multiples of {divisor} cannot cover",
    )
    b = Rewriter().at(op)
    units = build.apply(b, _s0 // divisor, [trips])
    count = build.apply(b, _s0.ceildiv(ceil_div(target, divisor)), [units])
    if isinstance(trips, Value):
        count = build.maximum(b, [_s0, 1], [count])
        remainder = build.index_values(b, [build.apply(b, _s0 % divisor, [trips]), 0])
        message = "could not compute dynamic multi-size tile shapes"
        b.insert(cf.Assert(b(arith.CmpI(*remainder, predicate="eq")), message=message))
    low = build.apply(b, _s0 // _s1 * divisor, [units, count])
    low_count = build.apply(b, _s1 - _s0 % _s1, [units, count])
    return TwoSizes(low, build.add(b, [low, divisor]), build.multiply(b, [low, low_count]))


def halving_tile_sizes(op: Op, trips: Mixed, target: int) -> Sequence[tuple[int, Mixed]]:
    """`target` and the powers of two below it, each with how many trips its tiles cover. Unneeded ones are left out."""
    require(op, target > 0, "needs a positive target size")
    b, found = Rewriter().at(op), list[tuple[int, Mixed]]()
    for size in [target, *(1 << bit for bit in reversed(range((target - 1).bit_length())))]:
        covered = build.apply(b, _s0 // size * size, [trips])
        trips = build.apply(b, _s0 % size, [trips])
        found += [(size, covered)] if covered != 0 else []
    return found
