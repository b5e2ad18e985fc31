"""The matrix instructions, by the lane layouts of AMD's manuals."""

from __future__ import annotations

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import amdgpu
from pyopt.dialects.amdgpu import SCALE_RUN, WAVE_SIZE
from pyopt.dialects.gpu.fragments import Places, product, require_waves
from pyopt.execute import Array, CannotRun, UndefinedBehaviour
from pyopt.execute.grid import Grid, simulate
from pyopt.ir import NumberType, Type, Value, f64

_WMMA_LANES, _WMMA_SIZE = 32, 16


def _input_places(op: amdgpu.MatrixOp, value: Value) -> Places:
    """The row, and the position along K."""
    count = op.m * op.k // WAVE_SIZE
    lane, element = np.indices((WAVE_SIZE, count))
    # A lane holds 32 numbers of 8 bits as two runs, half of K apart.
    run = count // 2 if (count, value.type.scalar.expect(NumberType).width) == (32, 8) else count
    return lane % op.m, element // run * (op.k // 2) + lane // op.m * run + element % run


def _sum_places(op: amdgpu.MatrixOp) -> Places:
    lane, element = np.indices((WAVE_SIZE, op.m * op.n // WAVE_SIZE))
    return 4 * (element // 4 * (WAVE_SIZE // op.n) + lane // op.n) + element % 4, lane % op.n


def _scaled(op: amdgpu.ScaledMfma, data: Data, places: Places, scales: Array, at: int) -> Data:
    """Lane l gives the scale of row l mod M, for the run l / M along K."""
    own, (rows, columns) = scales.defined(), places
    by_lane = (own[:, at] if own.ndim > 1 else own).astype(np.float64).reshape(-1, WAVE_SIZE)
    return np.asarray(data.astype(np.float64) * by_lane[:, columns // SCALE_RUN * op.m + rows].reshape(data.shape))


@simulate(amdgpu.MatrixOp)
def _multiply(op: amdgpu.MatrixOp, grid: Grid, lhs: Array, rhs: Array, acc: Array, *scales: Array) -> Array:
    require_waves(grid, WAVE_SIZE)
    if not op.is_plain or op.c.type.scalar is f64:
        raise CannotRun("cannot be run: only one square block of f32 or i32 sums, with no lane modifiers, is supported")
    a, b = (lhs.defined(), _input_places(op, op.a)), (rhs.defined(), _input_places(op, op.b))
    if isinstance(op, amdgpu.ScaledMfma):
        if op.m * op.k != WAVE_SIZE * SCALE_RUN:
            raise CannotRun("cannot be run: the hardware has only the shapes 16x16x128 and 32x32x64")
        a, b = (
            (_scaled(op, *a, scales[0], op.scale_index_a), a[1]),
            (_scaled(op, *b, scales[1], op.scale_index_b), b[1]),
        )
    return product(a, b, (acc.defined(), _sum_places(op)), op.c.type.scalar)


def wave32_product(grid: Grid, k: int, a: Data, b: Data, c: Data, element: Type) -> Array:
    """On RDNA 3 a lane holds a whole row of a factor, and every other row of the sum. Later it holds half of each."""
    require_waves(grid, _WMMA_LANES)
    lane, along = np.indices((_WMMA_LANES, a.shape[1]))
    sum_lane, row = np.indices((_WMMA_LANES, _WMMA_SIZE // 2))
    if a.shape[1] == k:
        halves = [np.ascontiguousarray(each).view(np.uint8).reshape(len(a) // _WMMA_LANES, 2, -1) for each in (a, b)]
        if any((each[:, 0] != each[:, 1]).any() for each in halves):
            raise UndefinedBehaviour("needs lanes 16 to 31 to hold the same factors as lanes 0 to 15")
        row = 2 * row + sum_lane // _WMMA_SIZE
    elif 2 * a.shape[1] == k:
        # The order along K is the same in both factors, so it does not change the product.
        along, row = along + lane // _WMMA_SIZE * (k // 2), row + sum_lane // _WMMA_SIZE * (_WMMA_SIZE // 2)
    else:
        raise CannotRun(f"cannot be run: only the layouts for waves of {_WMMA_LANES} threads are supported")
    places = lane % _WMMA_SIZE, along
    return product((a, places), (b, places), (c, (row, sum_lane % _WMMA_SIZE)), element)


@simulate(amdgpu.Wmma)
def _multiply_in_wave32(op: amdgpu.Wmma, grid: Grid, lhs: Array, rhs: Array, acc: Array) -> Array:
    if op.clamp or op.subword_offset:
        raise CannotRun("cannot be run with 'clamp' or 'subwordOffset'")
    factors = []
    for value, held, is_marked in ((op.a, lhs, op.unsigned_a), (op.b, rhs, op.unsigned_b)):
        data, element = held.defined(), value.type.scalar.expect(NumberType)
        is_unsigned = data.dtype.kind in "iu" and {"s": False, "u": True}.get(str(element)[0], is_marked)
        factors.append(data.astype(np.int64) % (1 << element.width) if is_unsigned else data)
    return wave32_product(grid, op.k, factors[0], factors[1], acc.defined(), op.c.type.scalar)
