from __future__ import annotations

from collections.abc import Hashable

from pyopt.analysis import CHANGES, effect_kinds, is_dead
from pyopt.ir import Block, Op, Region
from pyopt.ir.dominance import DominatorTree, is_graph_region
from pyopt.ir.equivalence import equivalence_key
from pyopt.pipeline import Pass
from pyopt.rewrite.rewriter import follower

# Comparing a region costs its size. Past this many ops, doing so at each level of a nest would not be linear.
_LARGEST_COMPARED = 500


class CommonSubexpressionElimination(Pass, name="cse"):
    """Reuses the result of an equal op that always runs earlier, and removes dead ops.

    An op that reads memory is reused only within a block, and only if nothing in between may write.
    """

    example = """
        func.func @f(%x: i32) -> i32 {
          %a = arith.addi %x, %x : i32
          %b = arith.addi %x, %x : i32
          %c = arith.muli %a, %b : i32
          return %c : i32
        }
    """

    def run(self, op: Op) -> None:
        eliminate_common_subexpressions(op)


def eliminate_common_subexpressions(op: Op) -> bool:
    """Says whether it changed anything."""
    eliminator = _Eliminator()
    for region in op.regions:
        eliminator.simplify_region(region, {})
    for each in eliminator.redundant:
        if each.parent is not None:
            each.erase()
    return bool(eliminator.redundant)


def _table_for(op: Op, known: dict[Hashable, Op], reads: dict[Hashable, Op]) -> dict[Hashable, Op] | None:
    """Where an equal op would be recorded, if this one may be reused at all. A write makes earlier reads stale."""
    kinds = effect_kinds(op)
    if kinds & CHANGES:
        reads.clear()
    return reads if kinds == {"read"} else None if kinds else known


class _Eliminator:
    def __init__(self) -> None:
        self.redundant: list[Op] = []
        self._visited = 0

    def simplify_region(self, region: Region, known: dict[Hashable, Op]) -> None:
        if not region.blocks:
            return
        tour = DominatorTree(region).tour if len(region.blocks) > 1 else [(region.block, True), (region.block, False)]
        sizes = []
        for block, entering in tour:
            if entering:
                sizes.append(len(known))
                self._simplify_block(block, known, is_graph_region(region))
            else:
                for _ in range(len(known) - sizes.pop()):
                    known.popitem()

    def _simplify_block(self, block: Block, known: dict[Hashable, Op], is_graph: bool) -> None:
        reads: dict[Hashable, Op] = {}
        ops = block.ops
        self._visited += len(ops)
        for op in ops:
            if not (op.results and op.results[0].users) and is_dead(op):
                self.redundant.append(op)
                continue
            visited = self._visited
            for region in op.regions:
                self.simplify_region(region, {} if op.is_isolated or not op.is_registered else known)
            table = known if op.is_pure else _table_for(op, known, reads)
            if (
                table is not None
                and op.results
                and not op.is_terminator
                and self._visited - visited <= _LARGEST_COMPARED
            ):
                earlier = table.setdefault(equivalence_key(op), op)
                if earlier is not op and (earlier.parent is block or not op.depends_on_parent()):
                    self._merge(op, earlier, is_graph)

    def _merge(self, op: Op, earlier: Op, is_graph: bool) -> None:
        # In a graph, a user above the op already has its operands in its key.
        users_above = is_graph and any(
            user.parent is op.parent and user.is_before(op) for each in op.results for user in each.users
        )
        if not users_above:
            if follow := follower.get():
                follow(op, earlier.results)
            for old, new in zip(op.results, earlier.results, strict=True):
                old.replace_uses(new)
            self.redundant.append(op)
