"""The values that each integer can have, or each element of a vector or tensor of integers, unless it is poison."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

from pyopt.algebra.meanings import CannotRun, Meaning, meaning_of
from pyopt.algebra.on_intervals import Interval, Intervals, hull
from pyopt.analysis.dataflow import Forward
from pyopt.ir import (
    BaseMemRefType,
    ConstantLike,
    DenseAttr,
    IntegerAttr,
    IntegerType,
    IntegralType,
    Loop,
    Op,
    RankedType,
    Type,
    Value,
)
from pyopt.ir.interfaces.slices import DimOp
from pyopt.ir.registry import OpTable

# How often a range may grow before its moving ends jump to their limits: where paths meet, and anywhere.
_MERGES, _GROWTHS = 4, 32
# With more operands, their signs are not tried one by one.
_MOST_SPLIT = 4
_LARGEST_READ = 4096


class Range(NamedTuple):
    """An interval of negative numbers and one of the others, so that it is tight as signed and as unsigned."""

    width: int
    negative: Interval | None
    positive: Interval | None

    @classmethod
    def of(cls, width: int, interval: Interval | None = None) -> Range:
        """What the numbers of an interval, or else all, become in `width` bits."""
        half = 1 << width >> 1
        if interval is None or interval.high - interval.low >= 2 * half:
            return cls(width, Interval(-half, -1), Interval(0, half - 1))
        low = (interval.low + half) % (2 * half) - half
        high = low + interval.high - interval.low
        turns = Interval(low, high), Interval(low - 2 * half, high - 2 * half)
        return cls(width, *(hull(each.within(*side) for each in turns) for side in ((-half, -1), (0, half - 1))))

    @classmethod
    def of_all(cls, width: int, intervals: Iterable[Interval | None]) -> Range:
        """With no intervals, the value is never defined, and nothing is claimed."""
        ranges = [cls.of(width, each) for each in intervals]
        return reduce(cls.union, ranges) if ranges else cls.of(width)

    def union(self, other: Range) -> Range:
        return Range(self.width, hull((self.negative, other.negative)), hull((self.positive, other.positive)))

    @property
    def parts(self) -> list[Interval]:
        return [*filter(None, (self.negative, self.positive))]

    @property
    def unsigned_parts(self) -> list[Interval]:
        return [Interval(*(end % (1 << self.width) for end in part)) for part in reversed(self.parts)]

    @property
    def signed(self) -> Interval:
        return Interval(self.parts[0].low, self.parts[-1].high)

    @property
    def unsigned(self) -> Interval:
        return Interval(self.unsigned_parts[0].low, self.unsigned_parts[-1].high)

    @property
    def constant(self) -> int | None:
        return self.signed.low if self.signed.is_point else None


# `@ranges(SomeOp)` marks `rule(op, *operands)` in the dialect's `ranges` module, for an op whose scalar meaning does
# not tell enough. It gives a range for each result, or for each counter of a loop, or else None. An operand that is
# no integer is None.
ranges: OpTable[Callable[..., Sequence[Range] | None]] = OpTable("ranges")


def width_of(type: Type) -> int:
    """That of a signless integer or an index, or of such elements; else 0."""
    scalar = type.scalar
    is_signless = isinstance(scalar, IntegralType) and not (isinstance(scalar, IntegerType) and scalar.sign)
    return scalar.expect(IntegralType).width if is_signless and not isinstance(type, BaseMemRefType) else 0


def by_meaning(meaning: Meaning, widths: Sequence[int], operands: Sequence[Range | None]) -> list[Range]:
    """The ranges of results of these widths."""
    choices: list[Sequence[Interval | None]] = [
        [None] if each is None else each.parts if len(operands) <= _MOST_SPLIT else [each.signed] for each in operands
    ]
    cases = [case for inputs in product(*choices) if (case := Intervals(meaning, inputs)).is_defined]
    # Before its last wrap, a result may still be one interval.
    exact = [each.operands[0] if each.kind == "wrap" else each for each in meaning.results]
    return [Range.of_all(width, [case.of(term) for case in cases]) for width, term in zip(widths, exact, strict=True)]


def from_meaning(op: Op, *operands: Range | None) -> list[Range] | None:
    widths = [width_of(type) for type in op.result_types]
    try:
        meaning = meaning_of(op) if all(widths) else None
    except CannotRun:
        return None
    return by_meaning(meaning, widths, operands) if meaning else None


@ranges(ConstantLike)
def _constant(op: ConstantLike) -> list[Range] | None:
    attr, width = op.constant, width_of(op.result.type)
    if isinstance(attr, IntegerAttr):
        numbers: Sequence[int] = [attr.value]
    elif isinstance(attr, DenseAttr) and width_of(attr.type) == width:
        numbers = attr.stored_numbers() if attr.is_splat or attr.type.element_count <= _LARGEST_READ else ()
    else:
        return None
    return [Range.of_all(width, [Interval(number, number) for number in set(numbers)])]


@ranges(DimOp)
def _size(op: DimOp, source: Any, dim: Range) -> list[Range]:
    type, any_size = op.operands[0].type, Interval(0, Range.of(dim.width).signed.high)
    shape = type.shape if isinstance(type, RankedType) else ()
    asked = [size for at, size in enumerate(shape) if dim.signed.within(at, at)] or [None]
    return [Range.of_all(dim.width, [any_size if size is None else Interval(size, size) for size in asked])]


class Ranges(Forward[Range | None]):
    """A value that is no integer has None."""

    def __init__(self, root: Op) -> None:
        self._growths = Counter[Value]()
        super().__init__(root)

    def is_never_negative(self, value: Value) -> bool:
        found = self.facts.get(value)
        return found is not None and found.negative is None

    def anything(self, value: Value) -> Range | None:
        return Range.of(width) if (width := width_of(value.type)) else None

    def number(self, fact: Range | None) -> int | None:
        return None if fact is None else fact.constant

    def join(self, value: Value, old: Range | None, new: Range | None) -> Range | None:
        if old is None or new is None or (both := old.union(new)) == old:
            return old
        self._growths[value] += 1
        if self._growths[value] < (_MERGES if value.op is None else _GROWTHS):
            return both
        limits = Range.of(old.width)
        return Range(
            old.width,
            _widened(old.negative, both.negative, limits.parts[0]),
            _widened(old.positive, both.positive, limits.parts[1]),
        )

    def compute(self, op: Op) -> None:
        self._apply(ranges.get(type(op)) or from_meaning, op, op.results)

    def enter(self, op: Op, arguments: Sequence[Value]) -> None:
        rule = ranges.get(type(op))
        counters = op.induction_variables if rule and isinstance(op, Loop) else ()
        self.give_up(each for each in arguments if each not in counters)
        if rule and counters:
            # A carried value may never be computed, and has no bearing on the counters.
            carried = op.loop_inits if isinstance(op, Loop) else ()
            if all(each in self.facts or each in carried for each in op.operands):
                self._apply(rule, op, counters)

    def _apply(self, rule: Callable[..., Sequence[Range] | None], op: Op, values: Sequence[Value]) -> None:
        are_integers = all(width_of(value.type) for value in values)
        found = rule(op, *map(self.facts.get, op.operands)) if are_integers else None
        if found is None:
            self.give_up(values)
        for value, fact in zip(values, found or (), strict=False):
            self.learn(value, fact)


def _widened(old: Interval | None, new: Interval | None, limits: Interval) -> Interval | None:
    if old is None or new is None:
        return new
    return Interval(limits.low if new.low < old.low else new.low, limits.high if new.high > old.high else new.high)


def counted(width: int, lower: Interval, upper: Interval, step: int | None) -> Range:
    """The counter of a loop that goes up from `lower` and stays below `upper`; `step` is None where it is not known."""
    last = upper.high - 1
    if step and lower.is_point:
        last -= (last - lower.low) % step
    return Range.of(width, Interval(lower.low, max(lower.low, last)))
