"""Stands in for what a module leaves open: the functions that it only declares, and the order of parallel trips."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from pyopt.algebra.meanings import Abort, CannotRun
from pyopt.check.inputs import Inputs
from pyopt.check.sampling import STYLES, sample
from pyopt.check.scope import Scope, fingerprint
from pyopt.execute.boundary import from_numbers, to_numbers
from pyopt.execute.conventions import global_view
from pyopt.execute.coverage import Coverage
from pyopt.execute.machine import Machine
from pyopt.execute.memory import MemRef
from pyopt.execute.runtime import external_function
from pyopt.execute.values import Array
from pyopt.ir import CallLike, FunctionLike, FunctionType, IRError, MemRefType, Op, ReturnLike, StringAttr, Type
from pyopt.ir.interfaces.symbols import Symbol, symbol_name

# A call is remembered, so an endless loop must not make millions.
_STEPS_PER_CALL = 1000
_READ_ONLY = StringAttr("read"), StringAttr("none")


class Call(NamedTuple):
    name: str
    arguments: list[tuple[Array, Type]]
    # How much had been printed by then.
    printed: int


def is_unknown(op: Op) -> bool:
    """Whether it declares a function that the interpreter does not have."""
    if not isinstance(op, FunctionLike) or not op.is_declaration:
        return False
    try:
        external_function(op)
    except CannotRun:
        return True
    return False


def never_returning(scope: Scope) -> set[str]:
    """The functions of which each call is followed by an op that says that it is never reached."""

    def is_dead_end(op: Op | None) -> bool:
        is_last = op is not None and op.is_terminator and isinstance(op.parent_op, FunctionLike)
        return op is not None and is_last and not op.successors and not isinstance(op, ReturnLike)

    calls = [(op.called, op) for op in scope.ops if isinstance(op, CallLike) and isinstance(op.called, str)]
    return {name for name, _ in calls} - {name for name, op in calls if not is_dead_end(op.next)}


def public_globals(old: Scope, new: Scope) -> set[str]:
    """Those that both programs define alike, so that both can be given the same contents."""
    found = set()
    for scope, other in ((old, new), (new, old)):
        for op in scope.ops:
            if isinstance(op, Symbol) and global_view.get(type(op)) and op.visibility == "public":
                name = symbol_name(op) or ""
                counterpart = other.symbols.lookup(other.function, name)
                if counterpart and fingerprint([counterpart]) == fingerprint([op]):
                    found.add(name)
    return found


class StandIn(Machine):
    """`declared` has the types with which the first program declares the functions that it may call."""

    coverage: Coverage

    def __init__(self) -> None:
        super().__init__()
        self.coverage = Coverage()
        self.declared: dict[str, FunctionType] = {}
        # Those that both programs hand buffers to, which the function may write.
        self.writers: Collection[str] = ()
        # Those that end the program.
        self.exits: Collection[str] = ()
        # The globals that another module may have written.
        self.public_globals: Collection[str] = ()
        self.prepare(Inputs([]))

    def prepare(self, inputs: Inputs, is_backwards: bool = False) -> None:
        self._inputs, self.calls, self.printed = inputs, list[Call](), list[str]()
        self.write = self.printed.append
        # Both programs get the same bytes in place of the operating system's.
        self.entropy = Random(inputs.seed).randbytes
        self.has_freed = self.has_drawn = self.had_choice_of_order = False
        self._is_backwards = is_backwards
        self.coverage.clear()

    def in_any_order(self, ranges: Sequence[range]) -> Iterator[tuple[int, ...]]:
        self.had_choice_of_order |= any(len(each) > 1 for each in ranges)
        return super().in_any_order([each[::-1] for each in ranges] if self._is_backwards else ranges)

    def free(self, op: Op, memref: MemRef) -> None:
        super().free(op, memref)
        self.has_freed = True

    def _drawn(self, type: Type, *purpose: object) -> Array:
        style, self.has_drawn = STYLES[self._inputs.seed % len(STYLES)], True
        return sample(type, style, Random(repr((self._inputs.seed, *purpose))))

    def call_declared(self, function: FunctionLike, arguments: Sequence[Any]) -> tuple[Any, ...]:
        name, signature, count = function.sym_name, function.function_type, len(self.calls)
        if not is_unknown(function) or name not in self.declared:
            return super().call_declared(function, arguments)
        self.spend(_STEPS_PER_CALL)
        original = self.declared[name]
        if [len(original.inputs), len(original.results)] != [len(signature.inputs), len(signature.results)]:
            raise CannotRun(f"cannot be run: @{name} has no body, and another signature than it had")
        given = [(to_numbers(value, type), type) for value, type in zip(arguments, signature.inputs, strict=True)]
        self.calls.append(Call(name, given, sum(map(len, self.printed))))
        if name in self.exits:
            raise Abort(f"calls @{name}, which does not return")
        for at, value in enumerate(arguments if name in self.writers else ()):
            is_read_only = function.arg_attr(at, "bufferization.access") in _READ_ONLY
            if isinstance(value, MemRef) and not value.buffer.is_constant and not is_read_only:
                type = MemRefType(value.sizes, signature.inputs[at].scalar)
                value.write(from_numbers(self._drawn(type, count, at), type).read())
        drawn = [self._drawn(type, count, "result", at) for at, type in enumerate(original.results)]
        replies = self._inputs.replies[count] if count < len(self._inputs.replies) else drawn
        try:
            return tuple([from_numbers(*pair) for pair in zip(replies, signature.results, strict=True)])
        except (IRError, ValueError):
            # They were meant for another function, which the comparison of the calls will tell.
            return tuple([from_numbers(self._drawn(type, count), type) for type in signature.results])

    def is_written_elsewhere(self, definition: Op) -> bool:
        is_public = symbol_name(definition) in self.public_globals
        self.has_drawn |= is_public
        return is_public and self._inputs.is_later_call

    def contents_from_elsewhere(self, definition: Op, type: MemRefType) -> Array:
        name = symbol_name(definition) or ""
        numbers = self._inputs.globals.get(name) or self._drawn(type, name)
        contents: Array = from_numbers(numbers, type).read()
        return contents
