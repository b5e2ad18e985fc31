from __future__ import annotations

from pyopt.dialects import arith, build, memref
from pyopt.ir import Op, Value
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Rewriter


class ExpandRealloc(Pass, name="expand-realloc"):
    """Rewrites `memref.realloc` as an allocation and a copy if the buffer grows, and else as a shorter view."""

    emit_deallocs = Option(True, "Free the old buffer after copying it.")

    leaves_deallocation = True
    example = """
        func.func @f(%m: memref<?xf32>, %n: index) -> memref<?xf32> {
          %r = memref.realloc %m(%n) : memref<?xf32> to memref<?xf32>
          return %r : memref<?xf32>
        }
    """

    def run(self, op: Op) -> None:
        for realloc in op.find(memref.Realloc):
            b = Rewriter().at(realloc)
            b.replace(realloc, self._expand(realloc, b))

    def _expand(self, op: memref.Realloc, b: Rewriter) -> list[Value]:
        type, dynamic = op.result.type, [op.dynamic_size] if op.dynamic_size else []
        (static,), new = op.source.type.shape, op.dynamic_size or type.static_shape[0]

        def shortened() -> list[Value]:
            return [b(memref.ReinterpretCast.to(op.source, type, dynamic))]

        if static is not None and isinstance(new, int) and static > new:
            return shortened()
        old = b(memref.Dim(op.source, build.constant(b, 0))) if static is None else static

        def grown() -> list[Value]:
            buffer = b(memref.Alloc(dynamic, result=type, alignment=op.alignment))
            b.insert(memref.Copy(op.source, build.extract_slice(b, buffer, build.Slice.of([old]))))
            if self.emit_deallocs:
                b.insert(memref.Dealloc(op.source))
            return [buffer]

        return build.if_else(b, b(arith.CmpI(*build.index_values(b, [old, new]), predicate="ult")), grown, shortened)
