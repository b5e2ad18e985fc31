"""Maps become plain Python expressions, whose `//` and `%` round just as `floordiv` and `mod` do."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.affine.expressions import INT64, AffineVariable
from pyopt.dialects import affine, memref, vector
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.reductions import neutral_element
from pyopt.dialects.scf.evaluate import counted, grid
from pyopt.execute import CannotRun, Machine, Poison, Translator, UndefinedBehaviour, evaluate, kernel_of, translate
from pyopt.execute.values import PoisonUse
from pyopt.ir import AffineBinary, AffineExpr, Op, Value, index

# Python's parser has a limit on brackets, so deeper parts of an expression get a line of their own.
_DEEPEST = 32
_TEMPLATES = {
    "+": "({} + {})",
    "*": "({} * {})",
    "floordiv": "({} // {})",
    "ceildiv": "-(-{} // {})",
    "mod": "({} % {})",
}


def _positive(divisor: int) -> int:
    if divisor <= 0:
        raise UndefinedBehaviour(f"divides by {divisor}, which is not positive")
    return divisor


def _sources(t: Translator, applied: Applied) -> list[str]:
    """An expression for each result."""

    def source(expr: AffineExpr, depth: int) -> str:
        if isinstance(expr, AffineVariable):
            return t.name(applied.operand(expr))
        if not isinstance(expr, AffineBinary):
            return f"({expr.constant})"
        if depth == _DEEPEST:
            part = t.temporary()
            t.line(f"{part} = {source(expr, 0)}")
            return part
        left, right = source(expr.left, depth + 1), source(expr.right, depth + 1)
        if expr.is_division and (expr.right.constant or 0) <= 0:
            right = f"{t.constant(_positive)}({right})"
        return _TEMPLATES[expr.kind].format(left, right)

    return [source(expr, 0) for expr in applied.map.results]


def _extremum(t: Translator, function: str, applied: Applied) -> str:
    sources = _sources(t, applied)
    return sources[0] if len(sources) == 1 else f"{function}({', '.join(sources)})"


def _fitted(op: Op, machine: Machine, value: int) -> int | Poison:
    return value if value in INT64 else machine.poison(op, "this gave poison: the result does not fit in an index")


@translate(affine.MapOp)
def _map(op: affine.MapOp, t: Translator) -> None:
    result = t.name(op.result)
    with t.block("try"):
        t.line(f"{result} = {_extremum(t, 'max' if isinstance(op, affine.Max) else 'min', op.applied)}")
        with t.block(f"if not {INT64.start} <= {result} < {INT64.stop}"):
            t.line(f"{result} = {t.constant(_fitted)}({t.constant(op)}, machine, {result})")
    with t.block(f"except {t.constant(PoisonUse)} as error"):
        t.line(f"{result} = {t.constant(Poison)}(error.origin)")


def _breaks_unit_bound(op: affine.BasisOp, first_digit: int, basis: list[int]) -> bool:
    """The outer bound takes no part in the result, but a digit with the bound 1 is taken to be 0."""
    return op.has_outer_bound and len(basis) > 1 and basis[0] == 1 and first_digit != 0


@evaluate(affine.DelinearizeIndex)
def _delinearize(op: affine.DelinearizeIndex, machine: Machine, rest: int, basis: list[int]) -> Sequence[int | Poison]:
    radices, digits = [*map(_positive, basis[op.has_outer_bound :])], []
    if isinstance(rest, Poison):
        return [rest] * len(op.results)
    for radix in reversed(radices):
        rest, digit = divmod(rest, radix)
        digits.append(digit)
    if _breaks_unit_bound(op, rest, basis):
        return [machine.poison(op, "this gave poison: the index is outside its basis")] * len(op.results)
    return [rest, *reversed(digits)][: len(op.results)]


@evaluate(affine.LinearizeIndex)
def _linearize(op: affine.LinearizeIndex, machine: Machine, digits: list[int], basis: list[int]) -> int | Poison:
    radices = basis[op.has_outer_bound :]
    for value in (*digits, *basis):
        if isinstance(value, Poison):
            return value
    if op.disjoint and len(digits) > 1:
        # Only the first digit may be negative.
        below = all(digit < bound for digit, bound in zip(digits[::-1], basis[::-1], strict=False))
        if not below or min(digits[1:] + basis) < 0 or _breaks_unit_bound(op, digits[0], basis):
            return machine.poison(op, "this gave poison: a digit is outside its bound")
    return _fitted(op, machine, sum(digit * math.prod(radices[at:]) for at, digit in enumerate(digits)))


@translate(affine.For)
def _for(op: affine.For, t: Translator) -> None:
    bounds = f"{_extremum(t, 'max', op.lower)}, {_extremum(t, 'min', op.upper)}, {op.step}"
    t.assign(op.iter_args, op.inits)
    with t.block(f"for {t.name(op.induction_variable)} in {t.constant(counted)}(machine, {bounds})"):
        t.assign(op.iter_args, t.body(op.body))
    t.assign(op.results, op.iter_args)


@translate(affine.If)
def _if(op: affine.If, t: Translator) -> None:
    pairs = zip(_sources(t, op.constraints), op.condition.equalities, strict=True)
    condition = " & ".join(f"({source} {'==' if equal else '>='} 0)" for source, equal in pairs)
    for header, region in zip((f"if {condition}", "else"), op.regions, strict=True):
        if region.blocks:
            with t.block(header):
                t.assign(op.results, t.body(region.block))


@translate(affine.Parallel)
def _parallel(op: affine.Parallel, t: Translator) -> None:
    for kind, result in zip(op.reductions, op.results, strict=True):
        t.line(f"{t.name(result)} = {t.constant(neutral_element(kind, result.type).value)}")
    lowers = ", ".join(_extremum(t, "max", bound) for bound in op.lowers)
    uppers = ", ".join(_extremum(t, "min", bound) for bound in op.uppers)
    with t.block(f"for [{t.names(op.body.args)}] in {t.constant(grid)}(machine, [{lowers}], [{uppers}], {op.steps})"):
        for kind, result, value in zip(op.reductions, op.results, t.body(op.body), strict=True):
            stand_in = Value(result.type)
            combine = kernel_of(memref.combining_op(kind)(stand_in, stand_in), t.machine)
            t.line(f"{t.names([result])}= {t.constant(combine)}({t.names([result, value])})")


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
    translate.all_for(type(twin))[0](twin, t)
    t.assign(op.results, twin.results)


@translate(affine.Prefetch)
def _prefetch(op: affine.Prefetch, t: Translator) -> None:
    """It is only a hint."""


@translate(affine.DmaOp)
def _dma(op: affine.DmaOp, t: Translator) -> None:
    raise CannotRun("cannot be run: DMA needs hardware that works beside the program")
