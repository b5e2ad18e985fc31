"""Sets of tensors that may share a buffer, indexed so that joining two costs only the size of the smaller."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple

from pyopt.ir import Op, Value
from pyopt.passes.bufferize.timeline import Access

# Up to this many claims are searched one by one.
_FEW = 12
_BY_COUNTDOWN = attrgetter("countdown")


def _named(op: Op) -> str:
    position = op.loc.position()
    return f"'{op.name}' at {position.line}:{position.column}" if position else f"'{op.name}'"


class Reason(NamedTuple):
    """Why something is copied: a text, in which {0} and {1} stand for the ops that are involved."""

    template: str
    ops: Sequence[Op] = ()

    def __str__(self) -> str:
        return self.template.format(*map(_named, self.ops))


class Claim(NamedTuple):
    """From `first` to `last` the buffer must be left alone, for the sake of `access`.

    "live": it is yet to read. "rest": it is yet to read all but the subset that it replaces. "read" and "write": it
    is under way.
    """

    first: int
    last: int
    access: Access
    kind: Literal["live", "rest", "read", "write"]

    def overwritten_by(self, write: Op) -> Reason:
        verb = "writes at the same time" if self.kind == "write" else "is yet to read"
        return Reason(f"the write by {{0}} would overwrite what {{1}} {verb}", (write, self.access.op))


class Write(NamedTuple):
    # Minus its time. Ops are mostly decided from the last up, so a new write goes at the end of a sorted list.
    countdown: int
    access: Access


class AliasSet:
    """The claims on a buffer, and the writes that go into it."""

    __slots__ = ("_buckets", "_indexed", "_levels", "claims", "joined", "read_only", "writes")

    def __init__(self, read_only: Value | None) -> None:
        # A member that must never be written.
        self.read_only = read_only
        self.claims: list[Claim] = []
        self.writes: list[Write] = []
        # The set that this one has become a part of.
        self.joined: AliasSet | None = None
        # A segment tree in a dictionary: a claim is listed under the few aligned runs of 2**level times in it.
        self._buckets: dict[tuple[int, int], list[Claim]] = {}
        self._indexed = self._levels = 0

    @property
    def size(self) -> int:
        return len(self.claims) + len(self.writes)

    def find(self) -> AliasSet:
        top = self
        while top.joined is not None:
            top.joined, top = top.joined.joined or top.joined, top.joined
        return top

    def join(self, other: AliasSet) -> AliasSet:
        if other is self:
            return self
        small, large = (self, other) if self.size < other.size else (other, self)
        large.claims += small.claims
        for write in small.writes:
            large.add_write(write)
        large.read_only = large.read_only or small.read_only
        small.joined = large
        return large

    def add_write(self, write: Write) -> None:
        insort(self.writes, write, key=_BY_COUNTDOWN)

    def writes_during(self, claim: Claim) -> Iterator[Write]:
        first = bisect_left(self.writes, -claim.last, key=_BY_COUNTDOWN)
        return map(self.writes.__getitem__, range(first, bisect_right(self.writes, -claim.first, key=_BY_COUNTDOWN)))

    def claims_at(self, time: int) -> Iterable[Claim]:
        if len(self.claims) <= _FEW:
            return [claim for claim in self.claims if claim.first <= time <= claim.last]
        for claim in self.claims[self._indexed :]:
            self._index(claim)
        self._indexed = len(self.claims)
        return (claim for level in range(self._levels) for claim in self._buckets.get((level, time >> level), ()))

    def _index(self, claim: Claim) -> None:
        low, high, level = claim.first, claim.last + 1, 0
        while low < high:
            if low & 1:
                self._buckets.setdefault((level, low), []).append(claim)
            if high & 1:
                self._buckets.setdefault((level, high - 1), []).append(claim)
            low, high, level = (low + 1) >> 1, high >> 1, level + 1
        self._levels = max(self._levels, level)

    def clashes(self, other: AliasSet) -> Iterator[tuple[Write, Claim]]:
        """Each write of one set that falls in a claim of the other."""
        small, large = (self, other) if self.size < other.size else (other, self)
        for write in small.writes:
            for claim in large.claims_at(-write.countdown):
                yield write, claim
        for claim in small.claims if large.writes else ():
            for write in large.writes_during(claim):
                yield write, claim
