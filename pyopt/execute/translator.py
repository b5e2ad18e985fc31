"""Translates a region, once, into the source of a Python function."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from types import TracebackType
from typing import TYPE_CHECKING, Any

from pyopt.codegen import FunctionSource
from pyopt.execute.elementwise import elementwise, kernel_of
from pyopt.execute.memory import has_fast_access
from pyopt.execute.values import CannotRun, dtype_of
from pyopt.ir import (
    Block,
    Branch,
    IntegralType,
    IRError,
    MemRefType,
    NumberType,
    Op,
    Region,
    Value,
    VectorType,
    f32,
    f64,
)
from pyopt.ir.meaning import fit, meaning_of
from pyopt.ir.registry import OpTable

if TYPE_CHECKING:
    from pyopt.execute.machine import Machine

# `@evaluate(SomeOp)` marks a function `(op, machine, *operand_fields, *regions)`; see the package's docstring.
evaluate: OpTable[Callable[..., Any]] = OpTable("evaluate")
# `@translate(SomeOp)` marks a function `(op, translator)` that writes the op's source itself.
translate: OpTable[Callable[[Any, Translator], None]] = OpTable("evaluate")

# Python allows 20 nested blocks. An op with regions that is deeper than this gets a function of its own.
_DEEPEST = 12
# An op that calls out to numpy takes about as long as this many trips of a scalar loop.
_STEPS_PER_RULE = 10
_OPS_BY_LINE = "ops_by_line"


class Closure:
    """A region as an `evaluate` rule gets it: call it with the block's arguments for a tuple of what it yields."""

    def __init__(self, region: Region, function: Callable[[], Callable[..., Any]], captured: dict[Value, Any]) -> None:
        self.region = region
        self._function = function
        # The present values of what the region uses from outside.
        self.captured = captured

    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        return self._function()(*arguments, *self.captured.values())  # type: ignore[no-any-return]


def ops_in_traceback(trace: TracebackType | None) -> list[Op]:
    """The ops that generated code was running, outermost first."""
    found = []
    while trace is not None:
        by_line = trace.tb_frame.f_globals.get(_OPS_BY_LINE)
        if by_line and trace.tb_lineno in by_line:
            found.append(by_line[trace.tb_lineno])
        trace = trace.tb_next
    return found


def _raise(message: str) -> None:
    raise CannotRun(message)


class Translator:
    """Writes one function. Each SSA value is a local variable, and `machine` is in scope."""

    def __init__(self, machine: Machine, parameters: Sequence[Value]) -> None:
        self.machine = machine
        self._names: dict[Value, str] = {}
        self._source = FunctionSource(self.names(parameters))
        self.constant = self._source.constant
        self._ops_by_line: dict[int, Op] = {}
        self._op: Op | None = None
        self._temporaries = 0
        # The variable that holds the next block's number, and the numbers, for the innermost region with branches.
        self._dispatch: tuple[str, dict[Block, int]] = ("", {})
        self.line(f"machine = {self.constant(machine)}; single = {self.constant(array('f', [0.0]))}")

    def build(self, results: str) -> Callable[..., Any]:
        self.line(f"return ({results})")
        function = self._source.build("generated code")
        function.__globals__[_OPS_BY_LINE] = self._ops_by_line
        return function

    # Source.

    def name(self, value: Value) -> str:
        return self._names.setdefault(value, f"v{len(self._names)}")

    def names(self, values: Iterable[Value]) -> str:
        """With a comma after each, so that parentheses around them make a tuple."""
        return "".join(f"{self.name(value)}, " for value in values)

    def mixed(self, entries: Iterable[Value | int]) -> str:
        return "".join(f"{entry if isinstance(entry, int) else self.name(entry)}, " for entry in entries)

    def temporary(self) -> str:
        self._temporaries += 1
        return f"t{self._temporaries}"

    def line(self, *lines: str) -> None:
        self._blame(len(lines))
        self._source.line(*lines)

    def block(self, header: str) -> AbstractContextManager[None]:
        self._blame(1)
        return self._source.block(header)

    def _blame(self, count: int) -> None:
        if self._op is not None:
            self._ops_by_line.update(
                dict.fromkeys(range(self._source.line_count + 1, self._source.line_count + count + 1), self._op)
            )

    def assign(self, targets: Sequence[Value], values: Sequence[Value]) -> None:
        """All at once, so that values may swap."""
        if targets:
            self.line(f"{self.names(targets)}= {self.names(values)}")

    def open_trip(self) -> None:
        """Counts a trip of a loop that might never end."""
        self.line("machine.open_trips += 1")
        self._spend(1)

    def _spend(self, steps: int) -> None:
        self.line(f"machine.steps_left -= {steps}", "if machine.steps_left < 0: machine.spend(0)")

    # Control flow.

    def body(self, block: Block) -> list[Value]:
        """Writes all but the terminator, and returns the terminator's operands."""
        last = block.last if block.last and block.last.is_terminator else None
        for op in block.ops:
            if op is not last:
                self.op(op)
        return last.operands if last else []

    def region(self, region: Region, targets: str) -> None:
        """Writes a region of any number of blocks, which ends by assigning what it yields to `targets`."""
        if len(region.blocks) == 1:
            self._block_and_exit(region.block, targets)
            return
        outer, state = self._dispatch, self.temporary()
        self._dispatch = state, {block: at for at, block in enumerate(region.blocks)}
        self.line(f"{state} = 0")
        with self.block("while True"):
            self.open_trip()
            for at, block in enumerate(region.blocks):
                with self.block(f"if {state} == {at}"):
                    if self._block_and_exit(block, targets):
                        self.line("break")
        self._dispatch = outer

    def _block_and_exit(self, block: Block, targets: str) -> bool:
        yielded, last = self.body(block), block.last
        if last is not None and last.is_terminator and (last.successors or translate.get(type(last))):
            self.op(last)
            return False
        if targets:
            self.line(f"{targets} = ({self.names(yielded)})")
        return True

    def jump(self, op: Branch, successor: int) -> None:
        state, numbers = self._dispatch
        self.assign(op.successors[successor].args, op.successor_operands(successor))
        self.line(f"{state} = {numbers[op.successors[successor]]}")

    def closure(self, region: Region) -> str:
        """An expression for the region as a Closure. It is translated when it is first called."""
        captured = region.captured_values()
        function = self.constant(lambda: self.machine.compiled(region, captured))
        pairs = ", ".join(f"{self.constant(value)}: {self.name(value)}" for value in captured)
        return f"{self.constant(Closure)}({self.constant(region)}, {function}, {{{pairs}}})"

    # Ops.

    def op(self, op: Op) -> None:
        outer, self._op = self._op, op
        try:
            if any(
                isinstance(value.type, VectorType) and value.type.is_scalable for value in (*op.operands, *op.results)
            ):
                raise CannotRun("cannot be run: the length of a scalable vector depends on the hardware")
            if op.regions and self._source.depth > _DEEPEST:
                self._outline(op)
            elif not self._write(op):
                raise CannotRun(
                    "cannot be run: " + ("it has no evaluation" if op.is_registered else "it is not registered")
                )
        except IRError as error:
            # Only a run that gets here is refused.
            self.line(f"{self.constant(_raise)}({error.message!r})")
        self._op = outer

    def _outline(self, op: Op) -> None:
        inputs = [
            *dict.fromkeys([*op.operands, *(value for region in op.regions for value in region.captured_values())])
        ]
        inner = Translator(self.machine, inputs)
        inner.op(op)
        self.line(
            f"[{self.names(op.results)}] = {self.constant(inner.build(inner.names(op.results)))}({self.names(inputs)})"
        )

    def _write(self, op: Op) -> bool:
        if writer := translate.get(type(op)):
            writer(op, self)
        elif rule := evaluate.get(type(op)):
            self.call(op, rule)
        elif function := kernel_of(op, self.machine):
            self._elementwise(op, f"[{self.names(op.results)}] = {self.constant(function)}({self.names(op.operands)})")
        else:
            return False
        return True

    def arguments(self, op: Op) -> list[str]:
        """An expression for each operand field, as an `evaluate` rule takes them."""
        values = [getattr(op, field.name) for field in op.spec.operands]
        return [
            f"[{self.mixed(each)}]" if isinstance(each, list) else self.name(each) if each else "None"
            for each in values
        ]

    def call(self, op: Op, rule: Callable[..., Any]) -> None:
        """Writes a call to a function with the signature of an `evaluate` rule."""
        arguments = [self.constant(op), "machine", *self.arguments(op), *map(self.closure, op.regions)]
        self._spend(_STEPS_PER_RULE)
        call = f"{self.constant(rule)}({', '.join(arguments)})"
        is_single = [field.arity for field in op.spec.results] == ["one"]
        self.line(
            f"{self.name(op.result)} = {call}"
            if is_single
            else f"[{self.names(op.results)}] = {call}"
            if op.results
            else call
        )

    def _elementwise(self, op: Op, general: str) -> None:
        """On plain scalars the op's function is called directly, and anything unusual falls back on `general`."""
        described, types = meaning_of(op), [*op.operand_types, *op.result_types]
        if (
            described is None
            or elementwise.get(type(op))
            or len(op.results) > 1
            or not all(isinstance(each, NumberType) for each in types)
        ):
            self._spend(1 if all(isinstance(each, NumberType) for each in types) else _STEPS_PER_RULE)
            self.line(general)
            return
        operands = ", ".join(
            f"{self.name(value)} & {self.constant(value.type.unsigned(-1))}"
            if described.unsigned and isinstance(value.type, IntegralType)
            else self.name(value)
            for value in op.operands
        )
        tests = [test for test, _ in (*described.undefined, *([described.poison] if described.poison else []))]
        result, exact, type_ = self.name(op.result), f"{self.constant(described.compute)}({operands})", op.result.type
        with self.block("try"):
            self.line(*[f"if {self.constant(test)}({operands}): raise ValueError" for test in tests])
            if isinstance(type_, IntegralType):
                half = 1 << type_.width >> 1
                self.line(f"{result} = ({exact} + {half:#x} & {type_.unsigned(-1):#x}) - {half:#x}")
            elif type_ is f32 and not isinstance(types[0], IntegralType):
                self.line(f"single[0] = {exact}; {result} = single[0]")
            else:
                self.line(
                    f"{result} = {exact}"
                    if set(types) == {f64}
                    else f"{result} = {self.constant(fit)}({exact}, {self.constant(type_)})"
                )
        with self.block(f"except (ValueError, {self.constant(IRError)})"):
            self.line(general)

    # Memory.

    def load(self, result: Value, memref: Value, indices: Sequence[str]) -> None:
        """`indices` are expressions."""
        target = self.name(result)
        fast = ["if buffer.flags[at]: raise ValueError", f"{target} = buffer.readable[at]"]
        self._access(memref, indices, fast, f"{target} = {self.name(memref)}.load(({{}}))")

    def store(self, value: Value, memref: Value, indices: Sequence[str]) -> None:
        fast = [f"buffer.writable[at] = {self.name(value)}; buffer.flags[at] = 0"]
        self._access(memref, indices, fast, f"{self.name(memref)}.store(({{}}), {self.name(value)})")

    def _access(self, memref: Value, indices: Sequence[str], fast: list[str], general: str) -> None:
        type, view = memref.type.expect(MemRefType), self.name(memref)
        names = [index if index.isidentifier() else f"i{dim}" for dim, index in enumerate(indices)]
        self.line(*[f"{name} = {index}" for name, index in zip(names, indices, strict=True) if name != index])
        general = general.format("".join(f"{name}, " for name in names))
        strided = type.strides_and_offset()
        if strided is None or not has_fast_access(dtype_of(type.element)):
            self.line(general)
            return
        sizes = [f"{view}.sizes[{dim}]" if size is None else size for dim, size in enumerate(type.shape)]
        strides = [f"{view}.strides[{dim}]" if stride is None else stride for dim, stride in enumerate(strided.strides)]
        inside = " and ".join(
            [f"{view}.is_inside", *(f"0 <= {name} < {size}" for name, size in zip(names, sizes, strict=True))]
        )
        terms = [name if stride == 1 else f"{name} * {stride}" for name, stride in zip(names, strides, strict=True)]
        if strided.offset != 0 or not terms:
            terms.append(f"{view}.offset")
        with self.block("try"):
            self.line(
                f"if not ({inside}): raise ValueError", f"buffer = {view}.buffer; at = {' + '.join(terms)}", *fast
            )
        with self.block(f"except (ValueError, TypeError, IndexError, {self.constant(IRError)})"):
            self.line(general)
