from __future__ import annotations

from pyopt.dialects import arith, index, llvm
from pyopt.dialects.arith.divisions import ROUNDED_DIVISIONS
from pyopt.ir import Op, Value
from pyopt.passes.llvm.base import ToLLVM, integer_constant, types_of
from pyopt.passes.llvm.convert_arith_to_llvm import resized
from pyopt.passes.llvm.formulas import LLVMFormula
from pyopt.rewrite import Converter, Lowerings

lowerings = Lowerings()


class ConvertIndexToLLVM(ToLLVM, name="convert-index-to-llvm"):
    """Lowers the `index` dialect to `llvm`, on integers of the target's width."""

    lowerings = lowerings
    example = """
        func.func @f(%x: index, %y: index) -> index {
          %0 = index.maxu %x, %y
          return %0 : index
        }
    """


@lowerings(index.BinaryOp)
def as_in_arith(op: index.BinaryOp, b: Converter) -> Value:
    operands = b.all_converted(op.operands)
    if op.counterpart in ROUNDED_DIVISIONS:
        return ROUNDED_DIVISIONS[op.counterpart](*map(LLVMFormula(b), operands)).value
    return LLVMFormula(b, attrs=op.discardable_attrs).build(op.counterpart, *operands).value


@lowerings(index.CeilDivU)
def unsigned_ceiling(op: index.BinaryOp, b: Converter) -> Value:
    """The same steps as for arith, in the order that mlir-opt has them here."""
    x, y = map(LLVMFormula(b), b.all_converted(op.operands))
    zero, one = x.like(0), x.like(1)
    quotient = (x - one).apply(arith.DivUI, y) + one
    return x.compare("eq", zero).choose(zero, quotient).value


@lowerings(index.CastOp)
def cast(op: index.CastOp, b: Converter) -> Value | None:
    return resized(op, b, is_signed=isinstance(op, index.CastS))


@lowerings(index.Cmp)
def compare(op: index.Cmp, b: Converter) -> Op:
    return llvm.ICmp(*b.all_converted(op.operands), predicate=op.predicate)


@lowerings(index.Constant, index.BoolConstant)
def constant(op: index.Constant | index.BoolConstant, b: Converter) -> Value:
    return LLVMFormula(b).constant(op.value, b.types(op.result.type)).value


@lowerings(index.SizeOf)
def width(op: index.SizeOf, b: Converter) -> Value:
    return integer_constant(b, types_of(b).index.width, types_of(b).index)
