"""When two ops compute the same thing."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

from pyopt.ir.core import Op
from pyopt.ir.interfaces.traits import Commutative
from pyopt.ir.values import Value


def outline(op: Op) -> tuple[Any, ...]:
    """Equal for ops that differ at most in their operands, successors, regions' contents and locations."""
    attrs, defaults = op.attrs, op.spec.defaults
    stated = frozenset([entry for entry in attrs.items() if defaults.get(entry[0]) is not entry[1]]) if attrs else None
    properties = None if op.is_registered else op.properties  # type: ignore[attr-defined]
    return type(op), stated or None, properties, len(op.regions), *[result.type for result in op.results]


def equivalence_key(op: Op) -> tuple[Any, ...]:
    """Equal exactly for ops that are the same, down through their regions, but for locations."""
    if op.regions:
        return nested_key(op, {})
    is_plain = not op.attrs or op.attrs.items() <= op.spec.defaults.items()
    if is_plain and len(op.operands) == 2 and len(op.results) == 1 and op.is_pure:  # most ops
        left, right = op.operands
        is_swapped = id(left) > id(right) and isinstance(op, Commutative)
        return (
            (type(op), op.results[0].type, right, left) if is_swapped else (type(op), op.results[0].type, left, right)
        )
    if op.is_constant and len(op.attrs) == 1:
        return type(op), op.results[0].type, *op.attrs.items()
    return outline(op), frozenset(op.operands) if _commutes(op) else tuple(op.operands), *op.successors


def _commutes(op: Op) -> bool:
    return len(op.operands) == 2 and isinstance(op, Commutative)


def nested_key(root: Op, roles: Mapping[Value, Hashable]) -> tuple[Hashable, ...]:
    """As `equivalence_key`, where values from outside are alike if they have the same role."""
    ops = root.walk()
    blocks = [block for op in ops for region in op.regions for block in region.blocks]
    local = [
        *blocks,
        *(arg for block in blocks for arg in block.args),
        *(result for op in ops for result in op.results),
    ]
    numbers: dict[Any, Hashable] = {**roles, **{each: at for at, each in enumerate(local)}}
    key: list[Hashable] = [tuple(block.arg_types) for block in blocks]
    for op in ops:
        operands = [numbers.get(each, each) for each in (*op.operands, *op.successors)]
        sizes = tuple([len(region.blocks) for region in op.regions])
        key.append(
            (outline(op), frozenset(operands) if _commutes(op) else tuple(operands), sizes, numbers.get(op.parent))
        )
    return tuple(key)
