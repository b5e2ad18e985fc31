"""Unrolls `scf.for` and `affine.for`, alone or through the loops inside them."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.affine.simplify import simplify
from pyopt.dialects import affine, arith, build, scf
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.compose import composed, concatenated
from pyopt.ir import AffineDim, AffineMap, Builder, Op, Value, constant_int
from pyopt.ir.blocks import CloneMap
from pyopt.passes.loops.counted import (
    Counted,
    body_of,
    bound_operands,
    carry,
    copy_after,
    counter_type,
    distances,
    inline_only_trip,
    is_invariant,
    require_counted,
    require_room,
    skip_if_backwards,
    trip_count,
)
from pyopt.passes.loops.dependences import require_jammable
from pyopt.passes.loops.footprints import clash_within
from pyopt.passes.loops.forms import nested_fors, runs_once
from pyopt.rewrite import Declined, Rewriter, transformation


@transformation
def unroll(loop: Op, factor: int | None = None) -> list[Op]:
    """Does `factor` trips in one, or with None all. A second loop does those left over. Gives the loops that remain."""
    counted = require_counted(loop)
    trips = trip_count(counted)
    if factor is None:
        if trips is None:
            raise Declined(loop, "cannot be unrolled in full: its trip count is not constant")
        factor = max(trips, 1)
    if not _is_worth_unrolling(counted, factor, trips):
        return _remaining([counted])
    rest = _split_off_rest(counted, factor, trips)
    body, step = body_of(counted), _widen_step(counted, factor)
    b, ops, yielded = Builder(loop.loc).before(body.terminator), body.ops[:-1], [*counted.yielded]
    is_counter_used, carried = bool(counted.induction_variable.users), yielded
    for trip in range(1, factor):
        mapping: CloneMap = dict(zip(counted.iter_args, carried, strict=True))
        if is_counter_used:
            mapping[counted.induction_variable] = _later_counter(b, counted, step, trip)
        for op in ops:
            b.clone(op, mapping)
        carried = [mapping.get(value, value) for value in yielded]
    body.terminator.set_operands(carried)
    return _remaining([*rest, counted])[::-1]


@transformation
def unroll_and_jam(loop: Op, factor: int) -> list[Op]:
    """Unrolls a loop, and lets the copies of each loop inside it share that loop. Gives the loops that remain."""
    counted = require_counted(loop)
    trips = trip_count(counted)
    if isinstance(counted, scf.For) and trips:
        factor = min(factor, trips)
    if not _is_worth_unrolling(counted, factor, trips):
        return _remaining([counted])
    inner = _inner_loops(counted)
    if inner:
        _require_jammable(counted, inner, factor)
    rest = _split_off_rest(counted, factor, trips)
    _jam(counted, inner, factor)
    return _remaining([*rest, counted])[::-1]


@transformation
def promote_if_one_iteration(loop: Op) -> bool:
    """Replaces a loop of one trip with its body, and says whether it was one."""
    if isinstance(loop, scf.Forall | scf.Parallel):
        return runs_once(loop) and all([*map(promote_if_one_iteration, nested_fors(loop))])
    counted = require_counted(loop)
    if trip_count(counted) != 1:
        return False
    inline_only_trip(counted, Rewriter())
    return True


def _remaining(loops: Sequence[Counted]) -> list[Op]:
    return [loop for loop in loops if not promote_if_one_iteration(loop)]


def _is_worth_unrolling(loop: Counted, factor: int, trips: int | None) -> bool:
    """Declines if it cannot be done."""
    if factor < 1:
        raise Declined(loop, f"cannot be unrolled {factor} times")
    if factor == 1 or (body_of(loop).first is body_of(loop).last and not loop.results):
        return False
    if isinstance(loop, affine.For):
        if trips is not None and trips < factor:
            raise Declined(loop, f"has {trips} trips, which is less than the factor {factor}")
        if len(loop.lower_map.results) > 1 or (len(loop.upper_map.results) > 1 and not _divides(factor, loop, trips)):
            raise Declined(loop, "has a bound with several results, from which the trips left over cannot be told")
        step, width = loop.step, 64
    else:
        step, width = constant_int(loop.step) or 0, counter_type(loop).width
        if step <= 0 and width < 64:
            raise Declined(loop, "has a narrow counter and no positive constant step, so a longer one might overflow")
    if step * factor >= 1 << width - 1:
        raise Declined(loop, f"cannot be unrolled {factor} times: its step would overflow")
    require_room(loop, factor)
    return True


def _divides(factor: int, loop: Counted, trips: int | None) -> bool:
    if trips is not None or isinstance(loop, scf.For):
        return trips is not None and trips % factor == 0
    counts = [simplify(distance.ceildiv(loop.step)) for distance in distances(loop).map.results]
    return all(simplify(count % factor).constant == 0 for count in counts)


def _split_off_rest(loop: Counted, factor: int, trips: int | None) -> list[Counted]:
    """Leaves the loop a multiple of `factor` trips. Gives the one that does the others, if there may be any."""
    if _divides(factor, loop, trips):
        return []
    skip_if_backwards(loop)
    if isinstance(loop, affine.For):
        map, operands = concatenated([loop.lower, loop.upper])
        lower, upper = map.results
        end = lower + (upper - lower).ceildiv(loop.step) // factor * (factor * loop.step)
        rest = copy_after(loop)
        loop.upper_map, loop.upper_operands = composed(Applied(map.with_results([end]), operands))
        rest.lower_map, rest.lower_operands = loop.upper
        return [rest]
    split, others = _whole_rounds_end(Rewriter().at(loop), loop, factor, trips), copy_after(loop)
    loop.upper = others.lower = split
    return [others]


def _whole_rounds_end(b: Rewriter, loop: scf.For, factor: int, trips: int | None) -> Value:
    type, first, step = counter_type(loop), constant_int(loop.lower), constant_int(loop.step)
    if trips is not None and step is not None:
        done = (trips - trips % factor) * step
        if first is not None:
            return build.constant(b, type.wrap(first + done), type)
        return b(arith.AddI(loop.lower, build.constant(b, type.wrap(done), type)))
    # Counting back from the end keeps every number within the bounds.
    distance = b.folded(arith.SubI(loop.upper, loop.lower))
    stride = b.folded(arith.MulI(loop.step, build.constant(b, factor, type)))
    return b(arith.SubI(loop.upper, b(arith.RemUI(distance, stride))))


def _widen_step(loop: Counted, factor: int) -> Value | int:
    """Gives the step as it was."""
    if isinstance(loop, affine.For):
        loop.step *= factor
        return loop.step // factor
    b, step = Rewriter().at(loop), loop.step
    loop.step = b.folded(arith.MulI(step, build.constant(b, factor, step.type)))
    return step


def _later_counter(b: Builder, loop: Counted, step: Value | int, trips: int) -> Value:
    counter = loop.induction_variable
    if isinstance(step, int):
        return b(affine.Apply.of(AffineMap.of(1, [AffineDim(0) + trips * step]), [counter]))
    if (number := constant_int(step)) is not None:
        return b(arith.AddI(counter, build.constant(b, number * trips, step.type)))
    return b(arith.AddI(counter, b(arith.MulI(step, build.constant(b, trips, step.type)))))


# Jamming.


def _inner_loops(loop: Counted) -> list[Counted]:
    """Those of its own kind that no other op stands around, outer ones first."""
    found = [loop]
    for each in found:
        found += [op for op in each.child_ops if isinstance(op, type(loop))]
    return found[1:]


def _require_jammable(loop: Counted, inner: Sequence[Counted], factor: int) -> None:
    if not all(is_invariant(loop, bound_operands(each)) for each in inner):
        raise Declined(loop, "cannot be unrolled and jammed: the bounds of a loop inside it are computed inside it")
    body = body_of(loop)
    last = [each for each in inner if each.parent is body][-1]
    users = [user.ancestor_in(body) for argument in loop.iter_args for user in argument.users]
    if not all(user and last.is_before(user) for user in users):
        raise Declined(loop, "cannot be unrolled and jammed: what it carries is needed before its inner loops end")
    if isinstance(loop, affine.For):
        require_jammable(loop, factor)
    elif reason := clash_within(loop):
        raise Declined(loop, f"cannot be unrolled and jammed: {reason}")


def _jam(loop: Counted, inner: Sequence[Counted], factor: int) -> None:
    step, body, counter = _widen_step(loop, factor), body_of(loop), loop.induction_variable
    mappings: list[CloneMap] = [{} for _ in range(1, factor)]
    yielded = {each: [*each.yielded] for each in (loop, *inner)}
    is_counter_used, jammed, b = bool(counter.users), set(inner), Builder(loop.loc)
    ends = [op for op in loop.walk() if op in jammed or (op.is_terminator and op.parent_op in yielded)]
    for end, run in [(end, _run_before(end, jammed)) for end in ends]:
        b.before(end)
        carried = yielded[loop]
        for trip, mapping in enumerate(mappings, 1):
            if is_counter_used and counter not in mapping:
                mapping[counter] = _later_counter(b, loop, step, trip)
            if end is body.terminator:
                mapping.update(zip(loop.iter_args, carried, strict=True))
            for op in run:
                b.clone(op, mapping)
            carried = [mapping.get(value, value) for value in yielded[loop]]
        if end is body.terminator:
            end.set_operands(carried)
        elif isinstance(end, Counted):
            originals = [*zip(end.inits, end.iter_args, end.results, strict=True)]
            for mapping in mappings:
                for init, argument, result in originals:
                    mapping[argument], mapping[result] = carry(end, mapping.get(init, init))
        else:
            own = yielded[end.parent_op]  # type: ignore[index]
            end.set_operands([mapping.get(value, value) for mapping in ({}, *mappings) for value in own])


def _run_before(end: Op, loops: set[Counted]) -> list[Op]:
    """The ops from the last of these loops in its block, or from the start, up to `end`."""
    run, op = [], end.prev
    while op is not None and op not in loops:
        run.append(op)
        op = op.prev
    return run[::-1]
