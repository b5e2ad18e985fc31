from __future__ import annotations

from pyopt.dialects.vector import lower
from pyopt.ir import Op
from pyopt.passes.vector.applying import apply_lowerings
from pyopt.pipeline import Pass


class LowerVectorMask(Pass, name="lower-vector-mask"):
    """Makes the mask of a `vector.mask` an operand of the transfer or gather that it holds."""

    anchor = "func.func"

    example = """
        func.func @f(%buffer: memref<8xf32>, %i: index, %v: vector<4xf32>, %m: vector<4xi1>) {
          vector.mask %m { vector.transfer_write %v, %buffer[%i] : vector<4xf32>, memref<8xf32> } : vector<4xi1>
          return
        }
    """

    def run(self, op: Op) -> None:
        apply_lowerings(op, lower.masked_access_patterns)
