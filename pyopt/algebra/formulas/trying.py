"""Decides a condition on a few small integers by trying all their values. Products of those can take a solver hours."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from pyopt.algebra.formulas.integers import Integer
from pyopt.algebra.formulas.nodes import Bool, Condition, Node, every, session
from pyopt.algebra.formulas.smtlib import nodes_of

_MOST_VALUES, _AT_ONCE = 1 << 32, 1 << 15
_LARGEST = 1 << 62


def _divided(divide: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda node, a, b: divide(a, b) if isinstance(b, int) else np.where(b == 0, 0, divide(a, b + (b == 0)))


def _sum(node: Node, *terms: Any) -> Any:
    constant, factors = node.detail
    return sum((term * factor for term, factor in zip(terms, factors, strict=True)), constant)


# Sums and products may wrap on the way, since their results are known to fit.
_RULES: dict[str, Any] = {
    "sum": _sum,
    "product": lambda node, *factors: reduce(np.multiply, factors),
    "wrap": lambda node, x: (x - node.low & node.high - node.low) + node.low,
    "choose": lambda node, *operands: np.where(*operands),
    "//": _divided(np.floor_divide),
    "%": _divided(np.remainder),
    "&": lambda node, a, b: a & b,
    "|": lambda node, a, b: a | b,
    "^": lambda node, a, b: a ^ b,
    "<<": lambda node, a, b: np.where(b < 0, 0, a << np.clip(b, 0, 63)),
    ">>": lambda node, a, b: a >> np.where(b < 0, 63, np.clip(b, 0, 63)),
    ">= 0": lambda node, x: x >= 0,
    "== 0": lambda node, x: x == 0,
    "and": lambda node, a, b: a & b,
    "not": lambda node, x: ~x,
}


def _fits_in_a_word(node: Node) -> bool:
    if not isinstance(node, Integer):
        return isinstance(node, Condition) and node.kind in _RULES
    constants = [each for each in node.operands if isinstance(each, int)]
    constants += [node.detail[0], *node.detail[1]] if node.kind == "sum" else []
    is_known = node.kind in _RULES or (
        node.kind == "unknown" and not any(isinstance(each, Node) for each in node.operands)
    )
    return is_known and all(abs(each) < _LARGEST for each in (node.low, node.high, *constants))


def values_to_try(condition: Bool) -> int:
    """0 if they are too many, or not all plain integers."""
    nodes = nodes_of([condition])
    counts = [each.high - each.low + 1 for each in nodes if isinstance(each, Integer) and each.kind == "unknown"]
    is_plain = bool(counts) and all(map(_fits_in_a_word, nodes))
    return math.prod(counts) if is_plain and math.prod(counts) <= _MOST_VALUES else 0


def first_example(condition: Bool) -> Bool:
    """That the unknowns have the first values for which the condition holds; False if there are none."""
    if not isinstance(condition, Condition):
        return condition
    nodes = nodes_of([condition])
    unknowns = [each for each in nodes if isinstance(each, Integer) and each.kind == "unknown"]
    counts = [each.high - each.low + 1 for each in unknowns]
    for start in range(0, math.prod(counts), _AT_ONCE):
        session().check_time()
        digits = np.unravel_index(np.arange(start, min(start + _AT_ONCE, math.prod(counts))), counts)
        values = {each.serial: digit + each.low for each, digit in zip(unknowns, digits, strict=True)}
        for node in nodes:
            if node.serial not in values:
                operands = [values[each.serial] if isinstance(each, Node) else each for each in node.operands]
                values[node.serial] = _RULES[node.kind](node, *operands)
        if (holds := values[condition.serial]).any():
            return every(each == int(values[each.serial][holds.argmax()]) for each in unknowns)
    return False
