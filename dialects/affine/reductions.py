"""Where the reductions of `affine.parallel` start."""

from __future__ import annotations

import math

from pyopt.ir import FloatAttr, IntegerAttr, IntegerType, IRError, Type, number_attr

_NEUTRAL = {
    "addf": 0,
    "addi": 0,
    "ori": 0,
    "mulf": 1,
    "muli": 1,
    "andi": -1,
    "maximumf": -math.inf,
    "minimumf": math.inf,
}


def neutral_element(kind: str, type: Type) -> IntegerAttr | FloatAttr:
    """Raises IRError for a reduction that has none, or that `arith` cannot compute."""
    if kind not in _NEUTRAL or (isinstance(type, IntegerType) and type.sign):
        raise IRError(f"""the reduction "{kind}" of '{type}' has no counterpart in arith""")
    return number_attr(_NEUTRAL[kind], type)
