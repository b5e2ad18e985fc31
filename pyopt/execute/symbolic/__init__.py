"""Runs a function on unknown inputs, which gives formulas for all that it does.

An op with a `@meaning` needs nothing more, nor does one whose `@evaluate` rule is marked `moves_elements`. Any other
has a function `(op, machine, *operand_fields)` marked `@encode(Op)`, in its dialect's `encode` module. It returns what
an `@evaluate` rule would. `arithmetic.by_elementwise_rule` is one for ops on integers.

A scalar is a `Scalar`, a tensor or vector a `Tensor`, and a memref a `View`. Every op is run, also on the side of a
branch that is not taken: `machine.path` says when it counts. A rule says what it needs with `machine.require`.
"""

from pyopt.algebra.formulas.nodes import Bool, Int, NoEncoding, every, negated, some
from pyopt.execute.symbolic.machine import SymbolicMachine, encode
from pyopt.execute.symbolic.memory import View
from pyopt.execute.symbolic.values import Point, Scalar, Tensor, inside, merged, poison, same_sizes

__all__ = [
    "Bool",
    "Int",
    "NoEncoding",
    "Point",
    "Scalar",
    "SymbolicMachine",
    "Tensor",
    "View",
    "encode",
    "every",
    "inside",
    "merged",
    "negated",
    "poison",
    "same_sizes",
    "some",
]
