"""Tensor ops give numpy's values, and each way in which one can be undefined is reported."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.execute import UndefinedBehaviour

from support import seeded
from support.running import run

GRID = np.arange(12, dtype=np.int32).reshape(3, 4)
ANY = "tensor<?x?xi32>"


def function(body, result, *arguments):
    """@main, whose arguments are %a, %b, ... and whose result is the last op's."""
    *first, last = body.split(";")
    signature = ", ".join(f"%{name}: {type}" for name, type in zip("abcdefg", arguments, strict=False))
    return f"func.func @main({signature}) -> {result} {{ {' '.join(first)} %r = {last} return %r : {result} }}"


def slice_of(op):
    return f"{op} [%b, 0] [%c, 2] [%d, 1]"


EXTRACT_SLICE = function(
    f"{slice_of('tensor.extract_slice %a')} : {ANY} to tensor<?x2xi32>", "tensor<?x2xi32>", ANY, *["index"] * 3
)
INSERT_SLICE = function(
    f"{slice_of('tensor.insert_slice %e into %a')} : tensor<?x2xi32> into {ANY}",
    ANY,
    ANY,
    *["index"] * 3,
    "tensor<?x2xi32>",
)
EXTRACT = function(f"tensor.extract %a[%b, %b] : {ANY}", "i32", ANY, "index")
INSERT = function(f"tensor.insert %c into %a[%b, %b] : {ANY}", ANY, ANY, "index", "i32")
DIM = function(f"tensor.dim %a, %b : {ANY}", "index", ANY, "index")
CAST = function(f"tensor.cast %a : {ANY} to tensor<?x4xi32>", "tensor<?x4xi32>", ANY)
SPLAT = function("tensor.splat %a[%b] : tensor<?xi32>", "tensor<?xi32>", "i32", "index")
RESHAPE = function(f"tensor.reshape %a(%b) : ({ANY}, tensor<2xi32>) -> {ANY}", ANY, ANY, "tensor<2xi32>")
EXPAND = function(
    f"tensor.expand_shape %a [[0], [1, 2]] output_shape [%b, 2, %c] : {ANY} into tensor<?x2x?xi32>",
    *["tensor<?x2x?xi32>", ANY, "index", "index"],
)
CONCAT = function(f"tensor.concat dim(0) %a, %b : ({ANY}, {ANY}) -> {ANY}", ANY, ANY, ANY)
PAD = function(
    f"tensor.pad %a low[%b, 0] high[0, 1] {{ ^bb0(%i: index, %j: index): tensor.yield %c : i32 }}"
    f" : {ANY} to tensor<4x?xi32>",
    *["tensor<4x?xi32>", ANY, "index", "i32"],
)
PAD_BY_POSITION = function(
    "tensor.pad %a low[1] high[2] { ^bb0(%i: index): tensor.yield %i : index } : tensor<2xindex> to tensor<5xindex>",
    *["tensor<5xindex>", "tensor<2xindex>"],
)
COLUMNS = "tensor<2x1xindex>"
GATHER = function(
    f"tensor.gather %a[%b] gather_dims([1]) : ({ANY}, {COLUMNS}) -> tensor<2x?xi32>", "tensor<2x?xi32>", ANY, COLUMNS
)
SCATTER = function(
    f"tensor.scatter %c into %a[%b] scatter_dims([1]) unique : (tensor<2x?x1xi32>, {ANY}, {COLUMNS}) -> {ANY}",
    *[ANY, ANY, COLUMNS, "tensor<2x?x1xi32>"],
)
PARTLY_EMPTY = function(
    "%e = tensor.empty() : tensor<2xi32>; %c0 = arith.constant 0 : index;"
    "%t = tensor.insert %a into %e[%c0] : tensor<2xi32>;"
    "%x = tensor.extract %t[%b] : tensor<2xi32>; arith.divsi %a, %x : i32",
    *["i32", "i32", "index"],
)
GENERATE = function(
    "tensor.generate %a { ^bb0(%i: index, %j: index): %d = arith.subi %i, %j : index tensor.yield %d : index }"
    " : tensor<2x?xindex>",
    *["tensor<2x?xindex>", "index"],
)
RANK = function(f"%u = tensor.cast %a : {ANY} to tensor<*xi32>; tensor.rank %u : tensor<*xi32>", "index", ANY)
COLLAPSE = function(f"tensor.collapse_shape %a [[0, 1]] : {ANY} into tensor<?xi32>", "tensor<?xi32>", ANY)
VECTORS = function(
    "%v = arith.constant dense<[1, 2]> : vector<2xi32>; %t = tensor.from_elements %v, %v : tensor<2xvector<2xi32>>;"
    "%u = tensor.insert %a into %t[%b] : tensor<2xvector<2xi32>>; tensor.extract %u[%c] : tensor<2xvector<2xi32>>",
    *["vector<2xi32>", "vector<2xi32>", "index", "index"],
)


def bitcast(before, after):
    return function(
        f"tensor.bitcast %a : tensor<2x{before}> to tensor<2x{after}>", f"tensor<2x{after}>", f"tensor<2x{before}>"
    )


def int32(values):
    return np.array(values, np.int32)


@pytest.mark.parametrize(
    ("program", "inputs", "expected"),
    [
        (EXTRACT, [GRID, 2], 10),
        (INSERT, [GRID[:2, :2], 1, -7], [[0, 1], [4, -7]]),
        (DIM, [GRID, 1], 4),
        (RANK, [GRID], 2),
        (CAST, [GRID], GRID),
        (SPLAT, [5, 3], [5, 5, 5]),
        (GENERATE, [3], [[0, -1, -2], [1, 0, -1]]),
        (RESHAPE, [GRID, int32([6, 2])], GRID.reshape(6, 2)),
        (EXPAND, [GRID, 3, 2], GRID.reshape(3, 2, 2)),
        (COLLAPSE, [GRID], GRID.reshape(12)),
        (CONCAT, [GRID, GRID[:1]], [*GRID, GRID[0]]),
        (PAD, [GRID, 1, 9], np.pad(GRID, [(1, 0), (0, 1)], constant_values=9)),
        (PAD_BY_POSITION, [[70, 80]], [0, 70, 80, 3, 4]),
        (GATHER, [GRID, [[3], [3]]], [GRID[:, 3], GRID[:, 3]]),
        (SCATTER, [GRID[:2], [[3], [0]], int32([[[-1], [-2]], [[-3], [-4]]])], [[-3, 1, 2, -1], [-4, 5, 6, -2]]),
        (PARTLY_EMPTY, [6, 0], 1),
        (VECTORS, [int32([3, 4]), 1, 1], [3, 4]),
        (VECTORS, [int32([3, 4]), 1, 0], [1, 2]),
        (bitcast("f32", "i32"), [[1.0, -0.0]], [0x3F800000, -(1 << 31)]),
        (bitcast("i4", "ui4"), [[-1, 3]], [15, 3]),
        (bitcast("i4", "f4E2M1FN"), [[-1, 3]], [-6.0, 1.5]),
    ],
)
def test_values(program, inputs, expected):
    assert run(program, *inputs) == [np.asarray(expected).tolist()]


@pytest.mark.parametrize(
    ("program", "inputs", "message"),
    [
        (EXTRACT, [GRID, 3], r"out of bounds: index \[3, 3\] in the shape \[3, 4\]"),
        (INSERT, [GRID, -1, 0], "out of bounds"),
        (DIM, [GRID, 2], "dimension 2 of a tensor of rank 2"),
        (CAST, [GRID.T], r"shape \[4, 3\], which is not that of 'tensor<\?x4xi32>'"),
        (SPLAT, [5, -1], "negative size"),
        (GENERATE, [-1], "negative size"),
        (EXTRACT_SLICE, [GRID, 0, -1, 1], "negative size"),
        (INSERT_SLICE, [GRID, 0, 2, 1, GRID[:, :2]], r"shape \[3, 2\] into a slice of the sizes \[2, 2\]"),
        (INSERT_SLICE, [GRID, 0, 3, 0, GRID[:, :2]], "writes an element twice"),
        (RESHAPE, [GRID, int32([5, 2])], "changes the number of elements"),
        (EXPAND, [GRID, 2, 3], r"cannot split the shape \[3, 4\] into \[2, 2, 3\]"),
        (CONCAT, [GRID, GRID.T], "cannot join"),
        (PAD, [GRID, -1, 0], "negative padding"),
        (PAD, [GRID, 2, 0], r"gives the shape \[5, 5\]"),
        (GATHER, [GRID, [[0], [4]]], "out of bounds"),
        (SCATTER, [GRID, [[1], [1]], np.zeros((2, 3, 1), np.int32)], r"coordinates \[1\] twice"),
        (SCATTER, [GRID, [[0], [1]], np.zeros((2, 2, 1), np.int32)], r"where \[2, 3, 1\] is needed"),
        (PARTLY_EMPTY, [6, 1], "uninitialised"),
    ],
)
def test_undefined_behaviour(program, inputs, message):
    with pytest.raises(UndefinedBehaviour, match=message):
        run(program, *inputs)


@seeded(150)
@given(st.integers(-1, 3), st.integers(0, 3), st.integers(-2, 2))
def test_a_slice_is_the_rows_that_it_counts_off(offset, size, stride):
    rows = [offset + at * stride for at in range(size)]
    if not all(0 <= row < 3 for row in rows):
        with pytest.raises(UndefinedBehaviour, match="out of bounds"):
            run(EXTRACT_SLICE, GRID, offset, size, stride)
        return
    assert run(EXTRACT_SLICE, GRID, offset, size, stride) == [GRID[rows, :2].tolist()]
    if len(set(rows)) == size:
        expected = GRID.copy()
        expected[rows, :2] = -GRID[:size, 2:]
        assert run(INSERT_SLICE, GRID, offset, size, stride, -GRID[:size, 2:]) == [expected.tolist()]
