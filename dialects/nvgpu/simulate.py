"""The matrix instructions, by the fragment layouts of the PTX manual."""

from __future__ import annotations

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import nvgpu
from pyopt.dialects.gpu.fragments import Places, product, require_waves
from pyopt.dialects.nvgpu import WARP_SIZE
from pyopt.execute import Array, CannotRun, MemRef
from pyopt.execute.grid import Grid, Launch, declared_launch, simulate
from pyopt.execute.values import integers
from pyopt.ir import FunctionLike, VectorType, f32


@declared_launch(FunctionLike)
def _warps(function: FunctionLike) -> Launch:
    return Launch(wave_size=WARP_SIZE if any(op.dialect == "nvgpu" for op in function.walk()) else None)


def _places(type: VectorType, rows: int) -> Places:
    """Four adjacent lanes share a row. A register is a lane's part of 8 rows; registers go down first, then across."""
    registers, length = type.static_shape
    lane, register, element = np.indices((WARP_SIZE, registers, length))
    across, down = np.divmod(register, rows // 8)
    row, column = lane // 4 + 8 * down, (4 * across + lane % 4) * length + element
    return row.reshape(WARP_SIZE, -1), column.reshape(WARP_SIZE, -1)


def _as_tf32(data: Data) -> Data:
    """The instruction ignores the last 13 bits."""
    return (np.ascontiguousarray(data).view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)


@simulate(nvgpu.MmaSync)
def _multiply(op: nvgpu.MmaSync, grid: Grid, a: Array, b: Array, c: Array) -> Array:
    require_waves(grid, WARP_SIZE)
    (m, n, _), factors = op.shape, [a.defined(), b.defined()]
    if n != 8 or m > 16:
        raise CannotRun("cannot be run: the hardware has only the shapes 8x8xK and 16x8xK")
    left, right = map(_as_tf32, factors) if op.a.type.element is f32 else factors
    sums = c.defined(), _places(op.c.type, m)
    rows, columns = (left, _places(op.a.type, m)), (right, _places(op.b.type, n))
    # On integers it is lowered to the `satfinite` instruction.
    return product(rows, columns, sums, op.c.type.element, saturates=True)


@simulate(nvgpu.LdMatrix)
def _load_tiles(op: nvgpu.LdMatrix, grid: Grid, source: MemRef, indices: list[Array]) -> Array:
    require_waves(grid, WARP_SIZE)
    if op.source.type.element is not op.result.type.element:
        raise CannotRun("cannot be run: it regroups the bits of the buffer's elements")
    shape, threads = (grid.threads.count, *op.result.type.static_shape), grid.threads
    thread, tile, element = np.indices(shape)
    lane = threads.lane[thread]
    row, column = lane // 4, lane % 4 * shape[2] + element
    if op.transpose:
        row, column = column, row
    giver = thread - lane + 8 * tile + row
    *outer, last = [integers(each)[giver] for each in indices]
    positions = source.locate([*map(Array, outer), Array(last + column)])
    return source.gather(positions, thread.ravel())
