"""Copies a loop for the case that its upper bounds are the numbers among their `affine.min`s."""

from __future__ import annotations

from pyopt.dialects import affine, arith, build, scf
from pyopt.ir import Op, Value
from pyopt.ir.blocks import CloneMap
from pyopt.passes.loops.counted import require_room
from pyopt.rewrite import Rewriter


def specialize_loops(root: Op, kind: type[scf.For | scf.Parallel]) -> None:
    for loop in root.walk(parents_last=True):
        if isinstance(loop, kind):
            uppers = [loop.upper] if isinstance(loop, scf.For) else [*loop.upper]
            limits = {upper: limit for upper in uppers if (limit := _limit(upper)) is not None}
            if limits.keys() == set(uppers):
                _specialize(loop, limits)


def _limit(upper: Value) -> int | None:
    results = op.map.results if (op := upper.defined_by(affine.Min)) else ()
    return min((expr.constant for expr in results if expr.constant is not None), default=None)


def _specialize(loop: Op, limits: dict[Value, int]) -> None:
    require_room(loop, 1)
    b, numbers, tests = Rewriter().at(loop), CloneMap(), list[Value]()
    for upper, limit in limits.items():
        numbers[upper] = build.constant(b, limit)
        tests.append(b(arith.CmpI(upper, numbers[upper], predicate="eq")))
        tests[:] = [b(arith.AndI(*tests))] if tests[1:] else tests
    b.replace(loop, build.if_else(b, tests[0], lambda: b.clone(loop, numbers).results, lambda: b.clone(loop).results))
