from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyopt.dialects import scf
from pyopt.execute import Machine, Translator, evaluate, translate
from pyopt.execute.rules import keeps_apart, reorders
from pyopt.execute.translator import counted
from pyopt.ir import IntegralType, Mixed


@translate(scf.For)
def _for(op: scf.For, t: Translator) -> None:
    t.loop(op, [*map(t.name, op.operands[:3])], op.inits, op.lower.type.expect(IntegralType) if op.unsigned else None)


@translate(scf.If)
def _if(op: scf.If, t: Translator) -> None:
    t.choice(op, t.name(op.condition))


@translate(scf.IndexSwitch)
def _switch(op: scf.IndexSwitch, t: Translator) -> None:
    tests = [f"not in {t.constant(op.cases)}", *(f"== {case}" for case in op.cases)]
    parts = ["the default", *(f"case {case}" for case in op.cases)]
    for test, part, region in zip(tests, parts, op.regions, strict=True):
        with t.block(f"if +{t.name(op.selector)} {test}"):
            t.note_reached(op, part)
            t.assign(op.results, t.body(region.block))


@translate(scf.ExecuteRegion)
def _execute_region(op: scf.ExecuteRegion, t: Translator) -> None:
    t.region(op.body, t.names(op.results))


@translate(scf.While)
def _while(op: scf.While, t: Translator) -> None:
    t.assign(op.before.args, op.inits)
    with t.block("while True"):
        t.open_trip()
        condition, *passed = t.body(op.before.block)
        t.line(f"if not {t.name(condition)}: break")
        t.note_reached(op, "the body")
        t.assign(op.after.args, passed)
        t.assign(op.before.args, t.body(op.after.block))
    t.assign(op.results, passed)


def grid(machine: Machine, *bounds: Sequence[int]) -> Iterator[tuple[int, ...]]:
    ranges = [counted(machine, *each) for each in zip(*bounds, strict=True)]
    machine.spend(math.prod(map(len, ranges)))
    return machine.in_any_order(ranges)


def _grid_loop(op: scf.Parallel | scf.Forall, t: Translator) -> str:
    bounds: list[Sequence[Mixed]] = [op.lower, op.upper, op.steps]
    lists = ", ".join(f"({t.mixed(each)})" for each in bounds)
    return f"for [{t.names(op.induction_variables)}] in {t.constant(grid)}(machine, {lists})"


@translate(scf.Parallel)
def _parallel(op: scf.Parallel, t: Translator) -> None:
    t.assign(op.results, op.inits)
    with t.block(_grid_loop(op, t)), t.frame(op):
        t.note_reached(op, "the body")
        values = t.body(op.body.block)
        for result, value, region in zip(op.results, values, op.body.block.terminator.regions, strict=True):
            t.assign(region.args, [result, value])
            t.assign([result], t.body(region.block))


@translate(scf.Forall)
def _forall(op: scf.Forall, t: Translator) -> None:
    """Every trip sees the inits. An op in `in_parallel` is run as one that returns its updated destination."""
    t.assign(op.iter_args, op.inits)
    t.assign(op.results, op.inits)
    with t.block(_grid_loop(op, t)), t.frame(op):
        t.note_reached(op, "the body")
        t.body(op.body.block)
        for insert in op.in_parallel.ops:
            rule: Callable[..., Any] | None = evaluate.get(type(insert))
            if rule is None:
                t.op(insert)
                continue
            result, arguments = t.name(op.results[insert.operands[1].index - op.rank]), t.arguments(insert)
            arguments[1] = result
            t.line(f"{result} = {t.constant(rule)}({t.constant(insert)}, machine, {', '.join(arguments)})")


reorders(scf.Parallel)(lambda op: True)
keeps_apart(scf.Parallel, scf.Forall)(lambda op: True)
