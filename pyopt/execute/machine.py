"""The state of one run: memory, globals, output and the step limit."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from itertools import product
from typing import Any

import numpy as np

from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.addresses import AddressSpace
from pyopt.execute.conventions import convention
from pyopt.execute.coverage import Coverage
from pyopt.execute.elementwise import kernel_of
from pyopt.execute.memory import Buffer, Kind, MemRef, new_memref
from pyopt.execute.runtime import external_function
from pyopt.execute.source import ops_in_traceback
from pyopt.execute.stack import DEFAULT_STACK_LIMIT, Stack
from pyopt.execute.translator import Translator
from pyopt.execute.values import Array, Poison, PoisonUse
from pyopt.ir import CallLike, FunctionLike, FunctionType, IRError, MemRefType, Op, Region, SymbolTables, Type, Value
from pyopt.ir.interfaces.symbols import symbol_name

MAX_CALL_DEPTH = 3000
_CALLS_PER_THREAD, _REGIONS_PER_THREAD = 128, 64
# A mark is one byte, so later origins of poison all share this number.
_LAST_ORIGIN = 255


class StepLimit(CannotRun):
    """The run was stopped before it ended."""


class Machine:
    """Runs the functions of one module. Each is translated once; `run` starts from fresh memory every time."""

    translator = Translator
    # Whether a buffer of odd-sized elements is packed, as a vector of them is. Under LLVM it is not.
    packs_buffers = False
    # Set before anything is translated, to learn which branches runs take.
    coverage: Coverage | None = None

    def __init__(self, write: Callable[[str], object] = lambda text: None) -> None:
        # Takes what the program prints.
        self.write = write
        # Gives so many random bytes.
        self.entropy: Callable[[int], bytes] = os.urandom
        self.symbols = SymbolTables()
        # The buffer of each global that has been used.
        self.globals: dict[Op, MemRef] = {}
        # The heap buffers that have not been freed.
        self.live: dict[Buffer, None] = {}
        self.max_steps = self.steps_left = math.inf
        # The trips of while loops and branches so far.
        self.open_trips = 0
        # The leading axes of the operands, while a rule runs `in_lanes`.
        self.lanes: tuple[int, ...] = ()
        self.stack_limit = DEFAULT_STACK_LIMIT
        self.stack = Stack(self.stack_limit)
        self._call_depth = 0
        self.addresses = AddressSpace()
        self._compiled: dict[Region, Callable[..., Any]] = {}
        self._combiners: dict[tuple[Any, ...], Callable[..., Any]] = {}
        self._origins: dict[tuple[Op, str], int] = {}

    def run(
        self,
        function: FunctionLike,
        arguments: Sequence[Any],
        max_steps: float = math.inf,
        signature: FunctionType | None = None,
    ) -> tuple[Any, ...]:
        """Calls a function from outside. An error is located at the op that was running.

        The arguments and results of a lowered function may have the `signature` that its Convention gives.
        """
        self.globals, self.live, self._call_depth, self.addresses = {}, {}, 0, AddressSpace()
        self.stack = Stack(self.stack_limit)
        self.max_steps = self.steps_left = max_steps
        self.open_trips = 0
        try:
            with np.errstate(all="ignore"):
                if signature and (lowered := convention.get(type(function))):
                    return lowered().call(self, function, signature, arguments)
                return self.start(function, arguments)
        except (IRError, ZeroDivisionError) as caught:
            error = caught if isinstance(caught, IRError) else UndefinedBehaviour("is a division by zero")
            *outer, op = [function, *ops_in_traceback(caught.__traceback__)]
            raise self.explained(error, op, [each for each in outer if isinstance(each, CallLike)][-3:]) from None

    def signature(self, function: FunctionLike, inputs: Sequence[Any] = ()) -> FunctionType:
        """The types in which the function gets these inputs from outside."""
        return function.function_type

    def start(self, function: FunctionLike, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """What `run` does once the machine is fresh."""
        return self.call(function, arguments)

    def explained(self, error: IRError, op: Op, calls: Sequence[Op] = ()) -> IRError:
        """The error at `op`, with notes on where any poison came from and on the calls that led there."""
        error.locate(op.loc, f"'{op.name}' op ")
        if isinstance(error, PoisonUse):
            for (source, why), origin in self._origins.items():
                if origin == error.origin != _LAST_ORIGIN:
                    error.note(why, source.loc)
        for call in reversed(calls):
            error.note("called from here", call.loc)
        return error

    def compiled(self, region: Region, captured: Sequence[Value] = ()) -> Callable[..., Any]:
        """The region as a function of its arguments and then of the `captured` values."""
        if region not in self._compiled:
            translator = self.translator(self, [*region.args, *captured])
            translator.line("results = ()")
            translator.region(region, "results")
            function, depth = translator.build("results"), len([*region.parent.ancestors()]) if region.parent else 0
            is_deep = depth and depth % _REGIONS_PER_THREAD == 0
            self._compiled[region] = (lambda *values: self._on_new_thread(function, values)) if is_deep else function
        return self._compiled[region]

    def call(self, function: FunctionLike, arguments: Sequence[Any]) -> tuple[Any, ...]:
        if function.is_declaration:
            return self.call_declared(function, arguments)
        if self._call_depth >= MAX_CALL_DEPTH:
            self.open_trips += MAX_CALL_DEPTH
            raise StepLimit(f"was stopped: calls are nested more than {MAX_CALL_DEPTH} deep")
        self.spend(1)
        self._call_depth += 1
        body, frame = self.compiled(function.body), self.stack.enter()
        results = body(*arguments) if self._call_depth % _CALLS_PER_THREAD else self._on_new_thread(body, arguments)
        self.stack.leave(frame, function)
        self._call_depth -= 1
        return results  # type: ignore[no-any-return]

    def in_any_order(self, ranges: Sequence[range]) -> Iterator[tuple[int, ...]]:
        """The trips of a parallel loop."""
        return product(*ranges)

    def call_declared(self, function: FunctionLike, arguments: Sequence[Any]) -> tuple[Any, ...]:
        return external_function(function)(self, function, *arguments) or ()

    def is_written_elsewhere(self, definition: Op) -> bool:
        """Whether a global that can be written has been, before the run."""
        return False

    def contents_from_elsewhere(self, definition: Op, type: MemRefType) -> Array:
        """What such a global holds, or one that the module only declares."""
        raise CannotRun(f"cannot be run: @{symbol_name(definition)} is defined somewhere else")

    def _on_new_thread(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        """Python keeps a part of each call on the C stack, which may be small; a new thread brings another."""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(copy_context().run, function, *arguments).result()
            except (KeyboardInterrupt, SystemExit):
                self.steps_left = -math.inf  # so that the thread stops too
                raise

    def spend(self, steps: int) -> None:
        """Counts work against the step limit. A step is a call, a trip of a loop, or about that much time."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise StepLimit(f"was stopped after {self.max_steps} steps; --max-steps sets the limit")

    def poison(self, op: Op, why: str = "the uninitialised value comes from here") -> Poison:
        """An undefined scalar. `why` becomes a note at `op` if something comes to depend on it."""
        return Poison(self._origins.setdefault((op, why), min(len(self._origins) + 1, _LAST_ORIGIN)))

    def combiner(
        self, kind: type[Op] | None, element: Type, fastmath: frozenset[str] = frozenset()
    ) -> Callable[..., Any]:
        """An elementwise op of one result, as a function on scalars or Arrays of the element type."""
        key = kind, element, fastmath
        if key not in self._combiners:
            op = kind(*[Value(element) for _ in kind.spec.operands]) if kind else None
            if op and "fastmath" in op.spec.fields:
                op.fastmath = fastmath  # type: ignore[attr-defined]
            if op is None or (found := kernel_of(op, self)) is None:
                raise CannotRun(f"cannot be run: it has no way to combine {element} elements")
            self._combiners[key] = lambda *operands: found(*operands)[0]
        return self._combiners[key]

    def allocate(
        self, op: Op, type: MemRefType, sizes: Sequence[int], symbols: Sequence[int] = (), kind: Kind = "heap"
    ) -> MemRef:
        """An uninitialised buffer with all of `sizes`. `symbols` are the values of the layout map's."""
        memref = new_memref(type, sizes, symbols, self.poison(op).origin, kind, op)
        if kind == "heap":
            self.live[memref.buffer] = None
        elif kind == "stack":
            self.stack.push(op, memref.buffer)
        return memref

    def address(self, buffer: Buffer) -> int:
        return self.addresses.of(buffer)

    def free(self, op: Op, memref: MemRef) -> None:
        buffer = memref.buffer.base
        if buffer.freed_by is not None:
            raise UndefinedBehaviour("is a double free").note("the buffer was first freed here", buffer.freed_by.loc)
        if buffer.kind in ("stack", "global"):
            raise UndefinedBehaviour(f"frees a {buffer.kind} buffer, which was not allocated on the heap")
        buffer.release(op)
        self.live.pop(buffer, None)

    @contextmanager
    def stack_frame(self, scope: Op) -> Iterator[None]:
        """Frees, at the end, the stack buffers that are allocated inside."""
        frame = self.stack.enter()
        yield
        self.stack.leave(frame, scope)

    def leaks(self, results: Sequence[Any]) -> list[Buffer]:
        """The heap buffers that the last run neither freed nor returned."""
        returned = {result.buffer.base for result in results if isinstance(result, MemRef)}
        return [buffer for buffer in self.live if buffer not in returned]
