from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pyopt.dialects import arith, llvm, math
from pyopt.dialects.arith.formulas import Number
from pyopt.ir import FloatType, IntegerType, Op, Type, Value, VectorType, constant_int, f64, i1, i32
from pyopt.passes.llvm.base import ToLLVM, is_emulated, member, one_to_one, option, per_row
from pyopt.passes.llvm.formulas import LLVMFormula
from pyopt.pipeline import Option
from pyopt.rewrite import Converter, Lowerings

lowerings = Lowerings()


class ConvertMathToLLVM(ToLLVM, name="convert-math-to-llvm"):
    """Lowers `math` on scalars and vectors to LLVM's intrinsics.

    It leaves `acosh`, `asinh`, `atanh`, `cbrt`, `erf` and `erfc`, which have none, for `convert-math-to-libm`.
    """

    lowerings = lowerings
    approximate_log1p = Option(True, "Compute log1p as log(1 + x), which loses a small x. Otherwise it is left.")
    approximate_expm1 = Option(True, "Compute expm1 as exp(x) - 1, which loses a small x. Otherwise it is left.")
    approximate_fpowi = Option(True, "Compute fpowi by multiplying, whose error grows with the exponent, not by pow.")
    example = """
        func.func @f(%x: f32) -> f32 {
          %0 = math.rsqrt %x : f32
          return %0 : f32
        }
    """


_SAME_NAME = (
    *(math.Acos, math.Asin, math.Atan, math.Atan2, math.Ceil, math.CopySign, math.Cos, math.Cosh, math.CtPop, math.Exp),
    *(math.Exp2, math.Floor, math.Fma, math.Log, math.Log10, math.Log2, math.Round, math.RoundEven, math.Sin),
    *(math.Sinh, math.Sqrt, math.Tan, math.Tanh, math.Trunc),
)
_INTRINSICS = {math.AbsF: "fabs", math.PowF: "pow", **{kind: kind.name.removeprefix("math.") for kind in _SAME_NAME}}


@lowerings(*_INTRINSICS)
def intrinsic(op: Op, b: Converter) -> Value | None:
    return one_to_one(op, b, llvm.intrinsic(_INTRINSICS[type(op)]))


# The bits of `is.fpclass`, from the lowest: two kinds of NaN, then -inf, -normal, -subnormal, -0 and their opposites.
_FLOAT_CLASSES = {
    math.IsNaN: 0b11,
    math.IsInf: 0b10_0000_0100,
    math.IsNormal: 0b1_0000_1000,
    math.IsFinite: 0b1_1111_1000,
}
_WITH_FIELDS: dict[type[Op], Callable[[Value], Op]] = {
    math.AbsI: partial(llvm.intrinsic("abs"), is_int_min_poison=False),
    math.Ctlz: partial(llvm.intrinsic("ctlz"), is_zero_poison=False),
    math.Cttz: partial(llvm.intrinsic("cttz"), is_zero_poison=False),
    **{kind: partial(llvm.intrinsic("is.fpclass"), classes=classes) for kind, classes in _FLOAT_CLASSES.items()},
}


@lowerings(*_WITH_FIELDS)
def intrinsic_with_fields(op: Op, b: Converter) -> Value | None:
    if is_emulated(op.operands[0].type):
        return None
    return per_row(b, op, lambda operands, _: b(_WITH_FIELDS[type(op)](*operands)))


@lowerings(math.SinCos)
def sine_and_cosine(op: math.SinCos, b: Converter) -> list[Value] | None:
    if is_emulated(type := op.operand.type):
        return None
    if isinstance(type, VectorType) and type.rank > 1:
        return [b(kind(op.operand, fastmath=op.fastmath)) for kind in (math.Sin, math.Cos)]
    both = b(llvm.intrinsic("sincos")(b.converted(op.operand), fastmath=op.fastmath, attrs=op.discardable_attrs))
    return [member(b, both, 0), member(b, both, 1)]


def _by_formula(op: Op, b: Converter, formula: Callable[..., Number]) -> Value | None:
    if is_emulated(op.result.type):
        return None
    number = LLVMFormula(b, getattr(op, "fastmath", ()), op.discardable_attrs)
    return per_row(b, op, lambda operands, _: formula(*map(number, operands)).value)


def _exponential_less_one(x: Number) -> Number:
    one = x.like(1)
    return x.apply(math.Exp) - one


def _clamp(x: Number, low: Number, high: Number) -> Number:
    return x.apply(arith.MaximumF, low).apply(arith.MinimumF, high)


lowerings(math.Rsqrt)(partial(_by_formula, formula=lambda x: x.like(1) / x.apply(math.Sqrt)))
lowerings(math.ClampF)(partial(_by_formula, formula=_clamp))


@lowerings(math.ExpM1)
def approximate_expm1(op: Op, b: Converter) -> Value | None:
    return _by_formula(op, b, _exponential_less_one) if option(b, "approximate_expm1", True) else None


@lowerings(math.Log1p)
def approximate_log1p(op: Op, b: Converter) -> Value | None:
    return (
        _by_formula(op, b, lambda x: (x.like(1) + x).apply(math.Log)) if option(b, "approximate_log1p", True) else None
    )


# These take at most two multiplications.
_SMALL_EXPONENTS = range(5)


def _is_odd(n: Number) -> Number:
    return n if n.value.type.scalar is i1 else n.cast(arith.TruncI, i1)


def _power_of_magnitude(x: Number, n: Number) -> Number:
    """The sign is put back from the exponent's last bit, which a float may not hold."""
    element: Type = x.value.type.scalar
    wide = x if element.expect(FloatType).width >= f64.width else x.cast(arith.ExtF, f64)
    power = wide.apply(math.AbsF).apply(math.PowF, n.cast(arith.SIToFP, wide.value.type.scalar))
    power = _is_odd(n).choose(power.apply(math.CopySign, wide), power)
    return power if wide is x else power.cast(arith.TruncF, element)


@lowerings(math.FPowI)
def float_power(op: math.FPowI, b: Converter) -> Value | None:
    """LLVM can compile its `powi` only with one i32 for an exponent."""
    is_allowed = option(b, "approximate_fpowi", True)
    if op.rhs.type is i32 and (is_allowed or constant_int(op.rhs) in _SMALL_EXPONENTS):
        return one_to_one(op, b, llvm.intrinsic("powi"))
    return _by_formula(op, b, _power_of_magnitude)


@lowerings(math.IPowI)
def integer_power(op: math.IPowI, b: Converter) -> Value | None:
    """Squares the base once for each bit that the exponent may have. A negative power is 0 unless the base is ±1."""
    known = constant_int(op.rhs)
    width = b.types(op.rhs.type.scalar).expect(IntegerType).width

    def power(x: Number, n: Number) -> Number:
        zero, one = x.like(0), x.like(1)
        vanishes = n.compare("slt", zero) & x.apply(math.AbsI).compare("ne", one)
        product = one
        for bit in range(min(known.bit_length(), width) if known is not None and known >= 0 else width):
            product, x = _is_odd(n >> n.like(bit)).choose(product * x, product), x * x
        return vanishes.choose(zero, product)

    return _by_formula(op, b, power)
