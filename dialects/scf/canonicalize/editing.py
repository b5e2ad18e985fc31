"""What the rules for ops with regions share."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import Block, Op, Region, Type, Value
from pyopt.ir.values import OpT
from pyopt.rewrite import Rewriter


def is_empty(region: Region) -> bool:
    """Whether it has nothing but a terminator."""
    return all(block.first is block.last for block in region.blocks)


def yielded(region: Region) -> list[Value]:
    return [*region.block.terminator.operands] if region.blocks else []


def set_yielded(rewriter: Rewriter, region: Region, values: Sequence[Value]) -> None:
    region.block.terminator.set_operands(values)
    rewriter.modified(region.block.terminator)


def move_blocks(source: Region, target: Region) -> None:
    for block in source.take().blocks:
        block.parent = None
        target.insert(block)


def rebuilt(rewriter: Rewriter, op: OpT, types: Sequence[Type]) -> OpT:
    """Inserts an op like `op`, with other result types, and gives it the regions. The caller replaces `op`."""
    new = op.create(op.operands, types, op.attrs.copy(), [Region() for _ in op.regions], loc=op.loc)
    # The regions move afterwards, so that the driver does not visit all their ops again.
    rewriter.insert(new)
    for source, target in zip(op.regions, new.regions, strict=True):
        move_blocks(source, target)
    return new


def keep_results(rewriter: Rewriter, op: OpT, kept: Sequence[int]) -> OpT:
    """Replaces the op by one with only these results, in this order; the others must have no users."""
    new = rebuilt(rewriter, op, [op.results[at].type for at in kept])
    for at, result in zip(kept, new.results, strict=True):
        rewriter.replace_uses(op.results[at], result)
    rewriter.erase(op)
    return new


def replace_if_used(rewriter: Rewriter, old: Value, new: Value) -> bool:
    if not old.users or old is new:
        return False
    rewriter.replace_uses(old, new)
    return True


def replace_with_block(rewriter: Rewriter, op: Op, block: Block, arguments: Sequence[Value] = ()) -> bool:
    """Runs one of the op's blocks in its place."""
    return rewriter.replace(op, rewriter.inline(block, arguments))
