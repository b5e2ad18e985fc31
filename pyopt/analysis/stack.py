"""Which ops take stack, and when native code gives it back: only where a `StackFrame` ends, and never after a trip."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.ir import Block, Loop, Op, Region, RegionBranch, UnrankedMemRefType
from pyopt.ir.interfaces.traits import StackAllocation, StackFrame


def ops_in_frame(region: Region) -> Iterator[Op]:
    """The ops inside, but not those that a frame of their own is around."""
    for op in (op for block in region.blocks for op in block.ops):
        yield op
        for inner in () if isinstance(op, StackFrame) else op.regions:
            yield from ops_in_frame(inner)


def takes_stack(op: Op) -> bool:
    """The sizes and strides of a new unranked buffer are kept on the stack too."""
    makes_unranked = not op.regions and any(isinstance(result.type, UnrankedMemRefType) for result in op.results)
    return makes_unranked or isinstance(op, StackAllocation)


def stack_users(region: Region) -> list[Op]:
    """The ops whose stack is still taken when the region ends, unless it belongs to a frame."""
    return [*filter(takes_stack, ops_in_frame(region))]


def _blocks_around(op: Op, region: Region | None = None) -> Iterator[Block]:
    """From the op's own block to that of `region`, or of its frame."""
    block = op.parent
    while block is not None:
        yield block
        owner = block.parent_op
        block = None if owner is None or block.parent is region or isinstance(owner, StackFrame) else owner.parent


def may_repeat(op: Op, region: Region | None = None) -> bool:
    """Whether the op might run twice while `region`, or else its frame, runs once."""
    *inner, outermost = _blocks_around(op, region)
    runs_once = [isinstance(each.parent_op, RegionBranch) and not isinstance(each.parent_op, Loop) for each in inner]
    return not all(runs_once) or not all(block.is_entry for block in (*inner, outermost))


def is_fixed_slot(op: Op, region: Region) -> bool:
    """Whether the op is an allocation that could as well be made once, before all the runs of `region`."""
    return isinstance(op, StackAllocation) and not op.operands and not may_repeat(op, region)


def frame_entry(op: Op) -> Block | None:
    """Where to allocate a buffer that all the runs of the op share; None if they might overlap."""
    *inner, outermost = _blocks_around(op)
    frame = outermost.parent_op
    in_turn = all(isinstance(block.parent_op, RegionBranch) for block in inner)
    return frame.regions[0].block if in_turn and isinstance(frame, StackFrame) else None
