"""Runs a kernel for waves of 64 lanes on NVIDIA's warps of 32, with each thread playing two lanes.

A thread's number has the bits `ggg qq`, and it plays the lanes `qq gg h g` for h = 0 and 1. It then holds just what
`mma.sync` wants of it for the transpose of a 16x16 MFMA, so two of those do the work with no shuffles.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from pyopt.dialects import amdgpu, arith, build, gpu, memref, nvgpu, scf, vector
from pyopt.dialects.nvgpu import WARP_SIZE
from pyopt.ir import (
    AffineExpr,
    Block,
    Builder,
    FloatType,
    FunctionLike,
    NumberType,
    Op,
    Value,
    VectorType,
    affine_symbols,
    bf16,
    constant_int,
    f16,
    f32,
    i1,
    i32,
    index,
    is_effect_free,
)
from pyopt.ir.blocks import inputs_of
from pyopt.passes.wave.gpu_rewrites import source_lane
from pyopt.passes.wave.lowering.vectors import concatenate

N = TypeVar("N", int, AffineExpr)
# A value in each of a thread's two lanes.
Pair = Sequence[Value]
_LANES = amdgpu.WAVE_SIZE
_HALVES = 0, 1
(_X,) = affine_symbols(1)


def _lane_of(thread: AffineExpr, half: int) -> AffineExpr:
    return thread % 4 * 16 + thread % WARP_SIZE // 8 * 4 + thread // 4 % 2 + 2 * half


def _thread_of(lane: N) -> N:
    return lane % _LANES // 16 + lane % 2 * 4 + lane % 16 // 4 * 8


def _half_of(lane: N) -> N:
    return lane // 2 % 2


class _Warp(Builder):
    """Builds the exchanges and products of a wave of 64 lanes."""

    thread: Value

    def computed(self, expr: AffineExpr, x: Value | None = None) -> Value:
        """With x for the symbol, or else the thread's id."""
        return build.index_value(self, build.apply(self, expr, [x or self.thread]))

    def holds(self, bit: AffineExpr, x: Value | None = None) -> Value:
        return self(arith.CmpI(self.computed(bit, x), build.constant(self, 1), predicate="eq"))

    def moved(self, value: Value, mode: str, offset: Value) -> Value:
        width = build.constant(self, WARP_SIZE, i32)
        return self.insert(gpu.Shuffle(value, build.convert(self, offset, i32), width, mode=mode)).shuffled

    def shuffle(self, op: gpu.Shuffle, values: Pair, offsets: Pair, widths: Pair) -> list[Pair]:
        offset = constant_int(op.offset)
        if op.mode == "xor" and offset is not None and 0 <= offset < _LANES and not op.valid.users:
            mask, swapped = _thread_of(offset), values[:: -1 if _half_of(offset) else 1]
            moved = [self.moved(each, "xor", build.constant(self, mask, i32)) for each in swapped] if mask else swapped
            return [moved, [build.constant(self, 1, i1)] * 2]
        moved, valid = [], []
        for half in _HALVES:
            lane, amount = self.computed(_lane_of(_X, half)), build.convert(self, offsets[half], index)
            source = source_lane(self, op, lane, amount)
            first, second = (self.moved(each, "idx", self.computed(_thread_of(_X), source)) for each in values)
            moved.append(self(arith.Select(self.holds(_half_of(_X), source), second, first)))
            valid.append(self(arith.CmpI(source, build.convert(self, widths[half], index), predicate="ult")))
        return [moved, valid]

    def part(self, value: Value, first: int, count: int) -> Value:
        is_all = count == value.type.expect(VectorType).element_count
        return value if is_all else self(vector.Shuffle(value, value, mask=range(first, first + count)))

    def registers(self, rows: Sequence[Value]) -> Value:
        row = rows[0].type.expect(VectorType)
        whole = build.constant(self, 0, VectorType((len(rows), *row.shape), row.element))
        for at, each in enumerate(rows):
            whole = self(vector.Insert(each, whole, [at]))
        return whole

    def product_16(self, a: Pair, b: Pair, c: Pair) -> Pair:
        """The MFMA's columns are the rows here, and each lane's part of `a` gives half of the MFMA's rows."""
        type = a[0].type.expect(VectorType)
        length = nvgpu.register_length(type.element.expect(NumberType))
        step = min(type.element_count, 2 * length)
        sums = [self.registers([self.part(each, 2 * half, 2) for each in c]) for half in _HALVES]
        for first in range(0, type.element_count, step):
            starts = range(first, first + step, length)
            rows = self.registers([self.part(each, start, length) for start in starts for each in b])
            for half in _HALVES:
                columns = self.registers([self.part(a[half], start, length) for start in starts])
                sums[half] = self(
                    nvgpu.MmaSync(
                        rows,
                        columns,
                        sums[half],
                        shape=(16, 8, 4 * step),
                        is_tf32=type.element is f32,
                        result=sums[half].type,
                    )
                )
        quarters = [[self(vector.Extract(each, [half])) for each in sums] for half in _HALVES]
        return [self(vector.Shuffle(*each, mask=range(4))) for each in quarters]

    def product_32(self, a: Pair, b: Pair, c: Pair) -> Pair:
        """As 16x16 products on shuffled factors. Each serves the lanes that hold one half of the columns."""
        lane, count = _lane_of(_X, 0), a[0].type.expect(VectorType).element_count
        is_right = self.holds(_X % 2)

        def rows(values: Pair, row: AffineExpr) -> Pair:
            """Four lanes share a row here and two there, so each takes half of what one has, or else all or none."""
            source = self.computed(_thread_of(row + lane // 32 * 32))
            whole = [self.moved(each, "idx", source) for each in values]
            if count == 4:
                return [self(arith.Select(is_right, build.constant(self, 0, each.type), each)) for each in whole]
            return [
                self(arith.Select(is_right, *[self.part(each, at, count // 2) for at in (count // 2, 0)]))
                for each in whole
            ]

        columns, sums = [rows(b, lane % 16 + first) for first in (0, 16)], []
        for group in range(4):
            factor = rows(a, lane % 16 // 8 * 4 + lane % 4 + 8 * group)
            left, right = (
                self.product_16(factor, each, [self.part(own, 4 * group, 4) for own in c]) for each in columns
            )
            sums.append([self(arith.Select(is_right, right[half], left[half])) for half in _HALVES])
        return [concatenate(self, parts) for parts in zip(*sums, strict=True)]

    def multiply(self, op: amdgpu.MatrixOp, a: Pair, b: Pair, c: Pair, *scales: Pair) -> list[Pair]:
        op.check(not scales, "has no counterpart on NVIDIA's GPUs; multiply by the scales first, and use wave.mma")
        element, type = op.a.type.scalar, op.a.type
        fits = isinstance(type, VectorType) and type.element_count >= 4 and type is op.b.type
        op.check(op.is_plain and fits, "has no counterpart on NVIDIA's GPUs in this form")
        product = self.product_16 if op.m == 16 else self.product_32
        if not isinstance(element, FloatType):
            # mma.sync saturates where an MFMA wraps, but the products alone are too small to overflow.
            products = product(a, b, [build.constant(self, 0, op.c.type)] * 2)
            return [[self(arith.AddI(*each)) for each in zip(c, products, strict=True)]]
        # f16 holds every smaller float exactly. tf32 does so for bf16, which mlir-opt's mma.sync does not take.
        a, b = ([build.convert(self, each, f32 if element is bf16 else f16) for each in pair] for pair in (a, b))
        return [product(a, b, c)]


def _acts_alike(op: Op) -> bool:
    """Whether once is enough, when both lanes have the same operands."""
    is_shared = isinstance(op, memref.Alloc) and gpu.is_shared(op.result.type)
    return is_shared or isinstance(op, gpu.Barrier | memref.Load | vector.AccessOp) or is_effect_free(op)


class _Pairing(_Warp):
    """Copies each op once for each lane, or once if both would do the same."""

    def __init__(self, function: FunctionLike) -> None:
        super().__init__(function.loc)
        self._copies: tuple[dict[Any, Any], dict[Any, Any]] = {}, {}

    def _pair(self, value: Value) -> Pair:
        return [copies.get(value, value) for copies in self._copies]

    def _flat(self, values: Sequence[Value]) -> list[Value]:
        return [each for value in values for each in self._pair(value)]

    def _bind(self, values: Sequence[Value], flat: Sequence[Value]) -> None:
        for half, copies in enumerate(self._copies):
            copies.update(zip(values, flat[half::2], strict=True))

    def _is_uniform(self, values: Sequence[Value]) -> bool:
        return all(len(set(self._pair(value))) == 1 for value in values)

    def copy(self, ops: Sequence[Op]) -> None:
        for op in ops:
            self.loc = op.loc
            if isinstance(op, gpu.Shuffle | amdgpu.MatrixOp):
                pairs = [*map(self._pair, op.operands)]
                results = self.shuffle(op, *pairs) if isinstance(op, gpu.Shuffle) else self.multiply(op, *pairs)
                self._bind(op.results, [each for pair in results for each in pair])
            elif isinstance(op, gpu.IdOp) and (ids := self._ids(op)):
                self._bind(op.results, ids)
            elif isinstance(op, scf.For) and self._is_uniform(op.operands[:3]):
                self._loop(op)
            elif isinstance(op, scf.If) and self._is_uniform(op.operands):
                self._choice(op)
            else:
                self._copy_whole(op)

    def _ids(self, op: gpu.IdOp) -> Pair:
        """Nothing for one that is the same in a thread as in its lanes."""
        if isinstance(op, gpu.LaneId) or (isinstance(op, gpu.ThreadId) and op.dimension == "x"):
            first = _X // WARP_SIZE * (_LANES if isinstance(op, gpu.ThreadId) else 0)
            return [self.computed(_lane_of(_X, half) + first) for half in _HALVES]
        is_same = isinstance(op, gpu.ThreadId | gpu.BlockId | gpu.GridDim | gpu.SubgroupId | gpu.NumSubgroups)
        op.check(is_same, "cannot be used where each thread plays two lanes")
        return ()

    def _copy_whole(self, op: Op) -> None:
        for inner in op.walk()[1:]:
            is_together = isinstance(inner, gpu.Barrier | gpu.Shuffle | amdgpu.MatrixOp)
            inner.check(
                not is_together, "is under a condition that may differ between the two lanes that a thread plays"
            )
        first = self.clone(op, self._copies[0])
        is_once = self._is_uniform(inputs_of(op)) and (op.is_terminator or _acts_alike(op))
        second = first if is_once else self.clone(op, self._copies[1])
        self._copies[1].update(zip(op.results, second.results, strict=True))

    def _body(self, block: Block) -> list[Value]:
        self.copy(block.ops[:-1])
        return self._flat(block.terminator.operands)

    def _loop(self, op: scf.For) -> None:
        bounds, (counter, *carried) = [self._pair(each)[0] for each in op.operands[:3]], op.regions[0].args
        with build.loop_nest(self, [build.Range(*bounds)], self._flat(op.operands[3:])) as nest:
            nest.loops[0].attrs.update(op.attrs)
            self._bind([counter, *carried], [*nest.counters * 2, *nest.carried])
            nest.carried = self._body(op.regions[0].block)
        self._bind(op.results, nest.results)

    def _choice(self, op: scf.If) -> None:
        then, otherwise = (lambda side=side: self._body(side.block) if side.blocks else [] for side in op.regions)
        self._bind(op.results, build.if_else(self, self._pair(op.operands[0])[0], then, otherwise))


def pair_lanes(function: FunctionLike) -> None:
    """Its reductions must be shuffles already."""
    function.check(len(function.body.blocks) == 1, "needs structured control flow for each thread to play two lanes")
    body, pairing = function.body.block, _Pairing(function)
    for each in reversed(function.find(gpu.IdOp)):
        body.insert(each.detach(), body.first)
    old = body.ops
    pairing.thread = pairing.at_end(body)(gpu.ThreadId(dimension="x"))
    pairing.copy(old)
    for op in reversed(old):
        op.erase()
