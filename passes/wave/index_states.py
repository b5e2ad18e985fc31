"""What index inference knows about a value, and how two such states are joined."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from pyopt.affine.simplify import simplify
from pyopt.dialects import wave
from pyopt.dialects.wave import Expr, IndexMapping

DEFAULT_PRIORITY, WRITE_PRIORITY, LEAST_MMA_PRIORITY = 0, 1, 3
_WITHIN_WORKGROUP = {*wave.THREAD_IDS, wave.GPR_NUM}
_ACROSS_WORKGROUPS = {*wave.WORKGROUP_IDS, *wave.DEVICE_IDS}
_ONE = Expr.of(1)

Sizes = Mapping[str, int]


class ClashError(Exception):
    """Two states cannot be joined; the message names the parts that differ."""


class Layout(NamedTuple):
    """An index in which each dimension has a priority, the vector shape, and the vector shape of where it came from."""

    mappings: wave.Index
    priorities: Sizes
    vector_shape: Sizes | None = None
    source: Sizes | None = None
    source_priority: int = DEFAULT_PRIORITY

    @staticmethod
    def seed(index: wave.Index, priority: int, vector_shape: Sizes | None = None) -> Layout:
        source = vector_shape if priority > DEFAULT_PRIORITY else None
        return Layout(
            index, dict.fromkeys(index, priority), vector_shape, source, priority if source is not None else 0
        )

    def restricted(self, dims: Collection[str]) -> Layout:
        return self._replace(
            mappings={dim: each for dim, each in self.mappings.items() if dim in dims},
            priorities={dim: each for dim, each in self.priorities.items() if dim in dims},
            vector_shape=sizes_of(self.vector_shape, dims),
        )

    def capped(self, priority: int) -> Layout:
        priorities = {dim: min(each, priority) for dim, each in self.priorities.items()}
        return self._replace(priorities=priorities, source_priority=min(self.source_priority, priority))

    def mapped(self, change: Callable[[IndexMapping], IndexMapping]) -> Layout:
        return self._replace(mappings=wave.map_index(self.mappings, change))

    def __str__(self) -> str:
        index = ", ".join(f"{dim}: ({', '.join(map(str, each.parts))})" for dim, each in self.mappings.items())
        return f"{{{index}}}" + (f" with the vector shape {dict(self.vector_shape)}" if self.vector_shape else "")


def sizes_of(sizes: Sizes | None, dims: Collection[str]) -> Sizes | None:
    return None if sizes is None else {dim: size for dim, size in sizes.items() if dim in dims}


def join(left: Layout, right: Layout) -> Layout:
    """Along each dimension the higher priority wins, and equal ones are merged. Raises ClashError."""

    def lead(dim: str) -> int:
        return left.priorities.get(dim, DEFAULT_PRIORITY) - right.priorities.get(dim, DEFAULT_PRIORITY)

    index, priorities = dict(left.mappings), dict(left.priorities)
    for dim, mapping in right.mappings.items():
        if dim not in index or lead(dim) < 0:
            index[dim], priorities[dim] = mapping, right.priorities[dim]
        elif lead(dim) == 0 and index[dim] is not mapping:
            index[dim] = _merge(index[dim], mapping)
    sizes = dict(left.vector_shape or {})
    for dim, size in (right.vector_shape or {}).items():
        if dim not in sizes or lead(dim) < 0:
            sizes[dim] = size
        elif lead(dim) == 0 and sizes[dim] != size:
            raise ClashError("vector shapes")
    sourced = [each for each in (left, right) if each.source is not None]
    best = max(sourced, key=lambda each: each.source_priority, default=left)
    if any(each.source_priority == best.source_priority and each.source != best.source for each in sourced):
        raise ClashError("source vector shapes")
    has_sizes = left.vector_shape is not None or right.vector_shape is not None
    return Layout(index, priorities, sizes if has_sizes else None, best.source, best.source_priority)


def _merge(left: IndexMapping, right: IndexMapping) -> IndexMapping:
    start = left.start or right.start
    if left.start and right.start and left.start is not right.start:
        start = _merge_starts(left.start, right.start, {*left.symbols} & {*right.symbols})
    return IndexMapping(start, _merge_counts(left.step, right.step), _merge_counts(left.stride, right.stride))


def _merge_counts(left: Expr | None, right: Expr | None) -> Expr | None:
    decided = {left, right} - {None, _ONE}
    if len(decided) > 1:
        raise ClashError("indexes")
    return decided.pop() if decided else left or right


def _merge_starts(left: Expr, right: Expr, shared: set[wave.ExprSymbol]) -> Expr:
    """The terms of both, provided that they place the element at different levels, such as workgroup and thread."""
    differing = set(simplified(left - right).symbols)
    constants = {each.substitute(dict.fromkeys(each.symbols, 0)) for each in (left, right)}
    contested = any(
        all(level.intersection(symbols) for symbols in (differing, left.symbols, right.symbols))
        for level in (_WITHIN_WORKGROUP, _ACROSS_WORKGROUPS)
    )
    if contested or (differing & shared) - _WITHIN_WORKGROUP or len(constants) > 1:
        raise ClashError("indexes")
    return simplified(left + right.substitute(dict.fromkeys(left.symbols, 0)) - constants.pop())


def simplified(expr: Expr) -> Expr:
    return Expr(expr.symbols, simplify(expr.affine))
