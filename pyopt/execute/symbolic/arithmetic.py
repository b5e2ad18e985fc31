"""Elementwise ops on formulas, by the same meanings and rules as in the interpreter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pyopt.algebra.formulas import floats
from pyopt.algebra.formulas.floats import Float
from pyopt.algebra.formulas.nodes import Bool, NoEncoding, every, negated, paths, some
from pyopt.algebra.meanings import Meaning, UndefinedBehaviour, meaning_of
from pyopt.algebra.on_formulas import on_formulas
from pyopt.algebra.on_numbers import on_numbers
from pyopt.execute.elementwise import elementwise
from pyopt.execute.symbolic.values import Point, Scalar, Tensor, integer_range, merged, poison, same_sizes, scalar_of
from pyopt.ir import BaseMemRefType, ComplexType, NumberType, Op, Type

if TYPE_CHECKING:
    from pyopt.execute.symbolic.machine import SymbolicMachine

OnScalars = Callable[..., Sequence[Scalar]]


def _known(scalar: Scalar) -> Any:
    number = scalar.number
    if scalar.is_poison is not False:
        return None
    return floats.known(number) if isinstance(number, Float) else number if isinstance(number, int) else None


def _folded(machine: SymbolicMachine, meaning: Meaning, numbers: Sequence[Any], types: Sequence[Type]) -> list[Scalar]:
    try:
        results = on_numbers(meaning)(*numbers)
    except UndefinedBehaviour:
        machine.require(False)
        results = "undefined"
    return [*map(poison, types)] if isinstance(results, str) else [*map(scalar_of, results, types)]


def by_meaning(
    machine: SymbolicMachine, meaning: Meaning, operands: Sequence[Scalar], types: Sequence[Type]
) -> list[Scalar]:
    numbers = [*map(_known, operands)]
    if None not in numbers:
        return _folded(machine, meaning, numbers, types)
    are_poison = [each.is_poison for each in operands]
    if any(guard.is_undefined for guard in meaning.guards):
        # As in the interpreter: poison is taken for 1, unless it alone decides whether the op is defined.
        ones = [scalar_of(1, term.type) for term in meaning.inputs if term.type]
        operands = [*map(merged, are_poison, ones, operands)]
    conditions, results = on_formulas(meaning, [each.number for each in operands])
    is_stopped: Bool = False
    for guard, holds, deciding in zip(meaning.guards, conditions, meaning.deciding, strict=True):
        if guard.is_undefined:
            machine.require(
                (is_stopped | negated(holds)) & negated(bool(deciding) and every(are_poison[at] for at in deciding))
            )
        else:
            is_stopped |= holds
    is_poison = is_stopped | some(are_poison)
    return [Scalar(result, is_poison) for result in results]


def by_elementwise_rule(op: Op, machine: SymbolicMachine, *fields: Any) -> Any:
    """An `encode` rule for an op of one result, whose `elementwise` rule uses only operators and `if` on its ints.

    That works on unknown ones too, once for each way through it.
    """
    rule = elementwise.all_for(type(op))[0]
    for value in (*op.operands, *op.results):
        integer_range(value.type.scalar)

    def element(*operands: Scalar) -> list[Scalar]:
        is_poison, found = some(each.is_poison for each in operands), None
        for when, number in paths(lambda: rule(op, *[each.number for each in operands])):
            found = merged(when, Scalar(number, is_poison), found or Scalar(number, is_poison))
        return [found or poison(op.result.type.scalar)]

    return mapped(machine, element, [machine.values[each] for each in op.operands], op.result_types)[0]


def on_scalars(machine: SymbolicMachine, op: Op) -> OnScalars | None:
    """An op that runs by its meaning, as a function of single elements."""
    given, types = op.operand_types, [each.type.scalar for each in op.results]
    are_numbers = all(isinstance(each.scalar, NumberType | ComplexType) for each in (*given, *types))
    if not are_numbers or any(isinstance(each, BaseMemRefType) for each in given) or elementwise.get(type(op)):
        return None
    meaning = meaning_of(op)
    return (lambda *operands: by_meaning(machine, meaning, operands, types)) if meaning else None


def mapped(
    machine: SymbolicMachine, function: OnScalars, operands: Sequence[Any], types: Sequence[Type]
) -> Sequence[Any]:
    """A function of scalars on the elements of those operands that are tensors."""
    tensors = [each for each in operands if isinstance(each, Tensor)]
    if not tensors:
        return function(*operands)
    machine.require(every(same_sizes(tensors[0].shape, each.shape) for each in tensors[1:]))
    if len({len(each.shape) for each in tensors}) > 1:
        raise NoEncoding("has no encoding: its operands differ in rank")
    shape = [
        min(sizes, key=lambda size: not isinstance(size, int))
        for sizes in zip(*[each.shape for each in tensors], strict=True)
    ]

    def elements(point: Point) -> Sequence[Scalar]:
        return function(*[each[point] if isinstance(each, Tensor) else each for each in operands])

    return machine.generated(shape, [type.scalar for type in types], elements)
