"""Runs the steps of a schedule. A rule says what one kind of step does:

    @applies_to_each(transform.Interchange, linalg.Generic)
    def interchange_each(op, target, run):
        return [interchange(target, op.order)]

A failure is silenceable, `Silenceable` or `Declined`, if it leaves the payload valid, and then a sequence may go on.
Any other error is definite, and ends the run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

from pyopt.dialects import transform
from pyopt.ir import DYNAMIC, Attribute, Block, IntegerAttr, IRError, Mixed, Op, Value, index
from pyopt.ir.values import OpT
from pyopt.passes.transform.state import Entry, Handles
from pyopt.rewrite import Declined
from pyopt.rewrite.changes import change
from pyopt.rewrite.rule_index import RuleTable

StepT = TypeVar("StepT", bound=transform.TransformOp)
# For each result of a step: an entry, several, or None for none. A step with no results may give None.
Outcome = Sequence[Entry | Iterable[Entry] | None] | None


class Silenceable(IRError):
    """A step did not apply, and the payload is still valid."""

    def __init__(self, step: Op, message: str, payload: Op | None = None) -> None:
        super().__init__(message, step.loc)
        if payload is not None:
            self.note("when applied to this op", payload.loc)


# `@applies(Step)` marks a function from the step and the interpreter to its `Outcome`.
applies: RuleTable[[Interpreter], Outcome] = RuleTable()


def applies_to_each(
    kind: type[StepT], payload: type[OpT]
) -> Callable[[Callable[[StepT, OpT, Interpreter], Outcome]], Callable[[StepT, OpT, Interpreter], Outcome]]:
    """Marks a rule for one op of a step's first operand, which must be a `payload`. The outcomes are joined."""

    def register(rule: Callable[[StepT, OpT, Interpreter], Outcome]) -> Callable[[StepT, OpT, Interpreter], Outcome]:
        def for_all(op: StepT, run: Interpreter) -> Outcome:
            return joined(op, [rule(op, target, run) for target in run.ops(op, op.operands[0], payload)])

        applies.add(kind, for_all)
        return rule

    return register


def gives_one_op(step: type[transform.TransformOp], payload: type[OpT], transformation: Callable[[OpT], Op]) -> None:
    """For a step with no options."""
    applies_to_each(step, payload)(lambda op, target, run: [transformation(target)])


def joined(op: Op, outcomes: Iterable[Outcome]) -> list[list[Entry]]:
    lists: list[list[Entry]] = [[] for _ in op.results]
    for outcome in outcomes:
        if len(outcome or ()) != len(lists):
            raise op.error(f"has {len(lists)} results, but its application gives {len(outcome or ())}")
        for entries, each in zip(lists, outcome or (), strict=True):
            entries += [each] if isinstance(each, Op | Value | Attribute) else each or ()
    return lists


class Interpreter(Handles):
    """`run[handle]` is the list that a handle stands for."""

    def __init__(self, root: Op, library: Mapping[str, transform.NamedSequence]) -> None:
        super().__init__(root)
        self._library = library
        self._active: set[Op] = set()

    def call(
        self, sequence: transform.NamedSequence, arguments: Sequence[Iterable[Entry]], suppress: bool = False
    ) -> list[list[Entry]]:
        defined = self._library.get(sequence.sym_name) if sequence.is_declaration else sequence
        if defined is None or defined.function_type is not sequence.function_type:
            raise sequence.error("is only declared, and no library of transform-preload-library defines it so")
        if defined in self._active:
            raise defined.error("calls itself, and recursion is not allowed in named sequences")
        self._active.add(defined)
        try:
            return self.run_block(defined.body.block, arguments, suppress)
        finally:
            self._active.remove(defined)

    def run_block(
        self, block: Block, arguments: Sequence[Iterable[Entry]], suppress: bool = False
    ) -> list[list[Entry]]:
        """Gives what the block yields. With `suppress`, a step that fails silenceably has empty results."""
        try:
            self._bind(block.parent_op or block.terminator, block.args, [[*each] for each in arguments])
            for step in block.ops[:-1]:
                try:
                    self.apply(step)
                except Silenceable:
                    if not suppress:
                        raise
                    self._bind(step, step.results, [[] for _ in step.results])
            self.check_alive(block.terminator)
            return [self[each] for each in block.terminator.operands]
        finally:
            self.forget_block(block)

    def apply(self, step: Op) -> None:
        rule = applies.get(type(step))
        if rule is None or not isinstance(step, transform.TransformOp):
            raise step.error("is not a transform op that pyopt can apply")
        self.check_alive(step)
        for handle in step.consumed:
            entries = self[handle]
            if len(set(entries)) < len(entries) and not step.takes_repeats:
                raise Silenceable(step, "a handle that this op consumes points to a payload entity more than once")
            self.consume(step, handle)
        with nullcontext() if step.only_looks else change(f"the transform op '{step.name}'", step.loc):
            try:
                outcome = rule(step, self)
            except Declined as reason:
                failure = Silenceable(step, f"'{step.name}' does not apply: {reason.message}")
                raise failure.note("when applied to this op", reason.diagnostics[0].loc) from None
        self._bind(step, step.results, joined(step, [outcome]))

    def _bind(self, owner: Op, handles: Sequence[Value], lists: Sequence[list[Entry]]) -> None:
        if len(handles) != len(lists):
            raise owner.error(f"expects {len(handles)} handles, but is given {len(lists)}")
        for handle, entries in zip(handles, lists, strict=True):
            for each in entries:
                if not handle.type.expect(transform.TransformType).holds(each):
                    what = f"'{each.name}'" if isinstance(each, Op) else "a value" if isinstance(each, Value) else each
                    payload = each if isinstance(each, Op) else None
                    raise Silenceable(owner, f"incompatible payload: '{handle.type}' cannot hold {what}", payload)
            self[handle] = entries

    # What rules read their operands with.

    def ops(self, step: Op, handle: Value, kind: type[OpT]) -> list[OpT]:
        for op in self[handle]:
            if not isinstance(op, kind):
                raise Silenceable(step, f"transform applied to the wrong op kind: '{op.name}'", op)
        return self[handle]

    def only(self, step: Op, handle: Value, kind: type[OpT]) -> OpT:
        ops = self.ops(step, handle, kind)
        if len(ops) != 1:
            raise Silenceable(step, f"requires exactly one payload op in its handle, but has {len(ops)}")
        return ops[0]

    def numbers(self, step: Op, handle: Value) -> list[Mixed]:
        """What each entry stands for as a size: a parameter, a value, or an op's only result."""

        def number(entry: Any) -> Mixed:
            if isinstance(entry, IntegerAttr):
                return entry.value
            value = entry.results[0] if isinstance(entry, Op) and len(entry.results) == 1 else entry
            if not isinstance(value, Value) or value.type is not index:
                raise Silenceable(step, "expected sizes to be integer parameters, or single results of index type")
            return value

        return [*map(number, self[handle])]

    def sizes(
        self, step: Op, handles: Sequence[Value], static: Sequence[int], target: int = 0, targets: int = 1
    ) -> list[Mixed]:
        """A list of sizes for one of the step's targets. Each handle in it has an entry for each target."""
        columns = [self.numbers(step, handle) for handle in handles]
        for column in columns:
            if len(column) != targets:
                raise Silenceable(step, f"expected as many sizes ({len(column)}) in a handle as target ops ({targets})")
        remaining = iter(columns)
        return [next(remaining)[target] if size == DYNAMIC else size for size in static]
