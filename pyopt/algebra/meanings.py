"""An op's meaning: the terms of its results, and the conditions under which it has none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cached_property
from typing import Any, NamedTuple

from pyopt.algebra.terms import Operand, Term, fitted, in_order, term
from pyopt.ir import FloatType, IRError, Op, Type
from pyopt.ir.registry import OpTable


class UndefinedBehaviour(IRError):
    """The program did something that has no meaning."""

    # Whether the message says which thread of a kernel did.
    names_thread = False


class Abort(UndefinedBehaviour):
    """The program stopped itself, as at an assertion. That ends a run too, but a pass has to keep it."""


class CannotRun(IRError):
    """The program may be fine, but it is beyond what the interpreter does."""


class Guard(NamedTuple):
    """Where `condition` holds, running the op is undefined, or else its results are poison."""

    condition: Term
    why: str
    is_undefined: bool
    shown: tuple[Term, ...] = ()


_guards: ContextVar[list[Guard]] = ContextVar("guards")


def undefined_if(condition: Term, why: str, *shown: Term) -> None:
    """Running the op is undefined where the condition holds. What follows may rely on its not holding.

    The values of `shown` fill the braces in `why`. With none, the operands are listed after it.
    """
    _guards.get().append(Guard(condition, why, True, shown))


def poison_if(condition: Term, why: str) -> None:
    """The op's results are poison where the condition holds. What follows may rely on its not holding."""
    _guards.get().append(Guard(condition, why, False))


class Meaning:
    """What a function builds from operands of some types. With `result_types`, its results are fitted to those."""

    def __init__(
        self, function: Callable[..., Any], operand_types: Sequence[Type], result_types: Sequence[Type] = ()
    ) -> None:
        self.inputs = [Term("input", type, detail=at) for at, type in enumerate(operand_types)]
        self.guards: list[Guard] = []
        outer = _guards.set(self.guards)
        try:
            built: Operand | Sequence[Operand] = function(*self.inputs)
        finally:
            _guards.reset(outer)
        self.results = [*map(term, built if isinstance(built, Sequence) else [built])]
        if result_types:
            self.results = [fitted(*pair) for pair in zip(self.results, result_types, strict=True)]

    @property
    def roots(self) -> list[Term]:
        return [*(guard.condition for guard in self.guards), *self.results]

    @cached_property
    def deciding(self) -> list[list[int]]:
        """For each guard, the positions of the operands that its condition depends on."""
        return [[each.detail for each in in_order([guard.condition]) if each.kind == "input"] for guard in self.guards]


# `@meaning(SomeOp)` marks a function `(op, *operands)` on terms, in the dialect's `semantics` module.
meaning: OpTable[Callable[..., Any]] = OpTable("semantics")


def traced(op: Op, *operands: Term) -> Term:
    """The one result of an op that has a meaning, for use in another meaning."""
    return fitted(term(meaning.all_for(type(op))[0](op, *operands)), op.results[0].type.scalar)


_known: dict[tuple[Any, ...], Meaning | None] = {}


def meaning_of(op: Op) -> Meaning | None:
    """None also for floats wider than f64, which no implementation holds."""
    function = meaning.get(type(op))
    if function is None:
        return None
    operands, results = [each.type.scalar for each in op.operands], [each.type.scalar for each in op.results]
    key = (function, type(op), *map(op.attrs.get, op.spec.attributes), *operands, *results)
    if key not in _known:
        parts = [part for each in (*operands, *results) for part in each.walk()]
        is_too_wide = any(isinstance(each, FloatType) and each.width > 64 for each in parts)
        _known[key] = None if is_too_wide else Meaning(lambda *terms: function(op, *terms), operands, results)
    return _known[key]
