"""Structured control flow on unknown conditions and bounds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyopt.algebra.formulas.integers import wrapped
from pyopt.dialects import scf, tensor
from pyopt.dialects.tensor.encode import inserted
from pyopt.execute.symbolic import (
    Bool,
    Int,
    NoEncoding,
    Point,
    Scalar,
    SymbolicMachine,
    encode,
    negated,
    some,
)
from pyopt.execute.symbolic.flow import Values, counted_loop, one_of, parallel_loop, while_loop
from pyopt.ir import IntegralType, Op


@encode(scf.For)
def _for(op: scf.For, machine: SymbolicMachine, *fields: Any) -> Values:
    width = op.lower.type.expect(IntegralType).width
    bounds = machine.numbers([machine.values[each] for each in op.operands[:3]])
    bounds = [wrapped(each, width, is_signed=False) for each in bounds] if op.unsigned else bounds

    def trip(counters: Point, carried: Values) -> Values:
        counter = Scalar(wrapped(counters[0], width, not op.lower.type.expect(IntegralType).is_unsigned))
        return machine.run_block(op.regions[0].block, [counter, *carried])

    return counted_loop(machine, [bounds], [machine.values[each] for each in op.inits], trip)


def choice(op: Op, machine: SymbolicMachine, conditions: Sequence[Bool]) -> Values:
    """Between an op's regions, any of which may be empty."""
    runs = [partial(machine.run_block, each.block) if each.blocks else list for each in op.regions]
    return one_of(machine, [*zip(conditions, runs, strict=True)])


@encode(scf.If)
def _if(op: scf.If, machine: SymbolicMachine, condition: Scalar) -> Values:
    holds = machine.holds(condition)
    return choice(op, machine, [holds, negated(holds)])


@encode(scf.IndexSwitch)
def _switch(op: scf.IndexSwitch, machine: SymbolicMachine, selector: Scalar) -> Values:
    number = machine.number(selector)
    matches = [number == case for case in op.cases]
    return choice(op, machine, [negated(some(matches)), *matches])


encode(scf.ExecuteRegion)(lambda op, machine: machine.run_region(op.body))


@encode(scf.While)
def _while(op: scf.While, machine: SymbolicMachine, inits: list[Any]) -> Values:
    def test(carried: Values) -> tuple[Bool, Values]:
        condition, *passed = machine.run_block(op.before.block, carried)
        return machine.holds(condition), passed

    return while_loop(machine, inits, test, lambda passed: machine.run_block(op.after.block, passed))


def _ranges(op: scf.Parallel | scf.Forall, machine: SymbolicMachine) -> list[Sequence[Int]]:
    lists = [
        [each if isinstance(each, int) else machine.values[each] for each in part]
        for part in (op.lower, op.upper, op.steps)
    ]
    return [*zip(*map(machine.numbers, lists), strict=True)]


def as_indices(counters: Point) -> list[Scalar]:
    """A counter lies between two indices, which its formula does not show."""
    return [Scalar(wrapped(each, 64, is_signed=True)) for each in counters]


@encode(scf.Parallel)
def _parallel(op: scf.Parallel, machine: SymbolicMachine, *fields: Any) -> Values:
    def trip(counters: Point, totals: Values) -> Values:
        terms = machine.run_block(op.body.block, as_indices(counters))
        rows = zip(op.body.block.terminator.regions, totals, terms, strict=True)
        return [machine.run_block(region.block, [total, term])[0] for region, total, term in rows]

    return parallel_loop(machine, _ranges(op, machine), [machine.values[each] for each in op.inits], trip)


@encode(scf.Forall)
def _forall(op: scf.Forall, machine: SymbolicMachine, *fields: Any) -> Values:
    """Every trip sees the inits."""
    inits = [machine.values[each] for each in op.inits]

    def trip(counters: Point, so_far: Values) -> Values:
        results = [*so_far]
        machine.run_block(op.body.block, [*as_indices(counters), *inits])
        for insert in op.in_parallel.ops:
            if not isinstance(insert, tensor.InsertSliceOp):
                raise NoEncoding(f"has no encoding: it combines its results with '{insert.name}'")
            at, (source, _, *lists) = insert.operands[1].index - op.rank, machine.fields(insert)
            results[at] = inserted(insert, machine, source, results[at], *lists)
        return results

    return parallel_loop(machine, _ranges(op, machine), inits, trip)
