from __future__ import annotations

from pyopt.ir import Op
from pyopt.passes.linalg.loop_nests import LoopNests
from pyopt.pipeline import Pass


class ConvertLinalgToAffineLoops(Pass, name="convert-linalg-to-affine-loops"):
    """Lowers linalg ops on buffers to `affine.for` loops of `affine.load` and `affine.store`.

    An op gets `scf.for` loops instead if one of its sizes may not bound an affine loop, as when it depends on the
    counter of an `scf.for`. Ops on tensors stay, with a warning.
    """

    example = """
        func.func @f(%a: memref<4x?xf32>, %b: memref<?x2xf32>, %c: memref<4x2xf32>) {
          linalg.matmul ins(%a, %b : memref<4x?xf32>, memref<?x2xf32>) outs(%c : memref<4x2xf32>)
          return
        }
    """

    def run(self, op: Op) -> None:
        LoopNests(prefers_affine=True).lower_all(op)
