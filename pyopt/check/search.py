"""Chooses the inputs to try next: by fixed styles, by the programs' landmarks, and towards branches not yet reached."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, count, cycle, islice, zip_longest
from random import Random
from typing import NamedTuple

import numpy as np

from pyopt.algebra.dtypes import fit_array
from pyopt.check.aliasing import Pair
from pyopt.check.inputs import Inputs, Place
from pyopt.check.landmarks import Landmarks
from pyopt.check.sampling import SPECIAL_FLOATS, STYLES, Style, sample
from pyopt.check.tolerance import floats_in
from pyopt.execute.coverage import Coverage, Side
from pyopt.execute.values import Array
from pyopt.ir import IntegralType, RankedType, Type, index

# How many elements an array may have, for each unit of effort, whose sizes were chosen to exceed a tile.
_LARGE_ARRAY = 2500
# A size that exceeds the usual tiles, for programs that name none.
_BEYOND_USUAL = 35


class _Found(NamedTuple):
    """Inputs on which something new happened."""

    inputs: Inputs
    gaps: dict[tuple[int, int], int]


class Search:
    """Call `record` after each set of inputs that gave a defined run."""

    def __init__(
        self,
        types: Sequence[Type],
        landmarks: Landmarks,
        pairs: Sequence[Pair],
        coverages: Sequence[Coverage],
        any_float: bool,
        effort: int,
        name: str,
    ) -> None:
        self._types, self._landmarks, self._pairs, self._coverages = types, landmarks, pairs, coverages
        self._any_float, self._effort, self._random = any_float, effort, Random(name)
        # Outcomes and sides of branches, as the number of the program and the number in its coverage.
        self._reached: set[tuple[int, int]] = set()
        self._found: list[_Found] = []
        self._probe = _Found(Inputs([]), {})
        self._seeds = count()

    def record(self, inputs: Inputs) -> None:
        reached = {(at, number) for at, each in enumerate(self._coverages) for number in each.reached}
        gaps = {(at, number): gap for at, each in enumerate(self._coverages) for number, gap in each.gaps.items()}
        if inputs is self._probe.inputs:
            self._probe.gaps.update(gaps)
        if not self._found or reached - self._reached:
            self._found.append(_Found(inputs, gaps))
        self._reached |= reached

    def unreached(self) -> list[tuple[int, Side]]:
        """With the number of the program."""
        sides = [(at, side, number) for at, each in enumerate(self._coverages) for side, number in each.sides.items()]
        return [(at, side) for at, side, number in sides if (at, number) not in self._reached]

    def __iter__(self) -> Iterator[Inputs]:
        """Without end."""
        first = [*map(self._drawn, STYLES[:1])]
        sources = (
            self._plain(),
            self._overlapping(),
            self._focused(),
            self._large(),
            self._matching(),
            self._steered(),
            self._mutated(),
        )
        return chain(first, (inputs for turn in zip_longest(*sources) for inputs in turn if inputs))

    def _drawn(self, style: Style) -> Inputs:
        style, seed = style._replace(landmarks=self._landmarks, any_float=self._any_float), next(self._seeds)
        return Inputs([sample(type, style, self._random) for type in self._types], seed % 3 == 1, seed=seed)

    def _styles(self) -> Iterator[Style]:
        """Every other one leans on edge values, which take many tries to combine."""
        for plain, edges in zip(cycle(STYLES), cycle((0.9, 0.5, 0.7))):
            yield plain._replace(low=min(plain.low, -1), edges=edges)
            yield plain

    def _plain(self) -> Iterator[Inputs]:
        return map(self._drawn, chain(STYLES[1:], self._styles()))

    def _overlapping(self) -> Iterator[Inputs]:
        """Two arguments at a time: in one place, or one an element further on."""
        shapes = [(a, b, starts) for starts in ((0, 0), (0, 1), (1, 0)) for a, b in self._pairs]
        for style, (a, b, starts) in islice(zip(cycle(STYLES[:2]), cycle(shapes)), 12 * self._effort):
            yield self._drawn(style)._replace(places={a: Place(a, starts[0]), b: Place(a, starts[1])})

    def _focused(self) -> Iterator[Inputs]:
        pairs = zip_longest(self._landmarks.integers, self._landmarks.floats)
        # The plain styles see to the smallest integers.
        marks = [each for pair in pairs for each in pair if isinstance(each, float) or (each and abs(each) > 2)]
        near = [(mark, distance) for mark in marks for distance in (0, 1, -1)]
        special = [(each, 0) for each in SPECIAL_FLOATS] if floats_in(self._types) else []
        for share in (1.0, 0.5):
            for focus in filter(None, chain(*zip_longest(near, special))):
                yield self._drawn(Style(0, 3, size=3, edges=share, focus=focus))

    def _large(self) -> Iterator[Inputs]:
        """Sizes just beyond a tile. Where all of them at once would be too much, most stay thin."""
        if not self._landmarks.has_dynamic_sizes:
            return
        rank = max((type.shape.count(None) for type in self._types if isinstance(type, RankedType)), default=0)
        own, most = self._landmarks.sizes, _LARGE_ARRAY * self._effort
        tiles = dict.fromkeys(
            [*own[: self._effort], max(own, default=_BEYOND_USUAL), *[_BEYOND_USUAL][: self._effort - 1]]
        )
        for size in [2 * tile + 1 if (2 * tile + 1) ** (rank + 1) <= most else tile + 1 for tile in tiles]:
            if size**rank <= most:
                yield self._drawn(Style(0, 2, size, wide=True))
            if index in self._types:
                yield self._drawn(Style(size, size, size if size**rank <= most else 2))
            for _ in range(4 * self._effort if rank > 1 else 0):
                inputs = self._drawn(Style(0, 1, size, thin=1 - 1 / rank)) if size**rank < 1 << 22 else None
                if inputs and all(each.data.size <= max(most, 8 * size) for each in inputs.numbers):
                    yield inputs

    def _matching(self) -> Iterator[Inputs]:
        """A dynamic size may have to equal a static one, which it cannot be told from until a run is defined."""
        shapes = [type.shape for type in self._types if isinstance(type, RankedType)]
        rank = max((shape.count(None) for shape in shapes), default=0)
        known = [*(size for shape in shapes for size in shape if size), *self._landmarks.sizes]
        sizes = [size for size in dict.fromkeys(known) if size**rank <= _LARGE_ARRAY * self._effort][:6] if rank else []
        for size in sizes[: 2 * self._effort]:
            yield self._drawn(Style(0, 1, size, wide=True))
        while sizes and not self._found:
            yield self._drawn(Style(0, 1, None, sizes=[*sizes, 1, 2]))

    def _steered(self) -> Iterator[Inputs | None]:
        """Takes the operands of a comparison to follow an argument in a line, and tries where they would meet."""
        scalars = [at for at, type in enumerate(self._types) if isinstance(type, IntegralType) and type.width > 1]
        done = 0
        while scalars:
            if done == len(self._found):
                yield None
                continue
            found, done = self._found[done], done + 1
            for at in scalars if self._one_sided(found) else ():
                value = int(found.inputs.numbers[at].data)
                self._probe = _Found(self._with_integer(found.inputs, at, value + 1), {})
                yield self._probe.inputs
                for key, gap in self._one_sided(found).items():
                    if slope := self._probe.gaps.get(key, gap) - gap:
                        meeting = value - gap // slope
                        is_safe = self._types[at] is not index or abs(meeting) <= self._landmarks.largest_index
                        yield from (self._with_integer(found.inputs, at, meeting + d) for d in (0, 1, -1) if is_safe)

    def _one_sided(self, found: _Found) -> dict[tuple[int, int], int]:
        """The gaps of the comparisons that have always come out the same."""
        return {(at, no): gap for (at, no), gap in found.gaps.items() if not self._reached >= {(at, no), (at, no + 1)}}

    def _with_integer(self, inputs: Inputs, at: int, value: int) -> Inputs:
        return inputs.with_numbers(at, Array(fit_array(np.array(value, object), self._types[at])))

    def _mutated(self) -> Iterator[Inputs | None]:
        """One argument anew, in inputs that got somewhere: conditions within conditions are met one at a time."""
        for style in self._styles() if self._types else ():
            if len(self._found) < 2 or not self.unreached():
                yield None
                continue
            inputs, at = self._random.choice(self._found[-4:]).inputs, self._random.randrange(len(self._types))
            old = inputs.numbers[at]
            style = style._replace(size=max(old.shape, default=0), landmarks=self._landmarks)
            new = (
                sample(self._types[at], style, self._random)
                if old.data.size < _LARGE_ARRAY and len(old.shape) < 3
                else old
            )
            yield inputs.with_numbers(at, new) if new.shape == old.shape and new is not old else None
