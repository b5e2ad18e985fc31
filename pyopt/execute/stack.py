"""The buffers on the stack. As in native code, a function, a scope or a parallel trip frees them, and no loop."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.memory import Buffer
from pyopt.ir import Op

# What Linux and macOS give to a program's main thread.
DEFAULT_STACK_LIMIT = 8 << 20


class StackOverflow(CannotRun):
    """Native code would have run out of stack."""


class _Entry(NamedTuple):
    buffer: Buffer
    # The op that allocated it, and the height at which its frame starts.
    site: tuple[Op, int]
    # The bytes that have piled up, to here.
    piled: int


class Stack:
    """A buffer piles up if its op already holds one in the same frame, as on the second trip of a loop."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._entries: list[_Entry] = []
        self._frame_start = 0
        self._sites: set[tuple[Op, int]] = set()
        # How many buffers each op has piled up, freed since or not.
        self.piled_up: dict[Op, int] = {}

    def push(self, op: Op, buffer: Buffer) -> None:
        site, piled = (op, self._frame_start), self._entries[-1].piled if self._entries else 0
        if site in self._sites:
            self.piled_up[op] = self.piled_up.get(op, 0) + 1
            piled += buffer.length * buffer.data.itemsize
        if piled > self._limit:
            raise StackOverflow(
                f"overflows the stack: each trip of a loop takes more, and over {self._limit} bytes have piled up; "
                "move it out of the loop or into an allocation scope, or raise --stack-limit"
            )
        self._sites.add(site)
        self._entries.append(_Entry(buffer, site, piled))

    def enter(self) -> int:
        """Starts a frame, and returns what `leave` needs."""
        outer, self._frame_start = self._frame_start, len(self._entries)
        return outer

    def leave(self, outer: int, scope: Op) -> None:
        self.shrink(self._frame_start, scope)
        self._frame_start = outer

    @property
    def height(self) -> int:
        return len(self._entries)

    def shrink(self, height: int, scope: Op) -> None:
        if not self._frame_start <= height <= len(self._entries):
            raise UndefinedBehaviour("restores a stack that this call does not have")
        while len(self._entries) > height:
            buffer, site, _ = self._entries.pop()
            buffer.release(scope)
            self._sites.discard(site)
