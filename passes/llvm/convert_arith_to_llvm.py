from __future__ import annotations

from pyopt.dialects import arith, llvm
from pyopt.dialects.arith.divisions import ROUNDED_DIVISIONS, expand_division
from pyopt.ir import BaseMemRefType, IntegerType, NumberType, Op, Type, Value, splat_attr
from pyopt.passes.llvm.base import ToLLVM, all_per_row, member, one_to_one, per_row
from pyopt.rewrite import Converter, Lowerings

lowerings = Lowerings()


class ConvertArithToLLVM(ToLLVM, name="convert-arith-to-llvm"):
    """Lowers `arith` on scalars and vectors to `llvm`. Arithmetic on floats of 8 bits or fewer is left."""

    lowerings = lowerings
    example = """
        func.func @f(%x: index, %y: index) -> index {
          %larger = arith.maxsi %x, %y : index
          return %larger : index
        }
    """


_COUNTERPARTS: dict[type[Op], type[Op]] = {
    arith.AddI: llvm.Add,
    arith.SubI: llvm.Sub,
    arith.MulI: llvm.Mul,
    arith.DivSI: llvm.SDiv,
    arith.DivUI: llvm.UDiv,
    arith.RemSI: llvm.SRem,
    arith.RemUI: llvm.URem,
    arith.AndI: llvm.And,
    arith.OrI: llvm.Or,
    arith.XOrI: llvm.XOr,
    arith.ShLI: llvm.Shl,
    arith.ShRSI: llvm.AShr,
    arith.ShRUI: llvm.LShr,
    arith.AddF: llvm.FAdd,
    arith.SubF: llvm.FSub,
    arith.MulF: llvm.FMul,
    arith.DivF: llvm.FDiv,
    arith.RemF: llvm.FRem,
    arith.NegF: llvm.FNeg,
    arith.ExtSI: llvm.SExt,
    arith.ExtUI: llvm.ZExt,
    arith.TruncI: llvm.Trunc,
    arith.ExtF: llvm.FPExt,
    arith.SIToFP: llvm.SIToFP,
    arith.UIToFP: llvm.UIToFP,
    arith.FPToSI: llvm.FPToSI,
    arith.FPToUI: llvm.FPToUI,
    arith.MaxSI: llvm.intrinsic("smax"),
    arith.MinSI: llvm.intrinsic("smin"),
    arith.MaxUI: llvm.intrinsic("umax"),
    arith.MinUI: llvm.intrinsic("umin"),
    arith.MaximumF: llvm.intrinsic("maximum"),
    arith.MinimumF: llvm.intrinsic("minimum"),
    arith.MaxNumF: llvm.intrinsic("maxnum"),
    arith.MinNumF: llvm.intrinsic("minnum"),
}


@lowerings(*_COUNTERPARTS)
def counterpart(op: Op, b: Converter) -> Value | None:
    return one_to_one(op, b, _COUNTERPARTS[type(op)])


lowerings(*ROUNDED_DIVISIONS)(expand_division)


@lowerings(arith.Constant)
def constant(op: arith.Constant, b: Converter) -> Op:
    return llvm.Constant(result=b.types(op.result.type), attrs=op.attrs)


@lowerings(arith.TruncF)
def narrow_float(op: arith.TruncF, b: Converter) -> Value | None:
    """LLVM's own rounds to nearest, and its constrained one takes the mode as a promise, not as an order."""
    return one_to_one(op, b, llvm.FPTrunc) if op.rounding in (None, "to_nearest_even") else None


@lowerings(arith.CmpI)
def compare_integers(op: arith.CmpI, b: Converter) -> Value:
    return per_row(b, op, lambda operands, _: b(llvm.ICmp(*operands, predicate=op.predicate)))


@lowerings(arith.CmpF)
def compare_floats(op: arith.CmpF, b: Converter) -> Value | None:
    predicate = f"_{op.predicate}" if op.predicate in ("true", "false") else op.predicate
    return one_to_one(op, b, llvm.FCmp, predicate=predicate)


@lowerings(arith.Select)
def select(op: arith.Select, b: Converter) -> Value:
    return per_row(b, op, lambda operands, _: b(llvm.Select(*operands, attrs=op.discardable_attrs)))


@lowerings(arith.Bitcast)
def bitcast(op: arith.Bitcast, b: Converter) -> Value:
    if b.types(op.source.type) is b.types(op.result.type):
        return b.converted(op.source)
    return per_row(b, op, lambda operands, type: b(llvm.Bitcast(*operands, result=type)))


def resized(op: Op, b: Converter, is_signed: bool) -> Value | None:
    """An op that changes nothing but the width of an integer, which may turn out to be the same."""
    old, new = (b.types(value.type.scalar).expect(NumberType).width for value in (op.operands[0], op.result))
    if old == new:
        return b.converted(op.operands[0])
    kind = llvm.Trunc if new < old else llvm.SExt if is_signed else llvm.ZExt
    return None if isinstance(op.result.type, BaseMemRefType) else one_to_one(op, b, kind)


lowerings(arith.IndexCast)(lambda op, b: resized(op, b, is_signed=True))
lowerings(arith.IndexCastUI)(lambda op, b: resized(op, b, is_signed=False))


@lowerings(arith.AddUIExtended)
def add_with_carry(op: arith.AddUIExtended, b: Converter) -> list[Value]:
    def add(operands: list[Value], _: Type) -> list[Value]:
        both = b(llvm.intrinsic("uadd.with.overflow")(*operands))
        return [member(b, both, 0), member(b, both, 1)]

    return all_per_row(b, op, add)


@lowerings(arith.MulSIExtended, arith.MulUIExtended)
def multiply_wide(op: Op, b: Converter) -> list[Value]:
    extend = llvm.SExt if isinstance(op, arith.MulSIExtended) else llvm.ZExt

    def multiply(operands: list[Value], type: Type) -> list[Value]:
        width = type.scalar.expect(IntegerType).width
        wide = type.with_scalar(IntegerType(2 * width))
        product = b(llvm.Mul(*[b(extend(each, result=wide)) for each in operands]))
        low = b(llvm.Trunc(product, result=type))
        shifted = b(llvm.LShr(product, b(llvm.Constant(value=splat_attr(width, wide), result=wide))))
        return [low, b(llvm.Trunc(shifted, result=type))]

    return all_per_row(b, op, multiply)
