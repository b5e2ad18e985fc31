"""The ops that make, split and join a thread's vectors."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import arith, build, vector, wave
from pyopt.ir import (
    Builder,
    DenseAttr,
    FloatAttr,
    IntegerAttr,
    IRError,
    Op,
    Value,
    VectorType,
    constant_of,
    index,
    require,
)
from pyopt.passes.wave.layouts import element_coordinates
from pyopt.passes.wave.lowering.rules import compute, lowerings, vector_type
from pyopt.rewrite import Converter


def concatenate(b: Builder, parts: Sequence[Value]) -> Value:
    lengths = [vector_type(part).element_count for part in parts]
    if len(parts) == 1:
        return parts[0]
    if max(lengths) == 1:
        return b(vector.FromElements.of([b(vector.Extract(part, [0])) for part in parts]))
    whole, offset = build.constant(b, 0, VectorType((sum(lengths),), parts[0].type.scalar)), 0
    for part, length in zip(parts, lengths, strict=True):
        whole, offset = b(vector.InsertStridedSlice(part, whole, [offset])), offset + length
    return whole


def _require_type(value: Value, op: Op) -> Value:
    require(value.type is op.result.type, f"it gives '{value.type}', not '{op.result.type}'")
    return value


@lowerings(wave.Register)
def lower_register(op: wave.Register, c: Converter) -> Op:
    type, number = vector_type(op.result), constant_of(op.init)
    if isinstance(number, IntegerAttr | FloatAttr):
        return arith.Constant(value=DenseAttr.of_attrs(type, [number]))
    return vector.Broadcast(op.init, result=type)


@lowerings(wave.Permute)
def lower_permute(op: wave.Permute, c: Converter) -> Value:
    return _require_type(op.value, op)


@lowerings(wave.Broadcast)
def lower_broadcast(op: wave.Broadcast, c: Converter) -> Op | Value:
    if op.value.type is op.result.type:
        return op.value
    require(vector_type(op.value).element_count == 1, f"cannot repeat '{op.value.type}' to '{op.result.type}'")
    return vector.Broadcast(op.value, result=op.result.type)


@lowerings(wave.Bitcast)
def lower_bitcast(op: wave.Bitcast, c: Converter) -> Op:
    require(index not in (op.value.type.scalar, op.result.type.scalar), "index elements have no fixed bits")
    return vector.Bitcast(op.value, result=vector_type(op.result))


@lowerings(wave.Extract)
def lower_extract(op: wave.Extract, c: Converter) -> Op:
    position, length = op.position.exprs[0], vector_type(op.value).element_count
    known = position.value(wave.hyperparameters_of(op).values)
    require(known is None or 0 <= known < length, f"position {known} is outside the {length} elements of the thread")
    return vector.Broadcast(c(vector.Extract(op.value, [compute(c, op, position)])), result=op.result.type)


@lowerings(wave.ExtractSlice)
def lower_extract_slice(op: wave.ExtractSlice, c: Converter) -> Value:
    require(len(op.offset.results) == 1, "a thread's vector has one dimension")
    offset, size, stride = (each.exprs[0].evaluate({}) for each in (op.offset, op.size, op.stride))
    length = vector_type(op.value).element_count
    fits = offset >= 0 and size > 0 and stride > 0 and offset + (size - 1) * stride < length
    require(fits, f"the slice is not within the {length} elements of the thread")
    if stride == 1:
        return _require_type(c(vector.ExtractStridedSlice(op.value, [offset], [size])), op)
    return _require_type(c(vector.Shuffle(op.value, op.value, mask=range(offset, offset + size * stride, stride))), op)


@lowerings(wave.Reshape)
def lower_reshape(op: wave.Reshape, c: Converter) -> Op | Value:
    if len(op.sources) > 1:
        return _require_type(concatenate(c, op.sources), op)
    length = vector_type(op.result).element_count
    return vector.ExtractStridedSlice(op.sources[0], [op.logical_slice * length], [length])


@lowerings(wave.SelfIndex)
def lower_self_index(op: wave.SelfIndex, c: Converter) -> Op:
    own, hyperparameters = op.index_of(op.result) or {}, wave.hyperparameters_of(op)
    mapping, lanes = own.get(op.dim), vector_type(op.result).with_scalar(index)
    if mapping is None or mapping.start is None:
        raise IRError(f"it needs an index with a start along {op.dim}")
    if wave.GPR_NUM in mapping.start.symbols:
        starts = [element_coordinates(own, hyperparameters, at)[op.dim] for at in range(lanes.element_count)]
        return arith.IndexCast(
            c(vector.FromElements.of([compute(c, op, each) for each in starts])), result=op.result.type
        )
    start = compute(c, op, mapping.start)
    steps: Value = c(vector.Step(result=lanes))
    start = c(vector.Broadcast(start, result=lanes))
    stride = mapping.stride.evaluate(hyperparameters.values) if mapping.stride else 1
    if stride != 1:
        steps = c(arith.MulI(steps, c(vector.Broadcast(build.constant(c, stride), result=lanes))))
    return arith.IndexCast(c(arith.AddI(start, steps)), result=op.result.type)
