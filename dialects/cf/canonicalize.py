"""Shortens chains of branches, and decides those whose outcome is known."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import arith, ub
from pyopt.dialects.cf import Assert, Br, CondBr, Destination, Switch
from pyopt.ir import Block, Branch, Op, constant_int, i1
from pyopt.rewrite import Rewriter, pattern


def _destination(op: Branch, at: int) -> Destination:
    return op.successors[at], op.successor_operands(at)


def _go(op: Op, rewriter: Rewriter, destination: Destination) -> bool:
    return rewriter.replace(op, Br(destination[1], target=destination[0]))


def _only_edge(block: Block) -> tuple[Op, int] | None:
    """The terminator, and which of its successors, if that is the only way into the block."""
    if len(block.users) != 1:
        return None
    (source,) = block.users
    return (source, source.successors.index(block)) if source.successors.count(block) == 1 else None


@pattern(Assert)
def drop_true_assertion(op: Assert, rewriter: Rewriter) -> bool:
    """assert true does nothing."""
    return bool(constant_int(op.condition)) and rewriter.erase(op)


@pattern(Br)
def join_with_successor(op: Br, rewriter: Rewriter) -> bool:
    """A block that is reached only from here continues this one."""
    target, arguments = op.target, op.arguments
    if target is op.block or _only_edge(target) is None or any(value in target.args for value in arguments):
        return False
    rewriter.erase(op)
    rewriter.inline(target, arguments, keep_terminator=True)
    target.erase()
    return True


def _soon_does_something(block: Block) -> bool:
    """False for a cycle of empty blocks, where skipping them would never end."""
    for _ in range(LONGEST_SEARCH):
        if not isinstance(block.first, Br):
            return True
        block = block.first.target
    return False


def _skipping_empty_block(destination: Destination) -> Destination | None:
    block, passed = destination
    onward = block.first
    if not isinstance(onward, Br) or any(user is not onward for arg in block.args for user in arg.users):
        return None
    if not _soon_does_something(block):
        return None
    replacements = dict(zip(block.args, passed, strict=True))
    return onward.target, [replacements.get(value, value) for value in onward.arguments]


@pattern(Br)
def skip_empty_block(op: Br, rewriter: Rewriter) -> bool:
    """Going to a block that only branches is going to where it branches."""
    onward = _skipping_empty_block(_destination(op, 0))
    return onward is not None and _go(op, rewriter, onward)


@pattern(CondBr)
def branch_on_constant(op: CondBr, rewriter: Rewriter) -> bool:
    """cond_br true, a, b -> br a"""
    known = constant_int(op.condition)
    return known is not None and _go(op, rewriter, _destination(op, 0 if known else 1))


@pattern(CondBr, Switch)
def skip_empty_blocks(op: CondBr | Switch, rewriter: Rewriter) -> bool:
    """As `skip_empty_block`, for each successor."""
    old = [_destination(op, at) for at in range(len(op.successors))]
    new = [_skipping_empty_block(each) or each for each in old]
    if new == old:
        return False
    op.set_destinations(new)
    return rewriter.modified(op)


@pattern(CondBr)
def branch_to_same_block(op: CondBr, rewriter: Rewriter) -> bool:
    """cond_br c, a(x), a(y) -> br a(select c, x, y); with x and y different, only if nothing else leads to a."""
    target, pairs = op.true_target, list(zip(op.true_arguments, op.false_arguments, strict=False))
    if target is not op.false_target or (op.true_arguments != op.false_arguments and len(target.users) > 1):
        return False
    passed = [left if left is right else rewriter(arith.Select(op.condition, left, right)) for left, right in pairs]
    return _go(op, rewriter, (target, passed))


@pattern(CondBr)
def branch_on_same_condition(op: CondBr, rewriter: Rewriter) -> bool:
    """A condition that led here has the same outcome again."""
    source, at = _only_edge(op.block) or (None, 0)
    return isinstance(source, CondBr) and source.condition is op.condition and _go(op, rewriter, _destination(op, at))


@pattern(CondBr)
def propagate_condition(op: CondBr, rewriter: Rewriter) -> bool:
    """In a block that is reached only if c holds, c is true."""
    condition, changed = op.condition, False
    for target, truth in zip(op.successors, (1, 0), strict=True):
        users = [user for user in target.ops if user in condition.users] if _only_edge(target) else []
        if users:
            rewriter.replace_uses(condition, rewriter(arith.Constant.of(truth, i1)), set(users).__contains__)
            changed = True
    return changed


@pattern(CondBr)
def avoid_unreachable(op: CondBr, rewriter: Rewriter) -> bool:
    """A branch never goes to a block that is just `ub.unreachable`."""
    for at, target in enumerate(op.successors):
        if isinstance(target.first, ub.Unreachable):
            return _go(op, rewriter, _destination(op, 1 - at))
    return False


def _known_flag(op: Switch) -> int | None:
    source, at = _only_edge(op.block) or (None, 0)
    if isinstance(source, Switch) and source.flag is op.flag and at:
        return source.cases[at - 1]
    return constant_int(op.flag)


@pattern(Switch)
def decide_switch(op: Switch, rewriter: Rewriter) -> bool:
    """A switch with no cases, on a constant, or on the flag of the case that led here, is a plain branch."""
    flag = _known_flag(op)
    if flag is None and op.case_sizes:
        return False
    return _go(op, rewriter, _destination(op, 0 if flag is None else op.selected(flag)))


def _excluded_flags(op: Switch) -> Sequence[int]:
    source, at = _only_edge(op.block) or (None, 0)
    return source.cases if isinstance(source, Switch) and source is not op and source.flag is op.flag and not at else ()


@pattern(Switch)
def drop_needless_cases(op: Switch, rewriter: Rewriter) -> bool:
    """A case goes if it does what the default does, or if this block or an earlier case rules its value out."""
    default, impossible, kept = _destination(op, 0), set(_excluded_flags(op)), []
    for at, case in enumerate(op.cases, 1):
        if case not in impossible and _destination(op, at) != default:
            kept.append((case, _destination(op, at)))
        impossible.add(case)
    return len(kept) < len(op.cases) and rewriter.replace(op, Switch.on(op.flag, default, kept))
