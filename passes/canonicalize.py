from __future__ import annotations

from pyopt.ir import IRError, Op
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import apply_patterns, pattern


class Canonicalize(Pass, name="canonicalize"):
    """Folds and simplifies ops, merges constants and removes dead code."""

    top_down = Option(True, "Visit ops from the top, instead of from the bottom.")
    max_iterations = Option(10, "The most rounds over the IR; -1 for no limit.")
    test_convergence = Option(False, "Fail if the last round still changed something.")

    def run(self, op: Op) -> None:
        converged = apply_patterns(op, pattern, top_down=self.top_down, max_iterations=self.max_iterations)
        if self.test_convergence and not converged:
            raise IRError(f"canonicalize did not converge in {self.max_iterations} rounds; raise max-iterations")
