"""IEEE floats in the three formats that solvers have. A smaller type's values are held in f32."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from pyopt.algebra.formulas import integers
from pyopt.algebra.formulas.integers import Integer
from pyopt.algebra.formulas.nodes import Bool, Condition, Int, Node, NoEncoding, negated, ordered, session
from pyopt.ir import FloatType, bf16, f16, f32, f64
from pyopt.ir.builtin.floats import Rounding

NEAREST: Rounding = "to_nearest_even"
# Done in a format of more than twice the digits and then rounded, these give what they do in the narrow one.
_NARROWABLE = ("+", "-", "*", "/", "sqrt", "to integral")


class NansMatter(Exception):
    """A program looks at the bits of a float, so its formulas must be built again with `keeps_nans`."""


class Float(Node):
    __slots__ = ("format",)
    format: FloatType


def held_in(type: FloatType) -> FloatType:
    if type.width > 64:
        raise NoEncoding(f"has no encoding: '{type}' is wider than f64")
    return type if type in (f16, f64) else f32


def _node(kind: str, format: FloatType, *operands: Any, detail: Hashable = None) -> Float:
    return Float.of(kind, *operands, detail=(format, detail), format=format)


def constant(number: float, format: FloatType) -> Float:
    return _node("constant", format, detail=format.encoding.encode(number))


def known(x: Float) -> float | None:
    return x.format.encoding.decode(x.detail[1]) if x.kind == "constant" else None


def unknown(name: Hashable, format: FloatType, *arguments: Any) -> Float:
    """The value of some function, which takes all NaNs for one."""
    return _node("unknown", format, *arguments, detail=name)


def from_bits(bits: Int, type: FloatType) -> Float:
    format, bits = held_in(type), integers.wrapped(bits, type.width, is_signed=True)
    if not isinstance(bits, Integer):
        return constant(type.encoding.decode(bits % (1 << type.width)), format)
    if type is format or type is bf16:
        return _node("from bits", format, bits * (1 << format.width - type.width))
    return unknown(("decode", type), format, bits)


def bits_of(x: Float, type: FloatType) -> Int:
    if not session().keeps_nans:
        raise NansMatter
    if (number := known(x)) is not None:
        return integers.wrapped(type.encoding.encode(number), type.width, is_signed=True)
    if type is not x.format:
        if type is bf16:
            return bits_of(x, f32) >> 16
        raise NoEncoding(f"has no encoding: it needs the bits of '{type}'")
    sign = -(1 << type.width >> 1)
    match x.kind, x.operands:
        case "from bits", (bits,):
            return bits
        case "choose", (condition, if_true, if_false):
            return integers.choose(condition, bits_of(if_true, type), bits_of(if_false, type))
        case "neg" | "abs", (inner,):
            return bits_of(inner, type) ^ sign if x.kind == "neg" else bits_of(inner, type) & ~sign
    return integers.pattern_of(x, type.width)


def has_sign(x: Float) -> Bool:
    return has_sign(x.operands[0]) if x.kind == "widen" else bits_of(x, x.format) < 0


def _exactly_in(x: Float, format: FloatType) -> Float | None:
    """The same number in a narrower format, where it is known to fit."""
    number = known(x)
    if number is not None:
        return constant(number, format) if format.encoding.round(number) == number else None
    inner = x.operands[0] if x.kind == "widen" else x
    return converted(inner, format) if inner.format.width <= format.width else None


def converted(x: Float, format: FloatType, mode: Rounding = NEAREST) -> Float:
    if x.format is format:
        return x
    if (number := known(x)) is not None:
        return constant(format.encoding.round(number, mode), format)
    if x.kind == "widen" and x.operands[0].format is not format:
        return converted(x.operands[0], format, mode)
    if x.kind == "widen":
        # The way there and back makes a NaN quiet.
        return _node("narrow", format, x, detail=mode) if session().keeps_nans else x.operands[0]
    if x.format.width < format.width:
        return _node("widen", format, x)
    if x.kind in _NARROWABLE and mode == NEAREST:
        narrow = [
            each.operands[0]
            if each.kind == "widen" and each.operands[0].format is format
            else _exactly_in(each, format)
            for each in x.operands
        ]
        if all(narrow):
            return computed(x.kind, *narrow, mode=x.detail[1])  # type: ignore[arg-type]
    return _node("narrow", format, x, detail=mode)


def rounded(x: Float | Int, type: FloatType, mode: Rounding = NEAREST) -> Float:
    """A float or an integer as a value of the type. How the smaller types round is not told to the solver."""
    format, number = held_in(type), known(x) if isinstance(x, Float) else None if isinstance(x, Integer) else x
    if number is not None:
        return constant(type.encoding.round(number, mode), format)
    if type is format:
        return converted(x, format, mode) if isinstance(x, Float) else _node("from integer", format, x, detail=mode)
    if isinstance(x, Float) and not session().keeps_nans:
        x = x.operands[0] if x.kind == "widen" else x
        is_decoded = (
            x.kind == "from bits" and x.format is f32 and type is bf16 and (x.operands[0] % (1 << 16) == 0) is True
        )
        if is_decoded or (x.kind == "unknown" and x.detail[1][:2] in (("round", type), ("decode", type))):
            return x
    source = x.format if isinstance(x, Float) else None
    return unknown(("round", type, mode, source), format, x)


def with_sign(kind: str, x: Float) -> Float:
    """`kind` is "neg" or "abs"."""
    if (number := known(x)) is not None:
        return constant(-number if kind == "neg" else abs(number), x.format)
    if x.kind == "widen":
        return _node("widen", x.format, with_sign(kind, x.operands[0]))
    if x.kind in ("neg", "abs") and kind == "abs":
        return with_sign(kind, x.operands[0])
    return x.operands[0] if x.kind == kind else _node(kind, x.format, x)


def _is_exactly(x: Float, number: float) -> bool:
    return x is constant(number, x.format)


def computed(kind: str, *operands: Float, mode: Rounding | None = None) -> Float:
    """On operands of one format. `mode` is that of "to integral"."""
    format = operands[0].format
    if session().keeps_nans or len(operands) != 2:
        return _node(kind, format, *operands, detail=mode)
    a, b = operands
    if kind == "-":
        return computed("+", a, with_sign("neg", b))
    if any(math.isnan(known(each) or 0) for each in operands):
        return constant(math.nan, format)
    neutral = -0.0 if kind == "+" else 1.0
    if _is_exactly(b, neutral) or (kind != "/" and _is_exactly(a, neutral)):
        return a if _is_exactly(b, neutral) else b
    return _node(kind, format, *(operands if kind == "/" else ordered(a, b)))


def choose(condition: Bool, if_true: Float, if_false: Float) -> Float:
    if not isinstance(condition, Condition) or if_true is if_false:
        return if_false if condition is False else if_true
    if condition.kind == "not":
        return choose(condition.operands[0], if_false, if_true)
    return _node("choose", if_true.format, condition, if_true, if_false)


def is_nan(x: Float) -> Bool:
    number = known(x)
    if number is not None:
        return math.isnan(number)
    return is_nan(x.operands[0]) if x.kind in ("widen", "narrow", "neg", "abs") else Condition.of("is nan", x)


def compared(kind: str, a: Float, b: Float) -> Bool:
    """`kind` is "==", "<" or "<=", none of which holds for a NaN; or "same", for equal bits or two NaNs."""
    if a is b:
        return kind == "same" or (kind != "<" and negated(is_nan(a)))
    for format in (f16, f32, f64):
        left, right = _exactly_in(a, format), _exactly_in(b, format)
        if left and right:
            break
    else:
        left, right = converted(a, f64), converted(b, f64)
    x, y = known(left), known(right)
    if x is not None and y is not None:
        return {"==": x == y, "<": x < y, "<=": x <= y, "same": left is right or (x != x and y != y)}[kind]
    return Condition.of(f"float {kind}", *(ordered(left, right) if kind in ("==", "same") else (left, right)))
