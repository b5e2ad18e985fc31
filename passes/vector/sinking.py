"""Patterns that do arithmetic before a broadcast or a transpose, and on no more lanes than are used."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import arith, build, vector
from pyopt.dialects.vector import dims_of, vector_or_scalar
from pyopt.ir import DenseAttr, Elementwise, NumberType, Op, Type, Value, VectorType, constant_of, index, uniform_number
from pyopt.rewrite import Patterns, Rewriter

sink_patterns = Patterns()
sink_access_patterns = Patterns()


def is_lanewise(op: Op) -> bool:
    """Whether it is elementwise, with one result, and on vectors alone."""
    is_on_vectors = all(isinstance(type, VectorType) for type in (*op.operand_types, *op.result_types))
    return isinstance(op, Elementwise) and len(op.results) == 1 and not op.regions and is_on_vectors


def on_other_lanes(op: Op, b: Rewriter, operands: Sequence[Value]) -> Value[Any]:
    """The same arithmetic, on operands of another shape."""
    return b(op.remade(operands, [vector_or_scalar(dims_of(operands[-1].type), op.result.type.scalar)]))


def _splat_as(b: Rewriter, value: Value, like: Type) -> Value:
    type, number = vector_or_scalar(dims_of(like), value.type.scalar), uniform_number(constant_of(value))
    assert number is not None
    return b(arith.Constant(value=DenseAttr.of(type, [number.value]) if isinstance(type, VectorType) else number))


def _is_splat(value: Value) -> bool:
    return uniform_number(constant_of(value)) is not None


@sink_patterns(Elementwise)
def compute_before_transpose(op: Op, b: Rewriter) -> bool:
    """op(transpose(a), transpose(b)) -> transpose(op(a, b))"""
    transposes = [each.op for each in op.operands if isinstance(each.op, vector.Transpose)]
    orders = {each.permutation for each in transposes}
    if len(orders) != 1 or not is_lanewise(op):
        return False
    if not all(each.op in transposes or constant_of(each) for each in op.operands):
        return False
    (order,) = orders
    back = [order.index(at) for at in range(len(order))]
    operands = [
        each.op.operands[0] if each.op in transposes else b(vector.Transpose(each, back)) for each in op.operands
    ]
    return b.replace(op, vector.Transpose(on_other_lanes(op, b, operands), order))


@sink_patterns(Elementwise)
def compute_before_broadcast(op: Op, b: Rewriter) -> bool:
    """op(broadcast(a), broadcast(b)) -> broadcast(op(a, b))"""
    sources = {each: each.op.source for each in op.operands if isinstance(each.op, vector.Broadcast)}
    if len({tuple(dims_of(each.type)) + (isinstance(each.type, VectorType),) for each in sources.values()}) != 1:
        return False
    like = next(iter(sources.values())).type
    if not is_lanewise(op) or not all(each in sources or _is_splat(each) for each in op.operands):
        return False
    if not dims_of(like) and (isinstance(like, VectorType) or isinstance(op, vector.FMA)):
        return False
    operands = [sources.get(each) or _splat_as(b, each, like) for each in op.operands]
    return b.replace(op, vector.Broadcast(on_other_lanes(op, b, operands), result=op.result.type))


@sink_patterns(vector.Extract)
def compute_after_extract(op: vector.Extract, b: Rewriter) -> bool:
    """extract(op(a, b)) -> op(extract(a), extract(b)), where nothing else uses the other lanes"""
    source = op.source.op
    if source is None or not is_lanewise(source) or isinstance(source, vector.FMA) or not op.source.has_one_use:
        return False
    is_plain = op.result.type is vector.part_type(op.source.type, len(op.position))
    if len(op.operands) > 1 or -1 in op.position or not is_plain:
        return False
    if len(set(source.operand_types)) > 1 or op.result.type is op.source.type:
        return False
    b.at(source)
    return b.replace(op, on_other_lanes(source, b, [b(vector.Extract(each, op.position)) for each in source.operands]))


@sink_access_patterns(vector.Extract)
def load_only_what_is_extracted(op: vector.Extract, b: Rewriter) -> bool:
    load, whole = op.source.defined_by(vector.Load), op.source.type
    if load is None or not op.source.has_one_use or whole.is_scalable or load.base.type.element is not whole.element:
        return False
    is_bytes = whole.element is index or (isinstance(whole.element, NumberType) and whole.element.width % 8 == 0)
    rooms = load.base.type.shape[-whole.rank :]
    fits = all(size <= (room or size) for size, room in zip(whole.shape, rooms, strict=False))
    # At a position outside the vector an extract is poison, but a load would be undefined.
    known = all(isinstance(at, int) and at >= 0 for at in op.position)
    if not (is_bytes and fits and known) or op.result.type is not vector.part_type(whole, len(op.position)):
        return False
    indices = [*load.indices]
    b.at(load)
    for dim, step in enumerate(op.position, len(indices) - whole.rank):
        indices[dim] = (
            indices[dim] if step == 0 else b(arith.AddI(indices[dim], build.index_value(b, step), overflow=["nsw"]))
        )
    if isinstance(op.result.type, VectorType):
        return b.replace(op, vector.Load(load.base, indices, result=op.result.type))
    return b.replace(op, build.load(b, load.base, indices))


@sink_access_patterns(vector.Store)
def store_one_lane(op: vector.Store, b: Rewriter) -> bool:
    """store(broadcast(x)) -> store(x), for a vector of one element"""
    type, repeat = op.vector_type, op.value.defined_by(vector.Broadcast)
    if repeat is None or type.element_count != 1 or type.is_scalable or not op.value.has_one_use:
        return False
    if op.base.type.element is not type.element:
        return False
    if isinstance(repeat.source.type, VectorType):
        b.insert(vector.Store(repeat.source, op.base, op.indices))
    else:
        build.store(b, repeat.source, op.base, op.indices)
    return b.erase(op)
