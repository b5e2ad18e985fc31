"""Seeded inputs for a function, chosen so that most runs are defined and some meet edge cases."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np

from pyopt.algebra.dtypes import dtype_of, fit_array
from pyopt.algebra.meanings import CannotRun
from pyopt.check.landmarks import Landmarks
from pyopt.execute.boundary import cell_shape, number_type
from pyopt.execute.models import model_of
from pyopt.execute.values import Array
from pyopt.ir import ComplexType, FloatType, IntegralType, NumberType, RankedType, ShapedType, Type, index

MAX_INPUT_ELEMENTS = 1 << 24
# Longer arrays repeat this many drawn elements, in a random order.
_MOST_DRAWN = 997
SPECIAL_FLOATS = (-0.0, math.nan, math.inf, 0.0, -math.inf)
_EDGE_FLOATS = (*SPECIAL_FLOATS, 1.0, -1.0, 0.5)


class Style(NamedTuple):
    """How to draw one set of inputs."""

    # The range of indices, and of integers unless they are `wide`.
    low: int
    high: int
    # The size of every dynamic dimension; None draws each on its own.
    size: int | None
    # Integers come from their whole range.
    wide: bool = False
    # The share of numbers that are edge values.
    edges: float = 0.0
    # The programs' own numbers, around which their behaviour may change.
    landmarks: Landmarks = Landmarks([], [], has_dynamic_sizes=True)
    # One landmark and the distance to keep from it, which then stands for all edge values.
    focus: tuple[float, int] | None = None
    # Floats come from their whole range, where a sum in another order would be another number.
    any_float: bool = False
    # The share of dynamic dimensions that have 2 elements instead of `size`.
    thin: float = 0.0
    # What each dynamic dimension is drawn from, where `size` is None.
    sizes: Sequence[int] = range(1, 6)


# Tried in this order. Later ones suit programs that index with their arguments or divide by them.
STYLES = (
    Style(0, 3, size=4),
    Style(1, 2, size=3, wide=True),
    Style(0, 2, size=3, wide=True, edges=0.5),
    Style(-7, 7, size=2),
    Style(1, 6, size=None),
    Style(0, 1, size=5, wide=True, edges=1.0),
    Style(0, 9, size=1),
    Style(-3, 3, size=None, edges=0.3),
    Style(0, 1, size=8),
    Style(1, 1, size=4),
    Style(0, 0, size=4),
    Style(2, 16, size=16),
    Style(0, 0, size=0),
)


def _near(landmark: float, distance: int, element: NumberType) -> float:
    """The number that lies so many of the type's steps from the landmark."""
    if not isinstance(element, FloatType):
        return int(landmark) + distance
    bits = element.encoding.encode(element.encoding.round(float(max(min(landmark, 1 << 1000), -1 << 1000))))
    return element.encoding.decode((bits + distance) % (1 << element.width))


def _landmark(element: NumberType, style: Style, random: Random) -> float | None:
    marks = style.landmarks
    known = marks.floats if isinstance(element, FloatType) else marks.indices if element is index else marks.integers
    if style.focus:
        landmark, distance = style.focus
        if not math.isfinite(landmark):
            return landmark if isinstance(element, FloatType) else None
        if element is index and landmark not in known:
            return None
    elif known and random.random() < 0.4:
        landmark, distance = random.choice(known), random.choice((-1, 0, 0, 1))
    else:
        return None
    is_too_large = isinstance(element, FloatType) and not style.any_float and abs(landmark) > 1e6
    return math.copysign(math.inf, landmark) if is_too_large else _near(landmark, distance, element)


def _float(element: FloatType, style: Style, at_edge: bool, random: Random) -> float:
    if not at_edge:
        # Eighths add up exactly, so the order of a sum rarely matters.
        return random.uniform(-4, 4) if style.wide else random.randint(-16 * (style.high > 1), 16) / 8
    if not style.any_float or random.random() < 0.6:
        return random.choice(_EDGE_FLOATS)
    code = element.encoding
    number = random.choice((code.largest, code.decode(1), code.decode(random.getrandbits(element.width))))
    return random.choice((number, -number)) if number == number else math.nan


def _number(element: Type, style: Style, random: Random) -> Any:
    at_edge = random.random() < style.edges
    if isinstance(element, ComplexType):
        return complex(_number(element.element, style, random), _number(element.element, style, random))
    if at_edge and (landmark := _landmark(element.expect(NumberType), style, random)) is not None:
        return landmark
    if isinstance(element, FloatType):
        return _float(element, style, at_edge, random)
    width = element.expect(IntegralType).width
    if at_edge and (element is not index or style.low < 0):
        half = 1 << width >> 1
        return random.choice(
            (0, 1, -1, 2, -2) if element is index else (0, 1, -1, half - 1, -half, 1 - half, width - 1)
        )
    if width == 1 or (style.wide and element is not index):
        return random.getrandbits(width)
    return random.randint(style.low, style.high)


def _size(style: Style, random: Random) -> int:
    return random.choice(style.sizes) if style.size is None else 2 if random.random() < style.thin else style.size


def sample(type: Type, style: Style, random: Random) -> Array:
    """The numbers of one value of the type."""
    outer = type.shape if isinstance(type, RankedType) else (None, None) if isinstance(type, ShapedType) else ()
    sizes = [_size(style, random) if size is None else size for size in outer]
    shape, element = (*sizes, *cell_shape(type.scalar)), number_type(type)
    if math.prod(shape) > MAX_INPUT_ELEMENTS:
        raise CannotRun(f"an input of the type '{type}' has more than {MAX_INPUT_ELEMENTS} elements")
    if model := model_of(element):
        values = [model.sample(random, random.random() < style.edges) for _ in range(math.prod(sizes))]
        return Array(np.array([model.to_numbers(value) for value in values], object).reshape(shape))
    count = math.prod(shape)
    dtype_of(element)  # refuses the types that no array holds
    held = {FloatType: np.float64, ComplexType: np.complex128}.get(element.__class__, object)
    numbers = [_number(element, style, random) for _ in range(min(count, _MOST_DRAWN))]
    with np.errstate(all="ignore"):
        drawn = fit_array(np.array(numbers, held), element)
    if count > len(drawn):
        drawn = drawn[np.random.default_rng(random.getrandbits(32)).integers(len(drawn), size=count)]
    return Array(drawn.reshape(shape))
