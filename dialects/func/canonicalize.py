from __future__ import annotations

from pyopt.dialects.func import Call, CallIndirect, Constant
from pyopt.rewrite import Rewriter, pattern


@pattern(CallIndirect)
def call_known_function(op: CallIndirect, rewriter: Rewriter) -> bool:
    """call_indirect(constant @f) -> call @f"""
    callee = op.callee.defined_by(Constant)
    return callee is not None and rewriter.replace(op, Call(op.arguments, callee=callee.value, outputs=op.result_types))
