from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.dialects import arith, build, mod_arith, polynomial, rns
from pyopt.dialects.mod_arith import ModularType
from pyopt.ir import (
    DenseAttr,
    IntegerAttr,
    IntegerType,
    Op,
    RankedType,
    TensorType,
    Type,
    Value,
    constant_of,
    splat_attr,
)
from pyopt.passes.polynomial.containers import container_lowerings, expanding
from pyopt.passes.polynomial.interleaved_sums import vectorize_sums
from pyopt.passes.polynomial.loops import Column, map_columns, map_elements, stack
from pyopt.passes.polynomial.modular import Modular, map_limbs, switch_moduli
from pyopt.passes.polynomial.terms import Term, machine_width
from pyopt.pipeline import Pass
from pyopt.rewrite import Converter, Rewriter, convert

_DIALECTS = ("mod_arith", "rns")
_lowerings = container_lowerings()


class ModArithToArith(Pass, name="mod-arith-to-arith"):
    """Lowers `mod_arith` and `rns` to integer arithmetic with no division.

    A residue is stored in [0, q). The limbs of an RNS value are a last dimension of the tensor or memref that holds it.
    """

    example = """
        !c = !mod_arith.int<17 : i32>
        func.func @f(%x: !c, %y: !c) -> !c {
          %sum = mod_arith.add %x, %y : !c
          return %sum : !c
        }
    """

    def run(self, op: Op) -> None:
        _skip_needless_reductions(op)
        vectorize_sums(op)
        convert(op, _lowerings, lambda each: each.dialect in _DIALECTS, expanding(_stored))


def _stored(type: Type) -> Type | None:
    """A polynomial keeps the coefficients of its ring."""
    if isinstance(type, ModularType):
        return mod_arith.storage_type(type)
    return type if isinstance(type, polynomial.PolynomialType) else None


def _skip_needless_reductions(root: Op) -> None:
    """Every op stores its result reduced, so only a value from elsewhere can be out of range."""
    for op in root.walk():
        if isinstance(op, mod_arith.Lift | mod_arith.Reduce) and op.input.op and op.input.op.dialect == "mod_arith":
            if isinstance(op, mod_arith.Lift):
                op.reduced = True
            else:
                Rewriter().replace(op, op.input)


def _rings(type: Type) -> list[Modular]:
    scalar = type.scalar.expect(ModularType)
    return [Modular(modulus, scalar.storage.width) for modulus in scalar.moduli]


def _limb(c: Converter, stored: Value, type: Type, at: int) -> Column:
    """One limb of the integers that store a value of `type`."""
    if not type.scalar.expect(ModularType).storage_shape:
        return Column(stored)
    if type is type.scalar:
        return Column(build.load(c, stored, [at]))
    return Column(stored, at)


def _joined(c: Converter, limbs: Sequence[Value], type: Type) -> Value:
    return stack(c, limbs) if type.scalar.expect(ModularType).storage_shape else limbs[0]


def _by_limb(op: Op, c: Converter, compute: Callable[..., Term]) -> Value:
    """`compute` gets a limb's ring, and that limb of each operand."""
    type, operands = op.results[0].type, c.all_converted(op.operands)

    if not isinstance(type, rns.RNSType):
        return map_limbs(c, operands, type.scalar.expect(ModularType).moduli, compute)
    # One value is most likely in a loop, where its limbs should stay in registers.
    limbs = [[Term(c, build.load(c, each, [at])) for each in operands] for at in range(len(type.moduli))]
    return stack(c, [compute(ring, *terms).value for ring, terms in zip(_rings(type), limbs, strict=True)])


def _reduced_constant(attr: IntegerAttr | DenseAttr, type: Type) -> Op:
    moduli = type.scalar.expect(ModularType).moduli
    if isinstance(attr, IntegerAttr):
        return arith.Constant(value=splat_attr(attr.value % moduli[0], attr.type))
    numbers = attr.stored_numbers() if len(moduli) == 1 else attr.values()
    return arith.Constant(value=DenseAttr.of(attr.type, [x % moduli[at % len(moduli)] for at, x in enumerate(numbers)]))


@_lowerings(mod_arith.Constant)
def lower_constant(op: mod_arith.Constant, c: Converter) -> Op:
    assert isinstance(op.value, IntegerAttr | DenseAttr)
    return _reduced_constant(op.value, op.result.type)


@_lowerings(rns.Constant)
def lower_rns_constant(op: rns.Constant, c: Converter) -> Op:
    return arith.Constant(value=DenseAttr.of(c.types(op.result.type).expect(RankedType), op.value.residues))


@_lowerings(mod_arith.Encapsulate, mod_arith.Reduce)
def lower_reduction(op: mod_arith.Encapsulate | mod_arith.Reduce, c: Converter) -> Op | Value:
    if isinstance(op, mod_arith.Encapsulate) and op.reduced:
        return op.input
    if isinstance(constant := constant_of(op.input), IntegerAttr | DenseAttr):
        return _reduced_constant(constant, op.result.type)
    return _by_limb(op, c, lambda ring, x: ring.residue(x, signed=True))


@_lowerings(mod_arith.Extract)
def lower_extract(op: mod_arith.Extract, c: Converter) -> Value:
    return c.converted(op.input)


@_lowerings(mod_arith.Lift)
def lower_lift(op: mod_arith.Lift, c: Converter) -> Value:
    (ring,), stored = _rings(op.input.type), c.converted(op.input)

    def lifted(x: Term) -> Term:
        x = x if op.reduced else ring.residue(x, signed=True)
        return ring.centered(x, mod_arith.first_negative(ring.modulus)) if op.lift_type == "centered" else x

    return (
        stored if op.reduced and op.lift_type == "standard" else map_elements(c, [stored], stored.type.scalar, lifted)
    )


_ARITHMETIC: dict[type, Callable[..., Term]] = {
    mod_arith.Add: Modular.add,
    mod_arith.Sub: Modular.sub,
    mod_arith.Mul: Modular.mul,
    mod_arith.Mac: lambda ring, x, y, total: ring.add(ring.mul(x, y), total),
}


@_lowerings(mod_arith.ArithmeticOp)
def lower_arithmetic(op: mod_arith.ArithmeticOp, c: Converter) -> Value:
    return _by_limb(op, c, _ARITHMETIC[type(op)])


@_lowerings(mod_arith.ModSwitch, rns.ConvertBasis)
def lower_switch(op: mod_arith.ModSwitch | rns.ConvertBasis, c: Converter) -> Value:
    source, target, stored = op.input.type, op.result.type, c.converted(op.input)
    sources, targets = _rings(source), _rings(target)
    first_negative = mod_arith.first_negative_in_switch(*(each.scalar.expect(ModularType) for each in (source, target)))
    limbs = map_columns(
        c,
        [_limb(c, stored, source, at) for at in range(len(sources))],
        [IntegerType(ring.width) for ring in targets],
        lambda *residues: switch_moduli(residues, sources, targets, first_negative),
    )
    return _joined(c, limbs, target)


@_lowerings(mod_arith.BarrettReduce)
def lower_barrett(op: mod_arith.BarrettReduce, c: Converter) -> Value:
    def reduced(x: Term) -> Term:
        q, wide = op.modulus.value, x.resized(machine_width(x.width + op.shift + 1))
        return (wide - ((wide * ((1 << op.shift) // q)) >> op.shift) * q).resized(x.width)

    return (
        reduced(Term(c, op.input)).value
        if _is_direct(op)
        else map_elements(c, op.operands, op.result.type.scalar, reduced)
    )


@_lowerings(mod_arith.SubIfGE)
def lower_subifge(op: mod_arith.SubIfGE, c: Converter) -> Value:
    if _is_direct(op):
        return Term(c, op.lhs).minus_if_at_least(Term(c, op.rhs)).value
    return map_elements(c, op.operands, op.result.type.scalar, Term.minus_if_at_least)


def _is_direct(op: Op) -> bool:
    """Whether `arith` takes the op's scalars or vectors as they are."""
    return not isinstance(op.results[0].type, TensorType)


@_lowerings(rns.Pack)
def lower_pack(op: rns.Pack, c: Converter) -> Value:
    return stack(c, c.all_converted(op.inputs))


@_lowerings(rns.ExtractResidue, rns.ExtractSlice)
def lower_extraction(op: rns.ExtractResidue | rns.ExtractSlice, c: Converter) -> Value:
    stored, is_slice = c.converted(op.input), isinstance(op, rns.ExtractSlice)
    start, size = (op.start, op.size) if isinstance(op, rns.ExtractSlice) else (op.index, 1)
    *sizes, _ = build.sizes(c, stored)
    if not sizes and op.result.type is op.result.type.scalar:
        limbs = [build.load(c, stored, [at]) for at in range(start, start + size)]
        return _joined(c, limbs, op.result.type)
    slice = build.Slice.of([*sizes, size], [*[0] * len(sizes), start])
    return build.extract_slice(c, stored, slice, () if is_slice else [len(sizes)])
