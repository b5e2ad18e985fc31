"""A plan is a list of steps. Each runs one kernel for one modulus, on rows of numbers that lie in a few buffers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from pyopt.passes.polynomial.code.kernel import Kernel

MOST_LANES = 64
# Long rows are this many bytes further apart, so that those which are read together fall into different cache sets.
_SKEW, _PAGE = 192, 4096


def padded(size: int) -> int:
    """The length of a row: whole vectors of any width. What follows its `size` numbers is defined but idle."""
    return 1 << (size - 1).bit_length() if size < MOST_LANES else size + -size % MOST_LANES


@dataclass(eq=False)
class Buffer:
    """An argument, a result, or the scratch space of a plan, of numbers of `width` bits."""

    width: int
    size: int = 0


@dataclass(eq=False)
class Constants(Buffer):
    """All the tables and constant rows of one width in a module."""

    words: list[int] = field(default_factory=list)
    _rows: dict[Hashable, Row] = field(default_factory=dict)

    def row(self, key: Hashable, words: Callable[[], Sequence[int]]) -> Row:
        if key not in self._rows:
            start = len(self.words)
            self.words += words()
            self.words += [0] * (start + padded(len(self.words) - start) - len(self.words))
            self._rows[key] = Row(self.width, len(self.words) - start, self, start)
            self.words += [0] * (-len(self.words) * self.width % 512 // self.width)
            self.size = len(self.words)
        return self._rows[key]


@dataclass(eq=False)
class Row:
    """One with no buffer is given a place in scratch space."""

    width: int
    size: int
    buffer: Buffer | None = None
    offset: int = 0


@dataclass(frozen=True)
class Kind:
    """All that decides a kernel's code. Steps of equal kinds call the same function."""

    # Whether each row that it writes may lie where the one that it reads, in the same position, did.
    works_in_place: ClassVar[bool] = False

    @property
    def name(self) -> str:
        raise NotImplementedError

    def emit(self, kernel: Kernel) -> None:
        raise NotImplementedError


@dataclass(eq=False)
class Step:
    kind: Kind
    modulus: int
    reads: Sequence[Row]
    writes: Sequence[Row]
    # The kind says what these are.
    numbers: Sequence[int] = ()
    tables: Sequence[Row] = ()


def in_demand_order(steps: Iterable[Step], wanted: Iterable[Row]) -> list[Step]:
    """Each step just before the first that needs it, so that rows are read while they are in the cache."""
    writers = {row: step for step in steps for row in step.writes}
    order: dict[Step, None] = {}
    pending = [(writers[row], False) for row in reversed([*wanted]) if row in writers]
    while pending:
        step, is_ready = pending.pop()
        if is_ready:
            order[step] = None
        elif step not in order:
            pending += [(step, True), *[(writers[row], False) for row in reversed(step.reads) if row in writers]]
    return [*order]


def place_rows(steps: Sequence[Step]) -> list[Buffer]:
    """Gives the scratch buffers. A row takes the place that was freed last."""
    last_use = {row: step for step in steps for row in (*step.writes, *step.reads) if row.buffer is None}
    scratch: dict[int, Buffer] = {}
    free: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for step in steps:
        ending = {row: None for row in (*step.reads, *step.writes) if last_use.get(row) is step}
        for at, row in enumerate(step.writes):
            if row.buffer is not None:
                continue
            row.buffer, size = scratch.setdefault(row.width, Buffer(row.width)), row.size * row.width // 8
            old = step.reads[at] if step.kind.works_in_place and at < len(step.reads) else None
            if old and old in ending and (old.width, old.size) == (row.width, row.size):
                row.offset = old.offset
                del ending[old]
            elif places := free[row.width, row.size]:
                row.offset = places.pop()
            else:
                row.offset = row.buffer.size
                row.buffer.size += (size + -size % 64 + _SKEW * (size >= _PAGE)) * 8 // row.width
        for row in ending:
            free[row.width, row.size].append(row.offset)
    return [*scratch.values()]
