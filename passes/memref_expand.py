from __future__ import annotations

from pyopt.dialects import arith, build, memref
from pyopt.ir import MemRefType, Mixed, Op, index
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter

patterns = Patterns()


class MemRefExpand(Pass, name="memref-expand"):
    """Turns each `memref.reshape` to a known rank into a `memref.reinterpret_cast`."""

    example = """
        func.func @f(%buffer: memref<?xf32>, %shape: memref<2xindex>) -> memref<?x4xf32> {
          %0 = memref.reshape %buffer(%shape) : (memref<?xf32>, memref<2xindex>) -> memref<?x4xf32>
          return %0 : memref<?x4xf32>
        }
    """

    def run(self, op: Op) -> None:
        for reshape in op.find(memref.Reshape):
            reinterpret(reshape, Rewriter().at(reshape))


@patterns(memref.Reshape)
def reinterpret(op: memref.Reshape, b: Rewriter) -> bool:
    if not isinstance(type := op.result.type, MemRefType):
        return False
    sizes, strides = list[Mixed](), list[Mixed]()
    stride: Mixed = 1
    for dim, static in reversed([*enumerate(type.shape)]):
        size = build.convert(b, build.load(b, op.shape, [dim]), index) if static is None else build.constant(b, static)
        sizes.insert(0, size if static is None else static)
        strides.insert(0, stride)
        if isinstance(stride, int) and static is not None:
            stride *= static
        elif dim:
            stride = b(arith.MulI(build.index_value(b, stride), size))
    return b.replace(op, memref.ReinterpretCast(op.source, [0], sizes, strides, result=type))
