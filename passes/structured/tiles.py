"""The loops that go over an op's tiles, and what is known of a tile."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyopt.dialects import affine, build, scf, tensor
from pyopt.dialects.tiling import Extent, Tile
from pyopt.ir import AffineDim, AffineMap, ArrayAttr, Loop, Mixed, Region, Value, affine_symbols, constant_int, index
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.loops.bounds import counter_range, lower_bound, upper_bound
from pyopt.rewrite import Rewriter

_at = AffineDim(0)
_whole, _size = affine_symbols(2)


def _divisor(number: Mixed, depth: int = 4) -> int:
    """A number that divides it; 0 if it is 0."""
    if isinstance(number, int) or constant_int(number) is not None:
        return abs(constant_int(number) or 0)
    if depth and isinstance(apply := number.op, affine.Apply):
        scaled = [
            leaf * _divisor(each, depth - 1)
            for leaf, each in zip(affine_symbols(len(apply.operands)), apply.operands, strict=True)
        ]
        return apply.map.results[0].substitute(scaled, scaled[apply.map.dims :]).divisor
    match counter_range(number):
        case [int() | Value() as lower], _, step if depth:
            return math.gcd(_divisor(lower, depth - 1), _divisor(step, depth - 1))
    return 1


def extent(offset: Mixed, size: Mixed) -> Extent:
    if isinstance(size, int):
        return Extent(offset, size, size, size, _divisor(offset))
    return Extent(offset, size, max(lower_bound(size) or 0, 0), upper_bound(size), _divisor(offset))


def _step_extent(b: Rewriter, offset: Mixed, size: Mixed, whole: Mixed) -> Extent:
    step, total = constant_int(size), constant_int(whole)
    if step != 1 and not (step and total is not None and total % step == 0):
        build.index_value(b, whole)  # mlir-opt's text has a constant here, though the minimum takes it in
        size = build.minimum(b, [_whole - _at, _size], [offset, whole, size])
    known = extent(offset, size)
    return known._replace(least=max(known.least, 1))


def _share_extent(b: Rewriter, counter: Value, size: Mixed, whole: Mixed, parts: Mixed) -> Extent:
    """One of several equal shares, of which the last may be short or even empty."""
    offset, share = build.apply(b, _at * _whole, [counter, size]), size
    if build.apply(b, _whole - _at * _size, [parts, whole, size]) != 0:
        share = build.minimum(b, AffineMap.identity(2), [build.apply(b, _whole - _at, [offset, whole]), size])
    if not (isinstance(size, int) and isinstance(parts, int) and isinstance(whole, int) and size * (parts - 1) < whole):
        share = build.maximum(b, AffineMap.identity(2), [0, share])
    return extent(offset, share)


class Trip(NamedTuple):
    """What a body is given: its tile, the counter of each loop that is cut, and the tensors that it updates."""

    tile: Tile
    counters: dict[int, Value]
    destinations: Sequence[Value]


# Builds one trip, and gives a part of each destination with the place where it belongs.
TripBuilder = Callable[[Trip], Sequence[tuple[Value, Slice]]]


class Nest(NamedTuple):
    loops: Sequence[Loop]
    results: Sequence[Value]


def for_nest(
    b: Rewriter, domain: Sequence[Mixed], sizes: dict[int, Mixed], inits: Sequence[Value], body: TripBuilder
) -> Nest:
    """An `scf.for` for each entry of `sizes`, which maps a loop to its tile size."""
    bounds = [build.index_values(b, each) for each in ([0] * len(sizes), [domain[at] for at in sizes], sizes.values())]
    with build.loop_nest(b, map(build.Range, *bounds), inits) as nest:
        counters = dict(zip(sizes, nest.counters, strict=True))
        cut = {loop: _step_extent(b, counters[loop], size, domain[loop]) for loop, size in sizes.items()}
        tile = [cut.get(loop) or extent(0, whole) for loop, whole in enumerate(domain)]
        pairs = zip(body(Trip(tile, counters, nest.carried)), nest.carried, strict=True)
        nest.carried = [build.insert_slice(b, part, whole, place) for (part, place), whole in pairs]
    return Nest(nest.loops, nest.results)


class Shares(NamedTuple):
    """How the trips of an `scf.forall` share out some of an op's loops."""

    # For each loop that is cut: its tile size, or with `by_count` its number of tiles.
    numbers: dict[int, Mixed]
    by_count: bool = False
    mapping: ArrayAttr | None = None
    # Whether the counters go up by 1, or else by the tile size.
    is_normalized: bool = True


def forall_nest(
    b: Rewriter, domain: Sequence[Mixed], shares: Shares, inits: Sequence[Value], body: TripBuilder
) -> Nest:
    given, rank = shares.numbers, len(shares.numbers)
    if shares.by_count or shares.is_normalized:
        quotients = {loop: build.apply(b, _whole.ceildiv(_size), [domain[loop], given[loop]]) for loop in given}
        sizes, uppers = (quotients, given) if shares.by_count else (given, quotients)
        steps: Sequence[Mixed] = [1] * rank
    else:
        sizes, uppers, steps = given, {loop: domain[loop] for loop in given}, [*given.values()]
    types = [each.type for each in inits]
    region = Region.of([index] * rank + types, scf.InParallel())
    loop = b.insert(
        scf.Forall([0] * rank, [*uppers.values()], steps, inits, outputs=types, mapping=shares.mapping, body=region)
    )
    counters = dict(zip(given, loop.induction_variables, strict=True))
    with b.inside(region.block):
        if shares.by_count:
            cut = {at: _share_extent(b, counters[at], sizes[at], domain[at], given[at]) for at in given}
        else:
            scale = sizes if shares.is_normalized else dict.fromkeys(given, 1)
            offsets = {at: build.apply(b, _at * _whole, [counters[at], scale[at]]) for at in given}
            cut = {at: _step_extent(b, offsets[at], sizes[at], domain[at]) for at in given}
        tile = [cut.get(at) or extent(0, whole) for at, whole in enumerate(domain)]
        for (part, place), whole in zip(body(Trip(tile, counters, loop.iter_args)), loop.iter_args, strict=True):
            b.at_end(loop.in_parallel).insert(tensor.ParallelInsertSlice(part, whole, *place))
    return Nest([loop], loop.results)
