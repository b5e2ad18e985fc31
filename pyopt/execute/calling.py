"""Calls a function from Python, with numpy arrays and plain numbers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pyopt.algebra.dtypes import Data, dtype_of, python_scalar
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.diagnostics import did_you_mean
from pyopt.execute.boundary import from_numbers, number_type, to_numbers
from pyopt.execute.machine import Machine
from pyopt.execute.memory import MemRef
from pyopt.execute.values import Array
from pyopt.ir import ComplexType, FloatType, FunctionLike, IntegralType, IRError, Op, SymbolTable, Type


class Outcome(NamedTuple):
    results: list[Data]
    # What each buffer argument holds afterwards, by its position, with undefined elements marked.
    buffers: dict[int, Array]


def functions_of(module: Op) -> dict[str, FunctionLike]:
    """The functions that have bodies; those of a nested module are named `module::function`."""
    found: dict[str, FunctionLike] = {}
    for at, op in enumerate(module.regions[0].block.ops):
        if isinstance(op, FunctionLike) and not (op.is_declaration or op.is_schedule):
            found[op.sym_name] = op
        elif isinstance(op, SymbolTable):
            prefix = f"{name}::" if (name := getattr(op, "sym_name", None)) else ""
            for inner, each in functions_of(op).items():
                found[f"{at}::{inner}" if prefix + inner in found else prefix + inner] = each
    return found


def is_for_device(function: FunctionLike) -> bool:
    return any(isinstance(op, SymbolTable) and op.holds_kernels for op in function.ancestors())


def find_entry(module: Op, name: str | None = None) -> FunctionLike:
    """The function of that name; by default `main`, or else the only public one, or the only public kernel."""
    functions = functions_of(module)
    public = [key for key, function in functions.items() if function.visibility == "public"]
    public = [key for key in public if is_for_device(functions[key])] or public
    default = "main" if "main" in functions else public[0] if len(public) == 1 else None
    name = name.removeprefix("@") if name else default
    nested = [key for key in functions if key.endswith(f"::{name}")]
    if name in functions or len(nested) == 1:
        return functions[name if name in functions else nested[0]]
    listed = f"; the functions with a body are {', '.join(functions)}" if functions else "; no function has a body"
    if name is None:
        raise IRError(f"cannot tell which function to run; name one with --entry{listed}")
    raise IRError(f"there is no function @{name}{did_you_mean(name, functions) or listed}")


def signature_error(function: FunctionLike, problem: str) -> IRError:
    return IRError(f"{problem}; @{function.sym_name} has the signature {function.function_type}", function.loc)


def checked_numbers(given: Any, type: Type) -> Data:
    """A numpy array must have the type's dtype. Plain numbers and lists only have to be in its range."""
    element = number_type(type)
    is_float = isinstance(element, FloatType | ComplexType)
    if isinstance(given, np.ndarray | np.generic) and given.dtype != object:
        data, dtype = np.asarray(given), dtype_of(element)
        # A .npy file holds the small floats that numpy lacks as raw bytes, or else as float32.
        if is_float and data.dtype.type is np.void and data.dtype.itemsize == dtype.itemsize and dtype.isbuiltin != 1:
            return data.view(dtype)
        if is_float and (data.dtype.newbyteorder("=") == dtype or (dtype.isbuiltin != 1 and data.dtype == np.float32)):
            return data
        is_native = isinstance(element, IntegralType) and element.width in (8, 16, 32, 64)
        if is_float or data.dtype.kind not in "iub" or (is_native and data.dtype.itemsize != dtype.itemsize):
            raise IRError(
                f"it has the dtype {data.dtype}, where '{element}' needs {dtype if dtype.kind != 'O' else 'integers'}"
            )
        if is_native:
            return data
    data = _plain_numbers(given, element)
    if isinstance(element, IntegralType) and data.size:
        for number in (data.min(), data.max()):
            if not -(1 << element.width >> 1) <= number < 1 << element.width:
                raise IRError(f"{number} is out of the range of '{element}'")
    return data.astype(np.complex128 if isinstance(element, ComplexType) else np.float64) if is_float else data


def _plain_numbers(given: Any, element: Type) -> Data:
    """As an array of Python's own numbers."""
    ragged = IRError("its rows differ in length")
    kinds = {ComplexType: (int, float, complex), FloatType: (int, float)}.get(type(element), (int,))
    try:
        data = np.array(given, object)
    except ValueError:
        raise ragged from None
    if {*map(type, data.flat)} <= {*kinds}:
        return data
    data = np.asarray(np.frompyfunc(python_scalar, 1, 1)(data), object)
    for number in data.flat:
        if isinstance(number, list | tuple | np.ndarray):
            raise ragged
        if not isinstance(number, kinds):
            raise IRError(f"{number!r} is not a value of '{element}'")
    return data


def converted_inputs(function: FunctionLike, given: Sequence[Any], convert: Callable[[int, Any], Any]) -> list[Any]:
    """What `convert` makes of each input and its position, or an error that shows the function's signature."""
    types = function.function_type.inputs
    if len(given) != len(types):
        raise signature_error(function, f"expected {len(types)} input{'s' * (len(types) != 1)}, but got {len(given)}")
    arguments = []
    for at, each in enumerate(given):
        try:
            with np.errstate(all="ignore"):
                arguments.append(convert(at, each))
        except (IRError, OverflowError) as error:
            why = error.message if isinstance(error, IRError) else error
            raise signature_error(function, f"input {at} is wrong: {why}") from None
    return arguments


def prepare_arguments(function: FunctionLike, given: Sequence[Any], types: Sequence[Type] = ()) -> list[Any]:
    """Run-time values for the function's arguments, or for the `types` that stand for them."""
    types = types or function.function_type.inputs
    return converted_inputs(
        function, given, lambda at, each: from_numbers(Array(checked_numbers(each, types[at])), types[at])
    )


def exported(data: Data, type: Type) -> Data:
    """As numpy users expect it: i1 as bool."""
    element = number_type(type)
    return np.array(data != 0 if isinstance(element, IntegralType) and element.width == 1 else data)


def call(
    function: FunctionLike,
    inputs: Sequence[Any],
    write: Callable[[str], object] = lambda text: None,
    max_steps: float = math.inf,
    check_leaks: bool = False,
    machine: Machine | None = None,
) -> Outcome:
    """Runs the function. It is an error if a result depends on uninitialised memory or poison."""
    machine = machine or Machine()
    signature = machine.signature(function, inputs)
    machine.write = write
    arguments = prepare_arguments(function, inputs, signature.inputs)
    returned = machine.run(function, arguments, max_steps)
    results = []
    for at, (value, type) in enumerate(zip(returned, signature.results, strict=True)):
        try:
            results.append(exported(to_numbers(value, type).defined(), type))
        except IRError as error:
            error.diagnostics[0].message = f"result {at}{':' * isinstance(error, CannotRun)} {error.message}"
            raise machine.explained(error, function.returns[-1]) from None
    if check_leaks:
        _report_leaks(machine, returned)
    kept = {at: each for at, each in enumerate(arguments) if isinstance(each, MemRef) and each.buffer.freed_by is None}
    return Outcome(results, {at: to_numbers(each, signature.inputs[at]) for at, each in kept.items()})


def _report_leaks(machine: Machine, results: Sequence[Any]) -> None:
    errors = []
    for op, count in Counter(buffer.made_by for buffer in machine.leaks(results) if buffer.made_by).items():
        problem = f"leaks: {count} buffer{'s' * (count > 1)} allocated here and never freed"
        errors.append(machine.explained(UndefinedBehaviour(problem), op))
    if errors:
        raise reduce(IRError.also, errors)
