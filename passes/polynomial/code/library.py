"""The private functions and tables that a lowering adds to a module."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from pyopt.dialects import bufferization, build, func, memref, scf
from pyopt.ir import UNIT, Builder, DenseAttr, MemRefType, Op, Region, SymbolTables, TensorType, Type, Value, index
from pyopt.passes.polynomial.code.kernel import Kernel, Memory, converted, flat_type, pool_constants
from pyopt.passes.polynomial.code.targets import Target
from pyopt.passes.polynomial.graph.steps import Buffer, Constants, Kind, Step
from pyopt.passes.polynomial.loops import counting
from pyopt.passes.processors import CACHE_LINE
from pyopt.pipeline.lowering import KEEPS_SCRATCH

# An allocator hands back less than this at once. More, it may return to the system, and then each page faults again.
_LEAST_KEPT = 1 << 15


class Plan(NamedTuple):
    arguments: Sequence[Buffer]
    results: Sequence[Buffer]
    scratch: Sequence[Buffer]
    steps: Sequence[Step]

    @property
    def key(self) -> Hashable:
        """Equal for plans that do the same."""
        own = (*self.arguments, *self.results, *self.scratch)
        numbers: dict[Buffer | None, int] = {buffer: at for at, buffer in enumerate(own)}
        return tuple(
            (
                *(step.kind, step.modulus, *step.numbers),
                *[(numbers.get(row.buffer), row.offset, row.size) for row in rows],
            )
            for step in self.steps
            for rows in [(*step.reads, *step.writes, *step.tables)]
        )


class _Call(NamedTuple):
    kernel: func.Func
    buffers: tuple[Buffer, ...]


class Library:
    """Each plan becomes a function on tensors. They are written at the end, when each kernel's steps are all known."""

    def __init__(self, module: Op, target: Target) -> None:
        self._module, self.target, self._symbols = module, target, SymbolTables()
        self._plans: dict[Hashable, tuple[func.Func, Plan]] = {}
        self._constants: dict[int, Constants] = {}

    def constants(self, width: int) -> Constants:
        return self._constants.setdefault(width, Constants(width))

    def call(self, b: Builder, plan: Plan, operands: Sequence[Value], types: Sequence[TensorType]) -> Sequence[Value]:
        inputs = [each.type for each in operands]
        if (key := (plan.key, tuple(inputs), tuple(types))) not in self._plans:
            function = func.Func.define("ring_steps", inputs, types, sym_visibility="private", loc=b.loc)
            self._plans[key] = self._symbols.insert(self._module, function), plan
        return b.insert(func.Call.to(self._plans[key][0], operands)).results

    def _add_table(self, name: str, width: int, numbers: Sequence[int]) -> memref.Global:
        type = flat_type(width, len(numbers))
        table = memref.Global(
            sym_name=name,
            sym_visibility="private",
            type=type,
            initial_value=DenseAttr.of(TensorType(type.shape, type.element), numbers),
            constant=True,
            alignment=CACHE_LINE,
            loc=self._module.loc,
        )
        return self._symbols.insert(self._module, table)

    def finish(self) -> None:
        kinds: defaultdict[Kind, dict[Step, func.Func]] = defaultdict(dict)
        for function, plan in self._plans.values():
            for step in plan.steps:
                kinds[step.kind][step] = function
        calls: dict[Step, tuple[_Call, int]] = {}
        for kind, steps in kinds.items():
            kernel = Kernel([*steps], next(iter(steps.values())).loc)
            kind.emit(kernel)
            function = self._symbols.insert(self._module, kernel.finish(self._add_table))
            for at, step in enumerate(steps):
                calls[step] = _Call(function, tuple([each[at] for each in kernel.arguments])), at
        used = {buffer for call, _ in calls.values() for buffer in call.buffers}
        tables: dict[Buffer, memref.Global] = {
            each: self._add_table(f"ring_constants_i{width}", width, each.words)
            for width, each in self._constants.items()
            if each in used
        }
        for function, plan in self._plans.values():
            self._write(function, plan, [calls[step] for step in plan.steps], tables)

    def _write(
        self,
        function: func.Func,
        plan: Plan,
        calls: Sequence[tuple[_Call, int]],
        tables: Mapping[Buffer, memref.Global],
    ) -> None:
        b, types = Builder(function.loc).at_end(function.body.block), function.function_type.results
        memory: dict[Buffer, Value] = {}
        for buffer, value in zip(plan.arguments, function.body.args, strict=True):
            memory[buffer] = b(bufferization.ToBuffer(value, read_only=True, buffer=_buffer_type(value.type)))
        new = [*zip(plan.results, map(_buffer_type, types), strict=True)]
        for buffer, type in new + [(each, flat_type(each.width, each.size)) for each in plan.scratch]:
            memory[buffer] = b(memref.Alloc(result=type, alignment=CACHE_LINE))
        flat: dict[Buffer, Value] = {}
        for buffer in {each: None for call, _ in calls for each in call.buffers}:
            whole = _get(b, tables[buffer]) if buffer in tables else memory[buffer]
            flat[buffer] = b(
                memref.ReinterpretCast.to(whole, flat_type(buffer.width), [build.constant(b, buffer.size)])
            )
        self._run_steps(b, function, calls, flat)
        results = [
            b(bufferization.ToTensor(memory[buffer], restrict=True, writable=True, result=type))
            for buffer, type in zip(plan.results, types, strict=True)
        ]
        b.insert(func.Return(results))
        pool_constants(function)
        if sum(each.size * each.width // 8 for each in plan.scratch) >= _LEAST_KEPT:
            function.attrs[KEEPS_SCRATCH] = UNIT

    def _run_steps(
        self, b: Builder, function: func.Func, calls: Sequence[tuple[_Call, int]], flat: Mapping[Buffer, Value]
    ) -> None:
        """One call after another, or where many are alike, a loop over a table of them."""

        def emit(call: _Call, number: Value) -> None:
            b.insert(func.Call.to(call.kernel, [number, *map(flat.__getitem__, call.buffers)]))

        cases = {call: at for at, call in enumerate(dict.fromkeys(call for call, _ in calls))}
        if len(calls) <= 2 * len(cases):
            for call, number in calls:
                emit(call, build.constant(b, number))
            return
        listed = [each for call, number in calls for each in (cases[call], number)]
        table = Memory(b, _get(b, self._add_table(f"{function.sym_name}_order", 32, listed)))
        with counting(b, len(listed), 2) as at:
            case, argument = (converted(table.load(at + part), index).value for part in (0, 1))
            default, *regions = [Region.of((), scf.Yield([])) for _ in cases]
            b.insert(scf.IndexSwitch(case, cases=range(1, len(cases)), default_region=default, case_regions=regions))
            for call, region in zip(cases, (default, *regions), strict=True):
                with b.inside(region.block):
                    emit(call, argument)


def _get(b: Builder, table: memref.Global) -> Value:
    return b(memref.GetGlobal(symbol=table.sym_name, result=table.type))


def _buffer_type(type: Type) -> MemRefType:
    return MemRefType(type.expect(TensorType).shape, type.scalar)
