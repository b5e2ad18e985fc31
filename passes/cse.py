from __future__ import annotations

from collections.abc import Hashable

from pyopt.ir import Block, Op, Region, is_dead
from pyopt.ir.dominance import DominatorTree, is_graph_region
from pyopt.ir.equivalence import equivalence_key
from pyopt.pipeline import Pass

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
        eliminator = _Eliminator()
        for region in op.regions:
            eliminator.simplify_region(region, {})
        for each in eliminator.redundant:
            if each.parent is not None:
                each.erase()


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
        for op in block.ops:
            self._visited += 1
            visited = self._visited
            if is_dead(op):
                self.redundant.append(op)
                continue
            for region in op.regions:
                self.simplify_region(region, {} if op.is_isolated or not op.is_registered else known)
            effects = () if op.is_pure else op.effects()
            if effects is None or any(effect.kind in ("write", "free") for effect in effects):
                reads.clear()
                continue
            comparable = op.results and not op.is_terminator and self._visited - visited <= _LARGEST_COMPARED
            if comparable and all(effect.kind == "read" for effect in effects):
                self._merge(op, (reads if effects else known).setdefault(equivalence_key(op), op), is_graph)

    def _merge(self, op: Op, earlier: Op, is_graph: bool) -> None:
        # In a graph, a user above the op already has its operands in its key.
        users_above = is_graph and any(
            user.parent is op.parent and user.is_before(op) for each in op.results for user in each.users
        )
        if earlier is not op and not users_above:
            for old, new in zip(op.results, earlier.results, strict=True):
                old.replace_uses(new)
            self.redundant.append(op)
