"""One op in a function of its own, run on edge values: in the interpreter, and under mlir-runner."""

import math
from itertools import product

import numpy as np

from pyopt.algebra.meanings import UndefinedBehaviour
from pyopt.execute import Machine, Poison
from pyopt.execute.calling import functions_of
from pyopt.ir import ComplexType, FloatType
from pyopt.process import tuned_process
from pyopt.syntax import print_op

from support import llvm, module_of
from support.native import run_with_mlir_runner

EDGE_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.75, -2.5, 1e-30, 100.0, 3e30, math.inf, -math.inf, math.nan)


def function(op, inputs, result, name="f"):
    """`op` is its text, with the operands %a, %b and %c."""
    arguments = ", ".join(f"%{letter}: {type}" for letter, type in zip("abc", inputs, strict=False))
    return f"func.func @{name}({arguments}) -> {result} {{\n  %r = {op}\n  return %r : {result}\n}}\n"


def edges(type):
    """Every value of a type of up to eight bits."""
    if isinstance(type, ComplexType):
        return [complex(*pair) for pair in product(edges(type.element), repeat=2)]
    if isinstance(type, FloatType):
        code = type.encoding
        return [*map(code.decode, range(1 << type.width))] if type.width <= 8 else [*map(code.round, EDGE_FLOATS)]
    ends = (type.lowest, type.lowest + 1, type.highest)
    return [*map(type.wrap, range(1 << type.width) if type.width <= 4 else (0, 1, -1, 2, -2, 7, -7, 33, *ends))]


def results(module, rows, name="f"):
    """For each row of arguments the one result, or None where there is no defined one."""
    machine, entry, found = Machine(), functions_of(module)[name], []
    with tuned_process():
        for row in rows:
            try:
                (result,) = machine.run(entry, row)
            except UndefinedBehaviour:
                result = None
            found.append(None if isinstance(result, Poison) else result)
    return found


def assert_same_results(text, pipeline, rows=None, same=lambda old, new: repr(old) == repr(new)):
    """Wherever @f has a result, it has just that one after the pipeline, to the sign of a zero. Returns the new text."""
    before, after = module_of(text), module_of(text, pipeline)
    rows = rows or [*product(*map(edges, functions_of(before)["f"].function_type.inputs))]
    outcomes = [
        each for each in zip(rows, results(before, rows), results(after, rows), strict=True) if each[1] is not None
    ]
    assert outcomes
    assert [each for each in outcomes if each[2] is None or not same(*each[1:])] == []
    return print_op(after)


def assert_upstream_text(text, flag):
    name, _, options = flag.partition("=")
    assert print_op(module_of(text, f"{name}{{{options}}}")) + "\n" == llvm("mlir-opt", f"--{flag}", stdin=text)


def _constant(name, number, type):
    def literal(number, type):
        return f"{type.encoding.text(type.encoding.encode(number)) if isinstance(type, FloatType) else number} : {type}"

    if isinstance(type, ComplexType):
        parts = [literal(part, type.element) for part in (number.real, number.imag)]
        return f"{name} = complex.constant [{', '.join(parts)}] : {type}"
    return f"{name} = arith.constant {literal(number, type)}"


def assert_runs_as_interpreted(text, pipeline, rows_of):
    """Each function, lowered by the pipeline, prints under mlir-runner what it gave in the interpreter before."""
    module, lines, expected = module_of(text), [], []
    for name, each in functions_of(module).items():
        signature = each.function_type
        rows, (type,) = rows_of(signature.inputs), signature.results
        for row, result in zip(rows, results(module, rows, name), strict=True):
            if result is None:
                continue
            value = f"%v{len(lines)}"
            names = [f"{value}_{at}" for at in range(len(row))]
            lines += map(_constant, names, row, signature.inputs)
            lines.append(f"{value} = func.call @{name}({', '.join(names)}) : {signature}")
            for part, number in (("re", result.real), ("im", result.imag)) if isinstance(type, ComplexType) else ():
                lines += [
                    f"{value}{part} = complex.{part} {value} : {type}",
                    f"vector.print {value}{part} : {type.element}",
                ]
                expected.append((name, row, number, type.element))
            if not isinstance(type, ComplexType):
                lines.append(f"vector.print {value} : {type}")
                expected.append((name, row, result, type))
    lowered = print_op(module_of(f"{text}func.func @main() {{\n{chr(10).join(lines)}\nreturn\n}}", pipeline))
    wrong = []
    for (name, row, number, type), line in zip(expected, run_with_mlir_runner(lowered).split(), strict=True):
        is_float = isinstance(number, float)
        if not (np.isclose(float(line), number, 1e-4, 1e-6, True) if is_float else type.wrap(int(line)) == number):
            wrong.append((name, row, number, line))
    assert wrong == []
