"""The machine that runs a kernel's whole grid, some workgroups at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyopt.algebra.meanings import CannotRun
from pyopt.execute.grid.lockstep import LockstepTranslator
from pyopt.execute.grid.races import GlobalMemory, PrivateMemory, SharedMemory
from pyopt.execute.grid.steps import simulate
from pyopt.execute.grid.threads import ThreadMachine, Threads, Triple
from pyopt.execute.memory import Kind, MemRef
from pyopt.ir import FunctionLike, IRError, MemRefType, Op, Type, registry
from pyopt.ir.registry import OpTable

# About as many threads as run at once. Fewer would spend the time in Python, and more outside the cache.
_BATCH = 1 << 13
_MAX_BLOCK_THREADS = 1 << 16
_DEFAULT_WAVE_SIZE = 64


class Launch(NamedTuple):
    """The shape of a launch; None for what is not known."""

    grid: Triple | None = None
    block: Triple | None = None
    wave_size: int | None = None


# `@declared_launch(SomeFunction)` marks a function that gives the launch shape which the IR asks for.
declared_launch: OpTable[Callable[[Any], Launch]] = OpTable("simulate")
# Each says whether a buffer of a type is one that the threads of a workgroup share.
shared_memory_tests: list[Callable[[Type], bool]] = []


class Grid(ThreadMachine):
    translator = LockstepTranslator
    packs_buffers = True

    def __init__(self, kernel: FunctionLike, launch: Launch) -> None:
        super().__init__()
        registry.load_companion("gpu", "simulate")
        self._kernel, self._launch = kernel, launch
        self._workgroups = range(0)
        self._shared: dict[tuple[Any, ...], tuple[MemRef, SharedMemory]] = {}

    def require_grid(self) -> None:
        """For an op that tells workgroups apart. A kernel with none may be run as one workgroup."""
        if self._launch.grid is None:
            raise self._not_launched("--grid")

    def _not_launched(self, flags: str) -> IRError:
        return IRError(f"@{self._kernel.sym_name} does not say how it is launched; give {flags}", self._kernel.loc)

    def start(self, function: FunctionLike, arguments: Sequence[Any]) -> tuple[Any, ...]:
        grid, block = self._launch.grid or (1, 1, 1), self._launch.block
        if block is None:
            raise self._not_launched("--block" if self._launch.grid else "--block and --grid")
        size, workgroups = math.prod(block), range(math.prod(grid))
        if size > _MAX_BLOCK_THREADS or workgroups.stop >= 1 << 40:
            raise CannotRun(
                f"cannot run {workgroups.stop} workgroups of {size} threads: that is too many", function.loc
            )
        for argument in arguments:
            if isinstance(argument, MemRef):
                argument.buffer.watch(GlobalMemory(self))
        # A kernel's own buffers come after its arguments.
        own_buffers, step = simulate.get(type(function)), max(_BATCH // size, 1)
        for first in workgroups[::step]:
            self._workgroups, self._shared, self.stores = workgroups[first : first + step], {}, {}
            numbers = np.arange(first * size, self._workgroups.stop * size)
            self.threads = Threads(numbers, grid, block, self._launch.wave_size or _DEFAULT_WAVE_SIZE)
            self.call(function, [*arguments, *(own_buffers(function, self) if own_buffers else ())])
        return ()

    def allocate(
        self, op: Op, type: MemRefType, sizes: Sequence[int], symbols: Sequence[int] = (), kind: Kind = "heap"
    ) -> MemRef:
        is_shared = any(test(type) for test in shared_memory_tests)
        if is_shared and kind != "global":
            return self.allocate_shared(op, type, sizes, symbols)
        if is_shared:
            raise CannotRun("cannot be run: a global in shared memory is not supported")
        # Nothing frees a kernel's buffers but its end.
        memref = super().allocate(op, type, sizes, symbols, "argument" if kind == "heap" else kind)
        if kind == "global":
            memref.buffer.watch(GlobalMemory(self))
        else:
            memref.buffer.watch(PrivateMemory(self), self.threads.count)
        return memref

    def allocate_shared(
        self, op: Op, type: MemRefType, sizes: Sequence[int], symbols: Sequence[int] = (), number: int = 0
    ) -> MemRef:
        """The one buffer of each workgroup that is an op's `number`th, however often the op runs."""
        key = (op, number, *sizes, *symbols)
        if key not in self._shared:
            memref = super().allocate(op, type, sizes, symbols, "global")
            watcher = SharedMemory(self, self._workgroups, memref.buffer.data.nbytes)
            memref.buffer.watch(watcher, len(self._workgroups))
            self._shared[key] = memref, watcher
        return self._shared[key][0]

    def free(self, op: Op, memref: MemRef) -> None:
        raise CannotRun("cannot be run in a kernel")

    def barrier(self) -> None:
        workgroups = self.threads.workgroup[:: self.threads.together("workgroup")]
        for _, watcher in self._shared.values():
            watcher.synchronize(workgroups)
