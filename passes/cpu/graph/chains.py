"""Finds jobs that hand each other tensors too large for the cache, and can take turns on a few rows at a time.

Attention is such a chain: two products, with a softmax between them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from pyopt.ir import Location
from pyopt.ir.builtin.elements import storage_size
from pyopt.passes.cpu.graph.expressions import Access, Buffer, Load, find, placed
from pyopt.passes.cpu.graph.jobs import Job, in_memory_order
from pyopt.passes.cpu.graph.numbers import Axis, evenly, extent, flat, likely
from pyopt.passes.processors import Processor

_MOST_JOBS = 16
# Rows come in multiples of this, which most heights of a tile divide.
_GRAIN = 12


class Chain(NamedTuple):
    """Each job has the `axes` first. The last of these is gone through `block` steps at a time."""

    jobs: list[Job]
    axes: list[Axis]
    block: int
    # Those that no other job needs. The axes are their outermost.
    inner: list[Buffer]

    @property
    def loc(self) -> Location:
        return self.jobs[-1].loc

    @property
    def work(self) -> int:
        return sum(job.work for job in self.jobs)


def chained(jobs: Sequence[Job], needed_later: Collection[Buffer], processor: Processor) -> Iterator[Job | Chain]:
    readers = Counter([*needed_later, *(buffer for job in jobs for buffer in _buffers_read(job))])
    at = 0
    while at < len(jobs):
        attempts = (_Attempt(axes, readers, processor) for axes in _outer_axes(jobs[at], processor))
        found = next(filter(None, (each.steps(jobs[at : at + _MOST_JOBS]) for each in attempts)), [jobs[at]])
        yield from found
        at += sum(len(each.jobs) if isinstance(each, Chain) else 1 for each in found)


def _buffers_read(job: Job) -> list[Buffer]:
    return [*dict.fromkeys(each.buffer for each in find(Load, *job.roots))]


def _bytes(buffer: Buffer) -> int:
    return likely(buffer.size) * storage_size(buffer.element)


def _outer_axes(job: Job, processor: Processor) -> Iterator[list[Axis]]:
    """The ways to cut up what it stores, if that is large. The finest that is of use comes first."""
    if len(job.roots) != 1 or not job.stores:
        return
    (target,) = job.stores
    order, size = in_memory_order(job.axes, target), _bytes(target.buffer)
    if isinstance(target.buffer.size, int) and size > processor.l2 // 2:
        counts = range(1, len(order))
        enough = next((count for count in counts if size < likely(extent(order[:count])) * processor.l2 // 16), None)
        yield from (order[:count] for count in reversed(counts[:enough]))


class _Attempt:
    def __init__(self, axes: list[Axis], readers: Counter[Buffer], processor: Processor) -> None:
        self._axes, self._readers, self._processor = axes, readers, processor
        self._jobs: list[Job] = []
        # How many jobs have still to read each buffer that the chain writes.
        self._unread: dict[Buffer, int] = {}
        self._cut: set[Buffer] = set()

    def steps(self, jobs: Sequence[Job]) -> list[Job | Chain] | None:
        """The chain that starts with the first job, after the jobs between that do not depend on it."""
        before: list[Job | Chain] = []
        for job in jobs:
            if self._jobs and not self._unread.keys() & _buffers_read(job):
                before.append(job)
            elif not self._join(job):
                return None
            elif len(self._jobs) > 1 and self._is_complete():
                chain = self._chain()
                return [*before, chain] if chain else None
        return None

    def _is_complete(self) -> bool:
        """Whether all that other jobs still have to read is small, beside what the chain has made."""
        largest = max(map(_bytes, self._unread))
        return all(2 * _bytes(buffer) <= largest for buffer, count in self._unread.items() if count)

    def _join(self, job: Job) -> bool:
        if len(job.roots) != 1 or not job.stores:
            return False
        reads = [each for each in find(Load, *job.roots) if each.buffer in self._unread]
        own = self._own_axes(job, reads[0]) if reads else self._axes
        if own is None or any(each.buffer not in self._cut or self._own_axes(job, each) != own for each in reads):
            return False
        (target,) = job.stores
        if self._own_axes(job, target) == own and target.number == flat(in_memory_order(job.axes, target)):
            self._cut.add(target.buffer)
        for buffer in {each.buffer for each in reads}:
            self._unread[buffer] -= 1
        self._unread[target.buffer] = self._readers[target.buffer]
        roots = placed(job.roots, dict(zip(own, self._axes, strict=True)))
        self._jobs.append(Job([*self._axes, *(axis for axis in job.axes if axis not in own)], roots, job.loc))
        return True

    def _own_axes(self, job: Job, access: Access) -> list[Axis] | None:
        """Those of the job that cut the buffer up as the chain's do. Being in bounds, it then stays in its piece."""
        own: list[Axis] = []
        for count, shared in enumerate(self._axes, 1):
            pieces = extent(self._axes[:count])
            fitting = [x for x in job.axes if x.size == shared.size and access.stride(x) * pieces == access.buffer.size]
            if len(fitting) != 1 or (isinstance(access, Load) and access.operands):
                return None
            own += fitting
        return own

    def _chain(self) -> Chain | None:
        """None if it would read more again than it saves."""
        rows, room = self._axes[-1], self._processor.l2
        inner = [buffer for buffer, count in self._unread.items() if not count and buffer in self._cut]
        row_size = sum(map(_bytes, inner)) // likely(extent(self._axes))
        most = max(1, room // 4 // max(row_size, 1))
        loads = find(Load, *(root for job in self._jobs for root in job.roots))
        again = sum(self._bytes_per_turn(each) for each in loads if rows not in each.axes)
        if again > row_size:
            most = max(most // _GRAIN, 1 if again < room * 7 // 8 else 4) * _GRAIN
        if again > room * 7 // 8 and again > 2 * row_size * most:
            return None
        return Chain(self._jobs, self._axes, evenly(likely(rows.size), most), inner)

    def _bytes_per_turn(self, load: Load) -> int:
        moving = [each for each in load.axes if isinstance(each, Axis) and each not in self._axes]
        return min(_bytes(load.buffer), likely(extent(moving)) * storage_size(load.type))
