"""Scalars and tensors whose numbers are formulas."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

from pyopt.algebra import on_formulas
from pyopt.algebra.formulas import floats, integers
from pyopt.algebra.formulas.nodes import Bool, Condition, Int, NoEncoding, either, every, identity, session
from pyopt.execute.models import model_of
from pyopt.execute.values import Array
from pyopt.ir import ComplexType, FloatType, IntegralType, Type

Point: TypeAlias = Sequence[Int]
# No dimension of an array in memory is longer.
LONGEST = 1 << 48
# A larger constant is some function of the index, when the index is not known.
_LARGEST_TABLE = 4096


class Scalar(NamedTuple):
    """`number` is an integer, a float, or a pair of those for a complex number. If it is poison, it means nothing."""

    number: Any
    is_poison: Bool = False


def integer_range(type: Type) -> tuple[int, int]:
    """The least and the greatest value of a type that is one integer at run time."""
    if isinstance(type, IntegralType):
        return type.lowest, type.highest
    model = model_of(type)
    if model is None or model.limits is None:
        raise NoEncoding(f"has no encoding: it has values of the type '{type}'")
    return model.limits


def scalar_of(number: Any, type: Type) -> Scalar:
    """From a number as the interpreter holds it."""
    if isinstance(type, ComplexType) and isinstance(type.element, FloatType):
        return Scalar(tuple([scalar_of(part, type.element).number for part in (number.real, number.imag)]))
    if isinstance(type, FloatType):
        return Scalar(floats.constant(float(number), floats.held_in(type)))
    integer_range(type)
    return Scalar(int(number))


def poison(type: Type) -> Scalar:
    return scalar_of(0, type)._replace(is_poison=True)


def unknown_scalar(name: Hashable, type: Type, *arguments: Int) -> Scalar:
    """Any value of the type. A float is unknown by its bits, so that a model gives those."""
    if isinstance(type, ComplexType) and isinstance(type.element, FloatType):
        return Scalar(tuple([unknown_scalar((name, part), type.element, *arguments).number for part in range(2)]))
    if isinstance(type, FloatType):
        half = 1 << type.width >> 1
        return Scalar(floats.from_bits(integers.unknown(name, -half, half - 1, *arguments), type))
    return Scalar(integers.unknown(name, *integer_range(type), *arguments))


def are_known(numbers: Sequence[Int]) -> bool:
    return all(isinstance(each, int) for each in numbers)


def inside(point: Point, shape: Point) -> Bool:
    return every((at >= 0) & (at < size) for at, size in zip(point, shape, strict=True))


def same_sizes(left: Sequence[Int | None], right: Sequence[Int | None]) -> Bool:
    """None is any size."""
    pairs = zip(left, right, strict=False)
    return len(left) == len(right) and every(a == b for a, b in pairs if a is not None and b is not None)


def linearized(point: Point, shape: Point) -> Int:
    position = 0
    for at, size in zip(point, shape, strict=True):
        position = position * size + at
    return position


def delinearized(position: Int, shape: Point) -> Point:
    point = []
    for size in reversed(shape[1:]):
        is_empty = isinstance(size, int) and not size
        position, at = (0, 0) if is_empty else (position // size, position % size)
        point.append(at)
    return [position, *reversed(point)][: len(shape)]


def looked_up(position: Int, table: dict[int, Scalar], otherwise: Callable[[], Scalar]) -> Scalar:
    if isinstance(position, int):
        return table.get(position) or otherwise()
    found = otherwise()
    session().check_time()
    for at, each in table.items():
        if position.low <= at <= position.high:
            found = merged(position == at, each, found)
    return found


class Tensor:
    """A tensor or vector, as a function from indices to elements. Outside of its shape that gives anything."""

    def __init__(self, shape: Point, element: Type, rule: Callable[[Point], Scalar]) -> None:
        self.shape, self.element, self._rule = tuple(shape), element, rule
        self._known: dict[Hashable, Scalar] = {}
        # What it is a reshape of, or what it is but for some elements at known row-major positions.
        self._reshaped: Tensor | None = None
        self._patch: tuple[Tensor, dict[int, Scalar]] | None = None

    @staticmethod
    def splat(value: Scalar, shape: Point, element: Type) -> Tensor:
        return Tensor(shape, element, lambda point: value)

    @staticmethod
    def of(items: Sequence[Scalar], shape: Point, element: Type) -> Tensor:
        """From elements in row-major order."""
        table = dict(enumerate(items))
        return Tensor(shape, element, lambda point: looked_up(linearized(point, shape), table, lambda: items[0]))

    @staticmethod
    def constant(array: Array, element: Type, name: Hashable) -> Tensor:
        """`name` is the same for equal constants only."""
        is_splat = not any(array.data.strides)

        def rule(point: Point) -> Scalar:
            if is_splat or are_known(point):
                return scalar_of(array.item([0] * len(point) if is_splat else point), element)
            if array.data.size > _LARGEST_TABLE:
                return unknown_scalar(("constant", name), element, linearized(point, array.shape))
            return Tensor.of([scalar_of(each, element) for each in array.items()], array.shape, element)[point]

        return Tensor(array.shape, element, rule)

    def __getitem__(self, point: Point) -> Scalar:
        key = tuple(map(identity, point))
        found = self._known.get(key)
        if found is None:
            pairs = zip(point, self.shape, strict=True)
            is_outside = any(
                isinstance(size, int) and (size <= 0 or (isinstance(at, int) and not 0 <= at < size))
                for at, size in pairs
            )
            found = self._known[key] = poison(self.element) if is_outside else self._rule(point)
        return found

    def reshaped(self, shape: Point) -> Tensor:
        source = self._reshaped or self
        if same_sizes(source.shape, shape) is True:
            return source
        result = Tensor(shape, self.element, lambda point: source[delinearized(linearized(point, shape), source.shape)])
        result._reshaped = source
        return result

    def regrouped(self, shape: Point, groups: Sequence[Sequence[int]]) -> Tensor:
        """A reshape that joins or splits groups of dimensions. Each group on its own needs fewer divisions."""
        source = self._reshaped
        if source and same_sizes(source.shape, shape) is True:
            return source
        if source and len(shape) == 1:
            return self.reshaped(shape)

        def element(point: Point) -> Scalar:
            if len(shape) > len(self.shape):
                return self[[linearized([point[dim] for dim in each], [shape[dim] for dim in each]) for each in groups]]
            parts = [
                delinearized(at, [self.shape[dim] for dim in each]) for at, each in zip(point, groups, strict=True)
            ]
            return self[[at for part in parts for at in part] or [0] * len(self.shape)]

        result = Tensor(shape, self.element, element)
        result._reshaped = source or self
        return result

    def with_shape(self, shape: Sequence[int | None]) -> Tensor:
        """With the sizes that a type states, which are known to be its own."""
        sizes = [own if size is None else size for own, size in zip(self.shape, shape, strict=True)]
        return self if same_sizes(sizes, self.shape) is True else Tensor(sizes, self.element, lambda point: self[point])

    def updated(self, place: Point, value: Scalar) -> Tensor:
        if not are_known([*place, *self.shape]):
            return self.overlaid(lambda point: (same_sizes(point, place), lambda: value))
        if not inside(place, self.shape):
            return self
        base, table = self._patch or (self, {})
        table = table | {linearized(place, self.shape): value}
        result = Tensor(
            base.shape, base.element, lambda point: looked_up(linearized(point, base.shape), table, lambda: base[point])
        )
        result._patch = base, table
        return result

    def overlaid(self, cover: Callable[[Point], tuple[Bool, Callable[[], Scalar]]]) -> Tensor:
        """`cover` says whether a point gets another element, and gives that."""

        def rule(point: Point) -> Scalar:
            is_covered, new = cover(point)
            return chosen(is_covered, new, lambda: self[point])

        return Tensor(self.shape, self.element, rule)

    @property
    def count(self) -> Int:
        return math.prod(self.shape)

    def merged(self, condition: Bool, other: Tensor) -> Tensor:
        if len(self.shape) != len(other.shape):
            raise NoEncoding("has no encoding: the rank of a tensor depends on the input")
        shape = [integers.choose(condition, *sizes) for sizes in zip(self.shape, other.shape, strict=True)]
        return Tensor(shape, self.element, lambda point: merged(condition, self[point], other[point]))


def merged(condition: Bool, if_true: Any, if_false: Any) -> Any:
    """One of two values of a type."""
    if not isinstance(condition, Condition) or if_true is if_false:
        return if_false if condition is False else if_true
    if not isinstance(if_true, Scalar):
        return if_true.merged(condition, if_false)
    is_poison = either(condition, if_true.is_poison, if_false.is_poison)
    if if_true.is_poison is True or if_false.is_poison is True:
        return Scalar((if_false if if_true.is_poison is True else if_true).number, is_poison)
    return Scalar(on_formulas.choose(condition, if_true.number, if_false.number), is_poison)


def chosen(condition: Bool, if_true: Callable[[], Scalar], if_false: Callable[[], Scalar]) -> Scalar:
    """As `merged`, but a side that cannot be taken is not worked out."""
    if isinstance(condition, Condition):
        return merged(condition, if_true(), if_false())  # type: ignore[no-any-return]
    return if_true() if condition else if_false()
