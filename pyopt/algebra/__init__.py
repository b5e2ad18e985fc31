"""The scalar algebra, in which an elementwise op says once what it means.

    @meaning(DivUI)
    def divide(op, a, b):
        undefined_if(b == 0, "division by zero")
        return a.unsigned // b.unsigned

The function is called once for each combination of types and attributes, with a `Term` for each operand, and what it
builds is then run by an implementation of the algebra: on Python's numbers by the folder and the interpreter, and on
numpy arrays for tensors, vectors and the threads of a kernel. So it may branch on the op's attributes and element
types, but on a term only through `select`. Its result, or each of a tuple, is wrapped or rounded into the result's
type. A poison operand makes every result poison.
"""

from pyopt.algebra.meanings import meaning, poison_if, undefined_if
from pyopt.algebra.terms import Term, applied, complex_number, from_bits, larger, select, smaller

__all__ = [
    "Term",
    "applied",
    "complex_number",
    "from_bits",
    "larger",
    "meaning",
    "poison_if",
    "select",
    "smaller",
    "undefined_if",
]
