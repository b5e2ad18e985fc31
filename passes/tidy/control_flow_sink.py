from __future__ import annotations

from functools import cache

from pyopt.ir import AffineScope, Block, Loop, Op, Region, RegionBranch, index, is_effect_free
from pyopt.pipeline import Pass


class ControlFlowSink(Pass, name="control-flow-sink"):
    """Moves each op without effects into the branch of a conditional that alone uses it. Nothing moves into a loop."""

    example = """
        func.func @f(%c: i1, %x: i32) -> i32 {
          %square = arith.muli %x, %x : i32
          %r = scf.if %c -> i32 {
            scf.yield %square : i32
          } else {
            scf.yield %x : i32
          }
          return %r : i32
        }
    """

    def run(self, op: Op) -> None:
        needs_symbols = cache(_has_affine_operands)
        for each in reversed(op.walk()[1:]):
            paths = [_regions_down_to(user, each.block) for result in each.results for user in result.users]
            shared: list[Region] = []
            for regions in zip(*paths, strict=False):
                if len(set(regions)) > 1 or not _runs_at_most_once(regions[0]):
                    break
                shared.append(regions[0])
            if not shared or not is_effect_free(each) or each.depends_on_parent():
                continue
            # Whatever stands directly in a function is a valid symbol, and may be none further in.
            if each.is_constant or not (isinstance(each.parent_op, AffineScope) and needs_symbols(shared[0])):
                shared[-1].block.insert(each.detach(), shared[-1].block.first)


def _regions_down_to(user: Op, block: Block) -> list[Region]:
    """From an op of the block to the user; none if the user is in no such op."""
    path: list[Region] = []
    inner: Op | None = user
    while inner is not None and inner.parent is not block:
        path += [inner.parent.parent] if inner.parent and inner.parent.parent else []
        inner = inner.parent_op
    return path[::-1] if inner else []


def _runs_at_most_once(region: Region) -> bool:
    op = region.parent
    return isinstance(op, RegionBranch) and not isinstance(op, Loop) and not op.is_isolated


def _has_affine_operands(region: Region) -> bool:
    return any(op.dialect == "affine" and not op.is_terminator and index in op.operand_types for op in region.walk())
