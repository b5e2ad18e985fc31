"""How Winograd's transforms run."""

from __future__ import annotations

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects.linalg import WinogradFilterTransform, WinogradInputTransform, WinogradOp, WinogradOutputTransform
from pyopt.dialects.linalg.winograd_matrices import TRANSFORMS, Matrix
from pyopt.execute import Array, CannotRun, Machine, UndefinedBehaviour, evaluate, fit_array
from pyopt.ir import FloatType


def _transformed(op: WinogradOp, rows: Matrix, tiles: Array) -> Array:
    """The matrix applied along each of the first two dimensions that has more than one element."""
    if not isinstance(op.input.type.element, FloatType):
        raise CannotRun(f"cannot be run: it needs floats, but got '{op.input.type.element}'")
    matrix, data = np.array(rows), tiles.data.astype(np.float64)
    for axis in (0, 1):
        if data.shape[axis] not in (1, matrix.shape[1]):
            raise UndefinedBehaviour(f"needs tiles of 1 or {matrix.shape[1]} elements, but got {data.shape[axis]}")
        if data.shape[axis] > 1:
            data = np.moveaxis(np.tensordot(matrix, data, (1, axis)), 0, axis)
    marks = None if tiles.marks is None else np.broadcast_to(tiles.marks.max((0, 1)), data.shape)
    return Array(data, marks)


def _as_result(op: WinogradOp, computed: Array, output: Array) -> Array:
    if computed.shape != output.shape:
        raise UndefinedBehaviour(f"gives the shape {list(computed.shape)}, but its output has {list(output.shape)}")
    return Array(fit_array(computed.data, op.output.type.element), computed.marks)


@evaluate(WinogradFilterTransform)
def _filter(op: WinogradOp, machine: Machine, filter: Array, output: Array) -> Array:
    tiles = filter.map(lambda data: data.transpose(1, 2, 3, 0))
    return _as_result(op, _transformed(op, TRANSFORMS[op.fmr].filter, tiles), output)


@evaluate(WinogradInputTransform)
def _input(op: WinogradOp, machine: Machine, image: Array, output: Array) -> Array:
    def places(axis: int) -> Data:
        size, step = (1, 1) if output.shape[axis] == 1 else (op.tile, op.m)
        return np.add.outer(np.arange(size), np.arange(0, image.shape[axis + 1] - size + 1, step))

    rows, columns = places(0)[:, None, :, None], places(1)[None, :, None, :]
    tiles = image.map(lambda data: data.transpose(1, 2, 0, 3)[rows, columns])
    return _as_result(op, _transformed(op, TRANSFORMS[op.fmr].input, tiles), output)


@evaluate(WinogradOutputTransform)
def _output(op: WinogradOp, machine: Machine, tiles: Array, output: Array) -> Array:
    parts = _transformed(op, TRANSFORMS[op.fmr].output, tiles)
    height, width, rows, columns, batch, filters = parts.shape
    shape = batch, rows * height, columns * width, filters
    image = _as_result(op, parts.map(lambda data: data.transpose(4, 2, 0, 3, 1, 5).reshape(shape)), output)
    total = image.data.astype(np.float64) + output.data.astype(np.float64)
    return _as_result(op, Array(total, np.maximum(image.all_marks, output.all_marks)).map(np.asarray), output)
