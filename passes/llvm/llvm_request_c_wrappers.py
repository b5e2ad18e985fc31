from __future__ import annotations

from pyopt.ir import UNIT, Op
from pyopt.pipeline import Pass


class RequestCWrappers(Pass, name="llvm-request-c-wrappers"):
    """Marks each function with `llvm.emit_c_interface`, so that its lowering adds `_mlir_ciface_NAME`."""

    anchor = "func.func"
    example = """
        func.func @f(%buffer: memref<4xf32>) {
          return
        }
    """

    def run(self, op: Op) -> None:
        op.attrs["llvm.emit_c_interface"] = UNIT
