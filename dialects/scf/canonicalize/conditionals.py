"""`scf.if`, `scf.index_switch` and `scf.execute_region`."""

from __future__ import annotations

from pyopt.analysis.effects import may_be_poison
from pyopt.dialects import arith, cf
from pyopt.dialects.arith.canonicalize.integers import negated
from pyopt.dialects.scf import ExecuteRegion, If, IndexSwitch, Yield
from pyopt.dialects.scf.canonicalize.editing import (
    is_empty,
    keep_results,
    move_blocks,
    replace_if_used,
    replace_with_block,
    set_yielded,
    yielded,
)
from pyopt.ir import FunctionLike, Op, Region, Value, constant_int, i1
from pyopt.rewrite import Folded, Rewriter, fold, pattern
from pyopt.rewrite.regions import drop_empty_else

# With more users than this, it is quicker to search a region for them than to ask each where it is.
_FEW_USERS = 16


def _users_within(region: Region, value: Value) -> set[Op]:
    if len(value.users) <= _FEW_USERS:
        return {user for user in value.users if region.contains(user)}
    return {op for op in region.walk() if op in value.users}


@fold(If)
def swap_negated_branches(op: If) -> Folded:
    """if not c {a} else {b} -> if c {b} else {a}"""
    condition = negated(op.condition)
    if condition is None or not op.else_region.blocks:
        return None
    op.condition = condition
    op.regions = op.regions[::-1]
    return True


@pattern(If)
def combine_neighbours(op: If, rewriter: Rewriter) -> bool:
    """if c {a} else {b}; if c {d} else {e} -> if c {a; d} else {b; e}, and likewise if one condition is `not c`."""
    first = op.prev
    if not isinstance(first, If):
        return False
    is_opposite = negated(op.condition) is first.condition or negated(first.condition) is op.condition
    if op.condition is not first.condition and not is_opposite:
        return False
    types = [*first.result_types, *op.result_types]
    combined = rewriter.insert(If(first.condition, outputs=types, loc=op.loc))
    sides = zip(first.regions, op.regions[:: -1 if is_opposite else 1], combined.regions, strict=True)
    for earlier, later, region in sides:
        values = yielded(earlier)
        for result, value in zip(first.results, values, strict=True):
            rewriter.replace_uses(result, value, _users_within(later, result).__contains__)
        both = earlier.blocks and later.blocks
        move_blocks(earlier if earlier.blocks else later, region)
        if both:
            set_yielded(rewriter, region, values + rewriter.at(region.block.terminator).inline(later.block))
    rewriter.replace(op, combined.results[len(first.results) :])
    return rewriter.replace(first, combined.results[: len(first.results)])


@pattern(If)
def combine_nested(op: If, rewriter: Rewriter) -> bool:
    """if a { if b {x} } -> if (a and b) {x}, where neither does anything otherwise."""
    inner = op.then_region.block.first
    if not isinstance(inner, If) or inner.next is not inner.block.last:
        return False
    if not is_empty(op.else_region) or not is_empty(inner.else_region):
        return False
    pairs = list(zip(yielded(op.then_region), yielded(op.else_region), strict=True))
    if any(then.op is inner and yielded(inner.else_region)[then.index] is not other for then, other in pairs):
        return False
    values = [yielded(inner.then_region)[then.index] if then.op is inner else then for then, _ in pairs]
    if inner.condition is not op.condition and may_be_poison(inner.condition):
        # The outer condition may be what rules the poison out, and `andi` would pass it on.
        both = rewriter(arith.Select(op.condition, inner.condition, rewriter(arith.Constant.of(0, i1))))
    else:
        both = rewriter(arith.AndI(op.condition, inner.condition))
    selected = [None if pair[0].op is inner else rewriter(arith.Select(op.condition, *pair)) for pair in pairs]
    combined = rewriter.insert(If(both, outputs=op.result_types))
    move_blocks(inner.then_region, combined.then_region)
    set_yielded(rewriter, combined.then_region, values)
    if op.results:
        move_blocks(op.else_region, combined.else_region)
    return rewriter.replace(op, [value or result for value, result in zip(selected, combined.results, strict=True)])


@pattern(If)
def propagate_condition(op: If, rewriter: Rewriter) -> bool:
    """The condition is true in the first region, and false in the second."""
    condition, changed = op.condition, False
    if isinstance(op.next, If) and op.next.condition is condition:
        return False  # they are about to be combined; searching at each step would not be linear
    for region, truth in zip(op.regions, (1, 0), strict=True) if constant_int(condition) is None else ():
        if users := _users_within(region, condition):
            rewriter.replace_uses(condition, rewriter(arith.Constant.of(truth, i1)), users.__contains__)
            changed = True
    return changed


@pattern(If)
def select_outside_values(op: If, rewriter: Rewriter) -> bool:
    """A result that is one of two values from outside is a select."""
    kept = []
    for result, then, other in zip(op.results, yielded(op.then_region), yielded(op.else_region), strict=False):
        if op in (then.block.parent_op, other.block.parent_op):
            kept.append(result.index)
        else:
            rewriter.replace_uses(result, then if then is other else rewriter(arith.Select(op.condition, then, other)))
    if len(kept) == len(op.results):
        return False
    for region in op.regions:
        set_yielded(rewriter, region, [region.block.terminator.operands[at] for at in kept])
    keep_results(rewriter, op, kept)
    return True


pattern.add(If, drop_empty_else)


@pattern(If)
def take_known_branch(op: If, rewriter: Rewriter) -> bool:
    """if true {a} else {b} -> a"""
    known = constant_int(op.condition)
    if known is None:
        return False
    region = op.then_region if known else op.else_region
    return replace_with_block(rewriter, op, region.block) if region.blocks else rewriter.erase(op)


@pattern(If)
def yield_the_condition(op: If, rewriter: Rewriter) -> bool:
    """if c {true} else {false} is c, and the other way round, not c."""
    changed = False
    for result, *sides in zip(op.results, yielded(op.then_region), yielded(op.else_region), strict=False):
        truths = [*map(constant_int, sides)] if result.type is i1 and result.users else []
        if truths == [-1, 0]:
            changed |= replace_if_used(rewriter, result, op.condition)
        elif truths == [0, -1]:
            negation = rewriter(arith.XOrI(op.condition, rewriter(arith.Constant.of(1, i1))))
            changed |= replace_if_used(rewriter, result, negation)
    return changed


@pattern(IndexSwitch)
def take_known_case(op: IndexSwitch, rewriter: Rewriter) -> bool:
    """A switch on a constant is the region of that case."""
    known = constant_int(op.selector)
    return known is not None and replace_with_block(rewriter, op, op.regions[op.selected(known)].block)


@pattern(ExecuteRegion)
def inline_region(op: ExecuteRegion, rewriter: Rewriter) -> bool:
    """The region runs in the op's place: one block anywhere, and several where there may be branches."""
    block, region = op.block, op.block.parent
    if op.no_inline or region is None:
        return False
    if len(op.body.blocks) == 1:
        return isinstance(op.body.block.last, Yield) and replace_with_block(rewriter, op, op.body.block)
    if not isinstance(op.parent_op, FunctionLike | ExecuteRegion):
        return False
    rest, inner = block.split(op), op.body.take()
    rewriter.at_end(block).insert(cf.Br(target=inner.block))
    for at, each in enumerate([*inner.blocks], region.blocks.index(rest)):
        region.insert(each, at)
        if isinstance(end := each.last, Yield):
            rewriter.at(end).replace(end, cf.Br(end.operands, target=rest))
    return rewriter.replace(op, [rest.add_arg(result.type, op.loc) for result in op.results])
