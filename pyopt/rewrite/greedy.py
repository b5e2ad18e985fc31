"""Applies folds and patterns until nothing changes. Ops are visited in mlir-opt's order, so the text is the same."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.ir.blocks import Block, Region
from pyopt.ir.core import Op
from pyopt.ir.diagnostics import IRError
from pyopt.ir.dominance import reverse_postorder
from pyopt.ir.effects import is_dead
from pyopt.ir.registry import OpTable
from pyopt.rewrite.folding import fold_to_values, rewrite_observer, rule_name
from pyopt.rewrite.rewriter import Rewriter

# A function of an op and a rewriter placed before it, which says whether it changed anything.
Pattern = Callable[[Any, Rewriter], bool | None]
# Tidies a region between rounds, and says whether it changed anything.
RegionSimplifier = Callable[[Region, Rewriter], bool]

# Patterns that undo each other would never end. No sound set comes near this many rewrites for each op.
_MAX_REWRITES_PER_OP = 2000


class Patterns(OpTable[Pattern]):
    """A set of patterns: `@patterns(SomeOp)` adds one."""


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
    converged = True
    for region in root.regions:
        driver, rounds, changed = _GreedyDriver(region, pattern_sets, folds), 0, True
        while changed and rounds != max_iterations:
            rounds += 1
            changed = driver.run_round(top_down)
            changed |= simplify_region is not None and simplify_region(region, driver)
        converged &= not changed
    return converged


class _GreedyDriver(Rewriter):
    def __init__(self, region: Region, pattern_sets: tuple[Patterns, ...], folds: bool) -> None:
        super().__init__()
        self._region, self._pattern_sets, self._folds = region, pattern_sets, folds
        self._patterns: dict[type[Op], list[Pattern]] = {}
        self._observer = rewrite_observer.get()
        # A stack without repeats.
        self._worklist: dict[Op, None] = {}

    def run_round(self, top_down: bool) -> bool:
        self._worklist.clear()
        ops, constants = self._region.walk(parents_last=not top_down), _ConstantPool(self)
        if self._erase_unreachable([self._region, *(region for op in ops for region in op.regions)]):
            ops = self._region.walk(parents_last=not top_down)
        # One dialect may have patterns for another's ops, so all that are present are loaded before any is looked up.
        self._patterns.clear()
        for kind in set(map(type, ops)):
            for table in self._pattern_sets:
                table.all_for(kind)
        for op in ops:
            if not (op.is_constant and self._folds and constants.merges(op)):
                self._enqueue(op)
        if top_down:
            self._worklist = dict.fromkeys(reversed(self._worklist))
        worklist, rewrites, limit = self._worklist, 0, _MAX_REWRITES_PER_OP * (len(ops) + 10)
        while worklist:
            op = worklist.popitem()[0]
            try:
                rewrites += op.parent is not None and self._rewrite(op)
            except IRError as error:
                raise error.locate(op.loc, f"'{op.name}' op ") from None
            if rewrites > limit:
                raise op.error(f"is still being rewritten after {limit} steps; some patterns undo each other")
        return rewrites > 0

    def _erase_unreachable(self, regions: list[Region]) -> bool:
        """An op in a block that is never reached may be its own operand, which rules do not expect."""
        unreachable: list[Block] = []
        for region in regions:
            if len(region.blocks) > 1:
                reachable = set(reverse_postorder(region))
                unreachable += [block for block in region.blocks if block not in reachable]
        for block in unreachable:
            block.erase()
        return bool(unreachable)

    def _rewrite(self, op: Op) -> bool:
        if is_dead(op):
            return self.erase(op)
        if op.results and op in op.results[0].users:  # a graph region allows it
            return False
        folded = fold_to_values(op, self) if self._folds and not op.is_constant else None
        if folded is not None:
            if folded:
                return self.replace(op, folded)
            self.modified(op)
        patterns = self._patterns.get(type(op))
        if patterns is None:
            patterns = self._patterns[type(op)] = [
                each for table in self._pattern_sets for each in table.all_for(type(op))
            ]
        for rule in patterns:
            self.block, self.anchor, self.loc = op.parent, op, op.loc
            if rule(op, self):
                if self._observer:
                    self._observer(rule_name(rule), op)
                return True
        return folded is not None

    def _enqueue(self, op: Op) -> None:
        """Adds the op and those around it, if it is in the region being rewritten."""
        chain, block = [op], op.parent
        while block is not None and block.parent is not None:
            if block.parent is self._region:
                for each in chain:
                    self._worklist[each] = None
                return
            owner = block.parent.parent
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

    def erasing(self, op: Op) -> None:
        for each in op.walk(parents_last=True)[::-1] if op.regions else (op,):
            # A producer left with one user, or none, may now match a pattern or be dead.
            for operand in each.operands:
                if len(operand.users) <= 2 and operand.op is not None:
                    self._enqueue(operand.op)
            self._worklist.pop(each, None)


class _ConstantPool:
    """Keeps one op for each constant, at the start of the nearest region that cannot look outside itself."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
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
            return self._rewriter.replace(op, kept)
        if op.parent is not home or op.prev not in self._hoisted:
            home.insert(op.detach(), home.first)
        self._hoisted.add(op)
        return False
