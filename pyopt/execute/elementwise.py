"""Runs an elementwise op on scalars or on whole arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from pyopt.execute.values import Array, CannotRun, Data, Marks, Poison, PoisonUse, check_shape, dtype_of, fit_array
from pyopt.ir import BaseMemRefType, FloatType, IntegralType, Op, ShapedType
from pyopt.ir.meaning import Meaning, UndefinedBehaviour, meaning_of, on_numbers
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
    rule, described = elementwise.get(type(op)), meaning_of(op)
    if any(isinstance(type, BaseMemRefType) for type in op.operand_types):
        return None
    if rule is not None:
        single = len(op.results) == 1
        return _Elementwise(op, machine, lambda *items: (rule(op, *items),) if single else rule(op, *items), None)
    return _Elementwise(op, machine, on_numbers(op, described), described) if described else None


def as_array(value: Any, element: Any) -> Array:
    return value if isinstance(value, Array) else Array.splat(value, (), element)


def common_shape(op: Op, arrays: Sequence[Array]) -> tuple[int, ...]:
    """The shape of the result. Operands that the op's types call shaped must agree exactly."""
    shaped = {array.shape for array, type in zip(arrays, op.operand_types, strict=True) if isinstance(type, ShapedType)}
    if len(shaped) > 1:
        raise UndefinedBehaviour(
            f"has operands of different shapes: {' and '.join(str(list(each)) for each in shaped)}"
        )
    shape = np.broadcast_shapes(*[array.shape for array in arrays])
    check_shape(shape)
    return shape


class _Elementwise:
    def __init__(
        self, op: Op, machine: Machine, on_scalars: Callable[..., Sequence[Any] | None], described: Meaning | None
    ):
        self._op, self._machine, self._on_scalars, self._meaning = op, machine, on_scalars, described
        self._operand_types = [type.scalar for type in op.operand_types]
        self._result_types = [type.scalar for type in op.result_types]
        types = [*self._operand_types, *self._result_types]
        widest = max([type.width for type in types if isinstance(type, IntegralType)], default=1)
        self._uses_numpy = described is not None and widest <= described.array_width

    def __call__(self, *operands: Any) -> Sequence[Any]:
        if Array in map(type, operands):
            return self._on_arrays([*map(as_array, operands, self._operand_types)])
        poison = [operand for operand in operands if isinstance(operand, Poison)]
        if poison and self._meaning and self._meaning.undefined:
            self._check_divisor(operands)
        results = None if poison else self._on_scalars(*operands)
        return results or [poison[0] if poison else self._new_poison()] * len(self._result_types)

    def _check_divisor(self, operands: Sequence[Any]) -> None:
        """Poison might be any number, so it must not be what decides whether the op is defined."""
        if isinstance(operands[-1], Poison):
            raise PoisonUse(operands[-1].origin)
        self._on_scalars(*[0 if isinstance(each, Poison) else each for each in operands])

    def _new_poison(self) -> Poison:
        assert self._meaning and self._meaning.poison
        return self._machine.poison(self._op, f"this gave poison: {self._meaning.poison[1]}")

    def _on_arrays(self, arrays: list[Array]) -> Sequence[Array]:
        shape = common_shape(self._op, arrays)
        described = self._meaning
        if not self._uses_numpy or described is None:
            return self._one_by_one(arrays, shape)
        lanes = [
            _widened(array.data, type, described.unsigned)
            for array, type in zip(arrays, self._operand_types, strict=True)
        ]
        marks = [array.marks for array in arrays if array.marks is not None]
        if described.undefined and (marks or any(np.any(test(*lanes)) for test, _ in described.undefined)):
            return self._one_by_one(arrays, shape)
        if described.poison and np.any(poisoned := described.poison[0](*lanes)):
            marks.append(np.asarray(poisoned * np.uint8(self._new_poison().origin)))
        computed = described.compute(*lanes)
        merged: Marks | None = np.broadcast_to(reduce(np.maximum, marks), shape) if marks else None
        results = [computed] if len(self._result_types) == 1 else computed
        fitted = [fit_array(np.asarray(data), type) for data, type in zip(results, self._result_types, strict=True)]
        return [Array(data if data.shape == shape else np.broadcast_to(data, shape), merged) for data in fitted]

    def _one_by_one(self, arrays: list[Array], shape: tuple[int, ...]) -> Sequence[Array]:
        # Along a dimension where every operand is a broadcast, one element does for all.
        spread = [array.map(lambda data: np.broadcast_to(data, shape)) for array in arrays]
        varies = [
            any(each.data.strides[dim] or each.all_marks.strides[dim] for each in spread) for dim in range(len(shape))
        ]
        window = (*(slice(None if flag else 1) for flag in varies), ...)
        parts = [array.map(lambda data: data[window]) for array in spread]
        self._machine.spend(parts[0].data.size)
        on_items = self._on_items if any(part.marks is not None for part in parts) else self._on_defined_items
        rows = [*map(on_items, *[part.items() for part in parts])]
        results = [
            Array.of([row[at] for row in rows], parts[0].shape, type) for at, type in enumerate(self._result_types)
        ]
        return [result.map(lambda data: np.broadcast_to(data, shape)) for result in results]

    def _on_items(self, *items: Any) -> Sequence[Any]:
        return self(*items) if Poison in map(type, items) else self._on_defined_items(*items)

    def _on_defined_items(self, *items: Any) -> Sequence[Any]:
        return self._on_scalars(*items) or [self._new_poison()] * len(self._result_types)


def _widened(data: Data, type: Any, unsigned: bool) -> Data:
    """As 64-bit numbers."""
    if isinstance(type, FloatType):
        return data.astype(np.float64)
    if dtype_of(type).kind not in "iu":
        raise CannotRun(f"cannot be run on {type}")
    wide = data.astype(np.int64, copy=False)
    if not unsigned:
        return wide
    return wide.view(np.uint64) if type.width == 64 else np.asarray(wide & type.unsigned(-1))
