from __future__ import annotations

from pyopt.dialects.builtin import UnrealizedConversionCast
from pyopt.ir import Op
from pyopt.pipeline import Pass
from pyopt.rewrite.casts import reconcile_casts


class ReconcileUnrealizedCasts(Pass, name="reconcile-unrealized-casts"):
    """Removes chains of conversion casts that end in the types they began with."""

    example = """
        func.func @f(%x: i64) -> i64 {
          %0 = builtin.unrealized_conversion_cast %x : i64 to index
          %1 = builtin.unrealized_conversion_cast %0 : index to i64
          return %1 : i64
        }
    """

    def run(self, op: Op) -> None:
        reconcile_casts(op.find(UnrealizedConversionCast))
