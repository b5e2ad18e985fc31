from __future__ import annotations

from collections.abc import Sequence

from pyopt.pipeline import Pass
from pyopt.pipeline.passes import Pipeline, create_pass


class MathToPolynomialApproximation(Pipeline, name="math-to-polynomial-approximation"):
    """`polynomial-approximation` and `lower-polynomial-eval`: functions of secret floats become sums and products."""

    example = """
        func.func @f(%x: f32 {secret.secret}) -> f32 {
          %y = math.sin %x {degree = 3} : f32
          return %y : f32
        }
    """

    def steps(self) -> Sequence[Pass]:
        return [
            create_pass("polynomial-approximation"),
            create_pass("lower-polynomial-eval", min_coefficient_threshold="1e-12"),
            create_pass("canonicalize"),
            create_pass("cse"),
        ]
