from __future__ import annotations

from pyopt.ir import Op
from pyopt.pipeline import Pass
from pyopt.rewrite import apply_patterns


class ApplyFolders(Pass, name="apply-folders"):
    """Folds ops, merges constants and removes dead code, with none of `canonicalize`'s other rewrites."""

    example = """
        !c = !mod_arith.int<17 : i32>
        func.func @f() -> !c {
          %five = mod_arith.constant 5 : !c
          %square = mod_arith.mul %five, %five : !c
          return %square : !c
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, top_down=True)
