"""Runs one function on given numbers, and records all that can be seen of the run from outside."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyopt.algebra.meanings import Abort, CannotRun, UndefinedBehaviour
from pyopt.check.inputs import Inputs, placed
from pyopt.check.outside import Call, StandIn
from pyopt.check.scope import Scope
from pyopt.execute.boundary import from_numbers, number_type, to_numbers
from pyopt.execute.conventions import convention, global_view
from pyopt.execute.grid.kernels import kernel_of_function
from pyopt.execute.memory import MemRef
from pyopt.execute.values import Array
from pyopt.ir import FALSE, BaseMemRefType, BaseTensorType, FunctionLike, IRError, Op, Type, UnrankedMemRefType
from pyopt.ir.interfaces.symbols import symbol_name


class Seen(NamedTuple):
    """A value as plain numbers, which are the same before and after a lowering."""

    numbers: Array
    type: Type
    # The position of the argument that it is, if it is one.
    argument: int | None = None
    is_address: bool = False


class Observation(NamedTuple):
    results: list[Seen]
    # By position; None for one that was freed.
    buffer_arguments: dict[int, Seen | None]
    # By name, those that were used and can be written.
    globals: dict[str, Seen]
    printed: str
    # How many stack buffers each op piled up.
    piled_up: dict[Op, int]
    steps: int
    calls: Sequence[Call] = ()
    # Set if the program stopped itself; it then has only its output and its calls to show.
    abort: Abort | None = None
    # The ops whose heap buffers were neither freed nor returned, once for each buffer.
    leaks: Sequence[Op | None] = ()
    has_freed: bool = False
    is_native: bool = False

    @property
    def is_blank(self) -> bool:
        """Whether it has only results to show, and each of their elements is uninitialised or poison."""
        arrays = [result.numbers for result in self.results if result.numbers.data.size]
        shows_more = self.buffer_arguments or self.globals or self.printed or self.calls
        return bool(arrays) and not shows_more and all(array.all_marks.all() for array in arrays)


def is_stored_as(old: Type, new: Type) -> bool:
    """Whether their numbers are of one type. Only a dialect's own may have become its storage."""
    return bool(number_type(old).mnemonic) or number_type(new) is number_type(old)


class Subject:
    """A function under test. It is given inputs that were drawn for `original`, which may be itself."""

    def __init__(self, function: FunctionLike, machine: StandIn, original: FunctionLike) -> None:
        self.function, self.machine, self._original = function, machine, original
        lowered = convention.get(type(function))
        self.is_lowered = lowered is not None
        self.signature = lowered().signature(function, original) if lowered else function.function_type
        self._kernel = kernel_of_function(function, original)
        self.is_kernel = self._kernel is not None
        self.signature = self._kernel.signature if self._kernel else self.signature

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.function, self.machine.symbols)

    def observe(self, inputs: Inputs, max_steps: int, is_backwards: bool = False) -> Observation:
        """`is_backwards` is for the trips of parallel loops."""
        machine = self.machine
        machine.prepare(inputs, is_backwards)
        arguments = [self._argument(at, numbers, inputs.scattered) for at, numbers in enumerate(inputs.numbers)]
        places = {at: place for at, place in inputs.places.items() if isinstance(arguments[at], MemRef)}
        moved = placed({at: arguments[at] for at in places}, places)
        arguments = [moved.get(at, each) for at, each in enumerate(arguments)]
        try:
            if self._kernel:
                returned = self._kernel.run(machine, arguments, max_steps)
            else:
                returned = machine.run(self.function, arguments, max_steps, self.signature)
        except Abort as abort:
            steps = int(max_steps - machine.steps_left)
            return Observation([], {}, {}, "".join(machine.printed), {}, steps, machine.calls, abort)
        return Observation(
            self._results(returned, arguments),
            self._buffer_arguments(arguments),
            self._globals(),
            "".join(machine.printed),
            machine.stack.piled_up,
            int(max_steps - machine.steps_left),
            machine.calls,
            leaks=self._leaks(returned),
            has_freed=machine.has_freed,
        )

    def _leaks(self, returned: Sequence[Any]) -> list[Op | None]:
        """A lowered function's result may have been read out of its memory, or be a bare pointer."""
        leaked = [buffer.made_by for buffer in self.machine.leaks(returned)]
        if not self.is_lowered:
            return leaked
        unmatched = [
            each for each in returned if isinstance(each, MemRef) and each.buffer.base not in self.machine.live
        ]
        unranked = [each for each in self.signature.results if isinstance(each, UnrankedMemRefType)]
        return leaked[len(unmatched) + len(unranked) :]

    def _argument(self, at: int, numbers: Array, scattered: bool) -> Any:
        old_type, type = self._original.function_type.inputs[at], self.signature.inputs[at]
        is_no_buffer_now = isinstance(old_type, BaseMemRefType) and not isinstance(type, BaseMemRefType)
        if is_no_buffer_now or not is_stored_as(old_type, type):
            raise CannotRun(f"its argument {at} changed from '{old_type}' to '{type}'")
        try:
            with np.errstate(all="ignore"):
                value = from_numbers(numbers, type, scattered)
        except IRError as error:
            raise CannotRun(f"its argument {at} cannot be made: {error.message}") from None
        was_bufferized = isinstance(value, MemRef) and isinstance(old_type, BaseTensorType)
        if was_bufferized and self._original.arg_attr(at, "bufferization.writable") is FALSE:
            value.buffer.make_constant()
        return value

    def _results(self, returned: Sequence[Any], arguments: Sequence[Any]) -> list[Seen]:
        def position(value: Any) -> int | None:
            buffers = [(at, each) for at, each in enumerate(arguments) if isinstance(each, MemRef)]
            return next((at for at, each in buffers if each.is_same_view(value)), None)

        pairs = zip(returned, self.signature.results, strict=True)
        try:
            is_address = self.machine.addresses.holds
            return [Seen(to_numbers(value, type), type, position(value), is_address(value)) for value, type in pairs]
        except UndefinedBehaviour as error:
            raise self.machine.explained(error, self.function.returns[-1]) from None

    def _buffer_arguments(self, arguments: Sequence[Any]) -> dict[int, Seen | None]:
        return {
            at: None if value.buffer.freed_by else Seen(to_numbers(value, type), type)
            for at, (value, type) in enumerate(zip(arguments, self.signature.inputs, strict=True))
            if isinstance(value, MemRef)
        }

    def _global(self, definition: Op) -> Seen | None:
        view = global_view.get(type(definition))
        found = view(definition, self.machine) if view else None
        return found and Seen(to_numbers(*found), found[1])

    def _globals(self) -> dict[str, Seen]:
        return {
            symbol_name(definition) or "": contents
            for definition, memref in self.machine.globals.items()
            if not memref.buffer.is_constant and (contents := self._global(definition))
        }

    def untouched_global(self, name: str) -> Seen | None:
        """What a global that the function never used still holds; None if there is none that can be shown."""
        definition = self.machine.symbols.lookup(self.function, name)
        return self._global(definition) if definition else None
