"""Tiles an `scf.parallel`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import affine, arith, build, scf
from pyopt.dialects.scf.counting import trip_count
from pyopt.ir import AffineMap, Op, affine_dims, constant_int, i1
from pyopt.passes.loops.bounds import is_at_most
from pyopt.passes.loops.counted import body_of
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require_kind

_D0, _D1, _D2 = affine_dims(3)
_TILE_OR_REST = AffineMap.of(3, [_D0, _D1 - _D2])


@transformation
def tile_parallel(loop: Op, sizes: Sequence[int], whole_tiles: bool = False) -> tuple[scf.Parallel, scf.Parallel]:
    """Gives the loop over tiles and the one within a tile. With `whole_tiles` a trip past the end is skipped."""
    old, b = require_kind(loop, scf.Parallel), Rewriter().at(loop)
    if old.results or any(size < 1 for size in sizes):
        raise Declined(loop, "has reductions" if old.results else "cannot be tiled by sizes below 1")
    lower, upper, steps = [*old.lower], [*old.upper], [*old.steps]
    sizes = [*sizes, *[1] * len(steps)][: len(steps)]
    zero, factors = build.constant(b, 0), build.index_values(b, sizes)
    strides = [b(arith.MulI(step, factor)) for step, factor in zip(steps, factors, strict=True)]
    outer = b.insert(scf.Parallel.over(lower, upper, strides))
    starts, ends = outer.induction_variables, [*strides]
    counts = [trip_count(*each) for each in zip(lower, upper, steps, strict=True)]
    ragged = [at for at, count in enumerate(counts) if count is None or count % sizes[at]]
    b.at_start(body_of(outer))
    for at in () if whole_tiles else ragged:
        ends[at] = b(affine.Min.of(_TILE_OR_REST, [strides[at], upper[at], starts[at]]))
    inner = b.insert(scf.Parallel.over([zero] * len(steps), ends, steps))
    b.at_start(body_of(inner))
    counters = [b(arith.AddI(*each)) for each in zip(inner.induction_variables, starts, strict=True)]
    if whole_tiles and ragged:
        is_inside = build.constant(b, 1, i1)
        for at, counter in enumerate(counters):
            if constant_int(steps[at]) == 1:  # mlir-opt's text, which is wrong for another step
                counter = b(arith.AddI(b(arith.MulI(inner.induction_variables[at], steps[at])), starts[at]))
            is_below = b(arith.CmpI(counter, upper[at], predicate="ult" if is_at_most(0, lower[at]) else "slt"))
            is_inside = b(arith.AndI(is_inside, is_below))
        b.at_start(body_of(b.insert(scf.If.on(is_inside))))
    b.inline(body_of(loop), counters)
    b.erase(loop)
    return outer, inner
