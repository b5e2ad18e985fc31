"""The ops that `semantics` does not describe."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.dialects import arith
from pyopt.execute import Array, Kernel, Machine, Poison, as_array, constant_value, kernel
from pyopt.execute.elementwise import common_shape
from pyopt.ir import ConstantLike, ShapedType


@kernel(arith.Constant)
def constant_kernel(op: ConstantLike, machine: Machine) -> Kernel:
    results = (constant_value(op.constant),)
    return lambda: results


@kernel(arith.Select)
def _select(op: arith.Select, machine: Machine) -> Kernel:
    """Poison on the side that is not chosen does no harm."""
    type = op.result.type

    def select(condition: Any, if_true: Any, if_false: Any) -> Sequence[Any]:
        if isinstance(condition, Poison) and not isinstance(type, ShapedType):
            return (condition,)
        if not isinstance(condition, Array):
            return (if_true if condition else if_false,)
        sides = [as_array(side, type.scalar) for side in (if_true, if_false)]
        shape = common_shape(op, [condition, *sides])
        chosen = Array.choose(condition.data != 0, *sides)
        if condition.marks is None:
            return (chosen,)
        return (Array(chosen.data, np.broadcast_to(np.maximum(chosen.all_marks, condition.marks), shape)),)

    return select
