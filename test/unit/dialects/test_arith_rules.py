"""Every integer rule, on every pair of 4-bit inputs: canonicalizing keeps each result that was defined."""

import itertools

import numpy as np
import pytest

from pyopt.execute import Array, Machine, UndefinedBehaviour, kernel_of
from pyopt.execute.calling import functions_of

from support import module_of

VALUES = range(-8, 8)
FLAGS = ["", "overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"]
WRAPPING = ["addi", "subi", "muli"]
TOTAL = [*WRAPPING, "andi", "ori", "xori", "shli", "shrsi", "shrui", "maxsi", "maxui", "minsi", "minui"]
DIVISIONS = ["divsi", "divui", "ceildivsi", "ceildivui", "floordivsi", "remsi", "remui"]
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
X, Y = (axis.reshape(-1).astype(np.int8) for axis in np.meshgrid(VALUES, VALUES))


def results_on(function, x, y):
    """The returned Array, with the function's scalar ops run on all the inputs at once."""
    machine, values = Machine(), dict(zip(function.body.args, (Array(x), Array(y)), strict=True))
    *ops, end = function.body.block.ops
    with np.errstate(all="ignore"):
        for op in ops:
            values.update(zip(op.results, kernel_of(op, machine)(*map(values.get, op.operands)), strict=True))
    result = values[end.operands[0]]
    result = result if isinstance(result, Array) else Array.splat(result, (), end.operands[0].type)
    return result.map(lambda data: np.broadcast_to(data, x.shape))


def is_defined(function, x, y):
    try:
        results_on(function, x, y)
    except UndefinedBehaviour:
        return False
    return True


def check(bodies, at_least):
    """Each body computes %r from %x, %y and the constants %cN; `at_least` of them must be simplified."""
    bodies = list(bodies)
    functions = []
    for at, (body, result) in enumerate(bodies):
        constants = "".join(f"%c{n} = arith.constant {n} : i4\n" for n in VALUES if f"%c{n}" in body)
        functions.append(
            f"func.func @f{at}(%x: i4, %y: i4) -> {result} {{\n{constants}{body}\nreturn %r : {result}\n}}"
        )
    before, after = (functions_of(module_of("\n".join(functions), pipeline)) for pipeline in ("", "canonicalize"))
    changed = [name for name in before if computation(before[name]) != computation(after[name])]
    assert len(changed) >= at_least
    for name in changed:
        x, y = X, Y
        if not is_defined(before[name], x, y):
            kept = [is_defined(before[name], X[at : at + 1], Y[at : at + 1]) for at in range(len(X))]
            x, y = X[kept], Y[kept]
        old, new = results_on(before[name], x, y), results_on(after[name], x, y)
        wrong = (old.all_marks == 0) & ((new.all_marks != 0) | (old.data != new.data))
        assert not wrong.any(), f"x = {x[wrong][0]}, y = {y[wrong][0]}:\n{before[name]}{after[name]}"


def computation(function):
    return [
        (op.name, [each.op.name if each.op else each.index for each in op.operands], op.attrs)
        for op in function.body.block.ops
        if not op.is_constant
    ]


def test_one_op_with_a_constant_or_itself():
    pairs = [("%x", "%x"), *(pair for n in VALUES for pair in (("%x", f"%c{n}"), (f"%c{n}", "%x")))]
    ops = [(f"%r = arith.{name} {a}, {b} : i4", "i4") for name in TOTAL + DIVISIONS for a, b in pairs]
    tests = [(f"%r = arith.cmpi {predicate}, {a}, {b} : i4", "i1") for predicate in PREDICATES for a, b in pairs]
    halves = [
        (f"%{names} = arith.{name} {a}, {b} : i4", "i4")
        for name in ("mulsi_extended", "mului_extended")
        for names in ("r, %high", "low, %r")
        for a, b in pairs
    ]
    check(ops + tests + halves, at_least=400)


@pytest.mark.parametrize("flags", FLAGS)
def test_gathering_constants(flags):
    shapes = [(name, swap) for name in WRAPPING for swap in (1, -1) if swap == 1 or name == "subi"]
    bodies = [
        (
            f"%t = arith.{first} {', '.join(['%x', f'%c{a}'][::swap_first])} {flags} : i4\n"
            f"%r = arith.{second} {', '.join(['%t', f'%c{b}'][::swap_second])} {flags} : i4",
            "i4",
        )
        for (first, swap_first), (second, swap_second) in itertools.product(shapes, repeat=2)
        if (first == "muli") == (second == "muli")
        for a, b in itertools.product(VALUES, repeat=2)
    ]
    check(bodies, at_least=2500)


def test_two_ops_on_the_same_values():
    ops = [f"{name} {{}} {flags}" for name in WRAPPING for flags in ("", FLAGS[-1])]
    ops += [f"{name} {{}}" for name in ("andi", "ori", "xori", "divsi", "divui")]
    bodies = [
        (f"%t = arith.{first.format(inner)} : i4\n%r = arith.{second.format(outer)} : i4", "i4")
        for first, second in itertools.product(ops, repeat=2)
        if "div" not in first
        for inner in ("%x, %y", "%x, %c-1")
        for outer in ("%t, %x", "%t, %y", "%x, %t", "%y, %t")
    ]
    check(bodies, at_least=60)


def test_casts_of_casts():
    def cast(source, width, to):
        names = ["extsi", "extui"] if to > width else ["trunci", "trunci {} overflow<nsw>", "trunci {} overflow<nuw>"]
        return [
            f"arith.{(name if '{}' in name else name + ' {}').format(source)} : i{width} to i{to}" for name in names
        ]

    bodies = [
        (f"%t = {first}\n%r = {second}", f"i{last}")
        for middle, last in itertools.permutations((2, 3, 4, 6, 8), 2)
        if middle != 4
        for first in cast("%x", 4, middle)
        for second in cast("%t", middle, last)
    ]
    for left, right in itertools.product(["extsi", "extui"], repeat=2):
        extend = f"%a = arith.{left} %x : i4 to i8\n%b = arith.{right} %y : i4 to i8\n"
        bodies += [(f"{extend}%r = arith.{name} %a, %b : i8", "i8") for name in ("andi", "ori", "xori")]
        bodies += [(f"{extend}%r = arith.cmpi {predicate}, %a, %b : i8", "i1") for predicate in PREDICATES]
    for name in ("index_cast", "index_castui"):
        bodies += [(f"%t = arith.{name} %x : i4 to index\n%r = arith.{name} %t : index to i4", "i4")]
    bodies += [(f"%t = arith.shrsi %x, %c{n} : i4\n%r = arith.trunci %t : i4 to i2", "i2") for n in range(4)]
    check(bodies, at_least=50)


def test_selects_and_negated_comparisons():
    sides = ["%x, %y", "%y, %x", "%c1, %c0", "%c0, %c1", "%c-1, %c0", "%s, %y", "%x, %s"]
    bodies = [
        (
            f"%true = arith.constant true\n%p = arith.cmpi {predicate}, %x, %y : i4\n%q = arith.xori %p, %true : i1\n"
            f"%s = arith.select {condition}, %c3, %x : i4\n%r = arith.select {condition}, {chosen} : i4",
            "i4",
        )
        for predicate in PREDICATES
        for condition in ("%p", "%q")
        for chosen in sides
    ]
    check(bodies, at_least=100)


def test_float_comparisons_of_integers():
    predicates = ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ult", "une", "uno", "true"]
    bodies = [
        (
            f"%k = arith.constant {bound} : {type}\n%t = arith.{cast} %x : i4 to {type}\n"
            f"%r = arith.cmpf {predicate}, %t, %k : {type}",
            "i1",
        )
        for cast in ("sitofp", "uitofp")
        for type in ("f32", "f8E5M2")
        for predicate in predicates
        for bound in (-9.0, -8.0, -2.5, -0.5, -0.0, 0.5, 3.0, 3.5, 7.0, 8.0, 12.0, 16.0)
    ]
    check(bodies, at_least=500)
