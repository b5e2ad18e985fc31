from __future__ import annotations

from collections import deque

from pyopt.ir import Loop, Op, Region, is_effect_free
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
        for loop in op.walk(parents_last=True):
            if isinstance(loop, Loop) and loop is not op:
                for region in loop.regions:
                    _hoist(loop, region)


def _hoist(loop: Op, region: Region) -> None:
    pending = deque(op for block in region.blocks for op in block.ops)
    while pending:
        op = pending.popleft()
        if op.block.parent is region and _is_invariant(op, region):
            loop.block.insert(op.detach(), loop)
            pending += [user for result in op.results for user in result.users if user.block.parent is region]


def _is_invariant(op: Op, body: Region) -> bool:
    if op.is_terminator or any(operand.block.parent is body for operand in op.operands):
        return False
    if not op.can_speculate() or not is_effect_free(op):
        return False
    return not any(operand.block.parent is body for each in op.walk() for operand in each.operands)
