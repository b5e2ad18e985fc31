from __future__ import annotations

from pyopt.ir import Op
from pyopt.passes.linalg.loop_nests import LoopNests
from pyopt.pipeline import Pass


class ConvertLinalgToParallelLoops(Pass, name="convert-linalg-to-parallel-loops"):
    """Lowers linalg ops on buffers to `scf.parallel`, with an `scf.for` for each loop that is a reduction.

    Ops on tensors stay, with a warning.
    """

    example = """
        func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
          linalg.matvec ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
          return
        }
    """

    def run(self, op: Op) -> None:
        LoopNests(is_parallel=True).lower_all(op)
