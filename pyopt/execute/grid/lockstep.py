"""Control flow for threads in lockstep: each region runs on just the threads that enter it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.execute.grid.steps import Step
from pyopt.execute.grid.threads import PerThread, ThreadMachine, of_some
from pyopt.execute.rules import Closure, translate
from pyopt.execute.translator import Translator, counter_values
from pyopt.ir import Branch, CallLike, FunctionLike, IntegralType, Loop, Op, RegionBranch, Value, i1
from pyopt.ir.blocks import inputs_of


class LockstepTranslator(Translator):
    """Threads may part ways at a counted loop or a choice. Other control flow runs as long as they agree."""

    machine: ThreadMachine

    def _write(self, op: Op) -> None:
        if op.is_constant or (translate.get(type(op)) and self._is_control_flow(op)):
            super()._write(op)
        else:
            self.apply(op, Step(self.machine, op), inputs_of(op))

    def _is_control_flow(self, op: Op) -> bool:
        if isinstance(op, CallLike) and isinstance(op.called, str):
            callee = self.machine.symbols.lookup(op, op.called)
            return isinstance(callee, FunctionLike) and not callee.is_declaration
        return isinstance(op, Branch | RegionBranch | Loop)

    def loop(self, op: Op, bounds: Sequence[str], inits: Sequence[Value], unsigned: IntegralType | None = None) -> None:
        run = self.constant(partial(_loop, self.machine, unsigned))
        arguments = f"{self.closure(op.regions[0])}, [{', '.join(bounds)}], [{self.names(inits)}]"
        self.line(f"[{self.names(op.results)}] = {run}({arguments})")

    def choice(self, op: Op, condition: str) -> None:
        run, sides = self.constant(partial(_choice, self.machine)), ", ".join(map(self.closure, op.regions))
        self.line(f"[{self.names(op.results)}] = {run}({condition}, {sides})")


def _run_some(machine: ThreadMachine, enters: Data, body: Closure, arguments: Sequence[Any], kept: Any) -> list[Any]:
    """What the region yields in the threads that enter it, and `kept` in the others; anything, if that is None."""
    if enters.all():
        return [*body(*arguments)]
    chosen, types = np.flatnonzero(enters), body.region.block.terminator.operand_types
    function = machine.compiled(body.region, [*body.captured])
    with machine.running(machine.threads.subset(chosen)):
        yielded = function(*[of_some(each, chosen) for each in (*arguments, *body.captured.values())])
        arrays = [*map(machine.spread, yielded, types)]
    merged = []
    for at, (new, type) in enumerate(zip(arrays, types, strict=True)):
        if kept is None:
            merged.append(PerThread(new.map(lambda data: data[np.cumsum(enters) - 1]), type))
        else:
            is_same = kept[at] is yielded[at]
            merged.append(kept[at] if is_same else PerThread(machine.spread(kept[at], type).updated(chosen, new), type))
    return merged


def _loop(
    machine: ThreadMachine, unsigned: IntegralType | None, body: Closure, bounds: list[Any], values: Sequence[Any]
) -> Sequence[Any]:
    counters_of = partial(counter_values, machine, unsigned)
    if not any(isinstance(bound, PerThread) for bound in bounds):
        for counter in counters_of(*bounds):
            values = body(counter, *values)
        return values
    counters = machine.one_by_one(lambda *own: iter(counters_of(*own)), bounds)
    while True:
        found = [next(each, None) for each in counters]
        enters = np.array([counter is not None for counter in found])
        if not enters.any():
            return values
        counter = PerThread.of([counter or 0 for counter in found], body.region.args[0].type)
        values = _run_some(machine, enters, body, [counter, *values], values)


def _choice(machine: ThreadMachine, condition: Any, *sides: Closure) -> Sequence[Any]:
    holds, values = machine.spread(condition, i1).defined() != 0, None
    for side, enters in zip(sides, (holds, ~holds), strict=True):
        if side.region.blocks and enters.any():
            values = _run_some(machine, enters, side, (), values)
    return values or ()
