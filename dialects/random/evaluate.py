"""Runs `random` with exact integers. A generator is a function that gives so many words, as little-endian bytes."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from itertools import count, islice
from typing import Any

from pyopt.dialects import polynomial, random
from pyopt.dialects.mod_arith import ModularType
from pyopt.dialects.mod_arith.evaluate import modular_value
from pyopt.dialects.polynomial.evaluate import Polynomial, refusing, transform
from pyopt.dialects.random.draws import MIXING, STEP, WORD_BITS, Draw, Recipe, recipe_for
from pyopt.execute import Array, Machine, check_shape, evaluate
from pyopt.ir import FloatType, IntegralType, TensorType, Type, Value

Generator = Callable[[int], bytes]
_WORD_BYTES, _MASK = WORD_BITS // 8, (1 << WORD_BITS) - 1


@dataclass(frozen=True)
class Distribution:
    op: random.DistributionOp
    generator: Generator


def _mixed(state: int) -> bytes:
    for shift, factor in MIXING:
        state = (state ^ state >> shift) * factor & _MASK
    return state.to_bytes(_WORD_BYTES, "little")


@evaluate(random.InitGenerator)
def init_generator(op: random.InitGenerator, machine: Machine, seed: int) -> Generator:
    if not op.insecure_seeded:
        return lambda words: machine.entropy(words * _WORD_BYTES)
    states = count(seed + STEP, STEP)
    return lambda words: b"".join(_mixed(state & _MASK) for state in islice(states, words))


@evaluate(random.DistributionOp)
def distribution(op: random.DistributionOp, machine: Machine, generator: Generator) -> Distribution:
    return Distribution(op, generator)


@evaluate(random.Sample)
@refusing
def sample(op: random.Sample, machine: Machine, source: Distribution) -> Any:
    type = op.result.type
    recipe = recipe_for(source.op, type)
    if not isinstance(type, TensorType):
        return _scalar(type, recipe, source.generator, machine)
    check_shape(type.static_shape)
    items = [_scalar(type.scalar, recipe, source.generator, machine) for _ in range(type.element_count)]
    return Array.of(items, type.static_shape, type.scalar)


def _integer(draw: Draw, stream: BytesIO) -> int:
    bits = int.from_bytes(stream.read(draw.words * _WORD_BYTES), "little")
    if draw.thresholds:
        return draw.low + bisect_right(draw.thresholds, bits)
    return draw.low + (bits * draw.span >> draw.words * WORD_BITS)


def _limbs(recipe: Recipe, stream: BytesIO, element: Type) -> list[Any]:
    integers = [_integer(draw, stream) for draw in recipe.draws]
    if isinstance(element, FloatType):
        return [element.encoding.round(float(integers[0]))]
    return [integers[at % len(integers)] % modulus for at, modulus in enumerate(recipe.moduli)]


def _scalar(type: Type, recipe: Recipe, generator: Generator, machine: Machine) -> Any:
    length = type.ring.degree if isinstance(type, polynomial.PolynomialType) else 1
    machine.spend(length)
    stream = BytesIO(generator(length * recipe.words))
    if not isinstance(type, polynomial.PolynomialType):
        limbs = _limbs(recipe, stream, type)
        if isinstance(type, ModularType):
            return modular_value(limbs, type)
        return type.wrap(limbs[0]) if isinstance(type, IntegralType) else limbs[0]
    value = Polynomial.of(zip(*[_limbs(recipe, stream, type.ring.coefficient) for _ in range(length)], strict=True))
    if type.form == "coeff" or recipe.covers_type:
        return value
    return transform(polynomial.NTT(Value(polynomial.PolynomialType(type.ring))), value)
