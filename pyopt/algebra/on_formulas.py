"""The algebra on formulas, for proofs. A complex number is a pair of floats."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyopt.algebra.formulas import floats, integers
from pyopt.algebra.formulas.floats import Float
from pyopt.algebra.formulas.nodes import Bool, Condition, Node, NoEncoding, either, negated
from pyopt.algebra.meanings import Meaning
from pyopt.algebra.terms import COMPARISONS, CONDITION, STANDARD_FUNCTIONS, Term, in_order
from pyopt.ir import FloatType, IntegralType, f64
from pyopt.ir.builtin.floats import Rounding

_ON_INTEGERS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
    "abs": abs,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "not": negated,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    # Past a guard that holds, any number will do.
    "//": lambda a, b: a // b if isinstance(b, Node) or b else 0,
    "%": lambda a, b: a % b if isinstance(b, Node) or b else 0,
    "<<": lambda a, b: a << b if isinstance(b, Node) or 0 <= b <= 1 << 24 else 0,
    ">>": lambda a, b: a >> b if isinstance(b, Node) or b >= 0 else 0,
}
_TO_INTEGRAL: dict[str, Rounding] = {
    "ceil": "upward",
    "floor": "downward",
    "trunc": "toward_zero",
    "round": "to_nearest_away",
    "roundeven": "to_nearest_even",
}


def choose(condition: Bool, if_true: Any, if_false: Any) -> Any:
    """Between two values of one kind."""
    if isinstance(if_true, tuple):
        return tuple([choose(condition, *pair) for pair in zip(if_true, if_false, strict=True)])
    if isinstance(if_true, Float):
        return floats.choose(condition, if_true, if_false)
    return (either if isinstance(if_true, bool | Condition) else integers.choose)(condition, if_true, if_false)


def _known(value: Any) -> Any:
    return floats.known(value) if isinstance(value, Float) else None if isinstance(value, Node) else value


def _wide(value: Any) -> Float:
    return floats.converted(value, f64) if isinstance(value, Float) else floats.rounded(value, f64)


def _counted_bits(name: str, x: Any, width: int) -> Any:
    if name == "popcount":
        return sum((x >> at) & 1 for at in range(width))
    are_zero = [x >> at == 0 if name == "leading zeros" else x % (2 << at) == 0 for at in range(width)]
    return sum(integers.choose(each, 1, 0) for each in are_zero)


def _applied(term: Term, operands: Sequence[Any]) -> Any:
    """A function that the solver does not have is some function, the same wherever it is applied."""
    numbers, name = [*map(_known, operands)], STANDARD_FUNCTIONS.get(term.detail, "")
    if all(each is not None for each in numbers):
        result = term.detail(*numbers)
        return floats.constant(result, f64) if term.type else result
    if name == "sqrt":
        return floats.computed(name, _wide(operands[0]))
    if name in _TO_INTEGRAL:
        return floats.computed("to integral", _wide(operands[0]), mode=_TO_INTEGRAL[name])
    if name == "sign":
        return floats.choose(floats.has_sign(operands[0]), floats.constant(-1.0, f64), floats.constant(1.0, f64))
    if name == "fma" and all(each.type is operands[0].format for each in term.operands):
        return _wide(floats.computed(name, *operands))
    if name in ("popcount", "leading zeros", "trailing zeros"):
        return _counted_bits(name, operands[0], term.operands[0].width)
    key = ("apply", term.detail, *[each.type for each in term.operands])
    # An integer that comes of it is wrapped at once, into a type that is no wider than this.
    half = 1 << max([each.width for each in term.operands if each.type] + [256])
    return floats.unknown(key, f64, *operands) if term.type else integers.unknown(key, -half, half - 1, *operands)


def _on_floats(term: Term, operands: Sequence[Any]) -> Any:
    if term.kind in ("neg", "abs"):
        return floats.with_sign(term.kind, _wide(operands[0]) if term.type is f64 else operands[0])
    if term.kind not in COMPARISONS:
        return floats.computed(term.kind, *map(_wide, operands))
    a, b = (each if isinstance(each, Float) else floats.constant(_as_float(each), f64) for each in operands)
    return negated(floats.compared("==", a, b)) if term.kind == "!=" else floats.compared(term.kind, a, b)


def _as_float(number: Any) -> float:
    if isinstance(number, Node) or float(number) != number:
        raise NoEncoding("has no encoding: it compares a float with an integer")
    return float(number)


def _primitive(term: Term, operands: Sequence[Any]) -> Any:
    match term.kind, term.type, term.operands:
        case "number", type, _:
            return floats.constant(term.detail, f64) if type else int(term.detail)
        case "select", _, _:
            return choose(*operands)
        case "wrap", IntegralType() as type, _:
            return integers.wrapped(operands[0], type.width, not type.is_unsigned)
        case "round", FloatType() as type, _:
            return floats.rounded(operands[0], type, term.detail)
        case "integer", IntegralType() as type, _:
            source = operands[0].operands[0] if operands[0].kind == "widen" else operands[0]
            return integers.from_float(source, type.lowest, type.highest)
        case "to bits", _, (Term(type=FloatType() as source),):
            return floats.bits_of(operands[0], source)
        case "from bits", FloatType() as type, _:
            return floats.from_bits(operands[0], type)
        case "real" | "imag", _, _:
            return operands[0][term.kind == "imag"]
        case "complex", _, _:
            return tuple(operands)
        case "apply", _, _:
            return _applied(term, operands)
    if any(isinstance(each, Float) for each in operands):
        return _on_floats(term, operands)
    if term.kind == "^" and term.type is CONDITION:
        return either(operands[0], negated(operands[1]), operands[1])
    return _ON_INTEGERS[term.kind](*operands)


def _limits(condition: Term) -> Iterator[tuple[Term, int]]:
    """The terms that the guard `t < 0 | t >= n` keeps below a number. A shift has such a guard."""
    if condition.kind == "|" and [each.kind for each in condition.operands] == ["<", "<="]:
        (low, zero), (limit, high) = (each.operands for each in condition.operands)
        if low is high and zero.kind == limit.kind == "number" and zero.detail == 0 and isinstance(limit.detail, int):
            yield low, limit.detail


def on_formulas(meaning: Meaning, operands: Sequence[Any]) -> tuple[list[Bool], list[Any]]:
    """Where each guard holds, and the results. Each of these is to be relied on only where no earlier guard holds."""
    values: dict[Term, Any] = dict(zip(meaning.inputs, operands, strict=True))

    def value_of(root: Term) -> Any:
        for term in in_order([root], lambda each: () if each in values else each.operands):
            if term not in values:
                values[term] = _primitive(term, [values[each] for each in term.operands])
        return values[root]

    conditions = []
    for guard in meaning.guards:
        conditions.append(value_of(guard.condition))
        for term, limit in _limits(guard.condition):
            values[term] = integers.wrapped(values[term], max(limit - 1, 0).bit_length(), is_signed=False)
    return conditions, [*map(value_of, meaning.results)]
