"""The intrinsics that stand for math ops."""

from __future__ import annotations

from pyopt.algebra import Term, meaning
from pyopt.algebra.meanings import CannotRun
from pyopt.dialects import llvm, math
from pyopt.ir import FloatLike, Value


@meaning(llvm.CallIntrinsic)
def _call(op: llvm.CallIntrinsic, *operands: Term) -> Term:
    is_unary = len(operands) == 1 and op.operand_types == op.result_types and FloatLike.accepts(op.result.type)
    if op.intrin != "llvm.exp2" or not is_unary:
        raise CannotRun(f"cannot be run: the intrinsic {op.intrin} is not known for these types")
    result: Term = meaning.all_for(math.Exp2)[0](math.Exp2(Value(op.result.type)), *operands)
    return result
