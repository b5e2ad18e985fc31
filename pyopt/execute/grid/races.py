"""Watches a kernel's buffers: gives each thread the copy that is its own, and finds races."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.grid.threads import ThreadMachine
from pyopt.execute.memory import MemRef, Watcher
from pyopt.ir import Op

# Waves are recorded as the bits of one integer.
_MAX_WAVES = 64


class GlobalMemory(Watcher):
    """One buffer for the whole grid."""

    def __init__(self, machine: ThreadMachine) -> None:
        self.machine = machine

    def written(self, view: MemRef, positions: Data, lanes: Data | None, values: Data, stored: Data) -> None:
        if self.machine.threads.count == 1 or stored.dtype == object:
            return
        is_lost = (_bytes(stored) != _bytes(values)).any(axis=1)
        if is_lost.any():
            threads = self._lanes(positions, lanes)
            copies = np.broadcast_to(self.copies(threads), threads.shape)
            places = [*zip(copies.tolist(), positions.tolist(), strict=True)]
            last_writer = dict(zip(places, threads, strict=True))
            is_lost &= [last_writer[place] for place in places] != threads
            problem = "is a race: another thread writes a different value at {} at the same time"
            self._refuse(is_lost, view, positions, lanes, problem)

    def copies(self, lanes: Data) -> Any:
        """The copy that each of these lanes works on."""
        return 0

    def _lanes(self, positions: Data, lanes: Data | None) -> Data:
        return np.broadcast_to(np.arange(self.machine.threads.count), positions.shape) if lanes is None else lanes

    def _refuse(self, is_wrong: Data, view: MemRef, positions: Data, lanes: Data | None, problem: str) -> None:
        """Raises for the first element, or row of bytes, that is wrong. Its index goes into `problem`."""
        if is_wrong.any():
            at = int(np.nonzero(is_wrong)[0][0])
            error = UndefinedBehaviour(problem.format(np.argwhere(view.positions() == positions[at])[0].tolist()))
            raise self.machine.threads.blame(self._lanes(positions, lanes)[at], error)


def _bytes(elements: Data) -> Data:
    return np.ascontiguousarray(elements).reshape(-1, 1).view(np.uint8)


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
    """For each byte, the waves that have read it (or written it) since the last barrier, and the last op that did."""

    def __init__(self, size: int, verb: str) -> None:
        self.verb, self.waves = verb, np.zeros(size, np.uint64)
        self._last = np.zeros(size, np.int32)
        self._ops: dict[Op, int] = {}

    def record(self, op: Op, bytes: Data, waves: Data) -> None:
        np.bitwise_or.at(self.waves, bytes.reshape(-1), np.broadcast_to(waves, bytes.shape).reshape(-1))
        self._last[bytes] = self._ops.setdefault(op, len(self._ops))

    def last_op(self, byte: int) -> Op:
        return list(self._ops)[int(self._last[byte])]


class SharedMemory(GlobalMemory):
    """A copy of `size` bytes for each of some workgroups. Waves must not meet in it without a barrier between."""

    allows_atomics = False

    def __init__(self, machine: ThreadMachine, workgroups: range, size: int) -> None:
        super().__init__(machine)
        self._first, self._size, total = workgroups.start, size, len(workgroups) * size
        self._is_written = np.zeros(total, bool)
        self._reads, self._writes = _Accesses(total, "read"), _Accesses(total, "wrote")

    def synchronize(self, workgroups: Data) -> None:
        """A barrier: what came before cannot race with what follows."""
        for accesses in (self._reads, self._writes) if self._size else ():
            accesses.waves.reshape(-1, self._size)[workgroups - self._first] = 0

    def copies(self, lanes: Data) -> Any:
        return self.machine.threads.workgroup[lanes] - self._first

    def index(self, view: MemRef, positions: Data, lanes: Data | None, values: Data | None = None) -> Any:
        threads, buffer, lanes = self.machine.threads, view.buffer, self._lanes(positions, lanes)
        if threads.wave.max() >= _MAX_WAVES or buffer.data.dtype == object:
            raise CannotRun(f"cannot be run: races can be looked for only on numbers, among {_MAX_WAVES} waves")
        index, width = (self.copies(lanes), positions), buffer.data.itemsize
        bytes = (index[0] * self._size + buffer.start + positions * width)[:, None] + np.arange(width)
        own, writers = (np.uint64(1) << threads.wave.astype(np.uint64))[lanes, None], self._writes.waves[bytes]

        def refuse_race(rivals: Data, does: str, earlier: _Accesses) -> None:
            if rivals.any():
                first = rivals.flat[np.argmax(rivals != 0)], bytes.flat[np.argmax(rivals != 0)]
                rival = f"wave {int(first[0]).bit_length() - 1} {earlier.verb} with no barrier since"
                try:
                    self._refuse(
                        rivals, view, positions, lanes, f"is a race: it {does} shared memory at {{}}, which {rival}"
                    )
                except UndefinedBehaviour as error:
                    did = "read" if earlier is self._reads else "written"
                    raise error.note(f"that is where it was last {did}", earlier.last_op(first[1]).loc) from None

        if values is None:
            problem = "reads shared memory at {}, which has not been written"
            self._refuse(~self._is_written[bytes], view, positions, lanes, problem)
            # Several waves can only have written the same value, so one's own write is enough.
            refuse_race(np.where(writers & own, np.uint64(0), writers), "reads", self._writes)
        else:
            refuse_race(self._reads.waves[bytes] & ~own, "writes", self._reads)
            refuse_race((writers & ~own) * (_bytes(buffer.data[index]) != _bytes(values)), "writes", self._writes)
            self._is_written[bytes] = True
        (self._reads if values is None else self._writes).record(self.machine.op, bytes, own)
        return index
