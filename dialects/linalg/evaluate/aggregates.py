"""How the ops that are not structured run."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects.linalg import Pack, RelayoutOp, Softmax, Unpack, inverse_permutation
from pyopt.dialects.linalg.aggregates import WinogradOp
from pyopt.dialects.linalg.evaluate.boxes import as_index
from pyopt.execute import Array, CannotRun, Machine, MemRef, UndefinedBehaviour, evaluate, fit_array
from pyopt.execute.rules import keeps_apart, reorders
from pyopt.integers import ceil_div
from pyopt.ir import FloatType, f32, f64


def _softmax_of_rows(data: Data, element: FloatType) -> Data:
    def rounded(wide: Data) -> Data:
        return fit_array(np.asarray(wide), element).astype(np.float64)

    wide = data.astype(np.float64)
    powers = rounded(np.exp(rounded(wide - np.fmax.reduce(wide, axis=0, initial=-np.inf))))
    if element in (f32, f64):
        total = np.add.accumulate(powers.astype(data.dtype))[-1:]
    else:
        total = reduce(lambda so_far, power: rounded(so_far + power), powers, np.zeros(()))
    return fit_array(powers / total, element)


@evaluate(Softmax)
def _softmax(op: Softmax, machine: Machine, input: Array | MemRef, output: Array | MemRef) -> Sequence[Array]:
    source, dim = input.read() if isinstance(input, MemRef) else input, op.dimension
    shape, element = output.shape, op.input.type.scalar
    if not isinstance(element, FloatType):
        raise CannotRun(f"cannot be run: it needs floats, but got '{element}'")
    if source.shape != shape:
        raise UndefinedBehaviour(f"has operands of different shapes: {list(source.shape)} and {list(shape)}")
    data = np.moveaxis(_softmax_of_rows(np.moveaxis(source.data, dim, 0), element), 0, dim)
    marks = None if source.marks is None else np.broadcast_to(source.marks.max(dim, keepdims=True, initial=0), shape)
    if isinstance(output, Array):
        return [Array(data, marks)]
    output.write(Array(data, marks))
    return ()


class _Tiling:
    """Seen as `split`, each plain dimension that is tiled is two: the tile's number, and the place in the tile."""

    def __init__(self, op: RelayoutOp, plain: Sequence[int], packed: Sequence[int], sizes: Sequence[int]) -> None:
        if min(sizes, default=1) < 1:
            raise UndefinedBehaviour(f"has the tile sizes {list(sizes)}, which are not all positive")
        tiles = dict(zip(op.inner_dims_pos, sizes, strict=True))
        outer = [ceil_div(size, tiles.get(dim, 1)) for dim, size in enumerate(plain)]
        expected = [*(outer[dim] for dim in op.outer_order), *sizes]
        if expected != list(packed):
            raise UndefinedBehaviour(
                f"has the packed shape {list(packed)}, where tiles of {list(sizes)} "
                f"in the shape {list(plain)} give {expected}"
            )
        self.padded = [count * tiles.get(dim, 1) for dim, count in enumerate(outer)]
        self.window = as_index(map(slice, plain))
        axes = [(dim, in_tile) for dim in range(len(plain)) for in_tile in range(1 + (dim in tiles))]
        self.split = [tiles[dim] if in_tile else outer[dim] for dim, in_tile in axes]
        # The dimension of `split` behind each packed one.
        self.order = [axes.index((dim, 0)) for dim in op.outer_order] + [axes.index((dim, 1)) for dim in tiles]


def _check_elements(op: RelayoutOp) -> None:
    if op.source.type.element is not op.dest.type.element:
        raise CannotRun("cannot be run: its source and its result have different element types")


@evaluate(Pack)
def _pack(op: Pack, machine: Machine, source: Array, dest: Array, padding: Any, tiles: list[int]) -> Array:
    _check_elements(op)
    tiling = _Tiling(op, source.shape, dest.shape, tiles)
    if tiling.padded != list(source.shape):
        if op.padding_value is None:
            raise UndefinedBehaviour(f"has no padding value, but tiles of {tiles} do not fill {list(source.shape)}")
        source = Array.splat(padding, tiling.padded, op.source.type.element).updated(tiling.window, source)
    return source.map(lambda data: data.reshape(tiling.split).transpose(tiling.order))


@evaluate(Unpack)
def _unpack(op: Unpack, machine: Machine, source: Array, dest: Array, tiles: list[int]) -> Array:
    _check_elements(op)
    tiling = _Tiling(op, dest.shape, source.shape, tiles)
    order = inverse_permutation(tiling.order)
    return source.map(lambda data: data.transpose(order).reshape(tiling.padded)[tiling.window])


reorders(Softmax, WinogradOp)(lambda op: True)
keeps_apart(Softmax)(lambda op: True)
