"""The scalar bodies of named ops, which follow from the op and its element types."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pyopt.dialects.arith import cast_op
from pyopt.ir import (
    Attribute,
    Block,
    ComplexType,
    FloatType,
    IntegerAttr,
    IntegerType,
    IRError,
    Location,
    Type,
    Value,
    f64,
    i32,
    i64,
    index,
    number_attr,
)
from pyopt.ir.registry import op_class

# Each function on floats, with its op; None where it is made of others.
UNARY_FUNCTIONS = {
    "exp": "math.exp",
    "log": "math.log",
    "abs": "math.absf",
    "ceil": "math.ceil",
    "floor": "math.floor",
    "negf": "arith.negf",
    "reciprocal": None,
    "round": "math.round",
    "sqrt": "math.sqrt",
    "rsqrt": "math.rsqrt",
    "square": None,
    "tanh": "math.tanh",
    "erf": "math.erf",
}


class _Ops(NamedTuple):
    """The op for each kind of number that a function is defined on."""

    floats: str | None
    integers: str | None = None
    booleans: str | None = None
    complex_numbers: str | None = None


BINARY_FUNCTIONS = {
    "add": _Ops("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": _Ops("arith.subf", "arith.subi", None, "complex.sub"),
    "mul": _Ops("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": _Ops("arith.divf", "arith.divsi", None, "complex.div"),
    "div_unsigned": _Ops(None, "arith.divui"),
    "max_signed": _Ops("arith.maximumf", "arith.maxsi", "arith.maxsi"),
    "min_signed": _Ops("arith.minimumf", "arith.minsi", "arith.minsi"),
    "max_unsigned": _Ops(None, "arith.maxui"),
    "min_unsigned": _Ops(None, "arith.minui"),
    "powf": _Ops("math.powf"),
}
FUNCTION_ARITIES = {**dict.fromkeys(UNARY_FUNCTIONS, 1), **dict.fromkeys(BINARY_FUNCTIONS, 2), "select": 3}


class BodyBuilder:
    """Appends scalar ops to a body. They are found by name, so only the dialects that it needs get loaded."""

    def __init__(self, block: Block, loc: Location, unsigned: bool = False) -> None:
        self._block, self._loc, self._unsigned = block, loc, unsigned

    def emit(self, name: str, type: Type, *operands: Value, **attrs: Attribute) -> Value:
        op = op_class(name).create(operands, (type,), attrs, loc=self._loc)
        self._block.insert(op)
        return op.results[0]

    def constant(self, number: float, type: Type) -> Value:
        return self.emit("arith.constant", type, value=number_attr(number, type))

    def apply(self, function: str, *operands: Value) -> Value:
        if function == "select":
            return self.emit("arith.select", operands[1].type, *operands)
        return self._unary(function, *operands) if function in UNARY_FUNCTIONS else self._binary(function, *operands)

    def _unary(self, function: str, value: Value) -> Value:
        if not isinstance(value.type, FloatType):
            raise IRError(f"unsupported non numeric type: '{function}' needs floats, but got '{value.type}'")
        if name := UNARY_FUNCTIONS[function]:
            return self.emit(name, value.type, value)
        if function == "square":
            return self._binary("mul", value, value)
        return self._binary("div", self.constant(1, value.type), value)

    def _binary(self, function: str, left: Value, right: Value) -> Value:
        ops, kind = BINARY_FUNCTIONS[function], left.type
        if type(kind) is not type(right.type) or not isinstance(kind, FloatType | IntegerType | ComplexType):
            raise IRError(
                "Cannot build binary Linalg operation: expects allComplex, allFloatingPoint, or allInteger, "
                f"got '{kind}' and '{right.type}'"
            )
        if isinstance(kind, IntegerType):
            name = ops.booleans if kind.width == 1 else ops.integers
        else:
            name = ops.floats if isinstance(kind, FloatType) else ops.complex_numbers
        if name is None:
            raise IRError(f"unsupported operation: {function} on '{kind}'")
        return self.emit(name, kind, left, right)

    def cast(self, value: Value, type: Type) -> Value:
        source = value.type
        if source is type:
            return value
        if isinstance(type, ComplexType) and isinstance(type.element, FloatType):
            if isinstance(source, ComplexType):
                parts = [self.emit(name, source.element, value) for name in ("complex.re", "complex.im")]
                return self.emit("complex.create", type, *[self.cast(part, type.element) for part in parts])
            return self.emit("complex.create", type, self.cast(value, type.element), self.constant(0, type.element))
        # As upstream, an index is cast as a signed number, and nothing is cast to one.
        kind = None if type is index else cast_op(source, type, self._unsigned and source is not index)
        if kind is None:
            raise IRError(f"could not cast operand of type '{source}' to '{type}'")
        return self.emit(kind.name, type, value)


# Takes a builder and the body's arguments, and returns what to yield.
BodyRule = Callable[..., Value]


def copied(b: BodyBuilder, value: Value, out: Value) -> Value:
    return b.cast(value, out.type)


def unchanged(b: BodyBuilder, value: Value, out: Value) -> Value:
    return value


def applied(function: str) -> BodyRule:
    return lambda b, *args: b.apply(function, *args[:-1])


def product_sum(b: BodyBuilder, left: Value, right: Value, total: Value) -> Value:
    return b.apply("add", total, b.apply("mul", b.cast(left, total.type), b.cast(right, total.type)))


def quantized_product_sum(
    b: BodyBuilder, left: Value, right: Value, left_zero: Value, right_zero: Value, total: Value
) -> Value:
    def centred(value: Value, zero: Value) -> Value:
        return b.apply("sub", b.cast(value, total.type), b.cast(zero, total.type))

    return b.apply("add", total, b.apply("mul", centred(left, left_zero), centred(right, right_zero)))


def pooled(function: str) -> BodyRule:
    return lambda b, value, window, total: b.apply(function, total, b.cast(value, total.type))


def random_number(b: BodyBuilder, low: Value, high: Value, seed: Value, out: Value) -> Value:
    """Two steps of a linear congruential generator, fed with the row and then the column, scaled to [low, high]."""

    def step(counter: Value, state: Value) -> Value:
        scaled = b.apply("mul", b.apply("add", counter, state), b.cast(b.constant(1103515245, i64), i32))
        return b.apply("add", scaled, b.cast(b.constant(12345, i64), i32))

    offset = b.cast(b.constant(2**31 - 1, i64), f64)
    column, row = (b.cast(b.emit("linalg.index", index, dim=IntegerAttr(dim)), i32) for dim in (1, 0))
    sample = b.apply("add", offset, b.cast(step(column, step(row, seed)), f64))
    scale = b.apply("mul", b.apply("sub", high, low), b.constant(2.3283064e-10, f64))
    return b.cast(b.apply("add", b.apply("mul", sample, scale), low), out.type)
