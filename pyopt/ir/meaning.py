"""The scalar meaning of an elementwise op, written once for the folder and the interpreter."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pyopt.diagnostics import IRError
from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.types import FloatType, IntegralType, f32, f64
from pyopt.ir.core import Op
from pyopt.ir.registry import OpTable

_F32 = struct.Struct("f")


class UndefinedBehaviour(IRError):
    """The program did something that has no meaning."""


class Meaning(NamedTuple):
    """Functions of the operands as Python numbers. Integers are signed unless `unsigned`; a true i1 is -1."""

    # The exact result, or a tuple of them. The caller wraps or rounds it into the result's type.
    compute: Callable[..., Any]
    unsigned: bool = False
    # Up to this integer width the functions also work on numpy arrays of 64-bit numbers; 0 if they never do.
    array_width: int = 64
    # Whether the result is poison, and why it would be.
    poison: tuple[Callable[..., Any], str] | None = None
    # Whether running it is undefined, and why it would be.
    undefined: Sequence[tuple[Callable[..., Any], str]] = ()


# `@meaning(SomeOp)` marks a function from an op to its Meaning, in the dialect's `semantics` module.
meaning: OpTable[Callable[[Any], Meaning]] = OpTable("semantics")


def meaning_of(op: Op) -> Meaning | None:
    """None also for floats wider than f64, which a Python float cannot hold."""
    describe = meaning.get(type(op))
    scalars = [value.type.scalar for value in (*op.operands, *op.results)]
    too_wide = any(isinstance(each, FloatType) and each.width > 64 for each in scalars)
    return None if describe is None or too_wide else describe(op)


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression that also works on numpy arrays."""
    if isinstance(condition, bool):
        return if_true if condition else if_false
    import numpy

    return numpy.where(condition, if_true, if_false)


def round_float(value: float, type: FloatType) -> float:
    if isinstance(value, float):
        if type is f64:
            return value
        if type is f32 and abs(value) < 3e38:
            return float(_F32.unpack(_F32.pack(value))[0])
    return type.encoding.decode(type.encoding.encode(value))


def fit(value: Any, type: Type) -> Any:
    """A number wrapped or rounded into a scalar type."""
    if isinstance(type, IntegralType):
        return type.wrap(value)
    return round_float(value, type) if isinstance(type, FloatType) else value


def on_numbers(op: Op, described: Meaning) -> Callable[..., Sequence[Any] | None]:
    """The op as a function from numbers to its results, or to None for poison. It may raise UndefinedBehaviour."""
    scalars = [operand.type.scalar for operand in op.operands]
    masks = [each.unsigned(-1) if described.unsigned and isinstance(each, IntegralType) else None for each in scalars]
    types = [result.type.scalar for result in op.results]

    def run(*numbers: Any) -> Sequence[Any] | None:
        if described.unsigned:
            numbers = tuple(
                [number if mask is None else number & mask for number, mask in zip(numbers, masks, strict=True)]
            )
        for is_undefined, why in described.undefined:
            if is_undefined(*numbers):
                raise UndefinedBehaviour(f"{why} (the operands are {' and '.join(map(str, numbers))})")
        if described.poison and described.poison[0](*numbers):
            return None
        results = described.compute(*numbers)
        return (fit(results, types[0]),) if len(types) == 1 else tuple(map(fit, results, types))

    return run


def divide(left: Any, right: Any) -> Any:
    """IEEE division, where Python raises for a zero."""
    try:
        return left / right
    except ZeroDivisionError:
        return left * math.copysign(math.inf, right)
