"""Winograd's convolution: a window of 3 over a tile of m outputs takes m + 2 products, and not 3m.

Inputs and weights are evaluated at 0, at pairs of points ±p and at infinity. One matrix product for each point sums
over the channels, and the outputs are interpolated from those sums. The weights are evaluated at compile time.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import arith
from pyopt.dialects.arith.flags import FASTMATH
from pyopt.integers import ceil_div
from pyopt.ir import f32, number_attr
from pyopt.passes.cpu.graph.constants import is_weight, static, values_of, weight_of
from pyopt.passes.cpu.graph.expressions import (
    Apply,
    Buffer,
    Expr,
    Load,
    Numbered,
    Reduce,
    combined,
    constant,
    find,
    load,
    placed,
    replaced,
    store,
)
from pyopt.passes.cpu.graph.jobs import Job
from pyopt.passes.cpu.graph.numbers import Axis, Number, extent, flat, likely, stride
from pyopt.passes.cpu.graph.products import is_contiguous
from pyopt.passes.processors import CACHE_LINE, Processor

_WINDOW = 3
# For each size of tile. These lose fewer digits than 1 and 2 do.
_POINTS = {2: (1.0,), 4: (0.625, 1.5)}
# What main memory delivers in a cycle, and what a transform spends on each vector that it writes or reads.
_BYTES_PER_CYCLE, _TRANSFORM_CYCLES = 7, 5
_CONTRACT = (("fastmath", FASTMATH.wrap(["contract"])),)
_ZERO = constant(number_attr(0, f32))

_Grid = dict[tuple[int, ...], Expr]


class _Slide(NamedTuple):
    """A dimension along which the window moves one step for each output."""

    output: Axis
    window: Axis


class _Convolution(NamedTuple):
    job: Job
    total: Reduce
    data: Expr
    weights: Expr
    slides: list[_Slide]
    images: list[Axis]
    channels: Axis
    filters: Axis


class _Piece(NamedTuple):
    """Along one slide, either all whole tiles or the last, which has fewer `outputs`."""

    axes: tuple[Axis, ...]
    tile: Number
    outputs: int


def by_winograd(job: Job, processor: Processor) -> list[Job]:
    """The job itself, unless it is a convolution that is quicker this way."""
    convolution = _convolution_in(job)
    if convolution is None:
        return [job]
    choices = [(), *itertools.product(_POINTS, repeat=len(convolution.slides))]
    sizes = min(choices, key=lambda sizes: _cycles(convolution, sizes, processor))
    return [*_jobs(convolution, sizes)] if sizes else [job]


def _convolution_in(job: Job) -> _Convolution | None:
    total = job.reduction
    if total is None or total.type is not f32 or not total.is_sum_of_products:
        return None
    data, weights = sorted(total.term.operands, key=is_weight)
    if not is_weight(weights) or len(job.stores) != len(job.roots):
        return None
    numbers, places = [each.number for each in find(Numbered, data)], [a for a in job.axes if a not in weights.axes]
    slides = [
        _Slide(output, window)
        for output, window in itertools.product(places, total.over)
        if window.size == _WINDOW and isinstance(output.size, int)
        if output in data.axes and all(stride(each, output) == stride(each, window) for each in numbers)
    ]
    sliding = {axis for slide in slides for axis in slide}
    match [axis for axis in total.over if axis not in sliding], [axis for axis in job.axes if axis not in places]:
        case [channels], [filters] if len(sliding) == 2 * len(slides) in (2, 4) and filters not in data.axes:
            is_in_rows = is_contiguous(data, channels) and all(each.stride(filters) == 1 for each in job.stores)
            if is_in_rows and weights.axes >= {*total.over} and np.isfinite(values_of(weights, [*weights.axes])).all():
                images = [axis for axis in places if axis not in sliding]
                return _Convolution(job, total, data, weights, slides, images, channels, filters)
    return None


def _cycles(convolution: _Convolution, sizes: Sequence[int], processor: Processor) -> float:
    """Without sizes, those of the plain way."""
    lanes, channels, filters = processor.lanes(f32), likely(convolution.channels.size), likely(convolution.filters.size)
    outputs = [likely(slide.output.size) for slide in convolution.slides]
    points = math.prod(size + 2 for size in sizes) if sizes else _WINDOW ** len(outputs)
    rows = likely(extent(convolution.images)) * math.prod(map(ceil_div, outputs, sizes) if sizes else outputs)
    multiplying = points * channels * max(rows * ceil_div(filters, lanes) / 2, filters * 4 / _BYTES_PER_CYCLE)
    vectors = points * rows * (ceil_div(channels, lanes) + ceil_div(filters, lanes))
    return multiplying + bool(sizes) * vectors * _TRANSFORM_CYCLES * max(processor.vector_size / 32, 1)


def _jobs(convolution: _Convolution, sizes: Sequence[int]) -> Iterator[Job]:
    job, total, data, _, slides, images, channels, filters = convolution
    tiles = [Axis(ceil_div(static(slide.output.size), size)) for slide, size in zip(slides, sizes, strict=True)]
    grid = [*itertools.product(*(range(size + 2) for size in sizes))]
    points, rows = Axis(len(grid)), [*images, *tiles]

    def transformed(inner: Axis) -> Load:
        # Without the gap, all points of a tile would fall into one set of the cache.
        step = extent([*rows, inner]) + CACHE_LINE // 4
        return load(Buffer(f32, step * points.size), points * step + flat([*rows, inner]))

    inputs, sums = transformed(channels), transformed(filters)
    parts = [*itertools.product(*map(_pieces, slides, sizes))]

    def at_point(expr: Load, number: int, pieces: Sequence[_Piece]) -> Load:
        numbers = {axis: each.tile for axis, each in zip(tiles, pieces, strict=True)}
        return placed([expr], {points: number, **numbers})[0]

    def at_offsets(roots: Sequence[Expr], offsets: Sequence[int], pieces: Sequence[_Piece]) -> list[Expr]:
        starts = zip(slides, pieces, sizes, offsets, strict=True)
        outputs = {slide.output: piece.tile * size + offset for slide, piece, size, offset in starts}
        return placed(roots, {**outputs, **{slide.window: 0 for slide in slides}})

    def is_inside(offsets: Sequence[int], pieces: Sequence[_Piece], margin: int) -> bool:
        return all(offset < piece.outputs + margin for offset, piece in zip(offsets, pieces, strict=True))

    for pieces in parts:
        read = {at: at_offsets([data], at, pieces)[0] if is_inside(at, pieces, 2) else _ZERO for at in grid}
        values = _along_each_dim(_evaluated, read)
        stores = [store(values[at], at_point(inputs, number, pieces)) for number, at in enumerate(grid)]
        yield Job([*images, *(axis for each in pieces for axis in each.axes), channels], stores, job.loc)
    weights = weight_of(_evaluated_weights(convolution, sizes), [points, channels, filters], f32)
    product = total.but(operands=(combined("mul", inputs, weights),), over=(channels,))
    yield Job([points, *rows, filters], [store(product, sums)], job.loc)
    for pieces in parts:
        values = _along_each_dim(_interpolated, {at: at_point(sums, number, pieces) for number, at in enumerate(grid)})
        roots = [
            root
            for at, value in values.items()
            if is_inside(at, pieces, 0)
            for root in at_offsets(replaced(job.roots, total, value), at, pieces)
        ]
        yield Job([*images, *(axis for each in pieces for axis in each.axes), filters], roots, job.loc)


def _pieces(slide: _Slide, size: int) -> list[_Piece]:
    count, rest = divmod(static(slide.output.size), size)
    whole = Axis(count)
    return [_Piece((whole,), whole, size)] * bool(count) + [_Piece((), count, rest)] * bool(rest)


def _evaluated_weights(convolution: _Convolution, sizes: Sequence[int]) -> Data:
    windows = [slide.window for slide in convolution.slides]
    values = values_of(convolution.weights, [*windows, convolution.channels, convolution.filters])
    matrix = np.ones((1, 1))
    for size in sizes:
        points = [0, *(sign * each for each in _POINTS[size] for sign in (1, -1))]
        rows = [np.array([1, p, p * p]) / math.prod(p - other for other in points if other != p) for p in points]
        matrix = np.kron(matrix, [*rows, [0, 0, 1]])
    flattened = values.reshape(matrix.shape[1], -1)
    return (matrix @ flattened).astype(np.float32).reshape(-1, *values.shape[-2:])


def _along_each_dim(transform: Callable[[list[Expr]], list[Expr]], grid: _Grid) -> _Grid:
    for _ in next(iter(grid)):
        lines: dict[tuple[int, ...], list[Expr]] = {}
        for (_, *others), value in sorted(grid.items(), key=lambda item: item[0]):
            lines.setdefault(tuple(others), []).append(value)
        grid = {(*others, at): value for others, line in lines.items() for at, value in enumerate(transform(line))}
    return grid


def _evaluated(inputs: list[Expr]) -> list[Expr]:
    """The factors for a point are the coefficients of the polynomial whose roots are all the other points."""
    points = _POINTS[len(inputs) - 2]

    def with_roots(roots: Sequence[float], terms: list[Expr]) -> Expr:
        coefficients = np.atleast_1d(np.poly(np.square(roots)))[::-1]
        return _sum([*zip(coefficients, terms[::2], strict=False)][::-1])

    values = [with_roots(points, inputs)]
    for point in points:
        even, odd = (with_roots([each for each in points if each != point], inputs[at:]) for at in (2, 1))
        values += [_sum([(1, even), (sign * point, odd)]) for sign in (1, -1)]
    return [*values, with_roots(points, inputs[1:])]


def _interpolated(sums: list[Expr]) -> list[Expr]:
    size, (at_zero, *others, at_infinity) = len(sums) - 2, sums
    pairs = [*zip(_POINTS[size], others[::2], others[1::2], strict=True)]
    return [
        _sum(
            [(1, at_zero)] * (power == 0)
            + [(1, at_infinity)] * (power == size - 1)
            + [(point**power, _sum([(1, plus), ((-1) ** power, minus)])) for point, plus, minus in pairs]
        )
        for power in range(size)
    ]


def _sum(terms: Sequence[tuple[float, Expr]]) -> Expr:
    total: Expr = _ZERO
    for factor, term in terms:
        if term is not _ZERO:
            term = (
                term if factor == 1 else Apply(f32, (term, constant(number_attr(factor, f32))), arith.MulF, _CONTRACT)
            )
            total = term if total is _ZERO else Apply(f32, (total, term), arith.AddF, _CONTRACT)
    return total
