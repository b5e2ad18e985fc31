"""What each op computes: its formula, with every step rounded to the type of the parts."""

from __future__ import annotations

from pyopt.algebra import Term, complex_number, from_bits, meaning, select
from pyopt.algebra.meanings import CannotRun, traced
from pyopt.algebra.terms import term
from pyopt.dialects import arith, complex
from pyopt.dialects.arith.semantics import within_fastmath
from pyopt.dialects.complex.expand import expand
from pyopt.ir import Block, Builder, ComplexType, FloatAttr, FloatType, Op, Value

meaning(complex.Create)(lambda op, real, imag: complex_number(real, imag))
meaning(complex.Re)(lambda op, z: z.real)
meaning(complex.Im)(lambda op, z: z.imag)


def _step(op: Op, *operands: Term) -> Term:
    if isinstance(op, arith.Constant):
        number = op.value
        return term(number.value).rounded(number.type) if isinstance(number, FloatAttr) else term(-1)
    if isinstance(op, arith.Select):
        return select(operands[0] != 0, *operands[1:])
    return traced(op, *operands)


def _floats(*numbers: Term) -> list[Term]:
    return [part for z in numbers for part in ((z.real, z.imag) if isinstance(z.type, ComplexType) else (z,))]


@meaning(complex.BinaryOp, complex.UnaryOp, complex.ComparisonOp, complex.Abs, complex.Angle, complex.Powi)
def _by_formula(op: Op, *operands: Term) -> Term:
    """The op's flags speak of its operands and its result, not of the steps between."""
    block = Block(op.operand_types)
    result = expand(type(op).create(block.args, op.result_types), Builder().at_end(block))
    terms: dict[Value, Term] = dict(zip(block.args, operands, strict=True))
    for step in block.ops:
        terms[step.results[0]] = _step(step, *[terms[each] for each in step.operands])
    return within_fastmath(op, terms[result], *_floats(*operands, terms[result]))


@meaning(complex.Bitcast)
def _bitcast(op: complex.Bitcast, x: Term) -> Term:
    source, target = op.source.type, op.result.type
    if source is target:
        return x
    element = (source if isinstance(source, ComplexType) else target.expect(ComplexType)).element
    if not isinstance(element, FloatType):
        raise CannotRun("cannot be run: complex integers are not supported")
    if isinstance(source, ComplexType):
        return from_bits(x.real.bits.unsigned | x.imag.bits.unsigned << element.width, target)
    return complex_number(from_bits(x.bits, element), from_bits(x.bits >> element.width, element))
