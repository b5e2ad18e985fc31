from __future__ import annotations

from pyopt.ir import BlockArgument, Op
from pyopt.ir.builtin.locations import UNKNOWN
from pyopt.pipeline import Pass


class StripDebugInfo(Pass, name="strip-debuginfo"):
    """Makes the location of every op and block argument unknown."""

    example = """
        func.func @f(%x: i32 loc("model.py":3:9)) -> i32 {
          return %x : i32 loc("model.py":4:5)
        }
    """

    def run(self, op: Op) -> None:
        for each in op.walk():
            each.loc = UNKNOWN
            for argument in each.block_args:
                assert isinstance(argument, BlockArgument)
                argument.loc = UNKNOWN
