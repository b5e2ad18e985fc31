"""The matrix instructions, with their lane layouts, for threads that run in lockstep."""

from __future__ import annotations

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import amdgpu
from pyopt.dialects.amdgpu import SCALE_RUN, WAVE_SIZE
from pyopt.dialects.gpu.simulate import barrier
from pyopt.execute import Array, CannotRun, fit_array
from pyopt.execute.grid import Grid, simulate
from pyopt.ir import FloatType, NumberType, Value, f64

simulate(amdgpu.LdsBarrier)(barrier)


def _input_places(op: amdgpu.MatrixOp, value: Value) -> tuple[Data, Data]:
    """The row, and the position along K, of each element of each lane."""
    count = op.m * op.k // WAVE_SIZE
    lane, element = np.indices((WAVE_SIZE, count))
    # At 16x16x128, a lane holds 8-bit numbers as two runs, half of K apart.
    run = count // 2 if (op.k, value.type.scalar.expect(NumberType).width) == (128, 8) else count
    return lane % op.m, element // run * (op.k // 2) + lane // op.m * run + element % run


def _sum_places(op: amdgpu.MatrixOp) -> tuple[Data, Data]:
    """The row and the column of each element of each lane."""
    lane, element = np.indices((WAVE_SIZE, op.m * op.n // WAVE_SIZE))
    return 4 * (element // 4 * (WAVE_SIZE // op.n) + lane // op.n) + element % 4, lane % op.n


def _matrices(value: Value, held: Array, places: tuple[Data, Data]) -> Data:
    """One for each wave."""
    data, (rows, columns) = held.defined(), places
    if data.size != len(data) * rows.shape[1]:
        raise CannotRun(f"cannot be run on '{value.type}' with this shape")
    dtype = np.float64 if isinstance(value.type.scalar, FloatType) else np.int64
    matrices = np.zeros((len(data) // WAVE_SIZE, rows.max() + 1, columns.max() + 1), dtype)
    matrices[:, rows, columns] = data.reshape(len(matrices), WAVE_SIZE, -1).astype(dtype)
    return matrices


def _scales(op: amdgpu.ScaledMfma, held: Array, at: int) -> Data:
    """One for each element of each wave's matrix."""
    data = held.defined()
    own = (data[:, at] if data.ndim > 1 else data).astype(np.float64)
    return np.repeat(own.reshape(-1, WAVE_SIZE // op.m, op.m).swapaxes(1, 2), SCALE_RUN, axis=2)


@simulate(amdgpu.MatrixOp)
def _multiply(op: amdgpu.MatrixOp, grid: Grid, lhs: Array, rhs: Array, acc: Array, *scales: Array) -> Array:
    if grid.threads.together("wave") != WAVE_SIZE:
        raise CannotRun(f"needs waves of {WAVE_SIZE} threads")
    is_modified = isinstance(op, amdgpu.Mfma) and (op.blocks != 1 or op.cbsz or op.blgp != "none")
    if is_modified or op.m != op.n or op.m < 16 or op.c.type.scalar is f64:
        raise CannotRun("cannot be run: only one square block of f32 or i32 sums, with no lane modifiers, is supported")
    a, b = (_matrices(value, held, _input_places(op, value)) for value, held in ((op.a, lhs), (op.b, rhs)))
    if isinstance(op, amdgpu.ScaledMfma):
        a, b = a * _scales(op, scales[0], op.scale_index_a), b * _scales(op, scales[1], op.scale_index_b)
    rows, columns = _sum_places(op)
    sums = _matrices(op.c, acc, (rows, columns)) + a @ b.swapaxes(1, 2)
    return Array(fit_array(sums[:, rows, columns].reshape(acc.shape), op.c.type.scalar))
