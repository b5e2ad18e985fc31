"""Fuses two loops of one block that go through the same values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.analysis import may_alias
from pyopt.dialects import scf
from pyopt.dialects.scf.counting import trip_count
from pyopt.ir import Mixed, Op, Region, Value
from pyopt.ir.blocks import inputs_of
from pyopt.ir.effects import OUTPUT
from pyopt.ir.interfaces.slices import same_mixed
from pyopt.passes.loops.accesses import MOST_FUSED_ACCESSES, Aliases, accesses_in
from pyopt.passes.loops.counted import body_of
from pyopt.passes.loops.footprints import Counters, clash_between_trips, clashes, describe
from pyopt.rewrite import Declined, Rewriter, transformation

_Fusable = scf.For | scf.Forall | scf.Parallel
_MayOverlap = Callable[[Value | None, Value | None], bool]


@transformation
def fuse_sibling(loop: Op, into: Op) -> Op:
    """Gives one loop, where `into` was, with the work and the results of both. They are of one kind of `scf` loop."""
    return _fuse(loop, into, Aliases().may_overlap, lambda view: True)


def fuse_parallel(loop: Op, into: Op) -> Op:
    """The same, more warily: arguments may overlap, and each view is another name."""

    def may_overlap(left: Value | None, right: Value | None) -> bool:
        if left is None or right is None or OUTPUT in (left, right):
            return left is None or right is None or left is right
        return may_alias(left, right)

    if len(accesses_in(loop)) + len(accesses_in(into)) > MOST_FUSED_ACCESSES:
        raise Declined(loop, f"cannot be fused: the loops have more than {MOST_FUSED_ACCESSES} accesses")
    return _fuse(loop, into, may_overlap, lambda view: False)


def _ranges(loop: _Fusable) -> list[Sequence[Mixed]]:
    return [[each] for each in loop.operands[:3]] if isinstance(loop, scf.For) else [loop.lower, loop.upper, loop.steps]


def _fuse(loop: Op, into: Op, may_overlap: _MayOverlap, sees_through: Callable[[Op], bool]) -> Op:
    if not isinstance(loop, _Fusable) or not isinstance(into, _Fusable) or type(loop) is not type(into):
        raise Declined(loop, f"cannot be fused into '{into.name}': they are not 'scf' loops of one kind")
    if loop is into or loop.parent is not into.parent:
        raise Declined(loop, "can only be fused into another loop of its own block")
    is_alike = all(loop.attrs.get(name) is into.attrs.get(name) for name in ("mapping", "unsignedCmp"))
    types = [[counter.type for counter in each.induction_variables] for each in (loop, into)]
    if not is_alike or types[0] != types[1] or not all(map(same_mixed, _ranges(loop), _ranges(into))):
        raise Declined(loop, "cannot be fused into a loop with other bounds, steps or mapping")
    _require_movable(loop, into, may_overlap)
    first, second = (loop, into) if loop.is_before(into) else (into, loop)
    pairs = [*clashes(accesses_in(first), accesses_in(second), may_overlap)]
    rows = zip(first.induction_variables, second.induction_variables, *_ranges(first), strict=True)
    counters = [Counters(i, j, step) for i, j, low, high, step in rows if not _runs_once(first, low, high, step)]
    if reason := clash_between_trips(pairs, counters, sees_through):
        raise Declined(loop, f"cannot be fused: on different trips, {reason}")
    return _merged([loop, into], [first, second] if pairs else [loop, into])


def _runs_once(loop: Op, lower: Mixed, upper: Mixed, step: Mixed) -> bool:
    return not (isinstance(loop, scf.For) and loop.unsigned) and trip_count(lower, upper, step) == 1


def _require_movable(loop: Op, into: Op, may_overlap: _MayOverlap) -> None:
    is_down = loop.is_before(into)
    passed, op = [], loop
    while op is not into:
        op = op.next if is_down else op.prev  # type: ignore[assignment]
        passed.append(op)
    earlier, later = ([loop], passed) if is_down else (passed, [loop])
    defined = {result for op in earlier for result in op.results}
    if any(value in defined for op in later for value in inputs_of(op)):
        raise Declined(loop, "cannot be fused: a value would be used before it is defined")
    between = [access for op in passed[:-1] for access in accesses_in(op)]
    for one, other in clashes(accesses_in(loop) if between else [], between, may_overlap):
        raise Declined(loop, f"cannot be moved to the other loop: {describe(one, other)}")


def _merged(loops: Sequence[_Fusable], in_order: Sequence[_Fusable]) -> Op:
    """The results are in the order of `loops`, and the bodies `in_order`."""
    into, b = loops[-1], Rewriter().at(loops[-1])
    counters = [each.type for each in into.induction_variables]
    region = Region.of([*counters, *(each.type for loop in loops for each in loop.iter_args)])
    fused = b.insert(into.create(into.operands, [], into.attrs.copy(), [region]))
    fused.inits = [init for loop in loops for init in loop.inits]
    fused.set_results([init.type for init in fused.inits])
    arguments, results = iter(fused.iter_args), iter(fused.results)
    own = {loop: [*fused.induction_variables, *(next(arguments) for _ in loop.iter_args)] for loop in loops}
    ends = [body_of(loop).terminator for loop in loops]
    for loop in in_order:
        b.at_end(region.block).inline(body_of(loop), own[loop], keep_terminator=True)
    operands, regions = [each for end in ends for each in end.operands], [each for end in ends for each in end.regions]
    if isinstance(into, scf.Forall):
        Rewriter().at_start(regions[1].block).inline(regions.pop(0).block)
    b.insert(ends[0].create(operands, (), {}, [each.take() for each in regions]))
    for loop, end in zip(loops, ends, strict=True):
        b.erase(end)
        b.replace(loop, [next(results) for _ in loop.results])
    return fused
