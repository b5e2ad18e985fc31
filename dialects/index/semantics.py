"""Each op means what its counterpart in `arith` does. The interpreter's indices have 64 bits."""

from __future__ import annotations

from pyopt.algebra import Term, meaning
from pyopt.algebra.meanings import traced
from pyopt.dialects import arith, index
from pyopt.ir import IndexType, IntegerType, Op, Type, Value


def counterpart(op: index.BinaryOp | index.Cmp, type: Type) -> Op:
    """The same op on integers of a type, in no block."""
    operands = Value(type), Value(type)
    return arith.CmpI(*operands, predicate=op.predicate) if isinstance(op, index.Cmp) else op.counterpart(*operands)


@meaning(index.BinaryOp, index.Cmp)
def _as_in_arith(op: index.BinaryOp | index.Cmp, a: Term, b: Term) -> Term:
    return traced(counterpart(op, op.lhs.type), a, b)


meaning(index.CastS)(lambda op, a: a.wrapped(IntegerType(a.width)))
meaning(index.CastU)(lambda op, a: a.unsigned)
meaning(index.SizeOf)(lambda op: IndexType().width)
