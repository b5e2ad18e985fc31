"""Seeded inputs for a function, chosen so that most runs are defined and some meet edge cases."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import cycle
from random import Random
from typing import Any, NamedTuple

import numpy as np

from pyopt.algebra.dtypes import fit_array
from pyopt.algebra.meanings import CannotRun
from pyopt.execute.boundary import cell_shape, number_type
from pyopt.execute.models import model_of
from pyopt.execute.values import Array
from pyopt.ir import ComplexType, FloatType, IntegralType, Op, RankedType, ShapedType, Type, index, uniform_number

MAX_INPUT_ELEMENTS = 1 << 24
# Longer arrays repeat this many drawn elements, in a random order.
_MOST_DRAWN = 997
_EDGE_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, math.inf, -math.inf, math.nan)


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
    # The program's own constants, around which its behaviour may change.
    landmarks: Sequence[float] = ()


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


def styles_for(function: Op) -> Iterator[Style]:
    """Without end. After the first round, every other style leans on edge values, which take many tries to combine."""
    constants = [number for op in function.walk() for attr in op.attrs.values() if (number := uniform_number(attr))]
    landmarks = [*dict.fromkeys(number.value for number in constants)]
    yield from STYLES
    for plain, edges in zip(cycle(STYLES), cycle((0.9, 0.5, 0.7))):
        yield plain._replace(low=min(plain.low, -1), edges=edges, landmarks=landmarks)
        yield plain


def _number(element: Type, style: Style, random: Random) -> Any:
    at_edge = random.random() < style.edges
    if isinstance(element, ComplexType):
        return complex(_number(element.element, style, random), _number(element.element, style, random))
    landmark = random.choice(style.landmarks) if at_edge and style.landmarks and random.random() < 0.4 else None
    if (
        isinstance(landmark, int)
        and isinstance(element, IntegralType)
        and (element is not index or abs(landmark) < 4096)
    ):
        return landmark + random.choice((-1, 0, 0, 1))
    if isinstance(landmark, float) and isinstance(element, FloatType):
        return landmark if abs(landmark) < 1e6 else math.copysign(math.inf, landmark)
    if isinstance(element, FloatType):
        # Eighths add up exactly, so the order of a sum rarely matters.
        plain = random.uniform(-4, 4) if style.wide else random.randint(-16 * (style.high > 1), 16) / 8
        return random.choice(_EDGE_FLOATS) if at_edge else plain
    width = element.expect(IntegralType).width
    if at_edge and (element is not index or style.low < 0):
        half = 1 << width >> 1
        return random.choice(
            (0, 1, -1, 2, -2) if element is index else (0, 1, -1, half - 1, -half, 1 - half, width - 1)
        )
    if width == 1 or (style.wide and element is not index):
        return random.getrandbits(width)
    return random.randint(style.low, style.high)


def sample(type: Type, style: Style, random: Random) -> Array:
    """The numbers of one value of the type."""
    outer = type.shape if isinstance(type, RankedType) else (None, None) if isinstance(type, ShapedType) else ()
    sizes = [(random.randint(1, 5) if style.size is None else style.size) if size is None else size for size in outer]
    shape, element = (*sizes, *cell_shape(type.scalar)), number_type(type)
    if math.prod(shape) > MAX_INPUT_ELEMENTS:
        raise CannotRun(f"an input of the type '{type}' has more than {MAX_INPUT_ELEMENTS} elements")
    if model := model_of(element):
        values = [model.sample(random, random.random() < style.edges) for _ in range(math.prod(sizes))]
        return Array(np.array([model.to_numbers(value) for value in values], object).reshape(shape))
    count = math.prod(shape)
    held = {FloatType: np.float64, ComplexType: np.complex128}.get(element.__class__, object)
    drawn = fit_array(
        np.array([_number(element, style, random) for _ in range(min(count, _MOST_DRAWN))], held), element
    )
    if count > len(drawn):
        drawn = drawn[np.random.default_rng(random.getrandbits(32)).integers(len(drawn), size=count)]
    return Array(drawn.reshape(shape))
