from __future__ import annotations

from pyopt.dialects import func
from pyopt.ir import Op
from pyopt.passes.llvm.llvm_request_c_wrappers import RequestCWrappers
from pyopt.pipeline import Pass


class EmitCInterface(Pass, name="emit-c-interface"):
    """As `llvm-request-c-wrappers`, for public functions only."""

    example = RequestCWrappers.example

    def run(self, op: Op) -> None:
        for function in op.find(func.Func):
            if function.visibility == "public":
                RequestCWrappers().run(function)
