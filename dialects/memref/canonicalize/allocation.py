"""Allocations that are smaller in type, unneeded, or in a scope that does nothing."""

from __future__ import annotations

from pyopt.analysis.stack import is_fixed_slot, ops_in_frame, takes_stack
from pyopt.dialects import memref
from pyopt.dialects.memref.canonicalize.casts import replace_with_cast
from pyopt.ir import Op, RecursiveEffects, RegionBranch
from pyopt.ir.interfaces.slices import more_static_shape
from pyopt.ir.interfaces.traits import StackFrame
from pyopt.rewrite import Rewriter, pattern


@pattern(memref.AllocLikeOp, memref.View)
def constant_sizes_into_type(op: memref.AllocLikeOp | memref.View, rewriter: Rewriter) -> bool:
    """alloc(%c4) : memref<?xf32> -> cast(alloc() : memref<4xf32>), and so for alloca and view"""
    folded = more_static_shape(op.result.type.shape, op.dynamic_sizes)
    if folded is None:
        return False
    shape, sizes = folded
    new = op.clone()
    new.dynamic_sizes, new.result.type = sizes, op.result.type.replace(shape=shape)
    return replace_with_cast(op, new, rewriter)


@pattern(memref.AllocLikeOp, memref.Realloc)
def buffer_that_is_never_read(op: memref.AllocLikeOp | memref.Realloc, rewriter: Rewriter) -> bool:
    """A new buffer that is only stored to and freed is erased, with those ops."""
    buffer = op.result
    for user in buffer.users:
        if not isinstance(user, memref.Dealloc) and not (isinstance(user, memref.Store) and user.value is not buffer):
            return False
    if isinstance(op, memref.Realloc) and any(isinstance(user, memref.Dealloc) for user in buffer.users):
        rewriter.insert(memref.Dealloc(op.source))
    for user in [*buffer.users]:
        rewriter.erase(user)
    return rewriter.erase(op)


def _may_use_the_stack(op: Op) -> bool:
    return takes_stack(op) or (not isinstance(op, RecursiveEffects) and op.effects() is None)


def _ends_its_region(op: Op) -> bool:
    """Whether only the terminator of the region's one block follows."""
    region, following = op.block.parent, op.next
    return region is not None and len(region.blocks) == 1 and following is not None and following.next is None


@pattern(memref.AllocaScope)
def inline_needless_scope(op: memref.AllocaScope, rewriter: Rewriter) -> bool:
    """A scope is inlined if it has nothing to free, or ends together with the frame around it."""
    ends_with_outer = isinstance(op.parent_op, StackFrame) and _ends_its_region(op)
    if not ends_with_outer and any(map(_may_use_the_stack, ops_in_frame(op.body))):
        return False
    return rewriter.replace(op, rewriter.inline(op.body.block))


@pattern(memref.AllocaScope)
def hoist_allocas_to_outer_scope(op: memref.AllocaScope, rewriter: Rewriter) -> bool:
    """Where a scope ends together with the frame around it, its allocas move there, out of the loops in between."""
    outermost: Op = op
    while _ends_its_region(outermost) and isinstance(around := outermost.parent_op, RegionBranch):
        if isinstance(around, StackFrame):
            break
        outermost = around
    if outermost is op or not isinstance(outermost.parent_op, StackFrame) or not _ends_its_region(outermost):
        return False
    movable = [each for each in ops_in_frame(op.body) if is_fixed_slot(each, op.body)]
    for alloca in movable:
        rewriter.before(outermost).move(alloca)
    return bool(movable) and rewriter.modified(op)
