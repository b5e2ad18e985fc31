"""What each elementwise op computes: mostly what an op of arith or math does."""

from __future__ import annotations

import math as numbers
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from pyopt.algebra import Term, applied, larger, meaning, poison_if, select, smaller
from pyopt.algebra.meanings import CannotRun
from pyopt.algebra.terms import term
from pyopt.dialects import arith, llvm, math
from pyopt.dialects.arith.semantics import is_infinite
from pyopt.dialects.llvm.layout import member_offsets, size_of
from pyopt.dialects.math.semantics import with_sign_of
from pyopt.ir import FloatLike, FloatType, IntegralType, Op, Value

_INTRINSICS = {
    **{name: getattr(math, name.title()) for name in ("acos", "asin", "atan", "atan2", "cos", "cosh", "sin", "sinh")},
    **{name: getattr(math, name.title()) for name in ("tan", "tanh", "exp", "exp2", "log", "log10", "log2", "sqrt")},
    **{name: getattr(math, name.title()) for name in ("ceil", "floor", "round", "trunc", "fma", "ctlz", "cttz")},
    **dict.fromkeys(("roundeven", "rint", "nearbyint"), math.RoundEven),
    "fabs": math.AbsF,
    "copysign": math.CopySign,
    "pow": math.PowF,
    "powi": math.FPowI,
    "fmuladd": math.Fma,
    "abs": math.AbsI,
    "ctpop": math.CtPop,
    "maximum": arith.MaximumF,
    "minimum": arith.MinimumF,
    "maxnum": arith.MaxNumF,
    "minnum": arith.MinNumF,
    "smax": arith.MaxSI,
    "smin": arith.MinSI,
    "umax": arith.MaxUI,
    "umin": arith.MinUI,
}
_COUNTERPARTS: dict[type[Op], type[Op]] = {
    llvm.Add: arith.AddI,
    llvm.Sub: arith.SubI,
    llvm.Mul: arith.MulI,
    llvm.ICmp: arith.CmpI,
    llvm.SDiv: arith.DivSI,
    llvm.UDiv: arith.DivUI,
    llvm.SRem: arith.RemSI,
    llvm.URem: arith.RemUI,
    llvm.Shl: arith.ShLI,
    llvm.AShr: arith.ShRSI,
    llvm.LShr: arith.ShRUI,
    llvm.And: arith.AndI,
    llvm.Or: arith.OrI,
    llvm.XOr: arith.XOrI,
    llvm.FAdd: arith.AddF,
    llvm.FSub: arith.SubF,
    llvm.FMul: arith.MulF,
    llvm.FDiv: arith.DivF,
    llvm.FRem: arith.RemF,
    llvm.FNeg: arith.NegF,
    llvm.FCmp: arith.CmpF,
    llvm.SExt: arith.ExtSI,
    llvm.ZExt: arith.ExtUI,
    llvm.Trunc: arith.TruncI,
    llvm.FPExt: arith.ExtF,
    llvm.FPTrunc: arith.TruncF,
    llvm.SIToFP: arith.SIToFP,
    llvm.UIToFP: arith.UIToFP,
    llvm.FPToSI: arith.FPToSI,
    llvm.FPToUI: arith.FPToUI,
    # A pointer runs as its address, an i64.
    **dict.fromkeys((llvm.IntToPtr, llvm.PtrToInt, llvm.AddrSpaceCast), arith.ExtUI),
    **{llvm.intrinsic(name): counterpart for name, counterpart in _INTRINSICS.items()},
}
# The flags that arith does not have: for each, where it gives poison.
_PROMISES: dict[str, tuple[Callable[..., Term], str]] = {
    "disjoint": (lambda a, b: a & b != 0, "its operands have a bit in common"),
    "not_negative": (lambda a: a < 0, "its operand was negative"),
    "is_zero_poison": (lambda a: a == 0, "its operand was zero"),
    "is_int_min_poison": (lambda a: a == -(1 << a.width >> 1), "its operand was the lowest number"),
}


def like(kind: type[Op], op: Op, *operands: Term) -> Term:
    """What an op of arith or math computes, with the flags and the result type of `op`."""
    counterpart = kind.create([Value(each.type) for each in op.operands], op.result_types, {})
    for field in ("overflow", "fastmath", "exact", "predicate"):
        if field in kind.spec.fields and (flag := getattr(op, field, None)):
            setattr(counterpart, field, flag.lstrip("_") if isinstance(flag, str) else flag)
    result: Term = meaning.all_for(kind)[0](counterpart, *operands)
    return result


@meaning(*_COUNTERPARTS)
def _as_counterpart(op: Op, *operands: Term) -> Term:
    for flag, (is_broken, why) in _PROMISES.items():
        if getattr(op, flag, False):
            poison_if(is_broken(*operands), why)
    return like(_COUNTERPARTS[type(op)], op, *operands)


@meaning(llvm.CallIntrinsic)
def _call(op: llvm.CallIntrinsic, *operands: Term) -> Term:
    kind = _INTRINSICS.get(op.intrin.removeprefix("llvm."))
    types = {*op.operand_types, *op.result_types}
    is_uniform = len(op.results) == len(types) == 1 and FloatLike.accepts(*types)
    if op.op_bundle_sizes or not (kind and is_uniform and "fastmath" in kind.spec.fields and kind is not math.FPowI):
        raise CannotRun(f"cannot be run: the intrinsic {op.intrin} is not known for these types")
    if len(operands) != len(kind.spec.operands):
        raise CannotRun(f"cannot be run: the intrinsic {op.intrin} takes {len(kind.spec.operands)} operands")
    return like(kind, op, *operands)


meaning(llvm.intrinsic("exp10"))(lambda op, x: like(math.PowF, op, term(10.0), x))


@meaning(llvm.GetElementPtr)
def _address(op: llvm.GetElementPtr, address: Term, *dynamic: Term) -> Term:
    remaining = iter(dynamic)
    type: Any = llvm.ArrayType(0, op.element)
    for index in op.indices:
        if isinstance(type, llvm.StructType):
            assert isinstance(index, int)
            address, type = address + member_offsets(type)[index], type.elements[index]
        else:
            type = type.element
            address += (index if isinstance(index, int) else next(remaining)) * size_of(type)
    return address


def _saturating(compute: Callable[[Term, Term], Term], is_signed: bool, op: Op, a: Term, b: Term) -> Term:
    type = op.result.type.scalar.expect(IntegralType)
    if compute is operator.lshift:
        poison_if((b < 0) | (b >= a.width), "the shift was by the width or more")
    if is_signed:
        return larger(type.lowest, smaller(type.highest, compute(a, b)))
    return larger(0, smaller(type.unsigned(-1), compute(a.unsigned, b.unsigned)))


for _name, _compute in {"add": operator.add, "sub": operator.sub, "shl": operator.lshift}.items():
    for _sign in "su":
        meaning(llvm.intrinsic(f"{_sign}{_name}.sat"))(partial(_saturating, _compute, _sign == "s"))


def _reversed(size: int, op: Op, x: Term) -> Term:
    """With its groups of `size` bits in the opposite order."""

    def reverse(number: int) -> int:
        return sum((number >> at) % (1 << size) << x.width - size - at for at in range(0, x.width, size))

    if x.width % size:
        raise CannotRun("cannot be run: its type is no whole number of bytes")
    return applied(reverse, op.result.type.scalar, x.unsigned)


meaning(llvm.intrinsic("bitreverse"))(partial(_reversed, 1))
meaning(llvm.intrinsic("bswap"))(partial(_reversed, 8))


@meaning(llvm.FloatClass)
def _is_of_class(op: llvm.FloatClass, x: Term) -> Term:
    encoding = op.operand.type.scalar.expect(FloatType).encoding
    is_quiet, is_negative = x.bits >> encoding.mantissa_bits - 1 & 1 != 0, with_sign_of(term(1.0), x) < 0.0
    is_small = abs(x) < 2.0**encoding.lowest_exponent
    sizes = [x == 0.0, is_small & (x != 0.0), ~is_small & (abs(x) < numbers.inf), is_infinite(x)]
    # In the order of their bits.
    classes = [x.is_nan & ~is_quiet, x.is_nan & is_quiet]
    classes += [*(size & is_negative for size in reversed(sizes)), *(size & ~is_negative for size in sizes)]
    chosen = [holds for bit, holds in enumerate(classes) if op.classes >> bit & 1]
    return reduce(operator.or_, chosen, x.is_nan & ~x.is_nan)


@meaning(llvm.FunnelShift)
def _funnel(op: llvm.FunnelShift, high: Term, low: Term, amount: Term) -> Term:
    both, by = high.unsigned << high.width | low.unsigned, amount.unsigned % high.width
    return both >> (high.width - by if op.llvm_name == "llvm.fshl" else by)


@meaning(llvm.ThreeWay)
def _three_way(op: llvm.ThreeWay, a: Term, b: Term) -> Term:
    a, b = (a.unsigned, b.unsigned) if op.llvm_name == "llvm.ucmp" else (a, b)
    return select(a < b, -1, select(a > b, 1, 0))


meaning(llvm.Expectation)(lambda op, value, expected: value)
