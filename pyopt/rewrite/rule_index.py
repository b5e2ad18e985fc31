"""Finds the rules that could apply to an op from the kinds of op that feed it, so that most are never called."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from pyopt.ir.core import Op
from pyopt.ir.registry import OpTable, Rule
from pyopt.ir.values import OpT

Rules = tuple[Callable[..., Any], ...]
P = ParamSpec("P")
R = TypeVar("R")
RuleOn = Callable[Concatenate[OpT, P], R]


class RuleTable(OpTable[Callable[Concatenate[Any, P], R]], Generic[P, R]):
    """Tells a type checker that each rule takes its op and then `P`, and returns `R`."""

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __call__(self, op_type: type[OpT], /) -> Callable[[RuleOn[OpT, P, R]], RuleOn[OpT, P, R]]: ...
        @overload
        def __call__(self, *op_types: type[Op]) -> Callable[[RuleOn[OpT, P, R]], RuleOn[OpT, P, R]]: ...
        def __call__(self, *op_types: type[Op]) -> Any: ...


def fed_by(*producers: type[Op], repeats: bool = False) -> Callable[[Rule], Rule]:
    """Says that a rule needs an operand that one of `producers` defines; or with `repeats`, one value as two operands.

    This is only for speed. The rule still makes its own checks.
    """

    def mark(rule: Rule) -> Rule:
        vars(rule)["fed_by"] = producers, repeats
        return rule

    return mark


def _could_apply(rule: Callable[..., Any], producers: Sequence[type], has_repeats: bool) -> bool:
    wanted, repeats = getattr(rule, "fed_by", (None, False))
    return wanted is None or (repeats and has_repeats) or any(issubclass(each, wanted) for each in producers)


class RuleIndex:
    def __init__(self, folds: Sequence[OpTable[Any]], patterns: Sequence[OpTable[Any]]) -> None:
        self._tables = folds, patterns
        self._loaded: set[type[Op]] = set()
        self._found: dict[tuple[Any, ...], tuple[Rules, Rules]] = {}

    def load(self, ops: Iterable[Op]) -> None:
        """A dialect's rules for the ops that take its results are loaded along with its own."""
        for kind in set(map(type, ops)) - self._loaded:
            self._loaded.add(kind)
            self._found.clear()
            for tables in self._tables:
                for table in tables:
                    table.all_for(kind)

    def rules_for(self, op: Op) -> tuple[Rules, Rules]:
        """Its folds and its patterns."""
        operands = op.operands
        key: tuple[Any, ...]
        if len(operands) == 2:
            left, right = operands
            key = type(op), left is right, type(left.op), type(right.op)
        elif not operands:
            key = type(op), False
        else:
            key = type(op), len(set(operands)) < len(operands), *{type(value.op) for value in operands}
        found = self._found.get(key)
        if found is None:
            self.load([op, *(value.op for value in operands if value.op)])
            folds, patterns = (
                tuple(
                    rule for table in tables for rule in table.all_for(type(op)) if _could_apply(rule, key[2:], key[1])
                )
                for tables in self._tables
            )
            found = self._found[key] = folds, patterns
        return found
