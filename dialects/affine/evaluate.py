"""How affine ops run. What a map computes is in `semantics`."""

from __future__ import annotations

from pyopt.dialects import affine, vector
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.semantics import exact_results
from pyopt.dialects.arith.reductions import combining_op, neutral_value
from pyopt.dialects.scf.evaluate import grid
from pyopt.execute import CannotRun, Translator, evaluate, translate
from pyopt.execute.rules import keeps_apart, reorders
from pyopt.ir import Value, index


def _sources(t: Translator, applied: Applied) -> list[str]:
    """An expression for each result."""
    return t.expressions(exact_results(applied.map), applied.operands)


def _extremum(t: Translator, function: str, applied: Applied) -> str:
    """A variable, since the next use of the same map would overwrite what an expression refers to."""
    sources, name = _sources(t, applied), t.temporary()
    t.line(f"{name} = {sources[0]}" if len(sources) == 1 else f"{name} = {function}({', '.join(sources)})")
    return name


@translate(affine.For)
def _for(op: affine.For, t: Translator) -> None:
    t.loop(op, [_extremum(t, "max", op.lower), _extremum(t, "min", op.upper), str(op.step)], op.inits)


@translate(affine.If)
def _if(op: affine.If, t: Translator) -> None:
    pairs = zip(_sources(t, op.constraints), op.condition.equalities, strict=True)
    t.choice(op, " & ".join(f"({source} {'==' if equal else '>='} 0)" for source, equal in pairs))


@translate(affine.Parallel)
def _parallel(op: affine.Parallel, t: Translator) -> None:
    for kind, result in zip(op.reductions, op.results, strict=True):
        t.line(f"{t.name(result)} = {t.constant(neutral_value(kind, result.type).value)}")
    lowers = ", ".join(_extremum(t, "max", bound) for bound in op.lowers)
    uppers = ", ".join(_extremum(t, "min", bound) for bound in op.uppers)
    with (
        t.block(f"for [{t.names(op.body.args)}] in {t.constant(grid)}(machine, [{lowers}], [{uppers}], {op.steps})"),
        t.frame(op),
    ):
        t.note_reached(op, "the body")
        for kind, result, value in zip(op.reductions, op.results, t.body(op.body), strict=True):
            combine = t.constant(t.machine.combiner(combining_op(kind, result.type), result.type))
            t.line(f"{t.name(result)} = {combine}({t.names([result, value])})")


@translate(affine.Load)
def _load(op: affine.Load, t: Translator) -> None:
    t.load(op.result, op.memref, _sources(t, op.subscripts))


@translate(affine.Store)
def _store(op: affine.Store, t: Translator) -> None:
    t.store(op.value, op.memref, _sources(t, op.subscripts))


@translate(affine.VectorLoad, affine.VectorStore)
def _vector_access(op: affine.VectorLoad | affine.VectorStore, t: Translator) -> None:
    """Runs as the vector dialect's op, on stand-ins, so that the IR gains no users."""
    given = op.leading_operands
    stand_ins, indices = [Value(value.type) for value in given], [Value(index) for _ in op.map.results]
    t.assign(stand_ins, given)
    t.line(f"[{t.names(indices)}] = [{', '.join(_sources(t, op.subscripts))}]")
    twin = (vector.Load if op.results else vector.Store).create([*stand_ins, *indices], op.result_types, loc=op.loc)
    t.call(twin, evaluate.all_for(type(twin))[0])
    t.assign(op.results, twin.results)


@translate(affine.Prefetch)
def _prefetch(op: affine.Prefetch, t: Translator) -> None:
    """It is only a hint."""


@translate(affine.DmaOp)
def _dma(op: affine.DmaOp, t: Translator) -> None:
    raise CannotRun("cannot be run: DMA needs hardware that works beside the program")


reorders(affine.Parallel)(lambda op: True)
keeps_apart(affine.Parallel)(lambda op: True)
