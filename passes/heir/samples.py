"""Builds samples from random words, with no branch, address or division that depends on one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate

from pyopt.dialects import arith, build, linalg, mod_arith, polynomial
from pyopt.dialects.random.draws import WORD_BITS, Draw, Recipe
from pyopt.ir import (
    AffineConstant,
    AffineMap,
    Builder,
    DenseAttr,
    FloatType,
    IntegerType,
    TensorType,
    Type,
    Value,
    affine_dims,
    f64,
    i64,
)
from pyopt.passes.polynomial.loops import Column, build_tensors, fill_elements, map_elements, stack
from pyopt.passes.polynomial.modular import Modular
from pyopt.passes.polynomial.terms import Term, machine_width

# Builds a tensor of this shape with the generator's next words.
Words = Callable[[Sequence[int]], Value]


def build_sample(b: Builder, type: Type, recipe: Recipe, words: Words) -> Value:
    scalar = type.scalar
    if not isinstance(scalar, polynomial.PolynomialType):
        numbers = _numbers(b, type if isinstance(type, TensorType) else TensorType((), scalar), recipe, words)
        return numbers if isinstance(type, TensorType) else build.load(b, numbers, [])
    if isinstance(type, TensorType):
        return build_tensors(b, type.static_shape, [type], lambda _: [build_sample(b, scalar, recipe, words)])[0]
    ring = scalar.ring
    numbers = _numbers(b, TensorType((ring.degree,), ring.coefficient), recipe, words)
    if ring.cmod:  # which takes signed integers
        residues, first = (
            Modular(ring.cmod, ring.coefficient.expect(IntegerType).width),
            mod_arith.first_negative(ring.cmod),
        )
        numbers = map_elements(b, [numbers], ring.coefficient, lambda x: residues.centered(x, first))
    if scalar.form == "coeff" or recipe.covers_type:
        return b(polynomial.FromTensor(numbers, result=scalar))
    return b(polynomial.NTT(b(polynomial.FromTensor(numbers, result=polynomial.PolynomialType(ring)))))


def _numbers(b: Builder, type: TensorType, recipe: Recipe, source: Words) -> Value:
    element, words = type.element, source([*type.static_shape, recipe.words])
    starts = accumulate([draw.words for draw in recipe.draws], initial=0)
    integers = [_integers(b, draw, words, start) for draw, start in zip(recipe.draws, starts, strict=False)]
    if not isinstance(element, mod_arith.ModularType | IntegerType):
        via = f64 if isinstance(element, FloatType) else i64
        return map_elements(
            b, integers, element, lambda x: Term(b, build.convert(b, build.convert(b, x.value, via), element))
        )
    storage = element.storage if isinstance(element, mod_arith.ModularType) else element

    def limb(at: int, ring: Modular) -> Value:
        if recipe.covers_type:
            return map_elements(b, [integers[at]], storage, lambda x: x.resized(ring.width))
        return map_elements(b, integers, storage, lambda x: _residue(x, recipe.draws[0], ring))

    limbs = [limb(at, Modular(modulus, storage.width)) for at, modulus in enumerate(recipe.moduli)]
    if not isinstance(element, mod_arith.ModularType):
        return limbs[0]
    return b(mod_arith.Encapsulate(stack(b, limbs) if element.storage_shape else limbs[0], reduced=True, result=type))


def _residue(x: Term, draw: Draw, ring: Modular) -> Term:
    if ring.is_power_of_two or 1 << draw.width - 1 > ring.modulus:
        return ring.residue(x, signed=True)
    # A mask, since the compiler may turn a choice into a branch.
    sign = x.apply(arith.ShRSI, x.width - 1).resized(ring.width, signed=True)
    return x.resized(ring.width, signed=True) + (sign & ring.modulus)


def _integers(b: Builder, draw: Draw, words: Value, start: int) -> Value:
    """Signed integers, from the words at `start` and on in the last dimension."""
    type = IntegerType(machine_width(draw.width))
    if draw.thresholds:
        return _count_thresholds(b, draw, words, type)

    def scaled(*parts: Term) -> Term:
        wide = machine_width(WORD_BITS + draw.span.bit_length())
        total = Term.constant(b, 0, IntegerType(wide))
        for part in parts:
            total = (part.resized(wide) * draw.span + total) >> WORD_BITS
        return total.resized(type.width) + draw.low

    return map_elements(b, [Column(words, start + at) for at in range(draw.words)], type, scaled)


def _count_thresholds(b: Builder, draw: Draw, words: Value, type: IntegerType) -> Value:
    """Each word is compared with the whole table. The outer loop is over the table, so the inner one vectorizes."""
    table_type = TensorType((len(draw.thresholds),), i64)
    table = b(arith.Constant(value=DenseAttr.of(table_type, [*map(i64.wrap, draw.thresholds)])))
    shape = words.type.expect(TensorType).shape[:-1]
    lows = fill_elements(b, [build.empty(b, TensorType(shape, type))], [], lambda: [Term.constant(b, draw.low, type)])
    entry, *place = affine_dims(len(shape) + 1)
    maps = [AffineMap(len(shape) + 1, 0, tuple(each)) for each in ([*place, AffineConstant(0)], [entry], place)]
    op = b.insert(linalg.Generic([words, table], lows, maps=maps, iterators=["reduction", *["parallel"] * len(shape)]))
    with b.inside(op.body.block):
        word, threshold, total = (Term(b, arg) for arg in op.body.args)
        b.insert(linalg.Yield([(total + word.compare("uge", threshold).resized(type.width)).value]))
    return op.results[0]
