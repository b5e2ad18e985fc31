"""Boxes, which are the parts of a loop nest that run at once, and the elements of an operand that one touches."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects.linalg import inverse_permutation
from pyopt.execute import Array, UndefinedBehaviour
from pyopt.ir import AffineMap

# A range of each loop. An array over a box has a dimension for each loop, of size 1 where it does not vary.
Box = tuple[range, ...]
# Bounds the memory that the values of a body take.
MAX_POINTS = 1 << 19


def as_index(entries: Iterable[Data | slice | None]) -> tuple[Any, ...]:
    """A numpy index that gives an array even of rank 0, where a plain tuple would give a scalar."""
    return (*entries, ...)


def point_count(box: Box, loops: Iterable[int] | None = None) -> int:
    return math.prod(map(len, box) if loops is None else [len(box[loop]) for loop in loops])


def split(box: Box, loop_to_halve: Callable[[Box], int | None]) -> Iterator[Box]:
    loop = loop_to_halve(box)
    if loop is None:
        yield box
        return
    middle = len(box[loop]) // 2
    for half in (box[loop][:middle], box[loop][middle:]):
        yield from split((*box[:loop], half, *box[loop + 1 :]), loop_to_halve)


def in_order(box: Box, loops: Iterable[int]) -> Iterator[Box]:
    """Parts that are small along `loops`, in the order in which the nest would reach them."""
    cut = sorted(loops)

    def outermost(part: Box) -> int | None:
        return next(loop for loop in cut if len(part[loop]) > 1) if point_count(part, cut) > MAX_POINTS else None

    return split(box, outermost)


def counter(box: Box, loop: int) -> Data:
    return np.arange(box[loop].start, box[loop].stop).reshape([-1 if each == loop else 1 for each in range(len(box))])


def subscripts(map: AffineMap, box: Box, shape: tuple[int, ...]) -> tuple[Data, ...]:
    """The index along each dimension of an operand, over the box, once all are seen to be in bounds."""
    counters, origin = [counter(box, loop) for loop in range(len(box))], np.zeros([1] * len(box), np.int64)
    indices = tuple([origin + each for each in map.evaluate(counters)])
    for dim, (along, size) in enumerate(zip(indices, shape, strict=True)):
        for extreme in (along.min(), along.max()):
            if not 0 <= extreme < size:
                raise UndefinedBehaviour(
                    f"is out of bounds: {map.text} gives index {extreme} in dimension {dim} of the shape {list(shape)}"
                )
    return indices


def _view(data: Data, map: AffineMap, box: Box) -> Data:
    """For a projected permutation."""
    loops = [loop for loop in map.positions if loop is not None]
    window = [slice(box[loop].start, box[loop].stop) for loop in loops]
    spread = [slice(None) if loop in loops else None for loop in range(len(box))]
    return np.asarray(data[as_index(window)].transpose(inverse_permutation(loops))[as_index(spread)])


def take(array: Array, map: AffineMap, box: Box) -> Array:
    if map.is_projected_permutation():
        return array.map(lambda data: _view(data, map, box))
    indices = subscripts(map, box, array.shape)
    return array.map(lambda data: data[as_index(indices)])


class Output:
    """An operand that is being overwritten."""

    def __init__(self, initial: Array, map: AffineMap) -> None:
        self._array, self._map = Array(initial.data.copy(), initial.all_marks.copy()), map

    def take(self, box: Box) -> Array:
        return take(self._array, self._map, box).map(np.copy)

    def put(self, box: Box, values: Array) -> None:
        """The box must not reach an element twice."""
        for target, source in ((self._array.data, values.data), (self._array.all_marks, values.all_marks)):
            if self._map.is_projected_permutation():
                _view(target, self._map, box)[...] = source
            else:
                target[as_index(subscripts(self._map, box, target.shape))] = source

    def finish(self) -> Array:
        return self._array.map(np.asarray)
