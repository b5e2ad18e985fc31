"""Translates a region, once, into a Python function.

Each SSA value is a local variable, structured control flow is Python's own, and any other op is a call to its rule:

    scf.for %i = %lo to %hi step %s {          for v3 in counted(machine, v0, v1, v2):
      %t = tensor.splat %i : ...                   v4 = splat_rule(op, machine, v3, [])
    }

`source` keeps the lines and the names, and `shortcuts` writes arithmetic and single loads and stores without a call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from pyopt.algebra.meanings import CannotRun, Meaning, UndefinedBehaviour
from pyopt.algebra.on_numbers import Writer
from pyopt.execute import shortcuts
from pyopt.execute.coverage import Side
from pyopt.execute.elementwise import Elementwise, Kernel, kernel_of
from pyopt.execute.rules import Closure, evaluate, translate
from pyopt.execute.source import OpSource
from pyopt.integers import ceil_div
from pyopt.ir import Block, Branch, IntegralType, IRError, Op, Region, ShapedType, Value, VectorType, i1
from pyopt.ir.blocks import inputs_of
from pyopt.ir.interfaces.traits import StackAllocation

if TYPE_CHECKING:
    from pyopt.execute.machine import Machine

# Python allows 20 nested blocks. An op with regions that is deeper than this gets a function of its own.
_DEEPEST = 12
# An op that calls out to numpy takes about as long as this many trips of a scalar loop.
_STEPS_PER_RULE = 10
_BLOCK_GROUPS = 16


def counted(machine: Machine, lower: int, upper: int, step: int) -> range:
    """The values of a loop's counter, paid for in advance."""
    if step <= 0:
        raise UndefinedBehaviour(f"has the step {step}, which is not positive")
    machine.spend(max(-((lower - upper) // step), 0))
    return range(lower, upper, step)


def counter_values(machine: Machine, unsigned: IntegralType | None, *bounds: int) -> Any:
    """As `counted`, on the bounds as unsigned numbers if their type is given."""
    if unsigned is None:
        return counted(machine, *bounds)
    return map(unsigned.wrap, counted(machine, *map(unsigned.unsigned, bounds)))


class Translator(OpSource):
    """Writes one function, in which `machine` is in scope."""

    def __init__(self, machine: Machine, parameters: Sequence[Value]) -> None:
        super().__init__(parameters)
        self.machine = machine
        # For the innermost region with branches: the variable that holds the next block's number, and the numbers.
        self._dispatch: tuple[str, dict[Block, int]] = ("", {})
        self.line(f"machine = {self.constant(machine)}")

    # Ops.

    def op(self, op: Op) -> None:
        """Writes an op. One that cannot be run is refused only if a run gets to it."""
        outer, self._op = self._op, op
        try:
            if any(isinstance(each.type, VectorType) and each.type.is_scalable for each in (*op.operands, *op.results)):
                raise CannotRun("cannot be run: the length of a scalable vector depends on the hardware")
            if op.regions and self.depth > _DEEPEST:
                self.apply(op, type(self).function_of(self.machine, op), inputs_of(op))
            else:
                self._write(op)
        except IRError as error:
            self.line(f"raise {self.constant(CannotRun)}({error.message!r})")
        self._op = outer

    @classmethod
    def function_of(cls, machine: Machine, op: Op, rule: Callable[..., Any] | None = None) -> Callable[..., Any]:
        """One op as a function from its `inputs_of` to a tuple of results; by `rule`, if that is given."""
        t = cls(machine, inputs_of(op))
        t.call(op, rule) if rule else t.op(op)
        return t.build(t.names(op.results))

    def _write(self, op: Op) -> None:
        if writer := translate.get(type(op)):
            writer(op, self)
        elif rule := evaluate.get(type(op)):
            self.call(op, rule)
        elif kernel := kernel_of(op, self.machine):
            self._elementwise(op, kernel)
        else:
            raise CannotRun(f"cannot be run: {'it has no evaluation' if op.is_registered else 'it is not registered'}")

    def _elementwise(self, op: Op, kernel: Kernel) -> None:
        is_scalar = not any(isinstance(each.type, ShapedType) for each in (*op.operands, *op.results))
        if op.is_constant:
            self.line(f"{self.name(op.result)} = {self.constant(kernel()[0])}")
        elif is_scalar and isinstance(kernel, Elementwise) and kernel.meaning:
            shortcuts.write_arithmetic(self, op, kernel.meaning, self._application(op, kernel, op.operands))
            self._note_outcome(op)
        else:
            self._spend(1 if is_scalar else _STEPS_PER_RULE)
            self.apply(op, kernel, op.operands)

    def apply(self, op: Op, function: Callable[..., Sequence[Any]], inputs: Sequence[Value]) -> None:
        """Writes a call to a function from some values to all the op's results."""
        self.line(self._application(op, function, inputs))

    def _application(self, op: Op, function: Callable[..., Sequence[Any]], inputs: Sequence[Value]) -> str:
        return f"[{self.names(op.results)}] = {self.constant(function)}({self.names(inputs)})"

    def call(self, op: Op, rule: Callable[..., Any], *extra: str) -> None:
        """Writes a call to a function with the signature of an `evaluate` rule, and any `extra` arguments."""
        arguments = [self.constant(op), "machine", *self.arguments(op), *map(self.closure, op.regions), *extra]
        call = f"{self.constant(rule)}({', '.join(arguments)})"
        self._spend(_STEPS_PER_RULE)
        if [field.arity for field in op.spec.results] == ["one"]:
            self.line(f"{self.name(op.result)} = {call}")
        else:
            self.line(f"[{self.names(op.results)}] = {call}" if op.results else call)

    def arguments(self, op: Op) -> list[str]:
        """An expression for each operand field, as an `evaluate` rule takes them."""
        return [self._argument(getattr(op, field.name)) for field in op.spec.operands]

    def _argument(self, field: Value | list[Value | int] | None) -> str:
        if isinstance(field, list):
            return f"[{self.mixed(field)}]"
        return self.name(field) if field else "None"

    def closure(self, region: Region) -> str:
        """An expression for the region as a Closure. It is translated when it is first called."""
        captured = region.captured_values()
        function = self.constant(lambda: self.machine.compiled(region, captured))
        pairs = ", ".join(f"{self.constant(value)}: {self.name(value)}" for value in captured)
        return f"{self.constant(Closure)}({self.constant(region)}, {function}, {{{pairs}}})"

    def expressions(self, meaning: Meaning, operands: Sequence[Value]) -> list[str]:
        """One for each result of a meaning that is never poison."""
        return Writer(self, meaning, [*map(self.name, operands)]).results()

    def load(self, result: Value, memref: Value, indices: Sequence[str]) -> None:
        """`indices` are expressions."""
        shortcuts.write_load(self, result, memref, indices)

    def store(self, value: Value, memref: Value, indices: Sequence[str]) -> None:
        shortcuts.write_store(self, value, memref, indices)

    # Structured control flow.

    def body(self, block: Block) -> list[Value]:
        """Writes all but the terminator, and returns the terminator's operands."""
        terminator = block.last if block.last and block.last.is_terminator else None
        for op in block.ops:
            if op is not terminator:
                self.op(op)
        return terminator.operands if terminator else []

    def loop(self, op: Op, bounds: Sequence[str], inits: Sequence[Value], unsigned: IntegralType | None = None) -> None:
        """Writes a counted loop over the op's region, whose arguments are the counter and then the carried values."""
        counter, *carried = op.regions[0].args
        values = f"{self.constant(counter_values)}(machine, {self.constant(unsigned)}, {', '.join(bounds)})"
        self.assign(carried, inits)
        with self.block(f"for {self.name(counter)} in {values}"):
            self.note_reached(op, "the body")
            self.assign(carried, self.body(op.regions[0].block))
        self.assign(op.results, carried)

    def choice(self, op: Op, condition: str) -> None:
        """Writes a choice between the op's two regions, of which the second may be empty."""
        for header, part, region in zip((f"if {condition}", "else"), ("then", "else"), op.regions, strict=True):
            with self.block(header):
                self.note_reached(op, f"the {part} side")
                if region.blocks:
                    self.assign(op.results, self.body(region.block))

    def frame(self, op: Op) -> AbstractContextManager[None]:
        """The stack that the lines added inside take is given back after them."""
        if not any(isinstance(each, StackAllocation) for each in op.walk()):
            return nullcontext()
        return self.block(f"with machine.stack_frame({self.constant(op)})")

    def open_trip(self) -> None:
        """Counts a trip of a loop that might never end."""
        self.line("machine.open_trips += 1")
        self._spend(1)

    def _spend(self, steps: int) -> None:
        self.line(f"machine.steps_left -= {steps}", "if machine.steps_left < 0: machine.spend(0)")

    # Coverage.

    def note_reached(self, op: Op, part: str) -> None:
        """Writes that a run has taken one side of a branch, if the machine wants to know."""
        if coverage := self.machine.coverage:
            self.line(f"{self.constant(coverage.reached)}.add({coverage.number(Side(op, part))})")

    def _note_outcome(self, op: Op) -> None:
        coverage = self.machine.coverage
        if not coverage or op.result_types != [i1] or len(op.operands) != 2 or op.operands[0].type is i1:
            return
        result, (left, right) = self.name(op.result), map(self.name, op.operands)
        with self.block(f"if {result}.__class__ is int"):
            self.line(f"{self.constant(coverage.reached)}.add({coverage.outcomes(op)} - {result})")
            if isinstance(op.operands[0].type, IntegralType):
                self.line(f"{self.constant(coverage.gaps)}[{coverage.outcomes(op)}] = {left} - {right}")

    # Branches. Blocks are numbered, and a loop runs the one whose number a variable holds.

    def region(self, region: Region, targets: str) -> None:
        """Writes a region of any number of blocks, which ends by assigning what it yields to `targets`."""
        if len(region.blocks) == 1 and not region.block.successors:
            self._block(region.block, targets)
            return
        outer, next_block = self._dispatch, self.temporary()
        self._dispatch = next_block, {block: number for number, block in enumerate(region.blocks)}
        self.line(f"{next_block} = 0")
        with self.block("while True"):
            self.open_trip()
            self._blocks([*region.blocks], targets)
        self._dispatch = outer

    def _blocks(self, blocks: Sequence[Block], targets: str) -> None:
        """In nested groups, so that a jump does not test the number of every block."""
        next_block, numbers = self._dispatch
        size = ceil_div(len(blocks), _BLOCK_GROUPS)
        for group in [blocks[at : at + size] for at in range(0, len(blocks), size)]:
            if len(group) > 1:
                with self.block(f"if {numbers[group[0]]} <= {next_block} <= {numbers[group[-1]]}"):
                    self._blocks(group, targets)
                continue
            with self.block(f"if {next_block} == {numbers[group[0]]}"):
                self._block(group[0], targets)
                if not group[0].successors:
                    self.line("break")

    def _block(self, block: Block, targets: str) -> None:
        yielded, last = self.body(block), block.last
        if last is not None and last.is_terminator and (last.successors or translate.get(type(last))):
            self.op(last)
        elif targets:
            self.line(f"{targets} = ({self.names(yielded)})")

    def jump(self, op: Branch, successor: int) -> None:
        next_block, numbers = self._dispatch
        if len(op.successors) > 1:
            self.note_reached(op, f"successor {successor}")
        self.assign(op.successors[successor].args, op.successor_operands(successor))
        self.line(f"{next_block} = {numbers[op.successors[successor]]}")
