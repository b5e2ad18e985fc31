"""Replaces the ops that upstream's `convert-gpu-to-rocdl` and `convert-gpu-to-nvvm` cannot lower on their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import reduce
from typing import Any

from pyopt.dialects import affine, arith, build, gpu, llvm, math, memref, vector, wave
from pyopt.dialects.arith.divisions import expand_division
from pyopt.ir import (
    AffineMap,
    Builder,
    DenseAttr,
    IntegerType,
    MemRefType,
    NumberType,
    Op,
    Value,
    VectorType,
    affine_symbols,
    i32,
    require,
)
from pyopt.rewrite import Converter, Lowerings, Replacement, convert

_WORD = 32


class _Reductions:
    """As shuffles, for one shape of workgroup and wave."""

    def __init__(self, block: wave.Triple, lanes: int) -> None:
        self.block, self.lanes = block, lanes

    def _butterfly(self, b: Builder, op: gpu.SubgroupReduce | gpu.AllReduce) -> Value:
        """After each step, twice as many lanes hold the same partial result."""
        lanes, total = self.lanes, op.value
        require(lanes & (lanes - 1) == 0, f"the wave size {lanes} is not a power of two")
        width = build.constant(b, lanes, i32)
        for step in range(lanes.bit_length() - 1):
            partner = b.insert(gpu.Shuffle(total, build.constant(b, 1 << step, i32), width, mode="xor"))
            total = _combine(b, op, total, partner.shuffled)
        return total

    def wave_reduction(self, op: gpu.SubgroupReduce, c: Converter) -> Value:
        require(op.cluster_size is None, "clusters are not supported")
        return self._butterfly(c, op)

    def workgroup_reduction(self, op: gpu.AllReduce, c: Converter) -> Value:
        """Each wave leaves its part in shared memory, and every thread combines the parts."""
        x, y, z = self.block
        waves, rest = divmod(x * y * z, self.lanes)
        require(not rest, f"the workgroup is not a whole number of waves of {self.lanes}")
        own = self._butterfly(c, op)
        if waves == 1:
            return own
        parts = build.empty(c, MemRefType((waves,), own.type, None, gpu.WORKGROUP))
        tx, ty, tz = affine_symbols(3)
        ids = [c(gpu.ThreadId(dimension=axis)) for axis in gpu.AXES]
        slot = c(affine.Apply.of(AffineMap.of(0, [(tx + ty * x + tz * (x * y)) // self.lanes], 3), ids))
        # In a loop, another wave may still be reading the parts of the last trip.
        c.insert(gpu.Barrier())
        c.insert(memref.Store(own, parts, [slot]))
        c.insert(gpu.Barrier())
        loaded = [build.load(c, parts, [at]) for at in range(waves)]
        return reduce(lambda left, right: _combine(c, op, left, right), loaded)


def source_lane(b: Builder, op: gpu.Shuffle, own: Value, offset: Value) -> Value:
    step = {"xor": arith.XOrI, "up": arith.SubI, "down": arith.AddI}.get(op.mode)
    return b(step(own, offset)) if step else offset


def _shuffle_words(op: gpu.Shuffle, c: Converter) -> Sequence[Value]:
    """The hardware exchanges one 32-bit word."""
    type, element = op.value.type, op.value.type.scalar.expect(NumberType)
    bits, validity = IntegerType(element.width), list[Value]()

    def exchanged(word: Value) -> Value:
        moved = c.insert(gpu.Shuffle(word, op.offset, op.width, mode=op.mode))
        validity.append(moved.valid)
        return moved.shuffled

    def moved(number: Value) -> Value:
        number = number if element is bits else c(arith.Bitcast(number, result=bits))
        if element.width > _WORD:
            require(element.width % _WORD == 0, f"'{element}' is not a whole number of words")
            words = c(
                vector.Bitcast(c(vector.FromElements.of([number])), result=VectorType((element.width // _WORD,), i32))
            )
            words = c(vector.FromElements.of([exchanged(word) for word in _elements(c, words)]))
            number = c(vector.Extract(c(vector.Bitcast(words, result=VectorType((1,), bits))), [0]))
        elif element.width < _WORD:
            number = c(arith.TruncI(exchanged(c(arith.ExtUI(number, result=i32))), result=bits))
        else:
            number = exchanged(number)
        return number if element is bits else c(arith.Bitcast(number, result=element))

    if not isinstance(type, VectorType):
        return moved(op.value), validity[0]
    return c(vector.FromElements.of([moved(each) for each in _elements(c, op.value)])), validity[0]


def _combine(b: Builder, op: gpu.SubgroupReduce | gpu.AllReduce, left: Value, right: Value) -> Value:
    require(op.kind, "a reduction with a body is not supported")
    return build.combine(b, op.kind or "", left, right)


def _elements(b: Builder, row: Value) -> list[Value]:
    return [b(vector.Extract(row, [at])) for at in range(row.type.expect(VectorType).element_count)]


def _transferred(op: vector.TransferRead | vector.TransferWrite, b: Builder) -> list[tuple[list[Value], Value | None]]:
    """For each element of a 1-D transfer, its indices and whether it is accessed; None if it always is."""
    type, (along, *rest) = op.base.type, op.permutation_map.positions or (None,)
    require(
        isinstance(type, MemRefType) and along is not None and not rest, "only a row or column of a memref is supported"
    )
    assert along is not None
    places = []
    for at in range(op.vector_type.element_count):
        indices = list(op.indices)
        indices[along] = b(arith.AddI(indices[along], build.constant(b, at)))
        enabled = b(vector.Extract(op.mask, [at])) if op.mask else None
        if not op.in_bounds[0]:
            size = b(memref.Dim(op.base, build.constant(b, along)))
            inside = b(arith.CmpI(indices[along], size, predicate="slt"))
            enabled = b(arith.AndI(enabled, inside)) if enabled else inside
        places.append((indices, enabled))
    return places


def _read_elements(op: vector.TransferRead, c: Converter) -> Op:
    def element(indices: list[Value], enabled: Value | None) -> Value:
        if enabled is None:
            return build.load(c, op.base, indices)
        return build.if_else(c, enabled, lambda: [build.load(c, op.base, indices)], lambda: [op.padding])[0]

    return vector.FromElements.of([element(*place) for place in _transferred(op, c)])


def _write_elements(op: vector.TransferWrite, c: Converter) -> Sequence[Value]:
    for (indices, enabled), element in zip(_transferred(op, c), _elements(c, op.value), strict=True):
        with build.if_then(c, enabled) if enabled else nullcontext():
            build.store(c, element, op.base, indices)
    return []


def _extract_by_shuffle(op: vector.ExtractStridedSlice, c: Converter) -> Op:
    return vector.Shuffle(op.source, op.source, mask=range(op.offsets[0], op.offsets[0] + op.sizes[0]))


def _insert_by_shuffle(op: vector.InsertStridedSlice, c: Converter) -> Op:
    (offset, *_), part, whole = op.offsets, op.value.type.shape[0], op.dest.type.shape[0]
    mask = [whole + at - offset if offset <= at < offset + part else at for at in range(whole)]
    return vector.Shuffle(op.dest, op.value, mask=mask)


def _splat_from_scalar(op: vector.Broadcast, c: Converter) -> Op:
    return vector.Broadcast(
        c(vector.Extract(op.source, [0] * op.source.type.expect(VectorType).rank)), result=op.result.type
    )


_RULES: dict[type[Op], Callable[[Any, Converter], Replacement]] = {
    # Lowered as a math op, it would call a vendor's library.
    math.Exp2: lambda op, c: llvm.CallIntrinsic(op.operands, intrin="llvm.exp2", output=op.result.type),
    gpu.Shuffle: _shuffle_words,
    arith.FloorDivSI: expand_division,
    arith.CeilDivSI: expand_division,
    vector.Step: lambda op, c: arith.Constant(value=DenseAttr.of(op.result.type, range(op.result.type.element_count))),
    vector.Broadcast: _splat_from_scalar,
    vector.TransferRead: _read_elements,
    vector.TransferWrite: _write_elements,
    vector.ExtractStridedSlice: _extract_by_shuffle,
    vector.InsertStridedSlice: _insert_by_shuffle,
}


def expand_reductions(function: Op, block: wave.Triple, lanes: int) -> None:
    reductions, rules = _Reductions(block, lanes), Lowerings()
    rules.add(gpu.SubgroupReduce, reductions.wave_reduction)
    rules.add(gpu.AllReduce, reductions.workgroup_reduction)
    convert(function, rules, lambda op: isinstance(op, gpu.ReduceOp))


def rewrite_for_gpu(function: Op, by_words: bool) -> None:
    """With `by_words`, every shuffle is left with one i32."""

    def is_illegal(op: Op) -> bool:
        match op:
            case gpu.Shuffle():
                return by_words and op.value.type is not i32
            case vector.Broadcast():
                return isinstance(op.source.type, VectorType) and op.source.type.element_count == 1
            case vector.ExtractStridedSlice() | vector.InsertStridedSlice():
                return op.result.type.rank == 1
        return type(op) in _RULES

    rules = Lowerings()
    for kind, rule in _RULES.items():
        rules.add(kind, rule)
    convert(function, rules, is_illegal)
