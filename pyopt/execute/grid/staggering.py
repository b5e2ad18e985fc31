"""Runs the waves of a workgroup one at a time from barrier to barrier, so that they may be at different barriers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import copy_context
from queue import SimpleQueue
from threading import Thread


class _Abandoned(BaseException):
    """Ends a turn-taker after another has failed."""


class Turns:
    """Functions that take turns. Each has a Python thread only to keep its place; no two run at once."""

    def __init__(self, functions: Sequence[Callable[[], object]]) -> None:
        self._starts = [SimpleQueue[bool]() for _ in functions]
        # Whether the one that had the turn has ended, or how it failed.
        self._reports = SimpleQueue[bool | BaseException]()
        self._current = 0
        self._threads = [
            Thread(target=copy_context().run, args=(self._take_part, *each), daemon=True)
            for each in enumerate(functions)
        ]

    def _take_part(self, number: int, function: Callable[[], object]) -> None:
        try:
            self._await_turn(number)
            function()
            self._reports.put(True)
        except BaseException as error:
            self._reports.put(error)

    def _await_turn(self, number: int) -> None:
        if not self._starts[number].get():
            raise _Abandoned

    def pause(self) -> None:
        """Called by the function that has the turn, which goes on in the next round."""
        number = self._current
        self._reports.put(False)
        self._await_turn(number)

    def run(self, after_round: Callable[[list[bool]], None]) -> None:
        """`after_round` is told which functions have ended, unless all have. It must raise if any has."""
        for thread in self._threads:
            thread.start()
        try:
            while not all(ended := [self._give_turn(number) for number in range(len(self._threads))]):
                after_round(ended)
        finally:
            for start, thread in zip(self._starts, self._threads, strict=True):
                start.put(False)
                thread.join(1)

    def _give_turn(self, number: int) -> bool:
        self._current = number
        self._starts[number].put(True)
        report = self._reports.get()
        if isinstance(report, BaseException):
            raise report
        return report
