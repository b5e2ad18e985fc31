"""Groups of threads that are at one place in a kernel, and the values that differ among them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.machine import Machine
from pyopt.execute.values import Array
from pyopt.ir import Op, Type, VectorType

Triple = tuple[int, int, int]


class Threads:
    """Some threads of a launch, by their numbers in it, in rising order."""

    def __init__(self, numbers: Data, grid: Triple, block: Triple, wave_size: int) -> None:
        self.numbers, self.count = numbers, len(numbers)
        self.grid, self.block, self.block_size, self.wave_size = grid, block, math.prod(block), wave_size

    def subset(self, chosen: Data | slice) -> Threads:
        return Threads(self.numbers[chosen], self.grid, self.block, self.wave_size)

    @cached_property
    def workgroup(self) -> Data:
        return self.numbers // self.block_size

    @cached_property
    def wave(self) -> Data:
        """Within the workgroup."""
        return np.asarray(self.numbers % self.block_size // self.wave_size)

    @cached_property
    def lane(self) -> Data:
        return np.asarray(self.numbers % self.block_size % self.wave_size)

    @cached_property
    def first_of_wave(self) -> Data:
        """The position in this group of the first thread of each one's wave that is in it."""
        return np.searchsorted(self.numbers, self.numbers - self.lane)

    def thread_ids(self, axis: int) -> Data:
        return np.unravel_index(self.numbers % self.block_size, self.block, order="F")[axis]

    def workgroup_ids(self, axis: int) -> Data:
        return np.unravel_index(self.workgroup, self.grid, order="F")[axis]

    def blame(self, at: int, error: UndefinedBehaviour) -> UndefinedBehaviour:
        """The error, naming the thread at a position of this group unless it names one already."""
        if not error.names_thread:
            ids = [tuple(int(of(axis)[at]) for axis in range(3)) for of in (self.workgroup_ids, self.thread_ids)]
            error.diagnostics[0].message += f", in workgroup {ids[0]}, thread {ids[1]}"
            error.names_thread = True
        return error

    def together(self, scope: str) -> int:
        """The size of a "wave" or a "workgroup", after a check that the threads of each are all here or all not."""
        size = self.block_size if scope == "workgroup" else min(self.wave_size, self.block_size)
        if self.block_size % size:
            raise CannotRun(f"cannot be run: {self.block_size} threads do not make whole waves of {size}")
        groups = self.numbers // size - self.numbers[0] // size
        is_partial = np.bincount(groups)[groups] != size
        if is_partial.any():
            raise self.blame(int(is_partial.argmax()), UndefinedBehaviour(f"is reached by only a part of the {scope}"))
        return size


class PerThread:
    """A value that may differ among threads: an Array whose first axis is the thread. Any other value is the same
    for all, and is as the interpreter has it.

    Generated code may branch on one, or compute with it, where the threads agree after all.
    """

    __slots__ = ("array", "type")

    def __init__(self, array: Array, type: Type) -> None:
        self.array, self.type = array, type

    @staticmethod
    def of(values: Sequence[Any], type: Type) -> PerThread:
        if isinstance(type, VectorType):
            return PerThread(Array.combine(lambda *rows: np.stack(rows), *values), type)
        return PerThread(Array.of(values, [len(values)], type), type)

    def of_thread(self, at: int) -> Any:
        return (
            self.array.map(lambda data: data[at, ...]) if isinstance(self.type, VectorType) else self.array.item([at])
        )

    def agreed(self) -> Any:
        data = self.array.defined()
        return self.of_thread(0) if (data == data[0]).all() else self._refuse()

    def _refuse(self) -> NoReturn:
        raise CannotRun("cannot be run with an operand that differs among the threads")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self._refuse()


def _forward(name: str, function: Callable[..., Any]) -> None:
    setattr(PerThread, f"__{name}__", lambda self, *others: function(self.agreed(), *others))
    setattr(PerThread, f"__r{name}__", lambda self, other: function(other, self.agreed()))


for _name in "index pos neg add sub mul floordiv mod and_ lt le gt ge eq ne".split():  # noqa: SIM905
    _forward(_name.rstrip("_"), getattr(operator, _name))
_forward("bool", bool)


def of_some(value: Any, chosen: Data) -> Any:
    """A value as a subset of the threads has it."""
    if not isinstance(value, PerThread):
        return value
    return PerThread(value.array.map(lambda data: data[chosen]), value.type)


class ThreadMachine(Machine):
    """A machine on which a group of threads is running."""

    threads: Threads
    # The op that they are at.
    op: Op
    # While they run it one by one: for each place in memory, the last thread that stored there, and what.
    stores: dict[Any, tuple[int, bytes]]

    @contextmanager
    def running(self, threads: Threads, lanes: tuple[int, ...] = ()) -> Iterator[None]:
        outer, self.threads, self.lanes = (self.threads, self.lanes), threads, lanes
        try:
            yield
        finally:
            self.threads, self.lanes = outer

    def spread(self, value: Any, type: Type) -> Array:
        """Any value with an axis for the threads."""
        if isinstance(value, PerThread):
            return value.array
        if isinstance(type, VectorType):
            return value.map(lambda data: np.broadcast_to(data, (self.threads.count, *data.shape)))  # type: ignore[no-any-return]
        return Array.splat(value, [self.threads.count], type)

    def one_by_one(self, function: Callable[..., Any], values: Sequence[Any]) -> list[Any]:
        """What a function of one thread's values gives for each thread."""
        threads, found, self.stores = self.threads, [], {}
        for at in range(threads.count):
            with self.running(threads.subset(slice(at, at + 1))):
                try:
                    found.append(function(*[v.of_thread(at) if isinstance(v, PerThread) else v for v in values]))
                except UndefinedBehaviour as error:
                    threads.blame(at, error)
                    raise
        return found
