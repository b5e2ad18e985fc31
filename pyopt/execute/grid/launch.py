"""The machine that runs a kernel's whole grid, some workgroups at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.grid.arguments import argument_types, as_declared
from pyopt.execute.grid.lockstep import LockstepTranslator
from pyopt.execute.grid.races import GlobalMemory, PrivateMemory, SharedMemory
from pyopt.execute.grid.staggering import Turns
from pyopt.execute.grid.steps import simulate
from pyopt.execute.grid.threads import ThreadMachine, Threads, Triple
from pyopt.execute.memory import Kind, MemRef
from pyopt.ir import FunctionLike, FunctionType, IRError, MemRefType, Op, Type, registry
from pyopt.ir.registry import OpTable

# About as many threads as run at once. Fewer would spend the time in Python, and more outside the cache.
_BATCH = 1 << 13
_MAX_BLOCK_THREADS = 1 << 16
_DEFAULT_WAVE_SIZE = 64
# No GPU has more.
_MOST_THREADS, _MOST_LANES, _MOST_SHARED_BYTES = 1024, 64, 320 << 10


class Launch(NamedTuple):
    """The shape of a launch; None for what is not known."""

    # A function gives it from the kernel's arguments.
    grid: Triple | Callable[[Sequence[Any]], Sequence[int]] | None = None
    block: Triple | None = None
    wave_size: int | None = None
    # Whether the waves of a workgroup may meet while they are at different barriers.
    is_staggered: bool | None = None


# `@declared_launch(SomeFunction)` marks a function that gives the launch shape which the IR asks for.
declared_launch: OpTable[Callable[[Any], Launch]] = OpTable("simulate")
# Each says whether a buffer of a type is one that the threads of a workgroup share.
shared_memory_tests: list[Callable[[Type], bool]] = []


def load_simulation(function: FunctionLike) -> None:
    """Of each dialect that has an op in or around the kernel, or an attribute on it: any may say how it is launched."""
    outer = function, *function.ancestors()
    parts = {part.mnemonic.partition(".")[0] for op in outer for attr in op.attrs.values() for part in attr.walk()}
    for dialect in sorted({"gpu", *parts, *(op.dialect for op in (*outer, *function.walk()))}):
        registry.load_companion(dialect, "simulate")


def launch_of(function: FunctionLike, given: Launch = Launch()) -> Launch:
    """What the IR says, where `given` says nothing."""
    load_simulation(function)
    known = [given, *(declared(function) for declared in declared_launch.all_for(type(function)))]
    launch = Launch(*[next(filter(None, each), None) for each in zip(*known, strict=True)])
    threads, lanes = (
        0 if given.block else math.prod(launch.block or ()),
        0 if given.wave_size else launch.wave_size or 0,
    )
    function.check(
        threads <= _MOST_THREADS, f"has {threads} threads in a workgroup, but no GPU has above {_MOST_THREADS}"
    )
    function.check(lanes <= _MOST_LANES, f"has waves of {lanes} threads, but no GPU has above {_MOST_LANES}")
    return launch


class Grid(ThreadMachine):
    translator = LockstepTranslator
    packs_buffers = True
    # Whether to stop as soon as the first workgroups show that the steps will not do for all.
    gives_up_early = False

    def __init__(self, kernel: FunctionLike, launch: Launch) -> None:
        super().__init__()
        registry.load_companion("gpu", "simulate")
        self._kernel, self._launch = kernel, launch
        self._workgroups = range(0)
        self._shared: dict[tuple[Any, ...], tuple[MemRef, SharedMemory]] = {}
        # For each workgroup that is running, whether it is between the halves of a barrier.
        self._has_signalled = np.zeros(0, bool)
        self._turns: Turns | None = None

    def signature(self, function: FunctionLike, inputs: Sequence[Any] = ()) -> FunctionType:
        return FunctionType(argument_types(function, inputs), function.function_type.results)

    def require_grid(self) -> None:
        """For an op that tells workgroups apart. A kernel with none may be run as one workgroup."""
        if self._launch.grid is None:
            raise self._not_launched("--grid")

    def _not_launched(self, flags: str) -> IRError:
        return IRError(f"@{self._kernel.sym_name} does not say how it is launched; give {flags}", self._kernel.loc)

    def start(self, function: FunctionLike, arguments: Sequence[Any]) -> tuple[Any, ...]:
        given, block = self._launch.grid or (1, 1, 1), self._launch.block
        x, y, z = (max(size, 0) for size in (given(arguments) if callable(given) else given))
        grid, arguments = (x, y, z), [*map(as_declared, arguments, function.function_type.inputs)]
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
            self._has_signalled = np.zeros(len(self._workgroups), bool)
            run = self._run_staggered if self._launch.is_staggered else self.call
            before = self.steps_left
            run(function, [*arguments, *(own_buffers(function, self) if own_buffers else ())])
            if (
                self.gives_up_early
                and (ahead := (before - self.steps_left) * len(workgroups[first + step :: step])) > self.steps_left
            ):
                self.spend(int(ahead))
        return ()

    def _run_staggered(self, function: FunctionLike, arguments: Sequence[Any]) -> None:
        def run(wave: Threads) -> None:
            self.threads = wave
            self.compiled(function.body)(*arguments)

        def after_round(ended: list[bool]) -> None:
            if any(ended):
                problem = f"has waves that pass different numbers of barriers: wave {ended.index(False)} waits"
                raise UndefinedBehaviour(f"{problem} after wave {ended.index(True)} has ended")
            for _, watcher in self._shared.values():
                watcher.synchronize(np.array(self._workgroups))

        everyone = self.threads
        self._turns = Turns([partial(run, everyone.subset(everyone.wave == at)) for at in np.unique(everyone.wave)])
        self._turns.run(after_round)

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
            total = memref.buffer.data.nbytes + sum(each.size for _, each in self._shared.values())
            if total > _MOST_SHARED_BYTES:
                problem = f"brings the shared memory of a workgroup to {total} bytes"
                raise CannotRun(f"{problem}, but no GPU has above {_MOST_SHARED_BYTES}")
            watcher = SharedMemory(self, self._workgroups, memref.buffer.data.nbytes)
            memref.buffer.watch(watcher, len(self._workgroups))
            self._shared[key] = memref, watcher
        return self._shared[key][0]

    def free(self, op: Op, memref: MemRef) -> None:
        raise CannotRun("cannot be run in a kernel")

    def _whole_workgroups(self) -> Data:
        return self.threads.workgroup[:: self.threads.together("workgroup")]

    def barrier(self) -> None:
        if self._turns:
            if self.threads.count != self.threads.together("wave") * len(self._workgroups):
                raise CannotRun("cannot be run: staggered waves must pass the same barriers in every workgroup")
            place = self.threads, self.lanes, self.op
            self.lanes = ()
            self._turns.pause()
            self.threads, self.lanes, self.op = place
            return
        workgroups = self._whole_workgroups()
        for _, watcher in self._shared.values():
            watcher.synchronize(workgroups)

    def signal(self) -> None:
        """The first half of a barrier."""
        workgroups = self._pass_half(signals=True)
        for _, watcher in self._shared.values():
            watcher.signal(workgroups)

    def wait(self) -> None:
        """The second half."""
        workgroups = self._pass_half(signals=False)
        for _, watcher in self._shared.values():
            watcher.wait(workgroups)

    def _pass_half(self, signals: bool) -> Data:
        if self._turns:
            raise CannotRun("cannot be run among staggered waves")
        workgroups = self._whole_workgroups()
        rows = workgroups - self._workgroups.start
        if (self._has_signalled[rows] == signals).any():
            problem = (
                "signals a barrier again before waiting for it"
                if signals
                else "waits for a barrier that nothing has signalled"
            )
            raise UndefinedBehaviour(problem)
        self._has_signalled[rows] = signals
        return workgroups
