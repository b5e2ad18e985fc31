"""The matrix instructions, with their lane layouts, for threads that run in lockstep."""

from __future__ import annotations

import numpy as np

from pyopt.dialects import amdgpu
from pyopt.dialects.amdgpu import SCALE_RUN, WAVE_SIZE
from pyopt.dialects.gpu.simulate import barrier
from pyopt.execute import Array, CannotRun, fit_array
from pyopt.execute.grid import Threads, simulate
from pyopt.execute.values import Data
from pyopt.ir import FloatType, NumberType, Value, VectorType, f64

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


def _matrices(t: Threads, value: Value, places: tuple[Data, Data]) -> Data:
    """One for each wave."""
    data, (rows, columns) = t[value].defined(), places
    if data.size != t.count * rows.shape[1]:
        raise CannotRun(f"cannot be run on '{value.type}' with this shape")
    dtype = np.float64 if isinstance(value.type.scalar, FloatType) else np.int64
    matrices = np.zeros((t.count // WAVE_SIZE, rows.max() + 1, columns.max() + 1), dtype)
    matrices[:, rows, columns] = data.reshape(len(matrices), WAVE_SIZE, -1).astype(dtype)
    return matrices


def _scales(t: Threads, op: amdgpu.ScaledMfma, value: Value, at: int) -> Data:
    """One for each element of each wave's matrix."""
    data = t[value].defined()
    own = (data[:, at] if isinstance(value.type, VectorType) else data).astype(np.float64)
    return np.repeat(own.reshape(-1, WAVE_SIZE // op.m, op.m).swapaxes(1, 2), SCALE_RUN, axis=2)


@simulate(amdgpu.MatrixOp)
def _multiply(op: amdgpu.MatrixOp, t: Threads) -> list[Array]:
    if t.together("wave") != WAVE_SIZE:
        raise CannotRun(f"needs waves of {WAVE_SIZE} threads")
    is_modified = isinstance(op, amdgpu.Mfma) and (op.blocks != 1 or op.cbsz or op.blgp != "none")
    if is_modified or op.m != op.n or op.m < 16 or op.c.type.scalar is f64:
        raise CannotRun("cannot be run: only one square block of f32 or i32 sums, with no lane modifiers, is supported")
    a, b = (_matrices(t, value, _input_places(op, value)) for value in (op.a, op.b))
    if isinstance(op, amdgpu.ScaledMfma):
        a, b = a * _scales(t, op, op.scales_a, op.scale_index_a), b * _scales(t, op, op.scales_b, op.scale_index_b)
    rows, columns = _sum_places(op)
    sums = _matrices(t, op.c, (rows, columns)) + a @ b.swapaxes(1, 2)
    return [Array(fit_array(sums[:, rows, columns].reshape(t.count, -1), op.c.type.scalar))]
