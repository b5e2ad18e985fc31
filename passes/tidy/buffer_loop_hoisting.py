from __future__ import annotations

from pyopt.analysis import Calls, may_affect, users_of
from pyopt.dialects import arith, build, memref
from pyopt.ir import Builder, Loop, Op, RegionBranch, Value
from pyopt.ir.interfaces.slices import DimOp
from pyopt.passes.loops.bounds import is_at_most
from pyopt.pipeline import Pass
from pyopt.rewrite import transformation


class BufferLoopHoisting(Pass, name="buffer-loop-hoisting"):
    """Allocates a buffer once before a sequential loop, if its sizes are known there and it never leaves its trip.

    A `memref.dealloc` of it moves behind the loop.
    """

    anchor = "func.func"
    example = """
        func.func @f(%n: index, %x: f32, %out: memref<f32>) {
          affine.for %i = 0 to %n {
            %scratch = memref.alloc() : memref<f32>
            memref.store %x, %scratch[] : memref<f32>
            memref.copy %scratch, %out : memref<f32> to memref<f32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        hoist_allocations(op)


@transformation
def hoist_allocations(root: Op) -> None:
    """Moves out of sequential loops inside `root` each allocation that stays within a trip, along with its free."""
    calls = Calls()
    for allocation in root.find(memref.AllocLikeOp):
        loop = _outermost_loop(allocation, root)
        users = users_of(allocation.result, calls.borrows) if loop else None
        if loop is None or users is None:
            continue
        frees = [user for user in users if may_affect(user, ["free"], allocation.result, calls)]
        if not all(isinstance(each, memref.Dealloc) and each.memref is allocation.result for each in frees):
            continue
        if frees[1:] or any(each.parent is not allocation.parent for each in frees):
            continue
        b = Builder(allocation.loc).before(loop)
        allocation.dynamic_sizes = [_never_negative(b, size) for size in allocation.dynamic_sizes]
        b.insert(allocation.detach())
        for free in frees:
            b.after(loop).insert(free.detach())


def _outermost_loop(allocation: Op, root: Op) -> Op | None:
    found = None
    for op in allocation.ancestors():
        is_sequential = isinstance(op, Loop) and isinstance(op, RegionBranch)
        if op is root or not is_sequential or any(map(op.contains, allocation.operands)):
            break
        found = op
    return found


def _never_negative(b: Builder, size: Value) -> Value:
    """A loop of no trips may have been what kept a negative size from being allocated."""
    if isinstance(size.op, DimOp) or is_at_most(0, size):
        return size
    return b(arith.MaxSI(size, build.constant(b, 0)))
