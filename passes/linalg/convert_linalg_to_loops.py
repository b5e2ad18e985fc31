from __future__ import annotations

from pyopt.ir import Op
from pyopt.passes.linalg.loop_nests import LoopNests
from pyopt.pipeline import Pass


class ConvertLinalgToLoops(Pass, name="convert-linalg-to-loops"):
    """Lowers linalg ops on buffers to `scf.for` loops of `memref.load` and `memref.store`.

    Ops on tensors stay, with a warning.
    """

    example = """
        func.func @f(%x: memref<?xf32>, %y: memref<?xf32>, %sum: memref<f32>) {
          linalg.dot ins(%x, %y : memref<?xf32>, memref<?xf32>) outs(%sum : memref<f32>)
          return
        }
    """

    def run(self, op: Op) -> None:
        LoopNests().lower_all(op)
