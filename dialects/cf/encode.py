"""When each branch is taken, as formulas."""

from __future__ import annotations

from pyopt.dialects import cf
from pyopt.execute.symbolic import (
    Bool,
    Scalar,
    SymbolicMachine,
    encode,
    negated,
    some,
)
from pyopt.execute.symbolic.flow import encode_branch

encode_branch(cf.BrLike)(lambda op, machine: [True])


@encode(cf.Assert)
def _assert(op: cf.Assert, machine: SymbolicMachine, condition: Scalar) -> None:
    machine.abort_unless(machine.holds(condition))


@encode_branch(cf.CondBrLike)
def _conditional_branch(op: cf.CondBrLike, machine: SymbolicMachine) -> list[Bool]:
    holds = machine.holds(machine.values[op.condition])
    return [holds, negated(holds)]


@encode_branch(cf.SwitchLike)
def _switch(op: cf.SwitchLike, machine: SymbolicMachine) -> list[Bool]:
    flag, cases = machine.number(machine.values[op.flag]), [*op.cases]
    matches = [case not in cases[:at] and flag == case for at, case in enumerate(cases)]
    return [negated(some(matches)), *matches]
