"""Inserts that change nothing, that are overwritten, or that leave nothing of their destination."""

from __future__ import annotations

import math

from pyopt.dialects import vector
from pyopt.dialects.vector.canonicalize.facts import is_part, linearize, same_size, splat_source, static_position
from pyopt.ir import Value, VectorType
from pyopt.rewrite import Folded, Rewriter, fold, pattern
from pyopt.rewrite.folding import take_instead


@fold(vector.Insert, vector.InsertStridedSlice)
def fold_whole_insert(op: vector.Insert | vector.InsertStridedSlice) -> Folded:
    """insert(x, y) -> x, where they have one type"""
    return op.value if op.value.type is op.dest.type else None


@fold(vector.Insert)
def fold_overwritten_insert(op: vector.Insert) -> Folded:
    """insert(x, insert(y, z)[p])[p] -> insert(x, z)[p]"""
    earlier = op.dest.defined_by(vector.Insert)
    return earlier is not None and earlier.position == op.position and take_instead(op, earlier.dest, 1)


@pattern(vector.Insert)
def insert_as_broadcast(op: vector.Insert, rewriter: Rewriter) -> bool:
    """insert(x, y) -> broadcast(x), where x is a vector of as many elements as y"""
    value, dest = op.value, op.dest.type
    if not same_size(value.type, dest) or not is_part(value.type, dest, len(op.position)):
        return False
    return rewriter.replace(op, vector.Broadcast(value, result=dest))


@pattern(vector.Insert, vector.InsertStridedSlice)
def drop_insert_into_same_splat(op: vector.Insert | vector.InsertStridedSlice, rewriter: Rewriter) -> bool:
    """insert(splat(x), splat(x)) -> splat(x)"""
    scalar = splat_source(op.dest)
    return scalar is not None and splat_source(op.value) is scalar and rewriter.replace(op, op.dest)


@pattern(vector.Insert)
def inserts_as_elements(op: vector.Insert, rewriter: Rewriter) -> bool:
    """A chain of inserts that writes every element -> from_elements"""
    type = op.dest.type
    if type.is_scalable or any(isinstance(user, vector.Insert) and user.dest is op.result for user in op.result.users):
        return False
    if type.element_count > vector.MAX_LISTED_ELEMENTS:
        return False
    # For each element, the last insert that writes it and its number in that insert's value.
    writers: dict[int, tuple[vector.Insert, int]] = {}
    chain: list[vector.Insert] = []
    insert: vector.Insert | None = op
    while len(writers) < type.element_count:
        if insert is None or (position := static_position(insert)) is None:
            return False
        if insert is not op and not insert.result.has_one_use:
            return False
        first = linearize(position, type.shape)
        for at in range(math.prod(type.shape[len(position) :])):
            writers.setdefault(first + at, (insert, at))
        chain.append(insert)
        insert = insert.dest.defined_by(vector.Insert)
    scalars = {insert: _scalars(insert.value, rewriter) for insert in reversed(chain)}
    elements = [scalars[insert][at] for _, (insert, at) in sorted(writers.items())]
    return rewriter.replace(op, vector.FromElements(elements, result=type))


def _scalars(value: Value, rewriter: Rewriter) -> list[Value]:
    return [*rewriter.insert(vector.ToElements(value)).results] if isinstance(value.type, VectorType) else [value]
