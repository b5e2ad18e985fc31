"""Numbers the ops of a function, and finds the stretches in which a value is still to be read."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pyopt.dialects.bufferization.buffers import has_tensors
from pyopt.dialects.bufferization.interface import Context, Repetition, is_tensor, usual_repetition
from pyopt.ir import Block, FunctionLike, Op, Region, Value
from pyopt.ir.dominance import reverse_postorder


class Access(NamedTuple):
    """An operand of an op."""

    op: Op
    at: int

    @property
    def value(self) -> Value:
        return self.op.operands[self.at]


class Stretch(NamedTuple):
    """From `first` to `last`, both included, and a read that may follow."""

    first: int
    last: int
    read: Access


def ordered_blocks(region: Region) -> list[Block]:
    """The blocks, each after those that dominate it."""
    if len(region.blocks) < 2:
        return region.blocks
    return [*dict.fromkeys([*reverse_postorder(region), *region.blocks])]


class Timeline:
    """Each op and block has a time at which it starts and one at which it ends, which enclose those of its parts.

    Functions nested in `scope` are left out.
    """

    def __init__(self, scope: Op, context: Context) -> None:
        self.scope = scope
        self.start: dict[Op | Block, int] = {}
        self.end: dict[Op | Block, int] = {}
        # The ops that have tensors, each before those nested in it, and each after them.
        self.entered: list[Op] = []
        self.left: list[Op] = []
        # Every tensor, in the order in which they come to exist.
        self.tensors: list[Value] = []
        # For an op with tensors, the start of the innermost parallel loop around it; else 0.
        self.parallel_since: dict[Op, int] = {}
        self.now = 0
        self._context = context
        self._repetitions: dict[Op, Repetition] = {}
        self._number_regions(scope, 0)

    def _number_regions(self, holder: Op, parallel_since: int) -> None:
        start, end = self.start, self.end
        for block in [block for region in holder.regions for block in ordered_blocks(region)]:
            start[block] = self.now = self.now + 1
            self.tensors += filter(is_tensor, block.args)
            for op in block.ops:
                if isinstance(op, FunctionLike):
                    continue
                start[op] = self.now = self.now + 1
                relevant = has_tensors(op)
                if relevant:
                    self.entered.append(op)
                    self.parallel_since[op] = parallel_since
                if op.regions:
                    model = self._context.model(op)
                    repetition = self._repetitions[op] = model.repetition() if model else usual_repetition(op)
                    self._number_regions(op, self.now if repetition == "parallel" else parallel_since)
                end[op] = self.now
                if relevant:
                    self.left.append(op)
                    self.tensors += filter(is_tensor, op.results)
            end[block] = self.now

    def birth(self, value: Value) -> int:
        """The first time at which a value exists."""
        return self.end[value.op] + 1 if value.op else self.start[value.block]

    def liveness(self, value: Value, reads: Iterable[Access]) -> tuple[list[Stretch], bool]:
        """Where one of the reads is yet to come, and whether that is so because a loop comes round again."""
        start, end, home = self.start, self.end, value.block
        reached: dict[Block, Stretch] = {}
        comes_round = False
        for read in reads:
            pending = [(read.op.block, start[read.op] - 1)]
            while pending:
                block, last = pending.pop()
                known = reached.get(block)
                if known is None or known.last < last:
                    reached[block] = Stretch(self.birth(value) if block is home else start[block], last, read)
                if known is not None or block is home:
                    continue
                holder = block.parent_op
                if block.users:
                    pending += [(branch.block, end[branch]) for branch in block.users]
                    comes_round |= any(end[branch] > start[block] for branch in block.users)
                elif holder in self._repetitions:
                    repeats = self._repetitions[holder] != "once"
                    pending.append((holder.block, end[holder] if repeats else start[holder]))
                    comes_round |= repeats
        stretches: list[Stretch] = []
        for stretch in sorted(reached.values(), key=lambda each: each.first):
            if stretch.first <= stretch.last and (not stretches or stretches[-1].last < stretch.last):
                stretches.append(stretch)
        return stretches, comes_round
