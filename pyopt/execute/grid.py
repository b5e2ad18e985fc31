"""Runs a GPU kernel on the CPU, with the threads of many workgroups in lockstep.

A dialect says how its ops run in its `simulate` module: `@simulate(Op)` marks a function `(op, threads)` that returns
a value for each result. A number or vector is an `Array` whose first axis is the thread, and a memref is a `View`.
Elementwise ops need no rule, since the interpreter's own arithmetic works on whole arrays.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyopt.execute.elementwise import Kernel, as_array, kernel_of
from pyopt.execute.grid_memory import Memory, View
from pyopt.execute.machine import Machine
from pyopt.execute.values import Array, CannotRun, Data
from pyopt.ir import Block, FunctionLike, IRError, MemRefType, Op, ShapedType, Type, Value, VectorType, registry
from pyopt.ir.meaning import UndefinedBehaviour
from pyopt.ir.registry import OpTable

Triple = tuple[int, int, int]
# About as many threads as run at once. Fewer would spend the time in Python, and more outside the cache.
_BATCH = 1 << 13
MAX_BLOCK_THREADS = 1 << 16


class Launch(NamedTuple):
    """The shape of a launch; None for what is not known."""

    grid: Triple | None = None
    block: Triple | None = None
    wave_size: int | None = None


simulate: OpTable[Callable[[Any, Threads], Sequence[Any]]] = OpTable("simulate")
# `@declared_launch(SomeFunction)` marks a function that gives the launch shape which the IR asks for.
declared_launch: OpTable[Callable[[Any], Launch]] = OpTable("simulate")


class Batch:
    """Some consecutive workgroups of a launch."""

    def __init__(self, machine: Machine, grid: Triple, block: Triple, wave_size: int, workgroups: range) -> None:
        self.machine, self.grid, self.block, self.workgroups = machine, grid, block, workgroups
        self.block_size = math.prod(block)
        self.wave_size = wave_size
        # The buffer of each allocation, or of each extra argument of the kernel.
        self.allocations: dict[Value, Memory] = {}


class Threads:
    """The threads of a batch that are at one place in the program; after a branch, only some of them."""

    def __init__(self, batch: Batch, numbers: Data, outer: tuple[Threads, Data] | None = None) -> None:
        self.batch, self.numbers, self.count = batch, numbers, len(numbers)
        # Each thread's workgroup within the batch, and its position in the workgroup.
        self.workgroup, self.local = np.divmod(numbers, batch.block_size)
        self.wave, self.lane = np.divmod(self.local, batch.wave_size)
        self._values: dict[Value, Any] = {}
        self._outer = outer

    def __getitem__(self, value: Value) -> Any:
        if value not in self._values:
            assert self._outer is not None
            whole, chosen = self._outer[0][value], self._outer[1]
            self._values[value] = whole.map(lambda data: data[chosen]) if isinstance(whole, Array) else whole
        return self._values[value]

    def defined(self, value: Value) -> Data:
        """Integers that have to be defined, such as indices, as 64-bit numbers."""
        return np.asarray(self[value].defined(), np.int64)

    def subset(self, chosen: Data) -> Threads:
        return Threads(self.batch, self.numbers[chosen], (self, chosen))

    def spread(self, array: Array) -> Array:
        """The same number or vector in every thread."""
        return array.map(lambda data: np.broadcast_to(data, (self.count, *data.shape)))

    def thread_ids(self, axis: int) -> Data:
        return np.unravel_index(self.local, self.batch.block, order="F")[axis]

    def workgroup_ids(self, axis: int) -> Data:
        return np.unravel_index(self.workgroup + self.batch.workgroups.start, self.batch.grid, order="F")[axis]

    def fault(self, at: int, problem: str) -> UndefinedBehaviour:
        """An error to raise for the thread at a position of this group."""
        workgroup, thread = (
            tuple(int(ids(axis)[at]) for axis in range(3)) for ids in (self.workgroup_ids, self.thread_ids)
        )
        return UndefinedBehaviour(f"{problem}, in workgroup {workgroup}, thread {thread}")

    def together(self, scope: str) -> int:
        """The size of a "wave" or a "workgroup", after a check that the threads of each are all here or all not."""
        batch = self.batch
        size = batch.block_size if scope == "workgroup" else min(batch.wave_size, batch.block_size)
        if batch.block_size % size:
            raise CannotRun(f"cannot be run: {batch.block_size} threads do not make whole waves of {size}")
        present = np.bincount(self.numbers // size)[self.numbers // size]
        if (present != size).any():
            raise self.fault(int(np.argmax(present != size)), f"is reached by only a part of the {scope}")
        return size

    def allocate(self, buffer: Value, is_shared: bool) -> View:
        """One buffer for each workgroup, or for each thread, however often the allocation runs."""
        batch, type = self.batch, buffer.type.expect(MemRefType)
        if not type.is_static:
            raise CannotRun("cannot be run: a kernel's buffers must have static shapes")
        if buffer not in batch.allocations:
            owners = len(batch.workgroups) * (1 if is_shared else batch.block_size)
            batch.allocations[buffer] = Memory.allocated(type, "workgroup" if is_shared else "thread", owners)
        return View(batch.allocations[buffer], 0, type.static_shape, type.element)

    def combiner(self, name: str, element: Type) -> Callable[[Array, Array], Array]:
        """A binary elementwise op, by its name, as a function on arrays."""
        function = kernel_of(registry.op_class(name)(Value(element), Value(element)), self.batch.machine)
        assert function is not None
        return lambda left, right: function(left, right)[0]

    def run(self, block: Block, arguments: Sequence[Any]) -> list[Any]:
        """Returns what the block's terminator yields."""
        self._values.update(zip(block.args, arguments, strict=True))
        for op in block.ops:
            if op.is_terminator and not op.successors:
                return [self[operand] for operand in op.operands]
            try:
                self._values.update(zip(op.results, self._run_op(op), strict=True))
            except IRError as error:
                raise (error if error.diagnostics[0].loc else self.batch.machine.explained(error, op)) from None
        return []

    def _run_op(self, op: Op) -> Sequence[Any]:
        if any(isinstance(type, VectorType) and type.is_scalable for type in op.result_types):
            raise CannotRun("cannot be run: the length of a scalable vector depends on the hardware")
        if rule := simulate.get(type(op)):
            return rule(op, self)
        function = kernel_of(op, self.batch.machine)
        if function is None or not all(isinstance(self[operand], Array) for operand in op.operands):
            raise CannotRun("cannot be run in a kernel")
        return self.elementwise(op, function)

    def elementwise(self, op: Op, function: Kernel) -> list[Array]:
        if not op.operands:
            return [
                self.spread(as_array(each, type.scalar)) for each, type in zip(function(), op.result_types, strict=True)
            ]
        rank = max(len(self[operand].shape) for operand in op.operands)
        operands = [
            self[each] if isinstance(each.type, ShapedType) else self[each].map(lambda data: _with_rank(data, rank))
            for each in op.operands
        ]
        return list(function(*operands))


def _with_rank(data: Data, rank: int) -> Data:
    return data.reshape(data.shape + (1,) * (rank - data.ndim))


def run_grid(
    function: FunctionLike, arguments: Sequence[Array | View], grid: Triple, block: Triple, wave_size: int
) -> None:
    """Runs every workgroup. The views among `arguments` hold the outcome."""
    machine, block_size, workgroups = Machine(), math.prod(block), math.prod(grid)
    if block_size > MAX_BLOCK_THREADS or workgroups >= 1 << 40:
        raise CannotRun(f"cannot run {workgroups} workgroups of {block_size} threads: that is too many", function.loc)
    step = max(_BATCH // block_size, 1)
    for first in range(0, workgroups, step):
        batch = Batch(machine, grid, block, wave_size, range(first, min(first + step, workgroups)))
        threads = Threads(batch, np.arange(len(batch.workgroups) * block_size))
        given = [threads.spread(each) if isinstance(each, Array) else each for each in arguments]
        # A kernel's own buffers come after its arguments.
        own = simulate.get(type(function))
        with np.errstate(all="ignore"):
            threads.run(function.body.block, [*given, *(own(function, threads) if own else ())])
