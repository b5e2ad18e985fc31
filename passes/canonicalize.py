from __future__ import annotations

from functools import partial

from pyopt.ir import IRError, Op
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.options import FixedOption
from pyopt.rewrite import apply_patterns, pattern
from pyopt.rewrite.regions import simplify_region


class Canonicalize(Pass, name="canonicalize"):
    """Folds and simplifies ops, merges constants and removes dead code."""

    top_down = Option(True, "Visit ops from the top, instead of from the bottom.")
    max_iterations = Option(10, "The most rounds over the IR; -1 for no limit.")
    region_simplify = Option(
        "normal",
        "`normal` removes unreachable blocks and unneeded block arguments; `aggressive` also merges equal blocks.",
        choices=("disabled", "normal", "aggressive"),
    )
    max_num_rewrites = FixedOption(-1, "A round goes on until no rule applies.")
    test_convergence = Option(False, "Fail if the last round still changed something.")

    example = """
        func.func @f(%x: index) -> index {
          %true = arith.constant true
          %next = affine.apply affine_map<(x) -> (x + 1)>(%x)
          %result = scf.if %true -> index {
            %twice = affine.apply affine_map<(x) -> (x * 2)>(%next)
            scf.yield %twice : index
          } else {
            scf.yield %x : index
          }
          return %result : index
        }
    """

    def run(self, op: Op) -> None:
        simplify = None
        if self.region_simplify != "disabled":
            simplify = partial(simplify_region, merge_blocks=self.region_simplify == "aggressive")
        converged = apply_patterns(
            op, pattern, top_down=self.top_down, max_iterations=self.max_iterations, simplify_region=simplify
        )
        if self.test_convergence and not converged:
            raise IRError(f"canonicalize did not converge in {self.max_iterations} rounds; raise max-iterations")
