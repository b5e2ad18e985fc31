from __future__ import annotations

from collections.abc import Iterable

from pyopt.dialects import arith, bufferization, build, memref
from pyopt.ir import Op, Value, i1
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter


class LowerDeallocations(Pass, name="bufferization-lower-deallocations"):
    """Rewrites `bufferization.dealloc` as a comparison of each pair of addresses, and conditional `memref.dealloc`s."""

    example = """
        func.func @f(%m: memref<2xf32>, %kept: memref<2xf32>, %c: i1) -> i1 {
          %owned = bufferization.dealloc (%m : memref<2xf32>) if (%c) retain (%kept : memref<2xf32>)
          return %owned : i1
        }
    """

    def run(self, op: Op) -> None:
        for dealloc in op.find(bufferization.Dealloc):
            b = Rewriter().at(dealloc)
            b.replace(dealloc, _lower(dealloc, b))


def _lower(op: bufferization.Dealloc, b: Rewriter) -> list[Value]:
    compared = dict.fromkeys([*op.memrefs, *op.retained]) if len(op.memrefs) + len(op.retained) > 1 else ()
    addresses: dict[Value, Value] = {buffer: b(memref.ExtractAlignedPointerAsIndex(buffer)) for buffer in compared}
    owned = [*zip(op.memrefs, op.conditions, strict=True)]

    def same(one: Value, other: Value) -> Value:
        return b(arith.CmpI(addresses[one], addresses[other], predicate="eq"))

    def any_of(conditions: Iterable[Value]) -> Value:
        found, *others = [*conditions] or [build.constant(b, 0, i1)]
        for other in others:
            found = b(arith.OrI(found, other))
        return found

    results = [any_of(b(arith.AndI(same(kept, buffer), holds)) for buffer, holds in owned) for kept in op.retained]
    for at, (buffer, condition) in enumerate(owned):
        spared = [same(buffer, kept) for kept in op.retained]
        spared += [b(arith.AndI(same(buffer, earlier), holds)) for earlier, holds in owned[:at]]
        if spared:
            condition = b(arith.AndI(condition, b(arith.XOrI(any_of(spared), build.constant(b, 1, i1)))))
        with build.if_then(b, condition):
            b.insert(memref.Dealloc(buffer))
    return results
