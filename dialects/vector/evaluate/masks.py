"""Making masks, and running an op under one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import vector
from pyopt.execute import Array, CannotRun, Machine, Translator, check_shape, evaluate, translate
from pyopt.execute.rules import in_lanes
from pyopt.execute.values import integers


def lanes_on(mask: Array) -> Data:
    """A mask as numpy's booleans. No lane of it may be poison."""
    return np.asarray(mask.defined() != 0)


def per_lane(value: Any, rank: int) -> Any:
    """An integer, or one for each lane, in a form that broadcasts over the vectors of a rank."""
    return integers(value).reshape(-1, *[1] * rank) if isinstance(value, Array) else int(value)


def _box_mask(shape: tuple[int, ...], sizes: Sequence[Any]) -> Array:
    check_shape(shape)
    pairs = zip(np.indices(shape, sparse=True) or (0,), sizes, strict=True)
    inside = reduce(np.logical_and, [steps < per_lane(size, len(shape)) for steps, size in pairs])
    return Array(np.asarray(np.where(inside, -1, 0), np.int8))


@evaluate(vector.ConstantMask)
def _constant_mask(op: vector.ConstantMask, machine: Machine) -> Array:
    return _box_mask(op.result.type.shape, op.sizes)


@evaluate(vector.CreateMask)
@in_lanes
def _create_mask(op: vector.CreateMask, machine: Machine, sizes: list[Any]) -> Array:
    return _box_mask(op.result.type.shape, sizes)


@translate(vector.Mask)
def _mask(op: vector.Mask, t: Translator) -> None:
    inner, active = op.masked_op, f"{t.constant(lanes_on)}({t.name(op.mask)})"
    if inner is not None:
        rule = evaluate.get(type(inner))
        if rule is None:
            raise CannotRun(f"cannot be run: '{inner.name}' has no evaluation under a mask")
        t.call(inner, rule, active)
    t.assign(op.results, op.body.block.terminator.operands)
    if op.passthru is not None:
        if len(op.results) != 1 or vector.dims_of(op.passthru.type) != vector.dims_of(op.mask.type):
            raise CannotRun("cannot be run: its passthru needs one result, in the shape of the mask")
        t.line(f"{t.name(op.result)} = {t.constant(Array.choose)}({active}, {t.names([op.result, op.passthru])})")
