"""Makes one loop of perfectly nested ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from pyopt.dialects import affine, arith, build, scf
from pyopt.dialects.affine.compose import concatenated, roles_of
from pyopt.dialects.affine.operands import Role
from pyopt.ir import (
    AffineDim,
    AffineExpr,
    AffineMap,
    Op,
    Value,
    affine_symbols,
    index,
)
from pyopt.ir.interfaces.slices import fold_mixed
from pyopt.passes.loops.bounds import is_at_most
from pyopt.passes.loops.counted import (
    Counted,
    all_of,
    always_runs,
    body_of,
    bound_operands,
    carry,
    counter_type,
    guard_body,
    if_not_negative,
    is_invariant,
    is_never_backwards,
    perfect_nest,
    put_under,
    require_counted,
    trip_count,
    whether_it_runs,
)
from pyopt.rewrite import Declined, Rewriter, transformation

_D0, _S0, _S1, _S2 = AffineDim(0), *affine_symbols(3)


@transformation
def coalesce(loop: Op) -> Op:
    """Merges each run of a perfect nest whose bounds are known before it. Gives the outermost loop, which stays."""
    nest = perfect_nest(require_counted(loop))
    bands = []
    while nest:
        start = len(nest) - 1
        while start and _extends(nest[start - 1], nest[start:]):
            start -= 1
        bands += [nest[start:]] if nest[start + 1 :] else []
        del nest[start:]
    if not bands:
        raise Declined(loop, "holds no perfectly nested loops that can be coalesced")
    for band in bands:
        if isinstance(loop, scf.For):
            _coalesce_scf(band)  # type: ignore[arg-type]
        else:
            _coalesce_affine(band)  # type: ignore[arg-type]
    return loop


def _extends(outer: Counted, band: Sequence[Counted]) -> bool:
    """Whether the loop can be merged with those inside it, which can be merged with each other."""
    inner = band[0]
    if [*inner.inits] != [*outer.iter_args] or [*inner.results] != outer.yielded:
        return False
    if not all(is_invariant(outer, bound_operands(each)) for each in band):
        return False
    loops = [outer, *band]
    if isinstance(outer, affine.For):
        return all(map(_is_plain, loops)) and all(argument.has_one_use for argument in outer.iter_args)
    type = counter_type(outer)
    if type is not inner.induction_variable.type:
        return False
    counts = [trip_count(each) for each in loops]
    if None not in counts and math.prod(count or 0 for count in counts) > type.highest:
        return False
    return None not in counts or (type is index and not any(isinstance(x, scf.For) and x.unsigned for x in loops))


def _is_plain(loop: Counted) -> bool:
    """Whether it counts from 0 by 1, up to what may be a symbol. Its count becomes a divisor, so it must not be 0."""
    is_normal = isinstance(loop, affine.For) and loop.step == 1 and loop.lower.constant == 0
    return is_normal and trip_count(loop) != 0 and set(roles_of(bound_operands(loop))) <= {Role.SYMBOL}


def _merge_bodies(band: Sequence[Counted]) -> None:
    """The inner counters must have no users left."""
    for outer, inner in reversed([*pairwise(band)]):
        b = Rewriter().at(inner)
        b.replace(inner, b.inline(body_of(inner), [inner.induction_variable, *outer.iter_args]))


def _coalesce_scf(band: Sequence[scf.For]) -> None:
    is_reached = _guard_inner_steps(band)
    outer, b = band[0], Rewriter().at(band[0])
    type, inside = outer.step.type, Rewriter(outer.loc).at_start(body_of(band[-1]))
    doubtful = [at for at, loop in enumerate(band) if not is_never_backwards(loop) and trip_count(loop) is None]
    counts, starts, users = list[Value](), list[list[Value]](), [[*loop.induction_variable.users] for loop in band]
    for loop in band:
        known = trip_count(loop)
        size = build.apply(b, (_S1 - _S0).ceildiv(_S2), loop.operands[:3]) if known is None else known
        zero = build.constant(b, 0, type)
        counts.append(build.constant(b, size, type) if isinstance(size, int) else size)
        starts.append([zero, build.constant(b, 1, type)])
    if type is index:
        total = build.index_value(b, build.multiply(b, counts))
    else:
        total = reduce(lambda left, right: b(arith.MulI(left, right)), counts)
    # The product of two negative counts would be positive.
    tests = [b(arith.CmpI(counts[at], starts[0][0], predicate="sgt")) for at in doubtful[1:] if not is_reached]
    digits = _digits(inside, outer.induction_variable, counts)
    for loop, digit, its_users in reversed([*zip(band, digits, users, strict=True)]):
        inside.replace_uses(loop.induction_variable, _counter_at(inside, loop, digit), set(its_users).__contains__)
    kept = _keep_outer_arguments(inside, band, digits)
    _merge_bodies(band)
    for init, choice in kept:
        argument, _ = carry(outer, init)
        choice.set_operand(2, argument)
        body_of(outer).terminator.set_operand(argument.index - 1, choice.result)
    (outer.lower, outer.step), outer.upper, outer.unsigned = starts[0], total, False
    if tests:
        guard_body(outer, all_of(b, tests))


def _guard_inner_steps(band: Sequence[scf.For]) -> bool:
    """Trip counts divide by the steps, and a loop that is never reached may have any. Says whether it made a guard."""
    outer, unsure = band[0], [loop for loop in band[:-1] if not always_runs(loop)]
    if not unsure or all(trip_count(loop) is not None or is_at_most(1, loop.step) for loop in band[1:]):
        return False
    b = Rewriter().at(outer)
    put_under(outer, scf.If.on(all_of(b, [whether_it_runs(b, loop) for loop in unsure]), outer.result_types))
    return True


def _keep_outer_arguments(
    b: Rewriter, band: Sequence[scf.For], digits: Sequence[Value]
) -> list[tuple[Value, arith.Select]]:
    """An outer loop's argument that is used further in must stay as it is until the inner loops start again.

    Gives a first value for each, and the choice between the present value and one that is yet to be carried.
    """
    kept = []
    for depth, (loop, inner) in enumerate(pairwise(band), 1):
        for at, argument in enumerate(loop.iter_args):
            if users := argument.users.keys() - {inner}:
                zero = build.constant(b, 0, digits[0].type)
                tests = [b(arith.CmpI(digit, zero, predicate="eq")) for digit in digits[depth:]]
                choice = b.insert(arith.Select(all_of(b, tests), argument, argument))
                b.replace_uses(argument, choice.result, users.__contains__)
                kept.append((band[0].inits[at], choice))
    return kept


def _digits(b: Rewriter, counter: Value, counts: Sequence[Value]) -> Sequence[Value]:
    if counter.type is index:
        # A loop with no trips has no digits, but a basis must be positive.
        return b.insert(affine.DelinearizeIndex.of(counter, [size or 1 for size in fold_mixed(counts)])).results
    digits = []
    for count in counts[:0:-1]:
        digits.append(b(arith.RemSI(counter, count)))
        counter = b(arith.DivSI(counter, count))
    return [counter, *digits[::-1]]


def _counter_at(b: Rewriter, loop: scf.For, trip: Value) -> Value:
    if trip.type is index:
        return build.index_value(b, build.apply(b, _D0 * _S1 + _S0, [trip, loop.lower, loop.step]))
    return b.folded(arith.AddI(b.folded(arith.MulI(trip, loop.step)), loop.lower))


def _coalesce_affine(band: Sequence[affine.For]) -> None:
    outer = band[0]
    if doubtful := [loop.upper for loop in band if not is_never_backwards(loop)][1:]:
        put_under(outer, if_not_negative(concatenated(doubtful), outer))
    b, counts, users = Rewriter().at(outer), list[Value](), [[*loop.induction_variable.users] for loop in band]
    totals: list[Value] = []
    for loop in band:
        counts.append(b((affine.Apply if len(loop.upper_map.results) == 1 else affine.Min).of(*loop.upper)))
        totals.append(_applied(b, _D0 * _S0, totals[-1], counts[-1]) if totals else counts[0])
    b.at_start(body_of(band[-1]))
    rest = outer.induction_variable
    for loop, count, its_users in reversed([*zip(band, counts, users, strict=True)]):
        digit = rest if loop is outer else _applied(b, _D0 % _S0, rest, count)
        b.replace_uses(loop.induction_variable, digit, set(its_users).__contains__)
        rest = rest if loop is outer else _applied(b, _D0 // _S0, rest, count)
    _merge_bodies(band)
    outer.upper_map, outer.upper_operands = AffineMap.of(0, [_S0], 1), totals[-1:]


def _applied(b: Rewriter, expr: AffineExpr, dim: Value, symbol: Value) -> Value:
    return b(affine.Apply.of(AffineMap.of(1, [expr], 1), [dim, symbol]))
