"""All that decides a run: the arguments' numbers, where their buffers lie, and what external functions answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyopt.algebra.meanings import CannotRun
from pyopt.execute.memory import Buffer, MemRef, extent
from pyopt.execute.values import Array, check_shape


class Place(NamedTuple):
    """A buffer argument starts so many elements into the allocation that is named after the argument `within`."""

    within: int
    start: int = 0
    # Its offset and strides, where its type leaves those open.
    layout: tuple[int, Sequence[int]] | None = None


class Inputs(NamedTuple):
    numbers: list[Array]
    # Whether buffers use the freedom of dynamic offsets and strides.
    scattered: bool = False
    # By the argument's position. Where buffers overlap, the later argument's numbers hold.
    places: Mapping[int, Place] = {}
    # The results of the first so many external calls. Those of later calls are drawn.
    replies: Sequence[Sequence[Array]] = ()
    seed: int = 0
    # By name, what the globals hold that are defined somewhere else. Others of the kind are drawn.
    globals: Mapping[str, Array] = {}

    @property
    def is_later_call(self) -> bool:
        """Whether public globals hold drawn numbers instead of their initial values."""
        return self.seed % 2 == 1

    def with_numbers(self, at: int, numbers: Array) -> Inputs:
        return self._replace(numbers=[*self.numbers[:at], numbers, *self.numbers[at + 1 :]])


def placed(views: Mapping[int, MemRef], places: Mapping[int, Place]) -> dict[int, MemRef]:
    """Views with the same contents, in the allocations that the places ask for."""
    layouts = {at: place.layout or (views[at].offset, views[at].strides) for at, place in places.items()}
    spans: dict[int, tuple[int, int]] = {}
    for at, (offset, strides) in layouts.items():
        low, high = extent(offset, [size or 1 for size in views[at].sizes], strides)
        if min(low, places[at].start) < 0:
            raise CannotRun(f"its argument {at} cannot be made: it would start before its buffer")
        spans[at] = places[at].start, 0 if 0 in views[at].sizes else high + 1
    moved: dict[int, MemRef] = {}
    for group in dict.fromkeys(place.within for place in places.values()):
        members = sorted(at for at, place in places.items() if place.within == group)
        length = max(sum(spans[at]) for at in members)
        check_shape([length])
        whole = Buffer(np.zeros(length, views[members[0]].buffer.data.dtype), np.zeros(length, np.uint8), "argument")
        parts = {span: whole.part(*span) for span in dict.fromkeys(spans[at] for at in members)}
        for at in members:
            offset, strides = layouts[at]
            moved[at] = MemRef(parts[spans[at]], offset, views[at].sizes, strides)
            moved[at].write(views[at].read())
    return moved
