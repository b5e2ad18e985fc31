"""Watches a kernel's buffers: gives each thread the copy that is its own, and finds races."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.grid.threads import ThreadMachine
from pyopt.execute.memory import MemRef, Watcher
from pyopt.ir import Diagnostic, Op

# Waves are recorded as the bits of one integer.
_MAX_WAVES = 64


class GlobalMemory(Watcher):
    """One buffer for the whole grid."""

    def __init__(self, machine: ThreadMachine) -> None:
        self.machine = machine

    def start_atomic(self) -> None:
        self.machine.stores.clear()

    def written(self, view: MemRef, positions: Data, lanes: Data | None, values: Data, stored: Data) -> None:
        is_alone, buffer = self.machine.threads.count == 1, view.buffer
        if stored.dtype == object or not (is_alone or _differ(stored, values).any()):
            return
        lanes = self._lanes(positions, lanes)
        copies = np.broadcast_to(self.copies(lanes), lanes.shape).tolist()
        places = [
            (self, *each) for each in zip(copies, (buffer.start + positions * values.itemsize).tolist(), strict=True)
        ]
        contents = [each.tobytes() if each == each else b"NaN" for each in values]
        stores = [*zip(self.machine.threads.numbers[lanes], contents, strict=True)]
        made = dict(zip(places, stores, strict=True))
        rivals = map((self.machine.stores if is_alone else made).get, places, stores)
        is_lost = np.array(
            [own[0] != rival[0] and own[1] != rival[1] for own, rival in zip(stores, rivals, strict=True)]
        )
        problem = "is a race: another thread writes a different value at {} at the same time"
        self._refuse(is_lost, view, positions, lanes, problem)
        self.machine.stores.update(made)

    def copies(self, lanes: Data) -> Any:
        """The copy that each of these lanes works on."""
        return 0

    def _lanes(self, positions: Data, lanes: Data | None) -> Data:
        return np.broadcast_to(np.arange(self.machine.threads.count), positions.shape) if lanes is None else lanes

    def _refuse(
        self,
        is_wrong: Data,
        view: MemRef,
        positions: Data,
        lanes: Data | None,
        problem: str,
        notes: Sequence[Diagnostic] = (),
    ) -> None:
        """Raises for the first element that is wrong. Its index goes into `problem`."""
        if is_wrong.any():
            at = int(is_wrong.argmax())
            error = UndefinedBehaviour(problem.format(np.argwhere(view.positions() == positions[at])[0].tolist()))
            error.diagnostics[0].notes += notes
            raise self.machine.threads.blame(self._lanes(positions, lanes)[at], error)


def _differ(left: Data, right: Data) -> Data:
    """Bit for bit, but lanes that combine NaNs in different orders still agree."""
    raw = f"u{left.itemsize}" if left.itemsize <= 8 else f"V{left.itemsize}"
    return np.asarray((left.view(raw) != right.view(raw)) & ((left == left) | (right == right)))


class PrivateMemory(GlobalMemory):
    """A copy for each thread that is running when it is allocated."""

    def __init__(self, machine: ThreadMachine) -> None:
        super().__init__(machine)
        self._owners = machine.threads.numbers

    def copies(self, lanes: Data) -> Any:
        return np.searchsorted(self._owners, self.machine.threads.numbers)[lanes]

    def index(self, view: MemRef, positions: Data, lanes: Data | None, values: Data | None = None) -> Any:
        return self.copies(self._lanes(positions, lanes)), positions


class _Accesses:
    """For each cell, the waves that have read it (or written it) since the last barrier, and the last op that did."""

    def __init__(self, cells: int, verb: str, participle: str) -> None:
        self.verb, self.participle = verb, participle
        self.waves, self.last = np.zeros(cells, np.uint64), np.zeros(cells, np.int32)
        # The waves that have since the last signal, while a barrier is half passed.
        self.since_signal: Data | None = None
        # Numbered from 1, so that `last` is 0 for a cell that was never touched.
        self.ops: dict[Op, int] = {}

    def record(self, op: Op, cells: Data, waves: Data) -> None:
        np.bitwise_or.at(self.waves, cells, waves)
        if self.since_signal is not None:
            np.bitwise_or.at(self.since_signal, cells, waves)
        self.last[cells] = self.ops.setdefault(op, len(self.ops) + 1)

    def split_cells(self, parts: int) -> None:
        self.waves, self.last = np.repeat(self.waves, parts), np.repeat(self.last, parts)
        self.since_signal = None if self.since_signal is None else np.repeat(self.since_signal, parts)


class SharedMemory(GlobalMemory):
    """A copy of `size` bytes for each of some workgroups. Waves must not meet in it without a barrier between.

    It is watched in cells of as many bytes as no access has yet divided.
    """

    def __init__(self, machine: ThreadMachine, workgroups: range, size: int) -> None:
        super().__init__(machine)
        self._workgroups, self.size, self._cell = workgroups, size, size or 1
        self._reads = _Accesses(len(workgroups), "read", "read")
        self._writes = _Accesses(len(workgroups), "wrote", "written")

    def start_atomic(self) -> None:
        raise CannotRun("cannot be run on shared memory, where it would be taken for a race")

    def synchronize(self, workgroups: Data) -> None:
        """A barrier: what came before cannot race with what follows."""
        for accesses in (self._reads, self._writes):
            self._by_workgroup(accesses.waves)[workgroups - self._workgroups.start] = 0

    def signal(self, workgroups: Data) -> None:
        """The first half of a barrier."""
        for accesses in (self._reads, self._writes):
            if accesses.since_signal is None:
                accesses.since_signal = np.zeros_like(accesses.waves)
            self._by_workgroup(accesses.since_signal)[workgroups - self._workgroups.start] = 0

    def wait(self, workgroups: Data) -> None:
        """The second half: what came before the signal cannot race with what follows."""
        rows = workgroups - self._workgroups.start
        for accesses in (self._reads, self._writes):
            if accesses.since_signal is not None:
                self._by_workgroup(accesses.waves)[rows] &= self._by_workgroup(accesses.since_signal)[rows]

    def _by_workgroup(self, cells: Data) -> Data:
        return cells.reshape(len(self._workgroups), -1)

    def copies(self, lanes: Data) -> Any:
        return (self.machine.threads.workgroup - self._workgroups.start)[lanes]

    def index(self, view: MemRef, positions: Data, lanes: Data | None, values: Data | None = None) -> Any:
        threads, buffer, lanes = self.machine.threads, view.buffer, self._lanes(positions, lanes)
        if threads.wave.max() >= _MAX_WAVES or buffer.data.dtype == object:
            raise CannotRun(f"cannot be run: races can be looked for only on numbers, among {_MAX_WAVES} waves")
        index, width = (self.copies(lanes), positions), buffer.data.itemsize
        cell = math.gcd(self._cell, buffer.start, width)
        for accesses in (self._reads, self._writes) if cell < self._cell else ():
            accesses.split_cells(self._cell // cell)
        self._cell, own = cell, (np.uint64(1) << threads.wave.astype(np.uint64))[lanes]
        first = index[0] * (self.size // cell) + positions * (width // cell) + buffer.start // cell
        changes = None if values is None else _differ(buffer.data[index], values)
        for cells in (first + part for part in range(width // cell)):
            self._check(cells, own, changes, partial(self._refuse, view=view, positions=positions, lanes=lanes))
        return index

    def _check(self, cells: Data, own: Data, changes: Data | None, refuse: Callable[..., None]) -> None:
        """A read of the cells by the waves `own`, or a write that `changes` some of them."""
        writers = self._writes.waves[cells]
        if changes is None:
            refuse(self._writes.last[cells] == 0, problem="reads shared memory at {}, which has not been written")
            # Several waves can only have written the same value, so one's own write is enough.
            conflicts = [(self._writes, writers * (writers & own == 0))]
        else:
            conflicts = [(self._reads, self._reads.waves[cells] & ~own), (self._writes, (writers & ~own) * changes)]
        for earlier, rivals in [each for each in conflicts if each[1].any()]:
            at, does = (rivals != 0).argmax(), "reads" if changes is None else "writes"
            rival = f"wave {int(rivals[at]).bit_length() - 1} {earlier.verb} with no barrier since"
            last = [*earlier.ops][earlier.last[cells[at]] - 1]
            note = Diagnostic("note", f"that is where it was last {earlier.participle}", last.loc)
            refuse(rivals != 0, problem=f"is a race: it {does} shared memory at {{}}, which {rival}", notes=[note])
        (self._reads if changes is None else self._writes).record(self.machine.op, cells, own)
