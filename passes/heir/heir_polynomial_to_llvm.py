from __future__ import annotations

from collections.abc import Sequence

from pyopt.pipeline import Pass
from pyopt.pipeline.passes import Pipeline, create_pass


class HeirPolynomialToLLVM(Pipeline, name="heir-polynomial-to-llvm"):
    """`emit-c-interface` and `lower-to-llvm`: each public function can be called from C as `_mlir_ciface_NAME`."""

    example = """
        !c = !mod_arith.int<17 : i32>
        func.func @f(%x: !c) -> !c {
          %twice = mod_arith.add %x, %x : !c
          return %twice : !c
        }
    """

    def steps(self) -> Sequence[Pass]:
        return [create_pass("emit-c-interface"), create_pass("lower-to-llvm")]
