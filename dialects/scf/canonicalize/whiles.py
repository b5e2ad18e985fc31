"""`scf.while`."""

from __future__ import annotations

from pyopt.dialects import arith
from pyopt.dialects.arith.canonicalize.comparisons import opposite
from pyopt.dialects.scf import If, While
from pyopt.dialects.scf.canonicalize.editing import (
    is_empty,
    keep_results,
    rebuilt,
    replace_if_used,
    set_yielded,
    yielded,
)
from pyopt.ir import i1
from pyopt.rewrite import Rewriter, pattern


@pattern(While)
def condition_holds_in_body(op: While, rewriter: Rewriter) -> bool:
    """The condition, if it is passed to the body, is true there."""
    condition, *passed = yielded(op.before)
    known = [arg for arg, value in zip(op.after.args, passed, strict=True) if value is condition and arg.users]
    for arg in known:
        rewriter.replace_uses(arg, rewriter(arith.Constant.of(1, i1)))
    return bool(known)


@pattern(While)
def comparison_holds_in_body(op: While, rewriter: Rewriter) -> bool:
    """Where the condition is x < y and x is passed to the body, x < y is true there, and x >= y false."""
    condition, *passed = yielded(op.before)
    test, changed = condition.defined_by(arith.CmpI), False
    if test is None:
        return False
    for arg, value in zip(op.after.args, passed, strict=True):
        repeated = [arg if operand is value else operand for operand in test.operands]
        for user in [*arg.users]:
            if isinstance(user, arith.CmpI) and user.operands == repeated:
                is_same = user.predicate == test.predicate
                if is_same or user.predicate == opposite(test.predicate):
                    changed |= rewriter.replace(user, arith.Constant.of(is_same, i1))
    return changed


@pattern(While)
def pass_arguments_in_order(op: While, rewriter: Rewriter) -> bool:
    """If the condition passes on just the first region's arguments, it does so in their order."""
    (condition, *passed), arguments = yielded(op.before), op.before.args
    if passed == arguments or len(passed) != len(arguments) or set(passed) != set(arguments):
        return False
    order, body = [passed.index(arg) for arg in arguments], op.after.block
    set_yielded(rewriter, op.before, [condition, *arguments])
    for at in order:
        rewriter.replace_uses(body.args[at], body.add_arg(body.args[at].type, body.args[at].loc))
    body.erase_args(range(len(order)))
    keep_results(rewriter, op, order)
    return True


@pattern(While)
def move_last_conditional_into_body(op: While, rewriter: Rewriter) -> bool:
    """What is done last, and only if the loop goes on, is done at the start of the body."""
    end, before, body = op.before.block.terminator, op.before.block, op.after.block
    last = end.prev
    if not isinstance(last, If) or last.condition is not end.operands[0] or not is_empty(last.else_region):
        return False
    arguments = [(arg, value) for arg, value in zip(body.args, end.operands[1:], strict=True) if value.op is last]
    captured = [value for value in last.then_region.captured_values() if value.block is before]
    inside = set(last.then_region.walk())
    for value in captured:
        rewriter.replace_uses(value, body.add_arg(value.type, value.loc), inside.__contains__)
    values = rewriter.at_start(body).inline(last.then_region.block)
    for arg, result in arguments:
        replace_if_used(rewriter, arg, values[result.index])
    rewriter.replace(last, yielded(last.else_region))
    set_yielded(rewriter, op.before, [*end.operands, *captured])
    loop = rebuilt(rewriter.at(op), op, body.arg_types)
    return rewriter.replace(op, loop.results[: len(op.results)])
