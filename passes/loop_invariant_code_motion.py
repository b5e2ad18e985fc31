from __future__ import annotations

from collections import deque

from pyopt.analysis import is_speculatable
from pyopt.ir import Loop, Op, Region
from pyopt.pipeline import Pass


class LoopInvariantCodeMotion(Pass, name="loop-invariant-code-motion"):
    """Moves out of each loop the ops that compute the same on every trip.

    An op stays if it touches memory, or could be undefined, like a division: the loop might not have run at all.
    """

    example = """
        func.func @f(%m: memref<8xf32>, %x: f32) {
          affine.for %i = 0 to 8 {
            %square = arith.mulf %x, %x : f32
            affine.store %square, %m[%i] : memref<8xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        pinned: set[Op] = set()
        for loop in op.walk(parents_last=True):
            if isinstance(loop, Loop) and loop is not op:
                hoist_invariant_ops(loop, pinned)


def hoist_invariant_ops(loop: Op, pinned: set[Op] | None = None) -> None:
    for region in loop.regions:
        _hoist(loop, region, set() if pinned is None else pinned)


def _hoist(loop: Op, body: Region, pinned: set[Op]) -> None:
    """`pinned` gathers the loops that hold an op which must stay, so that no outer loop searches them again."""
    pending = deque(op for block in body.blocks for op in block.ops)
    while pending:
        op = pending.popleft()
        if op.block.parent is not body or op.is_terminator or _uses_values_of(op, body):
            continue
        if op in pinned or not is_speculatable(op):
            pinned.add(loop)
        elif not any(_uses_values_of(each, body) for each in op.walk()):
            loop.block.insert(op.detach(), loop)
            pending += [user for result in op.results for user in result.users if user.block.parent is body]


def _uses_values_of(op: Op, body: Region) -> bool:
    return any(operand.block.parent is body for operand in op.operands)
