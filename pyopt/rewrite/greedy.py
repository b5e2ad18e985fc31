"""Applies folds and patterns until nothing changes. Ops are visited in mlir-opt's order, so the text is the same."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.analysis import is_dead
from pyopt.diagnostics import IRError
from pyopt.ir.blocks import Block, Region
from pyopt.ir.core import Op
from pyopt.ir.dominance import is_graph_region
from pyopt.ir.interfaces.symbols import SymbolTable
from pyopt.rewrite.folding import fold, fold_to_values, rewrite_observer, rule_name
from pyopt.rewrite.regions import erase_unreachable
from pyopt.rewrite.rewriter import Rewriter
from pyopt.rewrite.rule_index import RuleIndex, Rules, RuleTable

# Tidies a region between rounds, and says whether it changed anything.
RegionSimplifier = Callable[[Region, Rewriter], bool]

# Patterns that undo each other would never end. No sound set comes near this many rewrites for each op.
_MAX_REWRITES_PER_OP = 2000


class Patterns(RuleTable[[Rewriter], bool | None]):
    """`@patterns(SomeOp)` adds a function of an op and a rewriter before it, which says whether it changed anything."""


# `@pattern(SomeOp)` marks a pattern that `canonicalize` applies.
pattern = Patterns("canonicalize")


def apply_patterns(
    root: Op,
    *pattern_sets: Patterns,
    top_down: bool = False,
    max_iterations: int = 10,
    simplify_region: RegionSimplifier | None = None,
    folds: bool = True,
) -> bool:
    """Rewrites what is inside `root`, and erases dead ops. Returns whether it converged.

    With `folds`, ops are also folded, and constants are merged and hoisted. A negative `max_iterations` is no limit.
    """
    index = RuleIndex([fold] if folds else [], pattern_sets)
    index.load(root.walk())
    converged = True
    for region in _independent_regions(root, index):
        driver, rounds, changed = _GreedyDriver(region, index, folds), 0, True
        while changed and rounds != max_iterations:
            rounds += 1
            changed = driver.run_round(top_down)
            if simplify_region is not None and not driver.is_straight_line():
                changed |= simplify_region(region, driver)
        converged &= not changed
    return converged


def _independent_regions(root: Op, index: RuleIndex) -> list[Region]:
    """A module's functions are rewritten one by one, so that one which has settled is not visited again."""
    children = root.child_ops
    if isinstance(root, SymbolTable) and all(
        (op.is_isolated or not op.regions) and not (op.results or is_dead(op) or any(index.rules_for(op)))
        for op in children
    ):
        return [region for op in children for region in _independent_regions(op, index)]
    return list(root.regions)


class _GreedyDriver(Rewriter):
    def __init__(self, region: Region, index: RuleIndex, folds: bool) -> None:
        super().__init__()
        self._region, self._index, self._folds = region, index, folds
        self._observer = rewrite_observer.get()
        self._has_nested = True
        # A stack without repeats.
        self._worklist: dict[Op, None] = {}

    def run_round(self, top_down: bool) -> bool:
        ops = self._region.walk(parents_last=not top_down)
        holders = [op for op in ops if op.regions]
        self._has_nested = bool(holders)
        # An op in a block that is never reached may be its own operand, which rules do not expect.
        regions = [self._region, *(region for op in holders for region in op.regions)]
        if sum(erase_unreachable(region, Rewriter()) for region in regions if len(region.blocks) > 1):
            ops = self._region.walk(parents_last=not top_down)
        self._index.load(ops)
        if self._folds:
            constants = _ConstantPool()
            ops = [op for op in ops if not (op.is_constant and constants.merges(op))]
        if holders and not top_down:
            # Upstream queues an op's parents along with it.
            self._worklist = {}
            for op in ops:
                self._enqueue(op)
        else:
            self._worklist = dict.fromkeys(reversed(ops) if top_down else ops)
        return self._drain(limit=_MAX_REWRITES_PER_OP * (len(ops) + 10))

    def is_straight_line(self) -> bool:
        """Whether the region is one block of ops that hold no regions, which leaves nothing to tidy between blocks."""
        region = self._region
        return not self._has_nested and len(region.blocks) == 1 and not is_graph_region(region)

    def _drain(self, limit: int) -> bool:
        worklist, rules_for, rewrites = self._worklist, self._index.rules_for, 0
        try:
            while worklist:
                op = worklist.popitem()[0]
                if op.parent is None:
                    continue
                results = op.results
                if not (results and results[0].users) and is_dead(op):
                    rewrites += self.erase(op)
                    continue
                folds, patterns = rules_for(op)
                # In a graph region an op may be its own operand, which rules do not expect.
                if (folds or patterns) and not (results and op in results[0].users):
                    rewrites += self._rewrite(op, folds, patterns)
                    if rewrites > limit:
                        raise IRError(f"is still being rewritten after {limit} steps; some patterns undo each other")
        except IRError as error:
            raise error.locate(op.loc, f"'{op.name}' op ") from None
        return rewrites > 0

    def _rewrite(self, op: Op, folds: Rules, patterns: Rules) -> bool:
        folded = fold_to_values(op, self, folds) if folds and not op.is_constant else None
        if folded:
            return self.replace(op, folded)
        if folded is not None:
            self.modified(op)
            patterns = self._index.rules_for(op)[1]
        for rule in patterns:
            self.block, self.anchor, self.loc = op.parent, op, op.loc
            if rule(op, self) or op.parent is None:
                if self._observer:
                    self._observer(rule_name(rule), op)
                return True
        return folded is not None

    def _enqueue(self, op: Op) -> None:
        """Adds the op and those around it, if it is in the region being rewritten."""
        block = op.parent
        if block is not None and block.parent is self._region:
            self._worklist[op] = None
            return
        chain = [op]
        while block is not None and block.parent is not None:
            owner = block.parent.parent
            if block.parent is self._region or owner in self._worklist:
                self._worklist.update(dict.fromkeys(chain))
                return
            if owner is None:
                return
            chain.append(owner)
            block = owner.parent

    def modified(self, op: Op) -> bool:
        self._enqueue(op)
        return True

    def inserted(self, op: Op) -> None:
        for each in op.walk() if op.regions else (op,):
            self._enqueue(each)

    def moved(self, op: Op) -> None:
        self._enqueue(op)

    def erasing(self, op: Op) -> None:
        for each in op.walk(parents_last=True)[::-1] if op.regions else (op,):
            # A producer left with one user, or none, may now match a pattern or be dead.
            for operand in each.operands:
                if len(operand.users) <= 2 and operand.op is not None:
                    self._enqueue(operand.op)
            self._worklist.pop(each, None)


class _ConstantPool:
    """Keeps one op for each constant, at the start of the nearest region that cannot look outside itself."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Any, ...], Op] = {}
        self._hoisted: set[Op | None] = {None}
        self._homes: dict[Block, Block] = {}

    def _home(self, block: Block) -> Block:
        if block not in self._homes:
            region, owner = block.parent, block.parent_op
            assert region is not None
            closed = owner is None or owner.parent is None or owner.is_isolated or not owner.is_registered
            self._homes[block] = region.block if closed or owner is None else self._home(owner.block)
        return self._homes[block]

    def merges(self, op: Op) -> bool:
        """Replaces a constant that was seen before, or else hoists it."""
        home = self._home(op.block)
        kept = self._kept.setdefault((home, op.dialect, op.constant, op.results[0].type), op)  # type: ignore[attr-defined]
        if kept is not op:
            op.results[0].replace_uses(kept.results[0])
            op.erase()
            return True
        if op.parent is not home or op.prev not in self._hoisted:
            home.insert(op.detach(), home.first)
        self._hoisted.add(op)
        return False
