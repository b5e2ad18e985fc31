"""Runs one op by itself, and sees from outside what it does: to its buffers, to the output, and whether it fails."""

import contextlib
import math
import random
from dataclasses import dataclass, field

import numpy as np

import pyopt
from pyopt.dialects import arith, bufferization, func, memref, vector
from pyopt.execute import UndefinedBehaviour
from pyopt.execute.models import model_of
from pyopt.ir import (
    BaseMemRefType,
    Builder,
    ComplexType,
    FloatType,
    IntegralType,
    IRError,
    RankedType,
    ShapedType,
    constant_of,
    i1,
)

# The range of integers, and that of dynamic sizes. The first suit ops that are defined on few inputs.
STYLES = [
    *[((0, 0), (1, 1)), ((1, 1), (4, 4)), ((0, 1), (8, 8)), ((1, 1), (1, 1)), ((2, 2), (4, 4)), ((0, 3), (16, 16))],
    *[((0, 0), (0, 0)), ((-1, -1), (2, 2)), ((4, 4), (4, 4))],
    *[((-2, 9), (0, 3)), ((-1, 1), (1, 2)), (None, (1, 5)), (None, (1, 1)), (None, (2, 2))] * 3,
]


def is_buffer(value):
    return isinstance(value.type, BaseMemRefType)


def is_same_buffer(builder, left, right):
    """Nothing is freed, since both are retained."""
    true = builder(arith.Constant.of(1, i1))
    return builder.insert(bufferization.Dealloc([left], [true], [left, right])).results[1]


def shape_of(type_, sizes, chance):
    """That of the numbers that `pyopt.run` takes for a type."""
    if not isinstance(type_, ShapedType):
        return model.shape if (model := model_of(type_)) else ()
    outer = type_.shape if isinstance(type_, RankedType) else (None, None)
    largest = 16 if len(outer) < 3 else 2
    drawn = [min(chance.randint(*sizes), largest) if size is None else size for size in outer]
    return (*drawn, *shape_of(type_.element, sizes, chance))


def number(element, span, chance):
    """With no `span`, one at an end of the type's range."""
    if isinstance(element, FloatType | ComplexType):
        return (
            chance.randint(*span) + chance.randint(9, 40) / 8
            if span
            else chance.choice((0.0, -1.0, math.inf, math.nan, 3e38))
        )
    if not isinstance(element, IntegralType):
        return chance.randint(*span or (0, 16))
    half = 1 << element.width >> 1
    drawn = chance.randint(*span) if span else chance.choice((-half, half - 1, -1))
    return drawn % 2 if element.width == 1 else element.wrap(drawn)


def sample(type_, span, sizes, chance, shape=None):
    shape = shape_of(type_, sizes, chance) if shape is None else shape
    numbers = [number(type_.scalar.scalar, span, chance) for _ in range(math.prod(shape))]
    return np.array(numbers, object).reshape(shape)


@dataclass
class Run:
    results: list
    buffers: list
    printed: str


@dataclass
class Seen:
    """Operands and results are given by their positions."""

    is_reached: bool = False
    # Why it was undefined, if it ever was.
    undefined: str = ""
    prints: bool = False
    # (kind, operand), where the kind "touch" is some use that fails once the buffer is freed.
    effects: set = field(default_factory=set)
    allocated: set = field(default_factory=set)
    # (result, operand)
    aliases: set = field(default_factory=set)


class Probe:
    """`op` stands alone in the function `@probe`, with an argument for each operand that is no constant."""

    def __init__(self, original, module):
        self.module = module
        self.function = func.Func.define("probe", [], [])
        module.regions[0].block.insert(self.function)
        self.block = self.function.body.block
        builder = Builder(original.loc).at_end(self.block)

        def stand_in(value):
            # No input can be a generator or a distribution, so the ops that make those come along.
            if constant_of(value) or (value.op and value.op.dialect == "random" and "!random." in str(value.type)):
                return builder(value.op.clone({each: stand_in(each) for each in value.op.operands}))
            return self.block.add_arg(value.type)

        captured = [value for region in original.regions for value in region.captured_values()]
        self.op = original.clone({value: stand_in(value) for value in captured})
        self.op.set_operands([*map(stand_in, original.operands)])
        builder.insert(self.op)
        self.end = builder.insert(func.Return([]))

    def is_valid(self):
        self.function.set_signature(self.block.arg_types, [])
        try:
            pyopt.verify(self.function)
        except IRError:
            return False
        return True

    def run(self, inputs, before=None, after=None):
        """The callbacks add ops around it, and `after` gives what is returned. Raises IRError if it fails."""
        kept, printed, inputs = set(self.block.ops), [], [each.copy() for each in inputs]
        if before:
            before(Builder().before(self.op))
        self.end.set_operands(after(Builder().before(self.end)) or [] if after else [])
        self.function.set_signature(self.block.arg_types, self.end.operand_types)
        try:
            results = pyopt.run(self.module, *inputs, entry="probe", max_steps=5000, write=printed.append)
        finally:
            self.end.set_operands([])
            for op in reversed(self.block.ops):
                if op not in kept:
                    op.erase()
        return Run([str(each.tolist()) for each in results], inputs, "".join(printed))

    def attempt(self, *arguments, **callbacks):
        with contextlib.suppress(IRError):
            return self.run(*arguments, **callbacks)

    def observe(self, studies):
        """Buffers are studied on the first few inputs on which it is defined."""
        seen, chance, studied = Seen(), random.Random(self.op.name), 0
        for span, sizes in STYLES:
            inputs = [sample(arg.type, span, sizes, chance) for arg in self.block.args]
            try:
                run = self.run(inputs)
            except UndefinedBehaviour as error:
                seen.undefined = error.message
                continue
            except IRError:
                continue
            seen.is_reached, seen.prints = True, seen.prints or bool(run.printed)
            if studied == studies and not self.op.can_speculate():
                break
            if studied < studies and span:
                studied += 1
                self.study_results(seen, inputs)
                for arg in filter(is_buffer, self.block.args):
                    self.study_buffer(seen, inputs, arg, chance)
        return seen

    def study_buffer(self, seen, inputs, arg, chance):
        def free(builder):
            builder.insert(memref.Dealloc(arg))

        def values(builder):
            """What a view holds is not the op's doing."""
            return [each for each in self.op.results if not is_buffer(each) or each.index in seen.allocated]

        at = arg.index
        if not self.attempt(inputs, before=free):
            seen.effects.add(("touch", at))
        if not self.attempt(inputs, after=free):
            seen.effects.add(("free", at))
        others = [*inputs[:at], sample(arg.type, (3, 5), None, chance, inputs[at].shape), *inputs[at + 1 :]]
        runs = [self.attempt(each, after=values) or self.attempt(each) for each in (inputs, others)]
        if None in runs:
            return
        changed = [run.buffers[at] != given[at] for run, given in zip(runs, (inputs, others), strict=True)]
        if np.any(changed):
            seen.effects.add(("write", at))
        for run in runs:
            run.buffers[at] = run.buffers[at][changed[0] & changed[1]]
        if len({str((run.results, [each.tolist() for each in run.buffers], run.printed)) for run in runs}) > 1:
            seen.effects.add(("read", at))

    def study_results(self, seen, inputs):
        """A result is new if it can be written, and is neither an operand nor what the op gives when run again."""
        arguments = [*filter(is_buffer, self.block.args)]
        for result in filter(is_buffer, self.op.results):

            def is_given(builder, result=result):
                return [is_same_buffer(builder, result, each) for each in arguments]

            def is_repeated(builder, result=result):
                return [is_same_buffer(builder, result, builder.clone(self.op).results[result.index])]

            def is_written(builder, result=result):
                builder.insert(memref.Copy(result, result))

            given, repeated = (self.attempt(inputs, after=each) for each in (is_given, is_repeated))
            if given:
                shared = [arg.index for arg, answer in zip(arguments, given.results, strict=True) if answer == "True"]
                seen.aliases.update((result.index, at) for at in shared)
                is_new = not shared and not (repeated and repeated.results == ["True"])
                seen.allocated.update([result.index] if is_new and self.attempt(inputs, after=is_written) else [])

    # Other forms of the op. Each says whether it changed anything; the verifier then judges the result.

    def retype(self, change):
        values = [*self.block.args, *self.op.results]
        old = [value.type for value in values]
        for value in values:
            value.type = change(value.type)
        return old != [value.type for value in values]

    def make_constant(self, count, value):
        """The last few integer arguments become a constant."""
        integers = [arg for arg in self.block.args if isinstance(vector.lane_type(arg.type), IntegralType)]
        chosen = integers[-count:]
        for arg in chosen:
            arg.replace_uses(Builder().before(self.op)(arith.Constant.of(arg.type.scalar.wrap(value), arg.type)))
        return bool(chosen)

    def plant(self, types, build):
        """Puts ops on new arguments at the start of each region."""
        arguments = [self.block.add_arg(type_) for type_ in types]
        for region in self.op.regions:
            if region.blocks:
                build(Builder().at_start(region.block), *arguments)
        return bool(self.op.regions)
