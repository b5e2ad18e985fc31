"""Every op that has a scalar meaning, over many types and attributes, and values to try it on."""

import itertools
from random import Random
from typing import get_args

import numpy as np

import pyopt
from pyopt.algebra import meaning
from pyopt.algebra.dtypes import dtype_of, with_bits
from pyopt.dialects import arith
from pyopt.execute import Array
from pyopt.ir import (
    ComplexType,
    FloatType,
    IntegerType,
    IRError,
    Value,
    f32,
    f64,
    i1,
    index,
    registry,
)
from pyopt.ir.builtin.floats import FLOAT_FORMATS, Rounding

FLOATS = [FloatType(name) for name, format in FLOAT_FORMATS.items() if format.width <= 64]
INTEGERS = [i1, *map(IntegerType, (7, 8, 19, 32, 53, 64, 100)), index]
MODES = get_args(Rounding)
SCALAR_OPS = [op for op in registry.all_ops() if op.dialect in ("arith", "math", "complex") and meaning.get(op)]


def patterns(type, random, count):
    """Bit patterns: those around each change of exponent or sign, and any others."""
    width = type.width
    step = 1 << type.encoding.mantissa_bits if isinstance(type, FloatType) else 1 << width >> 1
    edges = [base + near for base in (0, step, -step, 1 << width >> 1, (1 << width >> 1) - step) for near in (-1, 0, 1)]
    draws = [lambda: random.choice(edges), lambda: random.getrandbits(width), lambda: random.randrange(width)]
    return np.array([random.choice(draws)() % (1 << width) for _ in range(count)], object)


def values(type, random, count=60):
    if isinstance(type, ComplexType):
        data = np.empty(count, dtype_of(type))
        with np.errstate(invalid="ignore"):  # Python's complex numbers hold no signalling NaN of an f32
            data.real, data.imag = (values(type.element, random, count).data * 1 for _ in range(2))
        return Array(data)
    return Array(with_bits(patterns(type, random, count), type))


def variants(kind):
    """Valid ops of the class, over many types and with each choice of its attributes."""
    types = [*INTEGERS, *FLOATS, ComplexType(f32), ComplexType(f64)]
    choices = {
        "overflow": [(), ("nsw",), ("nuw",)],
        "exact": [False, True],
        "fastmath": [(), ("nnan", "ninf")],
        "rounding": [None, *MODES],
        "predicate": arith.FLOAT_PREDICATES if kind is arith.CmpF else arith.INTEGER_PREDICATES,
    }
    choices = {
        name: each
        for name, each in choices.items()
        if name in kind.spec.fields and kind.spec.fields[name].group == "attrs"
    }
    free = [field for field in (*kind.spec.operands, *kind.spec.results) if field.derived is None]
    random = Random(kind.name)
    for chosen in itertools.product(types, repeat=len(free)):
        given = dict(zip((field.name for field in free), chosen, strict=True))
        first = chosen[0].element if kind.name == "complex.create" and isinstance(chosen[0], ComplexType) else chosen[0]
        operands = [Value(given.get(field.name, first)) for field in kind.spec.operands]
        results = {field.name: given[field.name] for field in kind.spec.results if field.name in given}
        try:
            op = kind(*operands, **results, **{name: random.choice(each) for name, each in choices.items()})
            pyopt.verify(op)
        except IRError:
            continue
        yield op
