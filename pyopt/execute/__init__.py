"""The interpreter. An op says once how it runs, in the first of these ways that suits it:

- `@meaning(Op)` from `pyopt.algebra`, in the dialect's `semantics` module: arithmetic, which the folder shares.
- `@elementwise(Op)`: a function `(op, *scalars)` on a dialect's own types, which is mapped over tensors.
- `@evaluate(Op)`: a function `(op, machine, *operand_fields, *regions)`. It gets one argument for each operand field
  (a list if variadic or mixed, None if absent) and a `Closure` for each region. It returns the result; a sequence of
  them if the op declares several result fields or a variadic one.
- `@translate(Op)`: a function `(op, translator)` that writes Python source; for control flow.

The last three go in the dialect's `evaluate` module. A GPU kernel runs by the same rules.

At run time an integer is an int in its type's signed range (a true i1 is -1), a float is a float rounded to its type,
a tensor or vector is an `Array`, a memref is a `MemRef`, and a dialect's own type is any immutable object. A scalar
may be `Poison`, which raises when it is looked at; arrays and buffers mark such elements one by one.

A rule raises `UndefinedBehaviour` or `CannotRun` with no location and a message that can follow `'x.y' op`.
`kernel_of` gives any elementwise op as a function on whole arrays, for running a scalar body on many lanes at once.
"""

from pyopt.algebra.dtypes import dtype_of, fit_array
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.elementwise import Kernel, as_array, elementwise, kernel, kernel_of
from pyopt.execute.machine import Machine
from pyopt.execute.memory import Buffer, MemRef
from pyopt.execute.models import TypeModel, type_model
from pyopt.execute.rules import Closure, evaluate, translate
from pyopt.execute.translator import Translator
from pyopt.execute.values import Array, Poison, check_indices, check_shape, constant_value

__all__ = [
    "Array",
    "Buffer",
    "CannotRun",
    "Closure",
    "Kernel",
    "Machine",
    "MemRef",
    "Poison",
    "Translator",
    "TypeModel",
    "UndefinedBehaviour",
    "as_array",
    "check_indices",
    "check_shape",
    "constant_value",
    "dtype_of",
    "elementwise",
    "evaluate",
    "fit_array",
    "kernel",
    "kernel_of",
    "translate",
    "type_model",
]
