"""The numbers that programs mention, around which their behaviour may change."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations, islice, zip_longest
from typing import NamedTuple

from pyopt.check.scope import Scope
from pyopt.ir import (
    AffineMap,
    Attribute,
    DenseArrayAttr,
    DenseAttr,
    FloatAttr,
    IntegerAttr,
    IntegerSet,
    NumberType,
    RankedType,
    ShapedType,
    uniform_number,
)

_LONGEST_TABLE, _MOST_COMBINED = 16, 4
# Where a number may become the size of an array, a larger one would make runs slow.
_LARGEST_SIZE = 1024


class Landmarks(NamedTuple):
    """Each list starts with the numbers that only one of the programs has."""

    integers: list[int]
    floats: list[float]
    # Whether some array has a size that is chosen at run time.
    has_dynamic_sizes: bool
    # Passes take indices not to overflow, and some take them to fit in 32 bits.
    is_step: bool = False

    @property
    def sizes(self) -> list[int]:
        """Those that may be a tile or an unroll factor."""
        return [*dict.fromkeys(abs(each) for each in self.integers if 2 < abs(each) <= _LARGEST_SIZE)]

    @property
    def largest_index(self) -> int:
        return _LARGEST_SIZE if self.has_dynamic_sizes else 1 << (30 if self.is_step else 48)

    @property
    def indices(self) -> list[int]:
        return [each for each in self.integers if abs(each) <= self.largest_index]


def _in_attribute(attr: Attribute) -> Iterator[float]:
    if number := uniform_number(attr):
        yield number.value
    elif isinstance(attr, DenseArrayAttr):
        yield from attr.values[:_LONGEST_TABLE]
    elif isinstance(attr, DenseAttr):
        if isinstance(attr.type.element, NumberType) and attr.type.element_count <= _LONGEST_TABLE:
            elements = map(attr.element, range(attr.type.element_count))
            yield from (each.value for each in elements if isinstance(each, IntegerAttr | FloatAttr))
    elif isinstance(attr, AffineMap | IntegerSet):
        expressions = attr.results if isinstance(attr, AffineMap) else attr.constraints
        constants = [part.constant for each in expressions for part in each.walk() if part.constant is not None]
        # A bound stands in an expression with either sign.
        yield from (number for each in constants for number in (abs(each), -abs(each)))


def _in_scope(scope: Scope) -> list[float]:
    attributes = dict.fromkeys(attr for op in scope.ops for attr in op.attrs.values())
    numbers = [number for attr in attributes for part in attr.walk() for number in _in_attribute(part)]
    sizes = [size for type in scope.types if isinstance(type, RankedType) for size in type.shape if size]
    return [*numbers, *sizes]


def landmarks_of(old: Scope, new: Scope, is_step: bool) -> Landmarks:
    lists = _in_scope(old), _in_scope(new)
    shared = set(lists[0]) & set(lists[1])
    mixed = [each for pair in zip_longest(*lists) for each in pair if each is not None]
    numbers = sorted(mixed, key=lambda each: each in shared)
    integers = [*dict.fromkeys(each for each in numbers if isinstance(each, int))]
    floats = [*dict.fromkeys(each for each in numbers if isinstance(each, float) and math.isfinite(each))]
    # As in `x + a < b`.
    pairs = combinations(islice(filter(None, floats), _MOST_COMBINED), 2)
    floats += [number for a, b in pairs for number in (a - b, b - a, a / b, b / a)]
    shaped = [type for type in (*old.types, *new.types) if isinstance(type, ShapedType)]
    is_static = all(isinstance(type, RankedType) and type.is_static for type in shaped)
    return Landmarks(integers, floats, not is_static, is_step)
