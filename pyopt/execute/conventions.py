"""How values cross into a dialect that has none of their types: at a cast, a function's boundary, or a global."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyopt.algebra.dtypes import bits_of, fit_array, with_bits
from pyopt.algebra.meanings import CannotRun
from pyopt.execute.elementwise import as_array
from pyopt.execute.memory import MemRef
from pyopt.execute.values import Array
from pyopt.ir import (
    FloatType,
    FunctionLike,
    FunctionType,
    IndexType,
    IntegralType,
    MemRefType,
    NumberType,
    Op,
    Type,
    VectorType,
    registry,
)
from pyopt.ir.registry import OpTable, Rule

if TYPE_CHECKING:
    from pyopt.execute.machine import Machine

NO_MEANING = "cannot be run: it has no meaning until the conversion is finished"


class Convention:
    """How the functions of a lowered dialect take and give the values of the signature that they once had."""

    def signature(self, function: FunctionLike, original: FunctionLike) -> FunctionType:
        """The types with which to call it from outside. `original` is what it was made from, or else itself."""
        raise NotImplementedError

    def call(
        self, machine: Machine, function: FunctionLike, signature: FunctionType, arguments: Sequence[Any]
    ) -> tuple[Any, ...]:
        """Raises CannotRun if the function cannot have had that signature."""
        raise NotImplementedError


# `@convention(SomeFunctionOp)` marks its Convention.
convention: OpTable[type[Convention]] = OpTable("evaluate")
# `@global_view(SomeOp)` marks a function `(definition, machine)` that gives a global's memory; None if it has no such
# view.
global_view: OpTable[Callable[[Any, Machine], tuple[MemRef, MemRefType] | None]] = OpTable("evaluate")

_casts: dict[type[Type], Callable[..., Any]] = {}


def cast_rule(*kinds: type[Type]) -> Callable[[Rule], Rule]:
    """Marks a function `(op, machine, value, source, target)` for the casts to and from types of a dialect."""

    def register(rule: Rule) -> Rule:
        _casts.update(dict.fromkeys(kinds, rule))
        return rule

    return register


def _are_stored_alike(left: NumberType, right: NumberType) -> bool:
    """An index may become an integer of any width, and a float that has no arithmetic becomes its bits."""
    if isinstance(left, IntegralType) and isinstance(right, IntegralType):
        return left.width == right.width or isinstance(left, IndexType) or isinstance(right, IndexType)
    is_bits = isinstance(left, FloatType) != isinstance(right, FloatType) and left.width == right.width <= 8
    return left is right or is_bits


def _lanes(type: Type) -> tuple[int, ...] | None:
    return (type.static_shape or (1,)) if isinstance(type, VectorType) else () if type.scalar is type else None


def converted(op: Op, machine: Machine, value: Any, source: Type, target: Type) -> Any:
    """The value as the type that a lowering turns its own into, or the other way."""
    if source is target:
        return value
    for side in (source, target):
        registry.load_companion(side.mnemonic.partition(".")[0], "evaluate")
        if rule := _casts.get(type(side)):
            return rule(op, machine, value, source, target)
    old, new = source.scalar, target.scalar
    is_known = isinstance(old, NumberType) and isinstance(new, NumberType) and _are_stored_alike(old, new)
    if not is_known or _lanes(source) is None or _lanes(source) != _lanes(target):
        raise CannotRun(NO_MEANING)
    if isinstance(source, IntegralType) and isinstance(target, IntegralType) and isinstance(value, int):
        return target.wrap(value)
    array, bits = as_array(value, old), bits_of(as_array(value, old).data, old.expect(NumberType))
    data = fit_array(array.data, new) if old is new else with_bits(np.asarray(bits), new.expect(NumberType))
    if isinstance(target, VectorType):
        return Array(data, array.marks).map(lambda each: each.reshape(target.static_shape))
    return Array(data, array.marks).item()
