from __future__ import annotations

from pyopt.algebra.meanings import Abort
from pyopt.dialects import cf
from pyopt.execute import Array, Machine, Translator, evaluate, translate
from pyopt.execute.rules import in_lanes


@evaluate(cf.Assert)
@in_lanes
def _assert(op: cf.Assert, machine: Machine, condition: int | Array) -> None:
    if not (condition.defined().all() if isinstance(condition, Array) else condition):
        raise Abort(f"failed: {op.message}")


@translate(cf.BrLike)
def _branch(op: cf.BrLike, t: Translator) -> None:
    t.jump(op, 0)


@translate(cf.CondBrLike)
def _conditional_branch(op: cf.CondBrLike, t: Translator) -> None:
    for successor, header in enumerate((f"if {t.name(op.condition)}", "else")):
        with t.block(header):
            t.jump(op, successor)


@translate(cf.SwitchLike)
def _switch(op: cf.SwitchLike, t: Translator) -> None:
    successors, chosen = {case: at for at, case in reversed(list(enumerate(op.cases, 1)))}, t.temporary()
    t.line(f"{chosen} = {t.constant(successors)}.get(+{t.name(op.flag)}, 0)")
    for successor in range(len(op.successors)):
        with t.block(f"if {chosen} == {successor}"):
            t.jump(op, successor)
