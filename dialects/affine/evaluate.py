"""Maps become plain Python expressions, whose `//` and `%` round just as `floordiv` and `mod` do."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.dialects import affine, memref, vector
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.reductions import neutral_element
from pyopt.dialects.scf.evaluate import _grid, counted
from pyopt.execute import CannotRun, Machine, Poison, Translator, UndefinedBehaviour, evaluate, kernel_of, translate
from pyopt.execute.values import PoisonUse
from pyopt.ir import AffineBinary, AffineExpr, Op, Value, index
from pyopt.ir.affine_expr import INT64, AffineVariable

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
        if expr.kind not in ("+", "*") and (expr.right.constant or 0) <= 0:
            right = f"{t.constant(_positive)}({right})"
        return _TEMPLATES[expr.kind].format(left, right)

    return [source(expr, 0) for expr in applied.map.results]


def _extremum(t: Translator, function: str, applied: Applied) -> str:
    sources = _sources(t, applied)
    return sources[0] if len(sources) == 1 else f"{function}({', '.join(sources)})"


def _overflow(value: int) -> None:
    raise UndefinedBehaviour(f"overflows: {value} does not fit in an index")


def _poison(op: Op, machine: Machine, error: UndefinedBehaviour) -> Poison:
    """These ops may be run where their results are not needed, so what is undefined in them is only poison."""
    return Poison(error.origin) if isinstance(error, PoisonUse) else machine.poison(op, f"this {error.message}")


@translate(affine.MapOp)
def _map(op: affine.MapOp, t: Translator) -> None:
    result = t.name(op.result)
    with t.block("try"):
        t.line(f"{result} = {_extremum(t, 'max' if isinstance(op, affine.Max) else 'min', op.applied)}")
        t.line(f"if not {INT64.start} <= {result} < {INT64.stop}: {t.constant(_overflow)}({result})")
    with t.block(f"except {t.constant(UndefinedBehaviour)} as error"):
        t.line(f"{result} = {t.constant(_poison)}({t.constant(op)}, machine, error)")


def _check_outer_digit(digit: int, bound: int | None) -> None:
    """The outer bound takes no part in the result, but a digit with the bound 1 is taken to be 0."""
    if bound == 1 and digit != 0:
        raise UndefinedBehaviour(f"has the first digit {digit}, whose bound is 1")


@evaluate(affine.DelinearizeIndex)
def _delinearize(op: affine.DelinearizeIndex, machine: Machine, rest: int, basis: list[int]) -> Sequence[int | Poison]:
    digits = []
    try:
        for radix in basis[op.has_outer_bound :][::-1]:
            digits.append(rest % _positive(radix))
            rest //= radix
        _check_outer_digit(rest, basis[0] if op.has_outer_bound and digits else None)
    except UndefinedBehaviour as error:
        return [_poison(op, machine, error)] * len(op.results)
    return [rest, *reversed(digits)][: len(op.results)]


@evaluate(affine.LinearizeIndex)
def _linearize(op: affine.LinearizeIndex, machine: Machine, digits: list[int], basis: list[int]) -> int | Poison:
    radices = basis[op.has_outer_bound :]
    try:
        if op.disjoint and len(digits) > 1:
            outer = basis[0] if op.has_outer_bound else None
            _check_outer_digit(digits[0], outer)
            inside = all(0 <= digit < radix for digit, radix in zip(digits[1:], radices, strict=True))
            if not inside or (outer is not None and (digits[0] >= outer or outer < 0)):
                raise UndefinedBehaviour(f"is not disjoint: it has the digits {digits} in the basis {basis}")
        total = sum(digit * math.prod(radices[at:]) for at, digit in enumerate(digits))
        if total not in INT64:
            _overflow(total)
    except UndefinedBehaviour as error:
        return _poison(op, machine, error)
    return total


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
    with t.block(f"for [{t.names(op.body.args)}] in {t.constant(_grid)}(machine, [{lowers}], [{uppers}], {op.steps})"):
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
