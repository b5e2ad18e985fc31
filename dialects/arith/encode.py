"""Formulas for the ops that `semantics` does not describe."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.dialects import arith
from pyopt.dialects.arith.reductions import combining_op
from pyopt.execute.symbolic import (
    NoEncoding,
    Scalar,
    SymbolicMachine,
    Tensor,
    View,
    encode,
    merged,
    negated,
)
from pyopt.execute.symbolic.arithmetic import mapped, on_scalars
from pyopt.ir import ConstantLike, Op, Type, Value


@encode(arith.Constant)
def constant(op: ConstantLike, machine: SymbolicMachine) -> Any:
    return machine.constant(op.constant, op.results[0].type)


def _selected(condition: Scalar, if_true: Scalar, if_false: Scalar) -> list[Scalar]:
    chosen = merged(condition.number != 0, if_true, if_false)
    return [Scalar(chosen.number, chosen.is_poison | condition.is_poison)]


@encode(arith.Select)
def select(op: Op, machine: SymbolicMachine, condition: Any, *sides: Any) -> Any:
    if isinstance(condition, Tensor) or isinstance(sides[0], Scalar):
        return mapped(machine, _selected, [condition, *sides], op.result_types)[0]
    chosen = merged(condition.number != 0, *sides)
    if isinstance(chosen, View):
        return chosen.derived(chosen.layout, negated(condition.is_poison))
    machine.number(condition)
    return chosen


def combiner(
    machine: SymbolicMachine, kind: str, element: Type, fastmath: frozenset[str] = frozenset()
) -> Callable[[Scalar, Scalar], Scalar]:
    """The step of a kind of reduction."""
    made = combining_op(kind, element)
    if made is None:
        raise NoEncoding(f"has no encoding: it has no way to combine {element} elements")
    op: Any = made(Value(element), Value(element))
    if "fastmath" in op.spec.fields:
        op.fastmath = fastmath
    return as_function(machine, op)


def as_function(machine: SymbolicMachine, op: Op) -> Callable[..., Scalar]:
    """An elementwise op of one result, which need not be in any block."""
    function = on_scalars(machine, op)
    assert function is not None
    return lambda *operands: function(*operands)[0]
