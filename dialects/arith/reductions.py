"""The ways to reduce many numbers to one: the op that combines two, and the number to start from."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from pyopt.dialects.arith import ops
from pyopt.ir import FloatAttr, FloatType, IntegerAttr, IntegralType, IRError, Op, Type, number_attr


class _Kind(NamedTuple):
    on_integers: type[Op] | None
    on_floats: type[Op] | None
    # From the width of the type.
    neutral: Callable[[int], float]


# As `vector` and `gpu` spell them.
_KINDS = {
    "add": _Kind(ops.AddI, ops.AddF, lambda width: 0),
    "mul": _Kind(ops.MulI, ops.MulF, lambda width: 1),
    "minui": _Kind(ops.MinUI, None, lambda width: -1),
    "minsi": _Kind(ops.MinSI, None, lambda width: (1 << width >> 1) - 1),
    "maxui": _Kind(ops.MaxUI, None, lambda width: 0),
    "maxsi": _Kind(ops.MaxSI, None, lambda width: -(1 << width >> 1)),
    "and": _Kind(ops.AndI, None, lambda width: -1),
    "or": _Kind(ops.OrI, None, lambda width: 0),
    "xor": _Kind(ops.XOrI, None, lambda width: 0),
    "minnumf": _Kind(None, ops.MinNumF, lambda width: math.nan),
    "maxnumf": _Kind(None, ops.MaxNumF, lambda width: -math.nan),
    "minimumf": _Kind(None, ops.MinimumF, lambda width: math.inf),
    "maximumf": _Kind(None, ops.MaximumF, lambda width: -math.inf),
}
REDUCTION_KINDS = tuple(_KINDS)

# As `memref.atomic_rmw` and `affine.parallel` spell them.
_KINDS |= {f"{name}i": _KINDS[name]._replace(on_floats=None) for name in ("add", "mul", "and", "or", "xor")}
_KINDS |= {f"{name}f": _KINDS[name]._replace(on_integers=None) for name in ("add", "mul")}
_KINDS |= {name: _KINDS[f"{name}i"] for name in ("minu", "mins", "maxu", "maxs")}


def combining_op(kind: str, element: Type) -> type[Op] | None:
    """The op that combines two such elements; None where `kind` does not apply to them."""
    if kind not in _KINDS or not isinstance(element, FloatType | IntegralType):
        return None
    return _KINDS[kind].on_floats if isinstance(element, FloatType) else _KINDS[kind].on_integers


def neutral_value(kind: str, element: Type) -> IntegerAttr | FloatAttr:
    """What a reduction of no elements gives. For a sum of floats that is +0.0, as upstream."""
    if not isinstance(element, FloatType | IntegralType) or combining_op(kind, element) is None:
        raise IRError(f"""the reduction "{kind}" of '{element}' has no counterpart in arith""")
    neutral = _KINDS[kind].neutral(element.width)
    if isinstance(element, FloatType) and not math.isfinite(neutral) and element.encoding.special != "ieee":
        # It has no infinity, and perhaps no NaN, so the extreme number stands in.
        has_nan, code = element.encoding.special != "none", element.encoding
        least = -code.largest if code.signed else code.decode(0)
        neutral = neutral if has_nan and math.isnan(neutral) else least if kind.startswith("max") else code.largest
    return number_attr(neutral, element)
