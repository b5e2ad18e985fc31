from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyopt.dialects import build, random
from pyopt.dialects.random.draws import recipe_for
from pyopt.ir import FunctionLike, Op, Type, Value, constant_of, index, require
from pyopt.passes.heir.random_words import GENERATOR, new_generator, random_words
from pyopt.passes.heir.samples import build_sample
from pyopt.passes.polynomial.terms import Term
from pyopt.pipeline import Pass
from pyopt.rewrite import Converter, Lowerings, TypeConverter, convert

_LOWERED_TYPES: dict[type, list[Type]] = {
    random.GeneratorType: [GENERATOR],
    # The generator, and the number of the op that made the distribution.
    random.DistributionType: [GENERATOR, index],
}


class LowerRandom(Pass, name="lower-random"):
    """Lowers `random` to arithmetic on words from C's `getentropy`, or from the seed of an `insecure_seeded` generator.

    No branch, address or division depends on a sample. `polynomial-to-standard` and `lower-to-llvm` run it first.
    """

    anchor = "builtin.module"
    example = """
        func.func @coin(%seed: index) -> i8 {
          %prng = random.init_prng %seed <num_bits = 32> {insecure_seeded} : (index) -> !random.prng
          %coin = random.discrete_uniform_distribution %prng {range = [0, 2]}
            : (!random.prng) -> <distribution_type = uniform>
          %side = random.sample %coin : (!random.distribution<distribution_type = uniform>) -> i8
          return %side : i8
        }
    """

    def run(self, op: Op) -> None:
        for function in op.find(FunctionLike):
            _check_signature(function)
        types = TypeConverter(lambda each: _LOWERED_TYPES.get(type(each)))
        convert(op, _Lowering(op).rules, lambda each: each.dialect == "random", types)


def _check_signature(function: FunctionLike) -> None:
    is_linked = function.visibility == "public" or function.is_declaration
    if is_linked and any(isinstance(each, random.DistributionType) for each in function.function_type.walk()):
        raise function.error("cannot share a distribution with other modules; make it private, or pass the generator")


class _Lowering:
    """The rules, and what they need to know of the module as it was."""

    def __init__(self, root: Op) -> None:
        self._distributions = root.find(random.DistributionOp)
        self._numbers = {op: number for number, op in enumerate(self._distributions)}
        self._may_be_seeded = {op: _may_be_seeded(op.generator) for op in self._distributions}
        self._sources = {op: self._possible_sources(op.distribution) for op in root.find(random.Sample)}
        self.rules = Lowerings()
        self.rules(random.InitGenerator)(_lower_generator)
        self.rules(random.DistributionOp)(self.lower_distribution)
        self.rules(random.Sample)(self.lower_sample)

    def _possible_sources(self, value: Value) -> list[random.DistributionOp]:
        known = value.defined_by(random.DistributionOp)
        return [known] if known else [each for each in self._distributions if each.result.type is value.type]

    def lower_distribution(self, op: random.DistributionOp, c: Converter) -> Value:
        return c.joined([c.converted(op.generator), build.constant(c, self._numbers[op])], op.result.type)

    def lower_sample(self, op: random.Sample, c: Converter) -> Value:
        generator, number = c.parts(op.distribution)

        def from_one_of(sources: Sequence[random.DistributionOp]) -> list[Value]:
            first, *rest = sources
            if rest:
                is_first = Term(c, number).compare("eq", self._numbers[first]).value
                return build.if_else(c, is_first, lambda: from_one_of([first]), lambda: from_one_of(rest))
            words = partial(random_words, c, generator, may_be_seeded=self._may_be_seeded[first])
            return [build_sample(c, op.result.type, recipe_for(first, op.result.type), words)]

        require(self._sources[op], "nothing in the module makes its distribution")
        return from_one_of(self._sources[op])[0]


def _may_be_seeded(generator: Value) -> set[bool]:
    known = generator.defined_by(random.InitGenerator)
    return {known.insecure_seeded} if known else {False, True}


def _lower_generator(op: random.InitGenerator, c: Converter) -> Value:
    if op.insecure_seeded:
        op.warn("a seeded generator is not secure: anyone can predict its numbers")
    elif constant_of(op.seed) is None:
        op.warn("the seed is ignored, since the numbers come from the operating system; tests can set insecure_seeded")
    return new_generator(c, op.seed if op.insecure_seeded else None)
