"""A kernel's buffers, with the checks on each access: bounds, bytes that were never written, and races."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from pyopt.execute.values import Array, CannotRun, Data, check_shape, dtype_of
from pyopt.ir import IRError, MemRefType, Op, Type

if TYPE_CHECKING:
    from pyopt.execute.grid import Threads

# Who has a buffer of their own.
Scope = Literal["grid", "workgroup", "thread"]
# Waves are recorded as the bits of one integer.
_MAX_WAVES = 64
_ALIGNMENT = 16


def item_size(element: Type) -> int:
    dtype = dtype_of(element)
    if dtype.kind == "O":
        raise CannotRun(f"cannot be run: a kernel's buffers cannot hold '{element}'")
    return dtype.itemsize


class _Accesses:
    """For each byte, the waves that have read it (or written it) since the last barrier, and the last op that did."""

    def __init__(self, size: int) -> None:
        self.waves = np.zeros(size, np.uint64)
        self._last = np.zeros(size, np.int32)
        self._ops: dict[Op, int] = {}

    def record(self, op: Op, bytes: Data, waves: Data) -> None:
        np.bitwise_or.at(self.waves, bytes, waves)
        self._last[bytes] = self._ops.setdefault(op, len(self._ops))

    def last_op(self, byte: int) -> Op:
        return list(self._ops)[int(self._last[byte])]


class Memory:
    """The bytes of a buffer: `size` for each of its owners, one after another."""

    def __init__(self, data: Data, scope: Scope, size: int) -> None:
        self.data, self.scope, self.size = data, scope, size
        # Where poison is stored, at the first byte of the element.
        self.marks: Data | None = None
        self.is_written = None if scope == "grid" else np.zeros(len(data), bool)
        self.history = (_Accesses(len(data)), _Accesses(len(data))) if scope == "workgroup" else None

    @staticmethod
    def allocated(type: MemRefType, scope: Scope, owners: int) -> Memory:
        size = -(-type.element_count * item_size(type.element) // _ALIGNMENT) * _ALIGNMENT
        check_shape((owners, size))
        return Memory(np.zeros(owners * size, np.uint8), scope, size)

    def synchronize(self, workgroups: Data) -> None:
        """A barrier: what came before cannot race with what follows."""
        for accesses in self.history or ():
            accesses.waves.reshape(-1, self.size or 1)[workgroups] = 0


class View(NamedTuple):
    """A row-major array that starts `offset` bytes into each owner's part of a memory."""

    memory: Memory
    offset: int
    shape: tuple[int, ...]
    element: Type

    @staticmethod
    def holding(data: Data, element: Type) -> View:
        """A buffer for the whole grid, with a copy of `data`."""
        size = data.size * item_size(element)
        return View(Memory(np.array(data, order="C").reshape(-1).view(np.uint8), "grid", size), 0, data.shape, element)

    def contents(self) -> Array:
        marks, step = self.memory.marks, item_size(self.element)
        data = self.memory.data.view(dtype_of(self.element)).reshape(self.shape)
        return Array(data, None if marks is None else marks[::step].reshape(self.shape))

    def load(self, op: Op, threads: Threads, coordinates: Sequence[Data], enabled: Data, otherwise: Array) -> Array:
        """`enabled` has a flag for each thread and element; `coordinates` and `otherwise` broadcast to its shape."""
        access, memory = _Access(self, op, threads, coordinates, enabled), self.memory
        access.check_read()
        data = np.array(np.broadcast_to(otherwise.data, enabled.shape))
        data[enabled] = access.items[access.positions]
        if memory.marks is None and otherwise.marks is None:
            return Array(data)
        marks = np.array(np.broadcast_to(otherwise.all_marks, enabled.shape))
        marks[enabled] = 0 if memory.marks is None else memory.marks[access.positions * access.width]
        return Array(data, marks if marks.any() else None)

    def store(self, op: Op, threads: Threads, coordinates: Sequence[Data], enabled: Data, values: Array) -> None:
        access, memory = _Access(self, op, threads, coordinates, enabled), self.memory
        stored = np.ascontiguousarray(values.data[enabled])
        access.check_write(stored)
        access.items[access.positions] = stored
        access.check_stored(stored)
        if values.marks is not None and memory.marks is None:
            memory.marks = np.zeros(len(memory.data), np.uint8)
        if memory.marks is not None:
            memory.marks[access.bytes] = np.repeat(values.all_marks[enabled], access.width)


class _Access:
    """The elements that one op touches, in one flat list."""

    def __init__(self, view: View, op: Op, threads: Threads, coordinates: Sequence[Data], enabled: Data) -> None:
        self.view, self.memory, self.op, self.threads = view, view.memory, op, threads
        self.width, self.items = item_size(view.element), view.memory.data.view(dtype_of(view.element))
        self.thread = np.nonzero(enabled)[0]
        self.coordinates = [np.broadcast_to(each, enabled.shape)[enabled] for each in coordinates]
        owners = {"grid": 0 * threads.numbers, "workgroup": threads.workgroup, "thread": threads.numbers}[
            self.memory.scope
        ]
        self.positions = ((owners * self.memory.size + view.offset) // self.width)[self.thread]
        for dim, (at, size) in enumerate(zip(self.coordinates, view.shape, strict=True)):
            self._refuse((at < 0) | (at >= size), f"is out of bounds: index {{}} in the shape {list(view.shape)}")
            self.positions += at * math.prod(view.shape[dim + 1 :])

    @property
    def bytes(self) -> Data:
        return np.ravel(self.positions[:, None] * self.width + np.arange(self.width))

    def _fault(self, element: int, problem: str) -> IRError:
        return self.threads.fault(self.thread[element], problem.format([int(at[element]) for at in self.coordinates]))

    def _refuse(self, wrong: Data, problem: str) -> None:
        """`wrong` has a flag for each element, or for each byte. The element's index goes into `problem`."""
        if wrong.any():
            raise self._fault(int(np.argmax(wrong)) * len(self.thread) // len(wrong), problem)

    def _waves(self) -> Data:
        if self.threads.wave.max(initial=0) >= _MAX_WAVES:
            raise CannotRun(f"cannot be run: races can be looked for among at most {_MAX_WAVES} waves")
        return np.repeat((np.uint64(1) << self.threads.wave.astype(np.uint64))[self.thread], self.width)

    def _refuse_race(self, bytes: Data, rivals: Data, earlier: _Accesses, does: str, did: str) -> None:
        if rivals.any():
            at = int(np.argmax(rivals != 0))
            wave = int(rivals[at]).bit_length() - 1
            problem = f"is a race: it {does} shared memory at {{}}, which wave {wave} {did} with no barrier since"
            error = self._fault(at // self.width, problem)
            raise error.note(
                f"that is where it was last {'read' if did == 'read' else 'written'}", earlier.last_op(bytes[at]).loc
            )

    def check_read(self) -> None:
        memory = self.memory
        if memory.is_written is None:
            return
        bytes = self.bytes
        space = "shared" if memory.scope == "workgroup" else "private"
        self._refuse(~memory.is_written[bytes], f"reads {space} memory at {{}}, which has not been written")
        if memory.history:
            (reads, writes), own = memory.history, self._waves()
            # Several waves can only have written the same value, so one's own write is enough.
            writers = writes.waves[bytes]
            self._refuse_race(bytes, np.where(writers & own, np.uint64(0), writers), writes, "reads", "wrote")
            reads.record(self.op, bytes, own)

    def check_write(self, stored: Data) -> None:
        memory = self.memory
        if memory.is_written is None:
            return
        bytes = self.bytes
        memory.is_written[bytes] = True
        if memory.history:
            (reads, writes), own = memory.history, self._waves()
            self._refuse_race(bytes, reads.waves[bytes] & ~own, reads, "writes", "read")
            changes = memory.data[bytes] != stored.view(np.uint8)
            self._refuse_race(bytes, (writes.waves[bytes] & ~own) * changes, writes, "writes", "wrote")
            writes.record(self.op, bytes, own)

    def check_stored(self, stored: Data) -> None:
        lost = self.items[self.positions].view(np.uint8) != stored.view(np.uint8)
        self._refuse(lost, "is a race: another thread writes a different value at {} at the same time")
