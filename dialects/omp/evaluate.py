"""The team is one thread, which takes the trips in order."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import omp
from pyopt.dialects.llvm.evaluate.memory import allocate, load, store
from pyopt.dialects.llvm.layout import size_of
from pyopt.dialects.scf.evaluate import grid
from pyopt.execute import Machine, Translator, evaluate, translate
from pyopt.execute.rules import keeps_apart


@translate(omp.Parallel)
def _parallel(op: omp.Parallel, t: Translator) -> None:
    with t.frame(op):
        t.region(op.body, "")


@translate(omp.LoopNest)
def _loop_nest(op: omp.LoopNest, t: Translator) -> None:
    bounds = ", ".join(f"({t.names(each)})" for each in op.ranges)
    with t.block(f"for [{t.names(op.body.args)}] in {t.constant(grid)}(machine, {bounds})"):
        t.note_reached(op, "the body")
        t.region(op.body, "")


@evaluate(omp.WsLoop)
def _shared_loop(op: omp.WsLoop, machine: Machine, *fields: Any) -> None:
    *_, variables, _, body = fields
    declared = [machine.symbols.lookup(op, name) for name in op.reductions or ()]
    rows = [
        (each, shared)
        for each, shared in zip(declared, variables, strict=True)
        if isinstance(each, omp.DeclareReduction)
    ]
    with machine.stack_frame(op):
        parts = [allocate(each, machine, size_of(each.type), "stack") for each, _ in rows]
        for (each, shared), part in zip(rows, parts, strict=True):
            store(machine, part, machine.compiled(each.initializer)(load(machine, shared, each.type))[0], each.type)
        body(*parts)
        for (each, shared), part in zip(rows, parts, strict=True):
            (total,) = machine.compiled(each.combiner)(load(machine, shared, each.type), load(machine, part, each.type))
            store(machine, shared, total, each.type)


keeps_apart(omp.Parallel)(lambda op: True)
