"""Which blocks, and which ops, control must pass through to reach others."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from pyopt.ir.blocks import Block, Region
from pyopt.ir.core import Op
from pyopt.ir.interfaces.traits import GraphRegions
from pyopt.ir.values import Value

T = TypeVar("T")


def is_graph_region(region: Region) -> bool:
    """Whether order in it is free. That is assumed for the one block of an unregistered op."""
    owner = region.parent
    return (
        len(region.blocks) == 1 and owner is not None and (isinstance(owner, GraphRegions) or not owner.is_registered)
    )


def postorder(starts: Iterable[T], following: Callable[[T], Iterable[T]], seen: set[T]) -> list[T]:
    """The nodes of a graph that can be reached and are not yet `seen`, each after those that it leads to."""
    order: list[T] = []
    path: list[T] = []
    stack = [iter(starts)]
    while stack:
        for node in stack[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                stack.append(iter(following(node)))
                break
        else:
            stack.pop()
            if path:
                order.append(path.pop())
    return order


def reverse_postorder(region: Region) -> list[Block]:
    """The reachable blocks, each before its successors except along back edges."""
    order = postorder(region.blocks[:1], lambda block: [to for to in block.successors if to.parent is region], set())
    return order[::-1]


class DominatorTree:
    """The tree of a region's reachable blocks."""

    def __init__(self, region: Region) -> None:
        order = reverse_postorder(region)
        rank = {block: at for at, block in enumerate(order)}
        parents = {block: block for block in order[:1]}

        def common_ancestor(left: Block, right: Block) -> Block:
            while left is not right:
                left, right = (parents[left], right) if rank[left] > rank[right] else (left, parents[right])
            return left

        changed = True
        while changed:
            changed = False
            for block in order[1:]:
                # From the deepest up, so that a long chain of early exits is climbed once.
                first, *others = sorted(filter(parents.__contains__, block.predecessors), key=lambda each: -rank[each])
                for other in others:
                    first = common_ancestor(first, other)
                changed |= parents.get(block) is not first
                parents[block] = first
        self.children: dict[Block, list[Block]] = {block: [] for block in order}
        for block in order[1:]:
            self.children[parents[block]].append(block)
        # Each block twice: on the way down (True), and when all below it are done (False).
        self.tour: list[tuple[Block, bool]] = []
        pending = [(block, True) for block in order[:1]]
        while pending:
            block, entering = step = pending.pop()
            self.tour.append(step)
            if entering:
                pending += [(block, False), *((child, True) for child in reversed(self.children[block]))]
        self._times = {step: at for at, step in enumerate(self.tour)}

    def dominates(self, upper: Block, lower: Block) -> bool:
        """Every block dominates itself, and any that is unreachable."""
        if lower not in self.children or upper not in self.children:
            return lower not in self.children
        return self._times[upper, True] <= self._times[lower, True] < self._times[upper, False]


class Dominance:
    """Answers dominance questions; valid while no branch changes."""

    def __init__(self) -> None:
        self._trees: dict[Region, DominatorTree] = {}

    def tree(self, region: Region) -> DominatorTree:
        if region not in self._trees:
            self._trees[region] = DominatorTree(region)
        return self._trees[region]

    def dominates(self, definition: Op | Value, op: Op) -> bool:
        """Whether `definition` has always been passed when `op` starts. No op dominates itself or its insides."""
        block = definition.block
        first = definition if isinstance(definition, Op) else definition.op
        user: Op | None = op
        while user is not None and (user.parent is None or user.parent.parent is not block.parent):
            user = user.parent_op
        if user is None or block.parent is None:
            return False
        if user.parent is not block:
            return self.tree(block.parent).dominates(block, user.block)
        return first is None or first.is_before(user) or is_graph_region(block.parent)
