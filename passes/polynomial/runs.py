"""Finds runs of ops in a block that can be replaced together."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from pyopt.ir import Block, Builder, Op, Value
from pyopt.ir.blocks import inputs_of


class Run:
    """Ops whose results nothing else has used so far, so that all can be computed in the place of the last."""

    def __init__(self) -> None:
        self.ops: dict[Op, None] = {}

    def takes(self, op: Op) -> bool:
        raise NotImplementedError

    def looks_through(self, op: Op) -> bool:
        """Whether the replacement does without this op's result, so that it may be left unused."""
        return False

    def feeds(self, op: Op) -> bool:
        return bool(self.ops) and any(each.op in self.ops for each in inputs_of(op))

    def replace(self, compute: Callable[[Builder, Sequence[Value]], Sequence[Value]]) -> None:
        """`compute` builds those of the results that other ops use."""
        last = next(reversed(self.ops))
        results = [each for op in self.ops for each in op.results if any(user not in self.ops for user in each.users)]
        for old, new in zip(results, compute(Builder(last.loc).before(last), results) if results else (), strict=True):
            old.replace_uses(new)
        pending = [*self.ops]
        while pending:
            op = pending.pop()
            if op.parent and not op.is_used:
                pending += [x.op for x in op.operands if x.op and x.op not in self.ops and self.looks_through(x.op)]
                op.erase()


R = TypeVar("R", bound=Run)


def runs(block: Block, new_run: Callable[[], R]) -> Iterator[R]:
    """Each may be replaced before the next one reads its ops."""
    run = new_run()
    for op in block.ops:
        if run.takes(op):
            run.ops[op] = None
        elif run.feeds(op):
            yield run
            run = new_run()
            if run.takes(op):
                run.ops[op] = None
    if run.ops:
        yield run


def blocks_with(root: Op, dialect: str) -> list[Block]:
    return [*dict.fromkeys(op.block for op in root.walk()[1:] if op.dialect == dialect)]
