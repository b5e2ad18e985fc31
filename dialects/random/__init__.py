"""Random samples, as HEIR has them. They come from the operating system unless a program asks otherwise."""

from __future__ import annotations

import math
from typing import ClassVar

from pyopt.dialects.mod_arith.syntax import BareType, PropertyList, parse_struct
from pyopt.ir import (
    ANY_ATTR,
    Attr,
    Attribute,
    Flag,
    FloatAttr,
    IntegerAttr,
    Op,
    Operand,
    OptionalAttr,
    Pure,
    Result,
    SignlessIntegerOrIndex,
    StringAttr,
    Type,
    instance_of,
)
from pyopt.syntax import AttrPrinter, Directive, Parser, Printer

_DEVIATION = ANY_ATTR.where(
    "a non-negative number", lambda attr: isinstance(attr, IntegerAttr | FloatAttr) and 0 <= attr.value < math.inf
)


class GeneratorType(Type, name="random.prng"):
    """A source of random bits."""


class DistributionType(Type, name="random.distribution"):
    """`!random.distribution<distribution_type = uniform>`, or `gaussian`: a generator, and what to make of its bits."""

    kind: str

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        readers = {"distribution_type": lambda: StringAttr(p.parse_choice(("uniform", "gaussian")))}
        return cls(parse_struct(p, readers, required=readers)["distribution_type"].expect(StringAttr).value)

    def body(self, p: AttrPrinter) -> str:
        return f"<distribution_type = {self.kind}>"


AnyGenerator = instance_of(GeneratorType, "a random generator")
AnyDistribution = instance_of(DistributionType, "a random distribution")


class BitCount(PropertyList):
    kinds: ClassVar = {"num_bits": ANY_ATTR}


class Moments(PropertyList):
    kinds: ClassVar = {"mean": ANY_ATTR, "stddev": ANY_ATTR}


class BareDistribution(BareType):
    kind = DistributionType


class SampleRange(Directive):
    """`{range = [min, max]}`, or nothing."""

    @staticmethod
    def parse(p: Parser) -> tuple[Attribute | None, Attribute | None]:
        if (p.token, p.peek()) != ("{", "range"):
            return None, None
        p.expect("{", "range", "=", "[")
        low = p.parse_attribute()
        p.expect(",")
        high = p.parse_attribute()
        p.expect("]", "}")
        return low, high

    @staticmethod
    def print(p: Printer, low: Attribute | None, high: Attribute | None) -> str:
        return f"{{range = [{p.attr(low)}, {p.attr(high)}]}}" if low and high else ""


class InitGenerator(Op, name="random.init_prng"):
    """The operating system's generator, which ignores the seed. `num_bits` has no effect.

    With `insecure_seeded`, a generator for tests, whose numbers follow from the seed and can be predicted.
    """

    seed = Operand(SignlessIntegerOrIndex)
    num_bits = Attr(IntegerAttr)
    insecure_seeded = Flag()
    result = Result(AnyGenerator, effect="allocate")
    syntax = "$seed custom<BitCount>($num_bits) attr-dict `:` functional-type(operands, results)"


class DistributionOp(Pure):
    generator = Operand(AnyGenerator)
    result = Result(AnyDistribution)


class Uniform(DistributionOp, name="random.discrete_uniform_distribution"):
    """Each integer in [`min`, `max`) alike. With no range, each value of the sample's type alike."""

    min = OptionalAttr(IntegerAttr)
    max = OptionalAttr(IntegerAttr)
    syntax = (
        "$generator `` custom<SampleRange>($min, $max) attr-dict `:` "
        "`(` type($generator) `)` `->` custom<BareDistribution>(type($result))"
    )

    def verify_types(self) -> None:
        self.check((self.min is None) == (self.max is None), "needs both min and max, or neither")
        if self.min and self.max:
            low, high = self.min.value, self.max.value
            self.check(low < high, f"Expected min less than max, found min = {low} and max = {high}")


class Gaussian(DistributionOp, name="random.discrete_gaussian_distribution"):
    """Each integer x with a weight of exp(-(x - mean)**2 / (2 * stddev**2)). `stddev` may be a float."""

    mean = Attr(IntegerAttr)
    stddev = Attr(_DEVIATION)
    syntax = "$generator custom<Moments>($mean, $stddev) attr-dict `:` functional-type(operands, results)"


class Sample(Op, name="random.sample"):
    """Draws an integer for each element or coefficient, and reduces it into its type, alike in every RNS limb."""

    distribution = Operand(AnyDistribution)
    result = Result()
    syntax = "$distribution attr-dict `:` functional-type(operands, results)"
