"""Making masks, and running an op under one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyopt.dialects import vector
from pyopt.execute import Array, CannotRun, Machine, Translator, check_shape, evaluate, translate
from pyopt.execute.values import Data


def lanes_on(mask: Array) -> Data:
    """A mask as numpy's booleans. No lane of it may be poison."""
    return np.asarray(mask.defined() != 0)


def choose(on: Data, if_on: Array, if_off: Array) -> Array:
    def where(first: Data, second: Data) -> Data:
        return np.where(on, first, second)

    return Array.combine(where, if_on, if_off)


def _box_mask(shape: tuple[int, ...], sizes: Sequence[int]) -> Array:
    check_shape(shape)
    mask = np.zeros(shape or (1,), np.int8)
    mask[tuple([slice(max(size, 0)) for size in sizes])] = -1
    return Array(mask.reshape(shape))


@evaluate(vector.ConstantMask)
def _constant_mask(op: vector.ConstantMask, machine: Machine) -> Array:
    return _box_mask(op.result.type.shape, op.sizes)


@evaluate(vector.CreateMask)
def _create_mask(op: vector.CreateMask, machine: Machine, sizes: list[int]) -> Array:
    return _box_mask(op.result.type.shape, sizes)


@translate(vector.Mask)
def _mask(op: vector.Mask, t: Translator) -> None:
    inner, active = op.masked_op, f"{t.constant(lanes_on)}({t.name(op.mask)})"
    if inner is not None:
        rule = evaluate.get(type(inner))
        if rule is None:
            raise CannotRun(f"cannot be run: '{inner.name}' has no evaluation under a mask")
        call = f"{t.constant(rule)}({', '.join([t.constant(inner), 'machine', *t.arguments(inner), active])})"
        is_single = [field.arity for field in inner.spec.results] == ["one"]
        t.line(f"{t.name(inner.result)} = {call}" if is_single else f"[{t.names(inner.results)}] = {call}")
    t.assign(op.results, op.body.block.terminator.operands)
    if op.passthru is not None:
        if len(op.results) != 1 or vector.dims_of(op.passthru.type) != vector.dims_of(op.mask.type):
            raise CannotRun("cannot be run: its passthru needs one result, in the shape of the mask")
        t.line(f"{t.name(op.result)} = {t.constant(choose)}({active}, {t.names([op.result, op.passthru])})")
