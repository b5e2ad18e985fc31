"""Splits the first trip of an `scf.for`, or a last one that is not whole, into a loop of its own."""

from __future__ import annotations

from pyopt.dialects import affine, arith, scf
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.compose import composed, is_legal
from pyopt.ir import AffineExpr, AffineMap, AffineSymbol, Op, affine_symbols, constant_int, index
from pyopt.passes.loops.bounds import Bounds, difference, simplify_extremum
from pyopt.passes.loops.counted import (
    always_runs,
    copy_after,
    guard_body,
    is_below,
    is_never_backwards,
    require_room,
    trip_count,
)
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require_kind

_LOWER, _UPPER, _STEP = affine_symbols(3)
_SUM = AffineMap.of(0, [AffineSymbol(0) + AffineSymbol(1)], 2)


def _on_bounds(loop: scf.For, expr: AffineExpr) -> Applied:
    return Applied(AffineMap.of(0, [expr], 3), loop.operands[:3])


def has_whole_steps(loop: scf.For) -> bool:
    """Whether its step is known to divide the distance between its bounds."""
    step, distance = constant_int(loop.step), None if loop.unsigned else difference(loop.upper, loop.lower)
    if step is not None and (step <= 1 or distance is not None):
        return step <= 1 or (distance or 0) % step == 0 or trip_count(loop) == 0
    return loop.step.type is index and composed(_on_bounds(loop, (_UPPER - _LOWER) % _STEP)).constant == 0


@transformation
def peel(loop: Op) -> tuple[scf.For, scf.For]:
    """Gives the loop of the whole steps and that of the rest. Each loses the `affine.min`s that it no longer needs."""
    main, b = require_kind(loop, scf.For), Rewriter().at(loop)
    if has_whole_steps(main):
        raise Declined(loop, "has no last trip to peel: its step divides its range")
    require_room(loop, 1)
    lower, upper, step = main.operands[:3]
    is_safe, is_affine = is_never_backwards(main), step.type is index and not main.unsigned
    if is_affine and _are_symbols(main):
        split = b.folded(affine.Apply.of(*_on_bounds(main, _UPPER - (_UPPER - _LOWER) % _STEP)))
    else:
        split = b.folded(arith.SubI(upper, b.folded(arith.RemUI(b.folded(arith.SubI(upper, lower)), step))))
        if not is_safe:
            split, is_safe = b(arith.Select(is_below(b, main, lower, upper), split, upper)), True
    rest = copy_after(main)
    if is_affine:
        _simplify_extrema(main, _on_bounds(main, _LOWER), _on_bounds(main, _UPPER - _STEP))
        _simplify_extrema(rest, _on_bounds(main, _UPPER - _STEP + 1), _on_bounds(main, _UPPER - 1))
    main.upper = rest.lower = split
    if not is_safe:
        guard_body(rest, is_below(b.at(rest), main, lower, upper))
    return main, rest


@transformation
def peel_front(loop: Op) -> tuple[scf.For, scf.For]:
    """Gives the loop of the first trip and that of the others."""
    others, b = require_kind(loop, scf.For), Rewriter().at(loop)
    if trip_count(others) in (0, 1):
        raise Declined(loop, "has no first trip to peel: it has no second")
    require_room(loop, 1)
    lower, upper, step = others.operands[:3]
    is_safe = always_runs(others)
    if step.type is index and not others.unsigned and _are_symbols(others):
        split = b.folded(affine.Apply.of(_SUM, [lower, step]))
    else:
        split = b.folded(arith.AddI(lower, step))
        if not is_safe:  # the sum may have wrapped
            split, is_safe = b(arith.Select(is_below(b, others, lower, upper), split, lower)), True
    runs = None if is_safe else is_below(b, others, lower, upper)
    first = b.clone(others)
    first.upper = others.lower = split
    others.inits = first.results
    if runs:
        guard_body(first, runs)
    return first, others


def _are_symbols(loop: scf.For) -> bool:
    return is_legal(_on_bounds(loop, _LOWER))


def _simplify_extrema(loop: scf.For, least: Applied, most: Applied) -> None:
    for op in loop.find(affine.ExtremumOp):
        bounds = Bounds()
        bounds.assume(loop.induction_variable, [least], [most])
        simplify_extremum(op, Rewriter(), bounds)
