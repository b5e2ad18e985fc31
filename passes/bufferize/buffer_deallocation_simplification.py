from __future__ import annotations

from pyopt.analysis import may_alias
from pyopt.dialects import bufferization, build
from pyopt.ir import Op, constant_int, i1
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter


class BufferDeallocationSimplification(Pass, name="buffer-deallocation-simplification"):
    """Takes out of a `bufferization.dealloc` the buffers that it never frees, and those retained that share no
    allocation with the rest.
    """

    example = """
        func.func @f(%kept: memref<2xf32>, %c: i1) -> i1 {
          %new = memref.alloc() : memref<2xf32>
          %owned = bufferization.dealloc (%new : memref<2xf32>) if (%c) retain (%kept : memref<2xf32>)
          return %owned : i1
        }
    """

    def run(self, op: Op) -> None:
        for old in op.find(bufferization.Dealloc):
            freed = [pair for pair in zip(old.memrefs, old.conditions, strict=True) if constant_int(pair[1]) != 0]
            kept = [each for each in old.retained if any(may_alias(each, buffer) for buffer, _ in freed)]
            if freed and len(freed) == len(old.memrefs) and len(kept) == len(old.retained):
                continue
            b = Rewriter().at(old)
            results = b.insert(bufferization.Dealloc(*zip(*freed, strict=True), kept)).results if freed else ()
            owned = dict(zip(kept, results, strict=True))
            b.replace(old, [owned.get(each) or build.constant(b, 0, i1) for each in old.retained])
