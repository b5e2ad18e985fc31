"""Which 64-bit words a sample takes from its generator, and what they stand for, before and after lowering."""

from __future__ import annotations

import math
from decimal import Decimal, localcontext
from itertools import accumulate
from typing import NamedTuple

from pyopt.dialects import random
from pyopt.dialects.mod_arith import ModularType
from pyopt.dialects.polynomial import PolynomialType
from pyopt.ir import FloatAttr, FloatType, IntegerAttr, IntegralType, IRError, TensorType, Type, require
from pyopt.memo import cache

WORD_BITS = 64
# Each Gaussian sample is compared with some 18 thresholds for each unit of deviation.
MAX_DEVIATION = 1024
# The seeded generator is SplitMix64. Its state grows by STEP for each word, which is the state after these rounds
# of `(x ^ x >> shift) * factor`.
STEP = 0x9E3779B97F4A7C15
MIXING = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))
# C's function that fills memory from the operating system's generator, and the most bytes that one call gives.
ENTROPY_FUNCTION, ENTROPY_LIMIT = "getentropy", 256


class Draw(NamedTuple):
    """One of the `span` integers from `low` on.

    With `thresholds`, it is `low` plus how many of those one word reaches. Without, the words, lowest first, are a
    fraction of `span`.
    """

    low: int
    span: int
    thresholds: tuple[int, ...] = ()

    @property
    def words(self) -> int:
        """With a word to spare, no integer is likelier than another by more than one part in 2**64."""
        if self.thresholds:
            return 1
        is_exact = self.span & (self.span - 1) == 0
        return max(1, math.ceil((self.span - 1).bit_length() / WORD_BITS) + (not is_exact))

    @property
    def width(self) -> int:
        """The bits that hold it as a signed number."""
        return max(~self.low, self.low + self.span - 1, 1).bit_length() + 1


class Recipe(NamedTuple):
    """How each number of a sample is made: from one draw, or from one for each modulus."""

    draws: tuple[Draw, ...]
    # Of the number's limbs; none for a float.
    moduli: tuple[int, ...]
    # Whether each value of the type is as likely as any other, so that a polynomial's form does not matter.
    covers_type: bool

    @property
    def words(self) -> int:
        return sum(draw.words for draw in self.draws)


def recipe_for(distribution: random.DistributionOp, type: Type) -> Recipe:
    """Raises IRError where there is no such sample."""
    is_static = type is type.scalar or (isinstance(type, TensorType) and type.is_static)
    require(is_static, f"a sample must be a single value or a tensor of static shape, not '{type}'")
    moduli = _moduli_of(type.scalar)
    if isinstance(distribution, random.Gaussian):
        assert isinstance(distribution.stddev, IntegerAttr | FloatAttr)
        draw = _gaussian(distribution.mean.value, distribution.stddev.value)
    else:
        assert isinstance(distribution, random.Uniform)
        low, high = distribution.min, distribution.max
        require(moduli or low, f"a uniform sample of '{type}' needs a range")
        draw = Draw(low.value, high.value - low.value) if low and high else Draw(0, math.prod(moduli))
        if moduli and draw.span % math.prod(moduli) == 0:
            # By the Chinese remainder theorem, its limbs are uniform and independent.
            return Recipe(tuple([Draw(0, modulus) for modulus in moduli]), moduli, covers_type=True)
    require(moduli or draw.width <= 54, "a sample of floats must stay within 2**53")
    return Recipe((draw,), moduli, covers_type=False)


def _moduli_of(scalar: Type) -> tuple[int, ...]:
    if isinstance(scalar, PolynomialType):
        return scalar.ring.moduli if scalar.ring.cmod else _moduli_of(scalar.ring.coefficient)
    if isinstance(scalar, ModularType):
        return scalar.moduli
    if isinstance(scalar, IntegralType) and scalar.width and not getattr(scalar, "sign", ""):
        return (1 << scalar.width,)
    if not isinstance(scalar, FloatType):
        raise IRError(f"samples are signless integers, floats, residues or polynomials of those, not '{scalar}'")
    return ()


@cache
def _gaussian(mean: int, deviation: float) -> Draw:
    """The cumulative distribution, rounded to a word; the tails that round to nothing are cut."""
    require(deviation <= MAX_DEVIATION, f"a standard deviation can be at most {MAX_DEVIATION}, but got {deviation}")
    if not deviation:
        return Draw(mean, 1)
    reach = math.ceil(11 * deviation)
    with localcontext(prec=40):
        half = [(-((x / Decimal(deviation)) ** 2) / 2).exp() for x in range(reach + 1)]
        sums = [*accumulate([*half[:0:-1], *half])]
        scaled = [round(each / sums[-1] * (1 << WORD_BITS)) for each in sums]
    thresholds = tuple([each for each in scaled if 0 < each < 1 << WORD_BITS])
    return Draw(mean - reach + scaled.count(0), len(thresholds) + 1, thresholds)
