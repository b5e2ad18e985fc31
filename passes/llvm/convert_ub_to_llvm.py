from __future__ import annotations

from pyopt.dialects import llvm, ub
from pyopt.passes.llvm.base import ToLLVM
from pyopt.rewrite import Lowerings

lowerings = Lowerings()
lowerings(ub.Poison)(lambda op, b: llvm.Poison(result=b.types(op.result.type)))
lowerings(ub.Unreachable)(lambda op, b: llvm.Unreachable())


class ConvertUBToLLVM(ToLLVM, name="convert-ub-to-llvm"):
    """Lowers `ub.poison` and `ub.unreachable` to their counterparts in `llvm`."""

    lowerings = lowerings
    example = """
        func.func @f() -> i32 {
          %0 = ub.poison : i32
          return %0 : i32
        }
    """
