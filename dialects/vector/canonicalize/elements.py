"""Vectors that are listed, or taken apart, element by element."""

from __future__ import annotations

import math
from itertools import product

from pyopt.dialects import vector
from pyopt.dialects.vector.canonicalize.facts import delinearize, linearize, splat_source, static_position
from pyopt.ir import VectorType
from pyopt.rewrite import Folded, Rewriter, fold, pattern


@fold(vector.ToElements)
def fold_known_elements(op: vector.ToElements) -> Folded:
    """to_elements(from_elements(xs)) -> xs, and to_elements(splat(x)) -> x, x, ..."""
    if listed := op.source.defined_by(vector.FromElements):
        return listed.operands
    scalar = splat_source(op.source)
    return scalar and [scalar] * len(op.results)


@pattern(vector.ToElements)
def list_before_broadcast(op: vector.ToElements, rewriter: Rewriter) -> bool:
    """to_elements(broadcast(x)) -> the results of to_elements(x), repeated"""
    broadcast, type = op.source.defined_by(vector.Broadcast), op.source.type
    if broadcast is None or not isinstance(source := broadcast.source.type, VectorType) or type.is_scalable:
        return False
    scalars = rewriter.insert(vector.ToElements(broadcast.source)).results
    places = (place[type.rank - source.rank :] for place in product(*map(range, type.shape)))
    wrapped = ([entry % size for entry, size in zip(place, source.shape, strict=True)] for place in places)
    return rewriter.replace(op, [scalars[linearize(place, source.shape)] for place in wrapped])


@fold(vector.FromElements)
def fold_elements_put_back(op: vector.FromElements) -> Folded:
    """from_elements(to_elements(x)) -> x"""
    split = op.operands[0].defined_by(vector.ToElements)
    is_whole = split is not None and split.source.type is op.result.type and [*split.results] == op.operands
    return split.source if split and is_whole else None


@pattern(vector.FromElements)
def elements_as_broadcast(op: vector.FromElements, rewriter: Rewriter) -> bool:
    """from_elements(x, x, ...) -> broadcast(x)"""
    return len(set(op.operands)) == 1 and rewriter.replace(op, vector.Broadcast(op.operands[0], result=op.result.type))


@pattern(vector.FromElements)
def elements_as_shape_cast(op: vector.FromElements, rewriter: Rewriter) -> bool:
    """from_elements of the extracts, in order, of all of a part of x -> shape_cast(extract(x))"""
    head, count = op.operands[0].defined_by(vector.Extract), len(op.operands)
    if head is None or (start := static_position(head)) is None or head.source.type.is_scalable:
        return False
    shape = head.source.type.shape
    first = linearize(start, shape)
    depth = next((at for at in range(len(shape)) if math.prod(shape[at:]) == count), None)
    if depth is None or first % count:
        return False
    for number, element in enumerate(op.operands, first):
        extract = element.defined_by(vector.Extract)
        if extract is None or extract.source is not head.source or extract.position != delinearize(number, shape):
            return False
    part = rewriter.folded(vector.Extract(head.source, start[:depth]))
    return rewriter.replace(op, vector.ShapeCast(part, result=op.result.type))


@pattern(vector.Extract)
def extract_listed_elements(op: vector.Extract, rewriter: Rewriter) -> bool:
    """extract(from_elements(xs)) -> one of xs, or from_elements of some"""
    listed, position, type = op.source.defined_by(vector.FromElements), static_position(op), op.result.type
    if listed is None or position is None:
        return False
    first = linearize(position, op.source.type.shape)
    if not isinstance(type, VectorType):
        return rewriter.replace(op, listed.operands[first])
    return rewriter.replace(op, vector.FromElements(listed.operands[first : first + type.element_count], result=type))


@pattern(vector.Transpose)
def transpose_listed_elements(op: vector.Transpose, rewriter: Rewriter) -> bool:
    """transpose(from_elements(xs)) -> from_elements(xs in another order)"""
    listed, type = op.source.defined_by(vector.FromElements), op.result.type
    if listed is None or type.is_scalable:
        return False
    places = (
        [place[op.permutation.index(at)] for at in range(type.rank)] for place in product(*map(range, type.shape))
    )
    elements = [listed.operands[linearize(place, op.source.type.shape)] for place in places]
    return rewriter.replace(op, vector.FromElements(elements, result=type))
