"""The state of one run: memory, globals, output and the step limit."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pyopt.execute.memory import Buffer, Kind, MemRef, new_memref
from pyopt.execute.runtime import EXTERNAL_FUNCTIONS
from pyopt.execute.translator import Translator, ops_in_traceback
from pyopt.execute.values import CannotRun, Poison, PoisonUse
from pyopt.ir import FunctionLike, IRError, MemRefType, Op, Region, SymbolTables, Value
from pyopt.ir.meaning import UndefinedBehaviour

MAX_CALL_DEPTH = 3000
# A mark is one byte, so later origins of poison all share this number.
_LAST_ORIGIN = 255


class StepLimit(CannotRun):
    """The run was stopped before it ended."""


class Machine:
    """Runs the functions of one module. Each is translated once; `run` starts from fresh memory every time."""

    def __init__(self, write: Callable[[str], object] = lambda text: None) -> None:
        # Takes what the program prints.
        self.write = write
        self.symbols = SymbolTables()
        # The buffer of each global that has been used.
        self.globals: dict[Op, MemRef] = {}
        # The heap buffers that have not been freed.
        self.live: dict[Buffer, None] = {}
        self.max_steps = self.steps_left = math.inf
        # The trips of while loops and branches so far.
        self.open_trips = 0
        self._stack: list[Buffer] = []
        self._call_depth = 0
        self._addresses: dict[Buffer, int] = {}
        self._compiled: dict[Region, Callable[..., Any]] = {}
        self._origins: dict[tuple[Op, str], int] = {}

    def run(self, function: FunctionLike, arguments: Sequence[Any], max_steps: float = math.inf) -> tuple[Any, ...]:
        """Calls a function from outside. An error is located at the op that was running."""
        self.globals, self.live, self._stack, self._call_depth, self._addresses = {}, {}, [], 0, {}
        self.max_steps = self.steps_left = max_steps
        self.open_trips = 0
        try:
            with np.errstate(all="ignore"):
                return self.call(function, arguments)
        except (IRError, ZeroDivisionError) as caught:
            error = caught if isinstance(caught, IRError) else UndefinedBehaviour("is a division by zero")
            *outer, op = [function, *ops_in_traceback(caught.__traceback__)]
            raise self.explained(error, op, [each for each in outer[1:] if not each.regions][-3:]) from None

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
            translator = Translator(self, [*region.args, *captured])
            translator.line("results = ()")
            translator.region(region, "results")
            self._compiled[region] = translator.build("results")
        return self._compiled[region]

    def call(self, function: FunctionLike, arguments: Sequence[Any]) -> tuple[Any, ...]:
        if function.is_declaration:
            if function.sym_name not in EXTERNAL_FUNCTIONS:
                raise CannotRun(f"cannot be run: @{function.sym_name} has no body")
            return EXTERNAL_FUNCTIONS[function.sym_name](self, function, *arguments) or ()
        if self._call_depth >= MAX_CALL_DEPTH:
            self.open_trips += MAX_CALL_DEPTH
            raise StepLimit(f"was stopped: calls are nested more than {MAX_CALL_DEPTH} deep")
        self.spend(1)
        self._call_depth += 1
        with self.stack_frame(function):
            results: tuple[Any, ...] = self.compiled(function.body)(*arguments)
        self._call_depth -= 1
        return results

    def spend(self, steps: int) -> None:
        """Counts work against the step limit. A step is a call, a trip of a loop, or about that much time."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise StepLimit(f"was stopped after {self.max_steps} steps; --max-steps sets the limit")

    def poison(self, op: Op, why: str = "the uninitialised value comes from here") -> Poison:
        """An undefined scalar. `why` becomes a note at `op` if something comes to depend on it."""
        return Poison(self._origins.setdefault((op, why), min(len(self._origins) + 1, _LAST_ORIGIN)))

    def allocate(
        self, op: Op, type: MemRefType, sizes: Sequence[int], symbols: Sequence[int] = (), kind: Kind = "heap"
    ) -> MemRef:
        """An uninitialised buffer with all of `sizes`. `symbols` are the values of the layout map's."""
        memref = new_memref(type, sizes, symbols, self.poison(op).origin, kind, op)
        if kind == "heap":
            self.live[memref.buffer] = None
        elif kind == "stack":
            self._stack.append(memref.buffer)
        return memref

    def address(self, buffer: Buffer) -> int:
        """Made up, in the order of asking, so that it is the same on every run."""
        start = self._addresses.setdefault(buffer.base, len(self._addresses) + 1 << 36)
        return start + int(buffer.data.ctypes.data - buffer.base.data.ctypes.data)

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
        height = len(self._stack)
        yield
        while len(self._stack) > height:
            self._stack.pop().release(scope)

    def leaks(self, results: Sequence[Any]) -> list[Buffer]:
        """The heap buffers that the last run neither freed nor returned."""
        returned = {result.buffer.base for result in results if isinstance(result, MemRef)}
        return [buffer for buffer in self.live if buffer not in returned]
