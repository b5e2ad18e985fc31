"""A poison tensor becomes an uninitialised buffer."""

from __future__ import annotations

from pyopt.dialects import build, ub
from pyopt.dialects.bufferization.buffers import BufferRewriter
from pyopt.dialects.bufferization.interface import Bufferizable, Contents, bufferizable
from pyopt.ir import MemRefType, Value


@bufferizable(ub.Poison)
class Poison(Bufferizable[ub.Poison]):
    def contents(self, value: Value) -> Contents:
        return "undefined"

    def rewrite(self, rewriter: BufferRewriter) -> None:
        type = rewriter.types.of(self.op.results[0])
        if not isinstance(type, MemRefType):
            raise self.op.error("cannot be bufferized on an unranked tensor")
        # Its dynamic sizes are poison too, so any will do.
        sizes = [build.index_value(rewriter, 0) for _ in type.dynamic_dims]
        rewriter.replace_with_buffers(self.op, [rewriter.allocate(type, sizes)])
