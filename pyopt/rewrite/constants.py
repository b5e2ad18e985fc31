"""Folds an elementwise op on constants, by the meaning that the interpreter also runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour, meaning_of
from pyopt.algebra.on_numbers import on_numbers
from pyopt.ir import (
    Attribute,
    ConstantLike,
    DenseAttr,
    Elementwise,
    NumberType,
    RankedType,
    Type,
    constant_of,
    number_attr,
    uniform_number,
)
from pyopt.rewrite.folding import Folded, fold
from pyopt.rewrite.rule_index import fed_by


def _numbers(attr: Attribute | None) -> Sequence[Any]:
    """One for a scalar or a splat, and none for what is no constant."""
    if number := uniform_number(attr):
        return [number.value]
    return attr.values() if isinstance(attr, DenseAttr) and isinstance(attr.type.element, NumberType) else ()


def _attribute(numbers: Sequence[Any], type: Type) -> Attribute:
    return DenseAttr.of(type, numbers) if isinstance(type, RankedType) else number_attr(numbers[0], type)


@fold(Elementwise)
@fed_by(ConstantLike)
def compute_constants(op: Elementwise) -> Folded:
    """op(c0, c1, ...) -> its value, unless that is undefined or poison anywhere"""
    for operand in op.operands:
        if operand.op is None or not operand.op.is_constant:
            return None
    if not op.is_pure or not op.folds_by_meaning:
        return None
    types = op.result_types
    elements = [type.element if isinstance(type, RankedType) and type.is_static else type for type in types]
    if not all(isinstance(each, NumberType) for each in elements):
        return None
    try:
        meaning = meaning_of(op)
        if meaning is None or not all(columns := [_numbers(constant_of(each)) for each in op.operands]):
            return None
        count = max(map(len, columns))
        rows = [*map(on_numbers(meaning), *[[*each] * (count // len(each)) for each in columns])]
    except (UndefinedBehaviour, CannotRun):
        return None
    if any(isinstance(row, str) for row in rows):
        return None
    return [*map(_attribute, zip(*rows, strict=True), types)]
