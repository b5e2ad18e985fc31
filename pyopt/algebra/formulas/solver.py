"""Asks Bitwuzla whether a condition can hold."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from pyopt.algebra.formulas.integers import Integer
from pyopt.algebra.formulas.nodes import Bool, Node, OutOfTime
from pyopt.algebra.formulas.smtlib import Script
from pyopt.extras import import_extra

_MEGABYTES = 3000
# Is shown each query, for those who measure solvers.
listeners: list[Callable[[str], object]] = []


def import_solver() -> Any:
    return import_extra("bitwuzla", "prove", "--prove")


class Model:
    """Values for the unknowns under which the condition holds."""

    def __init__(self, script: Script, parser: Any) -> None:
        self._script, self._parser = script, parser
        self.unknowns = [each for each in script.nodes if each.kind == "unknown" and isinstance(each, Integer)]

    def __call__(self, x: Any) -> Any:
        """The value of an integer or a condition that was asked for."""
        if not isinstance(x, Node):
            return x
        value = self._parser.bitwuzla().get_value(self._parser.parse_term(self._script.term(x))).value()
        if not isinstance(x, Integer):
            return value
        return int(value, 2) - (x.low < 0 and value[0] == "1") * (1 << len(value))


def solve(condition: Bool, deadline: float, wanted: Sequence[Any] = (), is_abstract: bool = False) -> Model | None:
    """None if it never holds. The model has the values of `wanted`, and of all unknowns and their arguments."""
    if condition is False:
        return None
    bitwuzla, script = import_solver(), Script([condition, *wanted], is_abstract)
    for each in (*wanted, *(argument for node in script.nodes if node.kind == "unknown" for argument in node.operands)):
        script.term(each)
    text, options = script.text(condition), bitwuzla.Options()
    for listener in listeners:
        listener(text)
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    options.set(bitwuzla.Option.MEMORY_LIMIT, _MEGABYTES)
    options.set(bitwuzla.Option.TIME_LIMIT_PER, int(min(max(deadline - time.monotonic(), 0.001), 1e6) * 1000))
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(text, True, False)
    answer = parser.bitwuzla().check_sat()
    if answer == bitwuzla.Result.UNKNOWN:
        raise OutOfTime
    return Model(script, parser) if answer == bitwuzla.Result.SAT else None
