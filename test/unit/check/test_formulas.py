"""Formulas mean what the interpreter and Python compute, however they were simplified on the way to the solver."""

import math
import operator
import time
from random import Random

import numpy as np
import pytest

from pyopt.algebra.dtypes import bits_of
from pyopt.algebra.formulas import floats, integers
from pyopt.algebra.formulas.floats import NansMatter
from pyopt.algebra.formulas.nodes import NoEncoding, every, negated, new_session, paths, some
from pyopt.algebra.formulas.smtlib import nodes_of
from pyopt.algebra.formulas.solver import solve
from pyopt.algebra.formulas.trying import first_example, values_to_try
from pyopt.execute import Machine, Poison, UndefinedBehaviour, kernel_of
from pyopt.execute.symbolic import SymbolicMachine
from pyopt.execute.symbolic.arithmetic import on_scalars
from pyopt.execute.symbolic.machine import Approach
from pyopt.execute.symbolic.values import scalar_of, unknown_scalar
from pyopt.ir import ComplexType, FloatType

from support.proofs import needs_solver
from support.scalar_ops import SCALAR_OPS, values, variants

pytestmark = [needs_solver, pytest.mark.filterwarnings("ignore:invalid value")]

OPERATORS = [
    *[operator.add, operator.sub, operator.mul] * 2,
    *[operator.and_, operator.or_, operator.xor, operator.floordiv, operator.mod],
    lambda a, b: a << b % 8,
    lambda a, b: a >> b % 8,
    lambda a, b: a // 6 + abs(b),
    lambda a, b: (4 * a + b) // -4,
    lambda a, b: a * b % 7,
    lambda a, b: (a + b) % 16,
    lambda a, b: integers.wrapped(a * b + 3, 5, is_signed=True),
    lambda a, b: integers.wrapped(a - b, 1, is_signed=True),
    lambda a, b: integers.choose(a < b, -1, 0),
    lambda a, b: integers.choose((a == b) | (a >= 3), a, b),
]


@pytest.mark.parametrize("seed", range(40))
def test_integers_compute_as_pythons_do(seed):
    random = Random(seed)
    ranges = [sorted(random.sample([-128, -9, -1, 0, 1, 3, 6, 15, 255], 2)) for _ in range(3)]
    with new_session(math.inf):
        rows = [
            (integers.unknown(at, *ends), random.choice([*ends, random.randint(*ends)]))
            for at, ends in enumerate(ranges)
        ]
        is_pinned = every(formula == number for formula, number in rows)
        rows += [(number, number) for number in random.sample([-8, -1, 1, 2, 3, 7, 16], 2)]
        for _ in range(40):
            function, ((a, x), (b, y)) = random.choice(OPERATORS), random.choices(rows, k=2)
            if y and max(map(abs, (*integers.bounds(a), *integers.bounds(b)))) < 1 << 40:
                rows.append((function(a, b), function(x, y)))
        assert all(integers.bounds(formula)[0] <= number <= integers.bounds(formula)[1] for formula, number in rows)
        model = solve(is_pinned, math.inf, [formula for formula, _ in rows])
        assert [model(formula) for formula, _ in rows] == [number for _, number in rows]
        for formula, number in rows[-6:]:
            if 0 < values_to_try(is_pinned & (formula == number)) < 100_000:
                assert first_example(is_pinned & (formula == number)) is not False
                assert first_example(is_pinned & (formula != number)) is False


def test_a_python_function_is_followed_down_each_path():
    def sign(x):
        return 0 if x == 0 else -1 if x < 0 else 1

    with new_session(math.inf):
        x = integers.unknown("x", -5, 5)
        found = {result: when for when, result in paths(lambda: sign(x))}
        assert [solve(found[result] & (x == 2 * result), math.inf) is not None for result in (-1, 0, 1)] == [True] * 3
        assert solve(found[1] & (x <= 0), math.inf) is None


def pinned(name, type, array, at):
    """An unknown scalar, and the condition that it is one of an array's elements."""
    if isinstance(type, ComplexType):
        parts = [array.map(part) for part in (np.real, np.imag)]
        return unknown_scalar(name, type), every(pinned((name, k), type.element, parts[k], at)[1] for k in range(2))
    if not isinstance(type, FloatType):
        return (scalar := unknown_scalar(name, type)), scalar.number == array.item([at])
    half, bits = 1 << type.width >> 1, int(bits_of(array.data, type)[at])
    return unknown_scalar(name, type), integers.unknown(name, -half, half - 1) == (bits + half) % (2 * half) - half


def are_same(a, b):
    if isinstance(a, tuple):
        return every(map(are_same, a, b))
    return floats.compared("same", a, b) if isinstance(a, floats.Float) else a == b


def check_op(op, arrays, keeps_nans):
    """The interpreter's outcome is possible; and it is the only one, unless the formula has a function left open."""
    kernel, pins, agreements = kernel_of(op, Machine()), [], []
    with new_session(math.inf, keeps_nans):
        for at in range(len(arrays[0].data)):
            machine = SymbolicMachine(Approach(1), None)
            rows = [pinned((at, k), *pair, at) for k, pair in enumerate(zip(op.operand_types, arrays, strict=True))]
            pins += [pin for _, pin in rows]
            results = on_scalars(machine, op)(*[scalar for scalar, _ in rows])
            try:
                with np.errstate(all="ignore"):
                    expected = kernel(*[each.item([at]) for each in arrays])
            except UndefinedBehaviour:
                agreements.append(some(machine.faults))
                continue
            agreements.append(negated(some(machine.faults)))
            for result, value, type in zip(results, expected, op.result_types, strict=True):
                is_value = not isinstance(value, Poison) and are_same(result.number, scalar_of(value, type).number)
                agreements.append(
                    result.is_poison if isinstance(value, Poison) else negated(result.is_poison) & is_value
                )
        agrees = every(agreements)
        assert solve(every(pins) & agrees, time.monotonic() + 10), op
        if not any(node.kind == "bits" or (node.kind == "unknown" and node.operands) for node in nodes_of([agrees])):
            assert not solve(every(pins) & negated(agrees), time.monotonic() + 10), op


def is_in_solvers(type):
    return not isinstance(type, FloatType) or floats.held_in(type) is type


# The others apply a function that is left open and then go on computing, which takes the solver long.
QUICK_COMPLEX = [f"complex.{name}" for name in ("add", "mul", "neg", "eq", "re", "create")]
QUICK = [op for op in SCALAR_OPS if op.name in QUICK_COMPLEX or not op.name.startswith(("complex", "arith.scaling"))]


@pytest.mark.parametrize("kind", QUICK, ids=lambda kind: kind.name)
def test_an_op_means_what_the_interpreter_does(kind):
    random, ops, checked = Random(0), [*variants(kind)], 0
    plain = [op for op in ops if all(map(is_in_solvers, (*op.operand_types, *op.result_types)))]
    others = [] if kind.dialect == "math" else [random.choice(ops)]
    for op in [*random.sample(plain, min(len(plain), 4 if others else 2)), *others]:
        arrays = [values(type, random, 8) for type in op.operand_types]
        try:
            try:
                check_op(op, arrays, keeps_nans=False)
            except NansMatter:
                check_op(op, arrays, keeps_nans=True)
        except NoEncoding:
            continue
        checked += 1
    assert checked
