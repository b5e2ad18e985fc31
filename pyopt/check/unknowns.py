"""The unknown inputs that both programs are run on, and the way from a solver's model back to numbers."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import dtype_of, with_bits
from pyopt.algebra.formulas import integers
from pyopt.algebra.formulas.nodes import Bool, Int, NoEncoding, every, some
from pyopt.algebra.formulas.solver import Model
from pyopt.check.aliasing import Pair
from pyopt.check.inputs import Inputs, Place
from pyopt.check.outside import is_unknown
from pyopt.check.sampling import MAX_INPUT_ELEMENTS
from pyopt.execute.symbolic.machine import Event
from pyopt.execute.symbolic.memory import Layout, Memory, Region, View
from pyopt.execute.symbolic.values import LONGEST, Point, Scalar, Tensor, integer_range, unknown_scalar
from pyopt.execute.values import Array, TooLarge
from pyopt.ir import ComplexType, FloatType, IntegralType, MemRefType, NumberType, RankedType, ShapedType, Type, index

_HIGHEST_NESTED_RANK = 4


def _shape(type: Type) -> Sequence[int | None]:
    if isinstance(type, ShapedType) and not isinstance(type, RankedType):
        raise NoEncoding(f"a value of the type '{type}' has no encoding")
    return type.shape if isinstance(type, RankedType) else ()


def holds_the_same(new: Type, old: Type) -> bool:
    """Whether the second program's numbers stand for the first one's: they are alike, or a dialect's own are stored."""
    new, old = new.scalar, old.scalar
    if old is new or not isinstance(new, IntegralType) or isinstance(old, FloatType | ComplexType):
        return old is new
    low, high = integer_range(old)
    return new.lowest <= low and high <= new.highest and (not isinstance(old, IntegralType) or old.width == new.width)


def _holds_all_of(new: Type, old: Type) -> bool:
    """Whether the second program can be given any value of the first one's type."""
    if isinstance(old, MemRefType) and not (isinstance(new, MemRefType) and old.layout_map() is new.layout_map()):
        return False
    are_shaped_alike = isinstance(old, ShapedType) == isinstance(new, ShapedType) and _shape(old) == _shape(new)
    return are_shaped_alike and holds_the_same(new, old)


def _has_own_elements(layout: Layout) -> Bool:
    """Whether its dimensions nest in some order, so that no two elements lie in one place."""
    dims = [(size, abs(stride)) for size, stride in zip(layout.sizes, layout.strides, strict=True)]
    if len(dims) > _HIGHEST_NESTED_RANK:
        return True

    def nests(order: Sequence[tuple[Int, Int]]) -> Bool:
        reach, holds = 0, []
        for size, stride in order:
            holds.append((size <= 1) | (stride > reach))
            reach += (size - 1) * stride
        return every(holds)

    return layout.is_empty | some(map(nests, permutations(dims)))


class Unknowns:
    """`pairs` are the arguments that may overlap."""

    def __init__(self, old: Sequence[Type], new: Sequence[Type], pairs: Sequence[Pair]) -> None:
        if len(old) != len(new):
            raise NoEncoding("its number of arguments changed")
        for at, (before, after) in enumerate(zip(old, new, strict=True)):
            if not _holds_all_of(after, before):
                raise NoEncoding(f"its argument {at} changed from '{before}' to '{after}'")
        self._types, self._pairs = old, pairs
        # What decides how much memory a run takes.
        self.sizes: list[Int] = []
        self.distances: list[Int] = []
        self._assumed: list[Bool] = []
        self._shapes = [self._sizes(("argument", at), type) for at, type in enumerate(old)]
        buffers = {at: each for types in (old, new) for at, each in enumerate(types) if isinstance(each, MemRefType)}
        self._layouts = {at: self._layout(at, type) for at, type in buffers.items()}
        self._open = [at for at, type in buffers.items() if not type.has_identity_layout]
        # Buffers that may overlap lie in one memory, which is named after one of them.
        self._homes = {at: at for at in buffers}
        for pair in pairs:
            joined = {self._homes[at] for at in pair}
            self._homes = {at: min(joined) if home in joined else home for at, home in self._homes.items()}
        shared = {at for pair in pairs for at in pair}
        self._starts = {at: self._distance(("start", at), 0) if at in shared else 0 for at in buffers}

    def _sizes(self, name: Hashable, type: Type, *arguments: Int) -> Point:
        sizes = [
            integers.unknown((name, "size", dim), 0, LONGEST - 1, *arguments) if size is None else size
            for dim, size in enumerate(_shape(type))
        ]
        self.sizes += [each for each in sizes if not isinstance(each, int)]
        return sizes

    @property
    def indices(self) -> list[Int]:
        arguments = [
            unknown_scalar(("argument", at), type).number for at, type in enumerate(self._types) if type is index
        ]
        return [*arguments, *self.sizes, *self.distances]

    def _distance(self, name: Hashable, low: int) -> Int:
        self.distances.append(integers.unknown(name, low, LONGEST - 1))
        return self.distances[-1]

    def _layout(self, at: int, type: MemRefType) -> Layout:
        if isinstance(type.element, ShapedType):
            raise NoEncoding(f"an argument of the type '{type}' has no encoding")
        if type.has_identity_layout:
            return Layout.dense(self._shapes[at])
        if (strided := type.strides_and_offset()) is None:
            raise NoEncoding(f"the layout of '{type}' has no encoding")
        strides = [
            self._distance(("stride", at, dim), -LONGEST) if each is None else each
            for dim, each in enumerate(strided.strides)
        ]
        offset = self._distance(("offset", at), 0) if strided.offset is None else strided.offset
        layout = Layout.of(offset, self._shapes[at], strides)
        self._assumed.append(layout.is_empty | (layout.extent()[0] >= 0))
        return layout

    def _length(self, at: int) -> Int:
        layout = self._layouts[at]
        return (
            integers.choose(layout.is_empty, 0, layout.extent()[1] + 1) if at in self._open else math.prod(layout.sizes)
        )

    def value(self, name: Hashable, type: Type, *arguments: Int) -> Any:
        """Some value of a type other than a buffer's, as a function of the arguments."""
        if not isinstance(type, ShapedType):
            return unknown_scalar(name, type, *arguments)
        if isinstance(type, MemRefType):
            raise NoEncoding("has no encoding: a buffer comes from outside")
        element = type.element
        return Tensor(
            self._sizes(name, type, *arguments), element, lambda at: unknown_scalar(name, element, *arguments, *at)
        )

    def arguments(self, types: Sequence[Type]) -> list[Any]:
        """For one of the programs, with memory of its own."""
        memories: dict[int, Memory] = {}

        def argument(at: int, type: Type) -> Any:
            if at not in self._layouts:
                return self.value(("argument", at), self._types[at])
            home, element = self._homes[at], self._types[at].scalar

            def contents(layout: Layout, point: Point) -> Scalar:
                return unknown_scalar(("memory", home), element, layout.position(point))

            memory = memories.setdefault(home, Memory(contents, type.scalar, "argument"))
            memory.is_shared = not isinstance(self._starts[at], int)
            view = View([Region(memory, self._length(at), self._starts[at])], self._layouts[at])
            return view if isinstance(type, MemRefType) else view.read()

        return [argument(at, type) for at, type in enumerate(types)]

    def assumed(self, written: Sequence[int]) -> Bool:
        """What callers keep to. `written` are the arguments whose memory a program writes."""
        apart = [pair for pair in combinations(sorted(self._homes), 2) if pair not in self._pairs]
        ends = {at: start + self._length(at) for at, start in self._starts.items()}
        return every(
            [
                *self._assumed,
                *(
                    _has_own_elements(self._layouts[at])
                    for at in self._open
                    if at in written and not self._layouts[at].is_nested
                ),
                *(
                    (ends[a] <= self._starts[b]) | (ends[b] <= self._starts[a])
                    for a, b in apart
                    if self._homes[a] == self._homes[b]
                ),
            ]
        )

    def inputs(self, model: Model, calls: Sequence[Event], declared: dict[str, Type], filler: int) -> Inputs:
        """The model must have `sizes`, `distances`, and when each call is made. Elements that it lacks are `filler`."""
        reader = _Reader(model, filler)
        numbers, places = [], {}
        for at, type in enumerate(self._types):
            shape = [*map(model, self._shapes[at])]
            if at not in self._layouts:
                numbers.append(reader.tensor(("argument", at), type, shape))
                continue
            given, start, home = self._layouts[at], model(self._starts[at]), self._homes[at]
            layout = (
                Layout(model(given.offset), shape, [*map(model, given.strides)])
                if at in self._open
                else Layout.dense(shape)
            )
            numbers.append(
                reader.array(
                    ("memory", home),
                    type,
                    shape,
                    lambda point, layout=layout, start=start: (start + layout.position(point),),
                )
            )
            if at in self._open or not isinstance(self._starts[at], int):
                first = min(model(self._starts[other]) for other in self._homes if self._homes[other] == home)
                places[at] = Place(home, start - first, (layout.offset, layout.strides) if at in self._open else None)
        replies = [
            [
                reader.tensor(
                    ("reply", call.name, at), type, [*map(model, getattr(result, "shape", ()))], model(call.serial)
                )
                for at, (type, result) in enumerate(zip(call.callee.function_type.results, call.results, strict=True))
            ]
            for call in calls
            if call.callee and is_unknown(call.callee) and model(call.when)
        ]
        held = {name: reader.tensor(("global", name), type, _shape(type)) for name, type in declared.items()}
        return Inputs(numbers, places=places, replies=replies, globals=held)


class _Reader:
    def __init__(self, model: Model, filler: int) -> None:
        self._filler = filler
        self._tables: defaultdict[Hashable, dict[tuple[int, ...], int]] = defaultdict(dict)
        for node in model.unknowns:
            if all(isinstance(each, int | integers.Integer) for each in node.operands):
                self._tables[node.detail[0]][tuple(map(model, node.operands))] = model(node)

    def tensor(self, name: Hashable, type: Type, shape: Point, *arguments: int) -> Array:
        return self.array(name, type, shape, lambda point: (*arguments, *point))

    def array(self, name: Hashable, type: Type, shape: Point, key: Any) -> Array:
        """`key` gives, for indices, the arguments under which the element is known."""
        element = type.scalar
        if math.prod(size or 1 for size in shape) > MAX_INPUT_ELEMENTS >> 4:
            raise TooLarge(f"an input would have the shape {list(shape)}")
        if isinstance(element, ComplexType):
            data = np.zeros(shape, dtype_of(element))
            data.real, data.imag = (self.array((name, part), element.element, shape, key).data for part in range(2))
            return Array(data)
        table = self._tables[name]
        filler = element.encoding.encode(float(self._filler)) if isinstance(element, FloatType) else self._filler
        raw = np.array([table.get(key(point), filler) for point in np.ndindex(*shape)], object).reshape(shape)
        return Array(with_bits(raw, element) if isinstance(element, NumberType) else raw)
