"""Tries each cut at all its places, then at halves of them and so on, until none is of any use."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

from pyopt.diagnostics import IRError, handling_diagnostics
from pyopt.ir import Op, RankedType, verify
from pyopt.reduce.cuts import CUTS, Cut
from pyopt.syntax import Source, parse_source, print_op

# Of the texts that it is given, the first that has the property. It may look ahead.
Chooser = Callable[[Iterable[str]], str | None]
_IN_SHAPES = r"(?<=[<x])\d{1,19}(?=x)"
# Slices and reshapes repeat sizes outside their types.
_ANYWHERE = rf"{_IN_SHAPES}|(?<=[\[ (])\d{{1,19}}(?![\w.])"
# The length of a program that takes enough memory, once it is replaced, to pay for a full collection.
_WORTH_COLLECTING = 10_000


class Reduction:
    """`text` and `module` are the smallest program so far."""

    def __init__(self, module: Op, choose: Chooser, allow_unregistered: bool) -> None:
        self.module, self.text = module, print_op(module)
        self._choose, self._allow_unregistered = choose, allow_unregistered
        self._judged = {hash(self.text)}

    def run(self) -> None:
        before = None
        while before != self.text:
            before = self.text
            for cut in CUTS:
                self._apply(cut)
            while self._try(self._with_smaller_sizes()):
                pass

    def _apply(self, cut: Cut) -> None:
        count = len(cut.places(self.module))
        while count:
            start: int | None = 0
            while start is not None:
                starts: dict[str, int] = {}
                start = starts[self.text] if self._try(self._cut_from(cut, start, count, starts)) else None
            count = min(count // 2, len(cut.places(self.module)))

    def _cut_from(self, cut: Cut, first: int, count: int, starts: dict[str, int]) -> Iterator[str]:
        for start in range(first, len(cut.places(self.module)), count):
            if text := self._valid(partial(self._cut, cut, slice(start, start + count))):
                starts.setdefault(text, start)
                yield text

    def _cut(self, cut: Cut, part: slice) -> Op:
        copy = self.module.clone()
        cut.make(cut.places(copy)[part])
        return copy

    def _with_smaller_sizes(self) -> Iterator[str]:
        """A size changes in all shapes at once, perhaps with the larger ones, as a pad's or a window's must."""
        types = {value.type for op in self.module.walk() for value in (*op.results, *op.block_args)}
        sizes = {size for type in types if isinstance(type, RankedType) for size in type.shape if size}
        for size in sorted(sizes, reverse=True):
            for smaller in dict.fromkeys(each for each in (1, 2, size // 2) if 0 < each < size):
                shifted = {each: each - size + smaller for each in sizes if each >= size}
                for new, pattern in product(({size: smaller}, shifted), (_IN_SHAPES, _ANYWHERE)):
                    if text := self._valid(partial(self._resized, pattern, new)):
                        yield text

    def _resized(self, pattern: str, new: dict[int, int]) -> Op:
        return self._parsed(re.sub(pattern, lambda number: str(new.get(int(number[0]), number[0])), self.text))

    def _parsed(self, text: str) -> Op:
        return parse_source(Source(text), self._allow_unregistered)

    def _valid(self, make: Callable[[], Op]) -> str | None:
        """Its text, if that is valid, new and no larger."""
        gc.collect(0)  # a command runs without the collector, and the last candidate is all cycles
        try:
            with handling_diagnostics(lambda diagnostic: None):
                verify(module := make())
                if hash(text := print_op(module)) in self._judged:
                    return None
                # Reading puts back some of what a cut takes out, such as the body of a named op.
                verify(module := self._parsed(text))
        except IRError:
            return None
        return text if _bulk(module) <= _bulk(self.module) else None

    def _try(self, texts: Iterable[str]) -> bool:
        tried: list[int] = []

        def noted(text: str) -> str:
            tried.append(hash(text))
            return text

        chosen = self._choose(map(noted, texts))
        self._judged.update(tried if chosen is None else tried[: tried.index(hash(chosen)) + 1])
        if chosen is not None:
            is_large = len(self.text) > _WORTH_COLLECTING
            self.module, self.text = self._parsed(chosen), chosen
            if is_large:
                gc.collect()
        return chosen is not None


def _bulk(module: Op) -> tuple[int, int, int]:
    ops = module.walk()
    return len(ops), sum(not op.is_constant for op in ops), sum(len(op.operands) + len(op.block_args) for op in ops)
