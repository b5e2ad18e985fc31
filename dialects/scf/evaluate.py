from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

from pyopt.dialects import scf
from pyopt.execute import Machine, Translator, UndefinedBehaviour, evaluate, translate
from pyopt.ir import IntegralType, Mixed


def counted(machine: Machine, lower: int, upper: int, step: int) -> range:
    """The values of a loop's counter, paid for in advance."""
    if step <= 0:
        raise UndefinedBehaviour(f"has the step {step}, which is not positive")
    machine.spend(max(-((lower - upper) // step), 0))
    return range(lower, upper, step)


def _unsigned_counter(machine: Machine, type: IntegralType, *bounds: int) -> Iterator[int]:
    return map(type.wrap, counted(machine, *map(type.unsigned, bounds)))


@translate(scf.For)
def _for(op: scf.For, t: Translator) -> None:
    bounds = t.names(op.operands[:3])
    counter = f"{t.constant(counted)}(machine, {bounds})"
    if op.unsigned:
        counter = f"{t.constant(_unsigned_counter)}(machine, {t.constant(op.lower.type)}, {bounds})"
    t.assign(op.iter_args, op.inits)
    with t.block(f"for {t.name(op.induction_variable)} in {counter}"):
        t.assign(op.iter_args, t.body(op.body.block))
    t.assign(op.results, op.iter_args)


@translate(scf.If)
def _if(op: scf.If, t: Translator) -> None:
    for header, region in zip((f"if {t.name(op.condition)}", "else"), op.regions, strict=True):
        if region.blocks:
            with t.block(header):
                t.assign(op.results, t.body(region.block))


@translate(scf.IndexSwitch)
def _switch(op: scf.IndexSwitch, t: Translator) -> None:
    tests = [f"not in {t.constant(op.cases)}", *(f"== {case}" for case in op.cases)]
    for test, region in zip(tests, op.regions, strict=True):
        with t.block(f"if +{t.name(op.selector)} {test}"):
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
        t.assign(op.after.args, passed)
        t.assign(op.before.args, t.body(op.after.block))
    t.assign(op.results, passed)


def grid(machine: Machine, *bounds: Sequence[int]) -> Iterator[tuple[int, ...]]:
    ranges = [counted(machine, *each) for each in zip(*bounds, strict=True)]
    machine.spend(math.prod(map(len, ranges)))
    return product(*ranges)


def _grid_loop(op: scf.Parallel | scf.Forall, t: Translator) -> str:
    bounds: list[Sequence[Mixed]] = [op.lower, op.upper, op.steps]
    lists = ", ".join(f"({t.mixed(each)})" for each in bounds)
    return f"for [{t.names(op.induction_variables)}] in {t.constant(grid)}(machine, {lists})"


@translate(scf.Parallel)
def _parallel(op: scf.Parallel, t: Translator) -> None:
    t.assign(op.results, op.inits)
    with t.block(_grid_loop(op, t)):
        values = t.body(op.body.block)
        for result, value, region in zip(op.results, values, op.body.block.terminator.regions, strict=True):
            t.assign(region.args, [result, value])
            t.assign([result], t.body(region.block))


@translate(scf.Forall)
def _forall(op: scf.Forall, t: Translator) -> None:
    """Every trip sees the inits. An op in `in_parallel` is run as one that returns its updated destination."""
    t.assign(op.iter_args, op.inits)
    t.assign(op.results, op.inits)
    with t.block(_grid_loop(op, t)):
        t.body(op.body.block)
        for insert in op.in_parallel.ops:
            rule: Callable[..., Any] | None = evaluate.get(type(insert))
            if rule is None:
                t.op(insert)
                continue
            result, arguments = t.name(op.results[insert.operands[1].index - op.rank]), t.arguments(insert)
            arguments[1] = result
            t.line(f"{result} = {t.constant(rule)}({t.constant(insert)}, machine, {', '.join(arguments)})")
