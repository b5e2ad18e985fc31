from __future__ import annotations

from collections import defaultdict
from functools import cache, cmp_to_key

from pyopt.dialects import memref, ub
from pyopt.ir import Block, Branch, Builder, Op, Region, Value
from pyopt.ir.dominance import DominatorTree, is_graph_region, postorder
from pyopt.passes.tidy.slots import element_accesses
from pyopt.pipeline import Option, Pass


class MemoryToRegisters(Pass, name="mem2reg"):
    """Turns a `memref.alloca` of one element into values and block arguments, if its own region alone loads and
    stores it. What is loaded before any store is poison.
    """

    region_simplify = Option(True, "Has no effect, as in mlir-opt.")

    example = """
        func.func @f(%c: i1, %x: i32, %y: i32) -> i32 {
          %slot = memref.alloca() : memref<i32>
          memref.store %x, %slot[] : memref<i32>
          cf.cond_br %c, ^change, ^end
        ^change:
          memref.store %y, %slot[] : memref<i32>
          cf.br ^end
        ^end:
          %r = memref.load %slot[] : memref<i32>
          return %r : i32
        }
    """

    def run(self, op: Op) -> None:
        graph_of, pending = cache(_Graph), op.find(memref.Alloca)
        for alloca in pending:
            region = alloca.parent and alloca.parent.parent
            accesses = element_accesses(alloca) if region and not is_graph_region(region) else None
            if region is None or accesses is None or alloca.result.type.element_count != 1:
                continue
            if all(each.block.parent is region for each in accesses):
                stored = [each.value for each in accesses if isinstance(each, memref.Store)]
                if _Slot(alloca, graph_of(region)).promote():
                    # A buffer that was kept in this one has had its last escape.
                    pending += [each.op for each in stored if isinstance(each.op, memref.Alloca)]


def _compare_places(one: Op, other: Op) -> int:
    return -1 if one.is_before(other) else 1


class _Graph:
    """Each block's immediate dominator, and the blocks in which its dominance ends."""

    def __init__(self, region: Region) -> None:
        tree = DominatorTree(region).children
        self.dominators = {child: block for block, children in tree.items() for child in children}
        self.frontiers: dict[Block, dict[Block, None]] = defaultdict(dict)
        for block, dominator in self.dominators.items():
            for source in filter(tree.__contains__, block.predecessors):
                while source is not dominator and block not in self.frontiers[source]:
                    self.frontiers[source][block] = None
                    source = self.dominators[source]


class _Slot:
    def __init__(self, alloca: memref.Alloca, graph: _Graph) -> None:
        self._alloca, self._graph = alloca, graph
        self._events: dict[Block, list[Op]] = defaultdict(list)
        for op in (alloca, *alloca.result.users):
            self._events[op.block].append(op)
        # What decides the contents where a block starts and where it ends: an argument, a store or the alloca.
        self._at_start: dict[Block, Op | Value] = {}
        self._at_end: dict[Block, Op] = {}
        for block, events in self._events.items():
            events.sort(key=cmp_to_key(_compare_places))
            if writes := [op for op in events if not isinstance(op, memref.Load)]:
                self._at_end[block] = writes[-1]
        self._poison: Value | None = None

    def promote(self) -> bool:
        merges = self._merge_points()
        if not all(isinstance(user, Branch) for block in merges for user in block.users):
            return False
        for block in merges:
            self._at_start[block] = block.add_arg(self._alloca.result.type.element, self._alloca.loc)
        for block in merges:
            for user in block.users:
                for at, target in enumerate(user.successors):
                    if target is block and isinstance(user, Branch):
                        contents = self._value(self._at_end.get(user.block) or self._entering(user.block))
                        user.set_successor_operands(at, [*user.successor_operands(at), contents])
        for block, events in self._events.items():
            last = None
            for op in events:
                if isinstance(op, memref.Load):
                    op.result.replace_uses(self._value(last or self._entering(block)))
                else:
                    last = op
        for op in (*self._alloca.result.users, self._alloca):
            op.erase()
        return True

    def _merge_points(self) -> list[Block]:
        """The blocks in which different contents meet, and may then be loaded."""
        frontiers, definers = self._graph.frontiers, self._at_end
        starts = [block for definer in definers for block in frontiers[definer]]
        meetings = postorder(starts, lambda block: frontiers[block], set())
        readers = [block for block, events in self._events.items() if meetings and isinstance(events[0], memref.Load)]
        live = set(
            postorder(readers, lambda block: [each for each in block.predecessors if each not in definers], set())
        )
        return [block for block in meetings if block in live]

    def _entering(self, block: Block) -> Op | Value:
        path, found = [], self._at_start.get(block)
        while found is None:
            path.append(block)
            if block not in self._graph.dominators:  # it is never reached
                found = self._alloca
            else:
                block = self._graph.dominators[block]
                found = self._at_end.get(block) or self._at_start.get(block)
        self._at_start.update(dict.fromkeys(path, found))
        return found

    def _value(self, source: Op | Value) -> Value:
        if isinstance(source, Value):
            return source
        if isinstance(source, memref.Store):
            return source.value
        if self._poison is None:
            self._poison = Builder(source.loc).before(source)(ub.Poison(result=self._alloca.result.type.element))
        return self._poison
