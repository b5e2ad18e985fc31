from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from typing import Any

from pyopt.dialects import arith, build, math, polynomial
from pyopt.ir import (
    ArrayAttr,
    BaseTensorType,
    Builder,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IRError,
    Op,
    RankedType,
    Value,
    constant_float,
    constant_int,
    f64,
    require,
)
from pyopt.passes.heir.secret_values import secret_values
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Rewriter, apply_patterns

_DEGREE, _MAX_DEGREE, _EXP_SQUARINGS = 5, 4096, 7
_UNIT_DOMAIN = -1.0, 1.0
_ON_UNIT_DOMAIN = """
    absf acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 floor fpowi log1p
    powf round roundeven sin sinh tan tanh trunc
"""
# The ops that are approximated, and where, unless they say otherwise.
_DOMAINS = {
    **{f"math.{name}": _UNIT_DOMAIN for name in _ON_UNIT_DOMAIN.split()},
    **{f"arith.{name}": _UNIT_DOMAIN for name in ("maximumf", "maxnumf", "minimumf", "minnumf")},
    **{f"math.{name}": (0.1, 2.0) for name in ("log", "log2", "log10", "rsqrt")},
    "math.sqrt": (0.0, 2.0),
}


class PolynomialApproximation(Pass, name="polynomial-approximation"):
    """Replaces each `math` function, minimum or maximum of one secret float by a `polynomial.eval` that is close to it.

    A value is secret if it depends on an argument marked `secret.secret`. An op's attributes `degree`, `domain_lower`
    and `domain_upper` choose the fit; outside its domain the result means nothing. A constant power is multiplied out.
    """

    math_exp_method = Option(
        "auto",
        "`taylor` computes exp(x) as (1 + x / 2**k)**(2**k) where the domain is within [-2**k, 1]; the others fit it.",
        choices=("auto", "cf", "taylor"),
    )
    use_composite_relu = Option(False, "Compute max(x, 0) as x times a step made of three series: closer, but deeper.")

    example = """
        func.func @f(%x: f32 {secret.secret}) -> f32 {
          %y = math.exp %x {degree = 2, domain_lower = 0.0, domain_upper = 2.0} : f32
          return %y : f32
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op)
        secrets, rewriter = secret_values(op), Rewriter()
        chosen = [each for each in op.walk() if each.name in _DOMAINS and _is_chosen(each, secrets)]
        # From the last, so that each still has the operands for which it was chosen.
        for each in reversed(chosen):
            try:
                rewriter.replace(each, self._approximated(rewriter.at(each), each))
            except IRError as error:
                raise error.locate(each.loc, f"'{each.name}' op ") from None
        apply_patterns(op)

    def _approximated(self, b: Builder, op: Op) -> Value:
        if (exponent := _whole_exponent(op)) is not None:
            return _power(b, op.operands[0], exponent)
        (x,), (low, high) = _variables(op), _domain(op)
        if op.name == "math.exp" and self.math_exp_method == "taylor":
            squarings = (max(_degree(op), 1) - 1).bit_length() if "degree" in op.attrs else _EXP_SQUARINGS
            if -(2**squarings) <= low and high <= 1:
                scaled = b(arith.MulF(x, _number_like(b, 2.0**-squarings, x)))
                return _power(b, b(arith.AddF(scaled, _number_like(b, 1, x))), 2**squarings)
        if self.use_composite_relu and isinstance(op, arith.MaximumF) and 0 in map(_number, op.operands):
            return _composite_relu(b, x, max(abs(low), abs(high)))
        return _evaluated(b, _fitted(op, low, high), x, low, high)


def _number(value: Value) -> float | None:
    return constant_float(value) if isinstance(value.type.scalar, FloatType) else constant_int(value)


def _variables(op: Op) -> list[Value]:
    return [each for each in dict.fromkeys(op.operands) if _number(each) is None]


def _whole_exponent(op: Op) -> int | None:
    exponent = constant_int(op.rhs) if isinstance(op, math.FPowI) else None
    return exponent if exponent is not None and exponent >= 0 else None


def _is_chosen(op: Op, secrets: set[Value]) -> bool:
    variables = _variables(op)
    is_unary = len(variables) == 1 and variables[0].type is op.results[0].type
    return _whole_exponent(op) is not None or (is_unary and variables[0] in secrets)


def _degree(op: Op) -> int:
    given = op.attrs.get("degree", IntegerAttr(_DEGREE))
    if not isinstance(given, IntegerAttr) or not 0 <= given.value <= _MAX_DEGREE:
        raise IRError(f"degree must be an integer from 0 to {_MAX_DEGREE}")
    return given.value


def _domain(op: Op) -> tuple[float, float]:
    def bound(name: str, default: float) -> float:
        given = op.attrs.get(name, FloatAttr.of(default, f64))
        if not isinstance(given, FloatAttr):
            raise IRError(f"{name} must be a floating-point attribute")
        return given.value

    low, high = map(bound, ("domain_lower", "domain_upper"), _DOMAINS[op.name])
    require(low < high, "domain_lower must be strictly less than domain_upper")
    require(isfinite(high - low), "the domain must be finite")
    return low, high


def _fitted(op: Op, low: float, high: float) -> list[float]:
    """The function is what the interpreter makes of the op on `f64`."""
    from pyopt.execute import Array, Machine
    from pyopt.passes.heir.fitting import Floats, fit_series

    run = Machine().combiner(math.PowF if isinstance(op, math.FPowI) else type(op), f64)

    def function(points: Floats) -> Any:
        x = Array(low * (1 - points) / 2 + high * (1 + points) / 2)
        return run(*[x if number is None else float(number) for number in map(_number, op.operands)]).data

    series = fit_series(function, _degree(op))
    if series is None:
        raise IRError(f"is non-finite on [{low}, {high}]; set domain_lower and domain_upper to where it is defined")
    return series


def _evaluated(b: Builder, series: Sequence[float], x: Value, low: float = -1, high: float = 1) -> Value:
    literal = polynomial.ChebyshevPolynomial(ArrayAttr(tuple([FloatAttr.of(each, f64) for each in series])))
    typed = polynomial.TypedChebyshevPolynomial(literal, polynomial.PolynomialType(polynomial.Ring(f64)))
    domain = {"domain_lower": FloatAttr.of(low, f64), "domain_upper": FloatAttr.of(high, f64)}
    return b(polynomial.Eval(x, polynomial=typed, attrs=domain))


def _number_like(b: Builder, number: float, x: Value) -> Value:
    """A tensor of dynamic shape has no constants."""
    is_dynamic = isinstance(x.type, BaseTensorType) and not (isinstance(x.type, RankedType) and x.type.is_static)
    return _evaluated(b, [number], x) if is_dynamic else build.constant(b, number, x.type)


def _power(b: Builder, x: Value, exponent: int) -> Value:
    if exponent < 2:
        return x if exponent else _number_like(b, 1, x)
    root = _power(b, x, exponent // 2)
    square = b(arith.MulF(root, root))
    return b(arith.MulF(square, x)) if exponent % 2 else square


def _composite_relu(b: Builder, x: Value, bound: float) -> Value:
    from pyopt.passes.heir.fitting import step_stages

    step = b(arith.MulF(x, _number_like(b, 1 / bound, x)))
    for series in step_stages():
        step = _evaluated(b, series, step)
    return b(arith.MulF(x, step))
