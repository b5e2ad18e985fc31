from __future__ import annotations

from functools import partial

from pyopt.dialects import complex
from pyopt.dialects.complex.expand import expand, formulas
from pyopt.dialects.complex.expand.division import QUOTIENTS, divide
from pyopt.ir import Op
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Lowerings, convert
from pyopt.rewrite.conversion import fold_first


class ConvertComplexToStandard(Pass, name="convert-complex-to-standard"):
    """Computes complex ops on their parts, in `arith` and `math`.

    What is left is `complex.create`, `re`, `im`, `constant` and `bitcast`.
    """

    complex_range = Option("improved", "Only improved division avoids overflow on the way.", choices=tuple(QUOTIENTS))

    example = """
        func.func @f(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
          %0 = complex.mul %z, %w : complex<f32>
          return %0 : complex<f32>
        }
    """

    def run(self, op: Op) -> None:
        lowerings = Lowerings()
        lowerings(complex.Div)(fold_first)
        lowerings(complex.Div)(lambda op, c: expand(op, c, partial(divide, range=self.complex_range)))
        lowerings(Op)(fold_first)
        lowerings(Op)(lambda op, c: expand(op, c))
        convert(op, lowerings, lambda each: formulas.get(type(each)) is not None)
