"""Puts constants in the place of the values that an analysis has found to be such."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.analysis import is_dead
from pyopt.ir import Attribute, Block, Op, Type, Value
from pyopt.rewrite.folding import make_constant

# A constant, and the dialect that is asked for an op to hold it. None is a value that varies.
Known = tuple[Attribute, str] | None


def replace_constants(op: Op, known: Callable[[Value], Known]) -> None:
    """Inside `op`. The ops that this leaves dead are erased."""
    constants = _Constants()
    pending = [(block, region.block) for region in op.regions for block in reversed(region.blocks)]
    while pending:
        block, home = pending.pop()
        for each in block.ops:
            if each in constants.made:
                continue
            replaced = [constants.replace(result, known(result), home) for result in each.results]
            if replaced and all(replaced) and is_dead(each):
                each.erase()
                continue
            is_closed = each.is_isolated or not each.is_registered
            for region in each.regions:
                pending += [(inner, region.block if is_closed else home) for inner in reversed(region.blocks)]
        for argument in block.args:
            constants.replace(argument, known(argument), home)


class _Constants:
    """One new op for each constant, at the start of the block `home`."""

    def __init__(self) -> None:
        self.made: set[Op] = set()
        self._holders: dict[tuple[Block, str, Attribute, Type], Op] = {}

    def replace(self, value: Value, state: Known, home: Block) -> bool:
        new = make_constant(state[0], value.type, state[1]) if state else None
        if state is None or new is None:
            return False
        holder = self._holders.setdefault((home, new.name, state[0], value.type), new)
        if holder is new:
            home.insert(holder, home.first)
            self.made.add(holder)
        value.replace_uses(holder.result)
        return True
