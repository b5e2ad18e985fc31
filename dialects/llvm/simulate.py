"""The intrinsics that stand for math ops, for threads that run in lockstep."""

from __future__ import annotations

from pyopt.dialects import llvm, math
from pyopt.execute import Array, CannotRun, kernel_of
from pyopt.execute.grid import Threads, simulate
from pyopt.ir import FloatLike, Value


@simulate(llvm.CallIntrinsic)
def _call(op: llvm.CallIntrinsic, t: Threads) -> list[Array]:
    is_unary = len(op.operands) == 1 and op.operand_types == op.result_types and FloatLike.accepts(op.result.type)
    is_exp2 = op.intrin == "llvm.exp2" and is_unary
    function = kernel_of(math.Exp2(Value(op.result.type)), t.batch.machine) if is_exp2 else None
    if function is None:
        raise CannotRun(f"cannot be run: the intrinsic {op.intrin} is not known for these types")
    return t.elementwise(op, function)
