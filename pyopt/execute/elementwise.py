"""Runs an elementwise op on scalars or on whole arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.algebra.meanings import Meaning, UndefinedBehaviour, meaning_of
from pyopt.algebra.on_arrays import TooWide, on_arrays
from pyopt.algebra.on_numbers import on_numbers
from pyopt.execute.values import Array, Poison, PoisonUse, check_shape
from pyopt.ir import BaseMemRefType, Op, ShapedType
from pyopt.ir.registry import OpTable

if TYPE_CHECKING:
    from pyopt.execute.machine import Machine

# From scalars, poison or Arrays whose shapes broadcast together, to a tuple of results.
Kernel = Callable[..., Sequence[Any]]

# `@elementwise(SomeOp)` marks a function `(op, *scalars)` that returns the result, or a tuple if there are several.
# It is for a dialect's own types: it never sees poison, and is mapped over tensors.
elementwise: OpTable[Callable[..., Any]] = OpTable("evaluate")
# `@kernel(SomeOp)` marks a function `(op, machine)` that returns the op's Kernel, for full control.
kernel: OpTable[Callable[[Any, Machine], Kernel]] = OpTable("evaluate")


def kernel_of(op: Op, machine: Machine) -> Kernel | None:
    """The op as a function of its operands, if it is elementwise.

    Whatever the op's types say, any operand may be an Array: that runs a scalar op on many lanes at once.
    """
    if special := kernel.get(type(op)):
        return special(op, machine)
    if any(isinstance(type, BaseMemRefType) for type in op.operand_types):
        return None
    rule = elementwise.get(type(op))
    described = None if rule else meaning_of(op)
    return Elementwise(op, machine, rule, described) if rule or described else None


def as_array(value: Any, element: Any) -> Array:
    return value if isinstance(value, Array) else Array.splat(value, (), element)


def common_shape(op: Op, arrays: Sequence[Array]) -> tuple[int, ...]:
    """The shape of the result. Operands that the op's types call shaped must agree exactly."""
    if len({array.shape for array in arrays}) == 1:
        return arrays[0].shape
    shaped = {array.shape for array, type in zip(arrays, op.operand_types, strict=True) if isinstance(type, ShapedType)}
    if len(shaped) > 1:
        raise UndefinedBehaviour(
            f"has operands of different shapes: {' and '.join(str(list(each)) for each in shaped)}"
        )
    shape = np.broadcast_shapes(*[array.shape for array in arrays])
    check_shape(shape)
    return shape


class Elementwise:
    """The kernel of an op that has a meaning in the scalar algebra, or else a rule on scalars."""

    def __init__(self, op: Op, machine: Machine, rule: Callable[..., Any] | None, meaning: Meaning | None) -> None:
        self._op, self._machine, self._rule, self.meaning = op, machine, rule, meaning
        self._operand_types = [each.type.scalar for each in op.operands]
        self._result_types = [each.type.scalar for each in op.results]

    def __call__(self, *operands: Any) -> Sequence[Any]:
        if Array not in map(type, operands):
            return self._on_scalars(*operands)
        arrays = [*map(as_array, operands, self._operand_types)]
        shape = common_shape(self._op, arrays)
        try:
            results = self._on_arrays(self.meaning, arrays, shape) if self.meaning else None
        except TooWide:
            results = None
        return results or self._one_by_one(arrays, shape)

    def _on_scalars(self, *operands: Any) -> Sequence[Any]:
        for operand in operands:
            if isinstance(operand, Poison):
                self._check_defined(operands)
                return [operand] * len(self._result_types)
        if self._rule:
            computed = self._rule(self._op, *operands)
            return (computed,) if len(self._result_types) == 1 else computed
        results = on_numbers(self.meaning)(*operands)  # type: ignore[arg-type]
        return [self._poison(results)] * len(self._result_types) if isinstance(results, str) else results

    def _check_defined(self, operands: Sequence[Any]) -> None:
        """Poison might be any number, so it must not be all that decides whether the op is defined."""
        if self.meaning is None:
            return
        for guard, positions in zip(self.meaning.guards, self.meaning.deciding, strict=True):
            if not guard.is_undefined:
                continue
            if positions and all(isinstance(operands[at], Poison) for at in positions):
                raise PoisonUse(operands[positions[0]].origin)
            on_numbers(self.meaning)(*[1 if isinstance(each, Poison) else each for each in operands])

    def _poison(self, why: str) -> Poison:
        return self._machine.poison(self._op, f"this gave poison: {why}")

    def _on_arrays(self, meaning: Meaning, arrays: list[Array], shape: tuple[int, ...]) -> list[Array] | None:
        """None where it may be undefined, which is best looked at one element at a time."""
        computed = on_arrays(meaning)(*[array.data for array in arrays])
        marks: list[Data] = [array.marks for array in arrays if array.marks is not None]
        for guard, holds in zip(meaning.guards, computed, strict=False):
            if guard.is_undefined and (marks or holds.any()):
                return None
            if holds.any():
                marks.append(holds * np.uint8(self._poison(guard.why).origin))
        merged = np.broadcast_to(reduce(np.maximum, marks), shape) if marks else None
        results = computed[len(meaning.guards) :]
        return [Array(data if data.shape == shape else np.broadcast_to(data, shape), merged) for data in results]

    def _one_by_one(self, arrays: list[Array], shape: tuple[int, ...]) -> Sequence[Array]:
        # Along a dimension where every operand is a broadcast, one element does for all.
        spread = [array.map(lambda data: np.broadcast_to(data, shape)) for array in arrays]
        varies = [
            any(each.data.strides[dim] or each.all_marks.strides[dim] for each in spread) for dim in range(len(shape))
        ]
        window = (*(slice(None if flag else 1) for flag in varies), ...)
        parts = [array.map(lambda data: data[window]) for array in spread]
        self._machine.spend(parts[0].data.size)
        rows = [*map(self._on_scalars, *[part.items() for part in parts])]
        results = [
            Array.of([row[at] for row in rows], parts[0].shape, type) for at, type in enumerate(self._result_types)
        ]
        return [result.map(lambda data: np.broadcast_to(data, shape)) for result in results]
