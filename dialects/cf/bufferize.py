"""Branches that pass buffers."""

from __future__ import annotations

from functools import cached_property

from pyopt.dialects import cf
from pyopt.dialects.bufferization.buffers import BufferRewriter
from pyopt.dialects.bufferization.interface import Bufferizable, Use, bufferizable
from pyopt.ir import Branch, Value


@bufferizable(cf.Br, cf.CondBr, cf.Switch)
class Jump(Bufferizable[Branch]):
    @cached_property
    def receivers(self) -> list[Value]:
        """The block arguments that the last operands become."""
        return [arg for block in self.op.successors for arg in block.args]

    @property
    def first_passed(self) -> int:
        return len(self.op.operands) - len(self.receivers)

    def use(self, at: int) -> Use:
        return Use(reads=False, aliases=(self.receivers[at - self.first_passed],))

    def rewrite(self, rewriter: BufferRewriter) -> None:
        rewriter.pass_buffers(self.op, self.first_passed, self.receivers)
        rewriter.retype(self.receivers)
