"""Affine loops and accesses on unknown indices. What a map computes is in `semantics`."""

from __future__ import annotations

from typing import Any

from pyopt.algebra.formulas.integers import largest, smallest
from pyopt.dialects import affine
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.semantics import exact_results
from pyopt.dialects.arith.encode import combiner
from pyopt.dialects.arith.reductions import neutral_value
from pyopt.dialects.scf.encode import as_indices, choice
from pyopt.execute.symbolic import (
    Int,
    Point,
    Scalar,
    SymbolicMachine,
    encode,
    every,
    negated,
)
from pyopt.execute.symbolic.arithmetic import by_meaning
from pyopt.execute.symbolic.flow import Values, counted_loop, parallel_loop
from pyopt.ir import index


def _results(machine: SymbolicMachine, applied: Applied) -> list[Int]:
    operands = [Scalar(machine.number(machine.values[each])) for each in applied.operands]
    types = [index] * len(applied.map.results)
    return [each.number for each in by_meaning(machine, exact_results(applied.map), operands, types)]


def _range(machine: SymbolicMachine, lower: Applied, upper: Applied, step: int) -> list[Int]:
    return [largest(_results(machine, lower)), smallest(_results(machine, upper)), step]


@encode(affine.For)
def _for(op: affine.For, machine: SymbolicMachine, *fields: Any) -> Values:
    def trip(counters: Point, carried: Values) -> Values:
        return machine.run_block(op.regions[0].block, [*as_indices(counters), *carried])

    inits = [machine.values[each] for each in op.inits]
    return counted_loop(machine, [_range(machine, op.lower, op.upper, op.step)], inits, trip)


@encode(affine.If)
def _if(op: affine.If, machine: SymbolicMachine, *fields: Any) -> Values:
    pairs = zip(_results(machine, op.constraints), op.condition.equalities, strict=True)
    holds = every(each == 0 if is_equality else each >= 0 for each, is_equality in pairs)
    return choice(op, machine, [holds, negated(holds)])


@encode(affine.Parallel)
def _parallel(op: affine.Parallel, machine: SymbolicMachine, *fields: Any) -> Values:
    kinds = [*zip(op.reductions, op.result_types, strict=True)]
    steps = [combiner(machine, kind, type) for kind, type in kinds]

    def trip(counters: Point, totals: Values) -> Values:
        terms = machine.run_block(op.body, as_indices(counters))
        return [combine(total, term) for combine, total, term in zip(steps, totals, terms, strict=True)]

    ranges = [_range(machine, *each) for each in zip(op.lowers, op.uppers, op.steps, strict=True)]
    return parallel_loop(machine, ranges, [machine.constant(neutral_value(*each), each[1]) for each in kinds], trip)


@encode(affine.Load)
def _load(op: affine.Load, machine: SymbolicMachine, *fields: Any) -> Scalar:
    return machine.load(machine.values[op.memref], _results(machine, op.subscripts))


@encode(affine.Store)
def _store(op: affine.Store, machine: SymbolicMachine, *fields: Any) -> None:
    machine.store(machine.values[op.memref], _results(machine, op.subscripts), machine.values[op.value])


encode(affine.Prefetch)(lambda op, machine, *fields: None)
