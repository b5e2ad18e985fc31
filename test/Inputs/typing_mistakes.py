"""A plugin for mypy alone, which must report exactly the marked lines."""

from typing import assert_type

import pyopt
from pyopt.dialects import arith, memref, tensor, vector
from pyopt.ir import I64, Attr, Block, Builder, MemRefType, Op, Operand, RankedTensor, Result, TensorType, Value, i32
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Converter, Folded, Lowerings, Patterns, Rewriter, fold, pattern

patterns, lowerings = Patterns(), Lowerings()


class Mine(Op, name="mine.op"):
    source = Operand(RankedTensor)
    count = Attr(I64)
    result = Result(RankedTensor)


class Counting(Pass, name="counting"):
    limit = Option(3, "")

    def run(self, op: Op) -> None:
        assert_type(self.limit, int)


def lazy_names() -> None:
    assert_type(pyopt.parse(""), Op)
    assert_type(pyopt.IRError("").message, str)
    pyopt.parse(3)  # wrong
    pyopt.prase("")  # wrong


def constructors(b: Builder, x: Value, block: Block) -> None:
    assert_type(b(Mine(x, count=1, result=TensorType((1,), i32))), Value[TensorType])
    assert_type(b(arith.AddI(lhs=x, rhs=x)), Value)
    tensor.ExtractSlice(x, [0, x], [1, 1], [1, 1], result=i32)
    arith.AddI(x, 1)  # wrong
    arith.AddI(x, "x")  # wrong
    arith.AddI(x, arith.AddI(x, x))  # wrong
    arith.AddI(lhs=x, rhs=arith.AddI(x, x))  # wrong
    memref.Load(x, [block])  # wrong
    b(x)  # wrong
    print(b(arith.AddI(x, x)).type.shape)  # wrong


def fields(op: Mine, load: memref.Load, transpose: vector.Transpose, x: Value) -> None:
    assert_type(op.source, Value[TensorType])
    assert_type(op.count, int)
    assert_type(load.memref.type, MemRefType)
    op.source, op.count, load.indices, transpose.permutation = x, 2, (x,), [1, 0]
    print(op.sauce)  # wrong
    op.source = op  # wrong
    op.count = "2"  # wrong
    op.result = x  # wrong
    load.indices = x  # wrong
    transpose.permutation = ["1"]  # wrong


@patterns(arith.AddI, arith.MulI)
def either(op: arith.AddI | arith.MulI, rewriter: Rewriter) -> bool:
    return False


@fold(Mine)
def identity(op: Mine) -> Folded:
    return op.source


@pattern(arith.AddI)  # wrong
def other_op(op: Mine, rewriter: Rewriter) -> bool:
    return False


@patterns(arith.AddI, arith.MulI)  # wrong
def no_rewriter(op: Op) -> bool:
    return False


@lowerings(Mine)  # wrong
def other_result(op: Mine, b: Converter) -> int:
    return 0
