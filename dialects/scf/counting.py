"""How a loop counts: its number of trips, and its counter where that is spelled out as a test and a sum."""

from __future__ import annotations

from pyopt.dialects import arith
from pyopt.integers import ceil_div
from pyopt.ir import Builder, IntegerType, IntegralType, Mixed, Value, constant_int


def trip_count(lower: Mixed, upper: Mixed, step: Mixed, unsigned: IntegralType | None = None) -> int | None:
    """How often a loop runs, if that is known. `unsigned` is the type of bounds that are compared without sign."""

    def number(entry: Mixed) -> int | None:
        value = constant_int(entry)
        return value if value is None or unsigned is None else unsigned.unsigned(value)

    low, high, stride = number(lower), number(upper), number(step)
    distance = 0 if lower is upper else None if low is None or high is None else high - low
    total = upper.defined_by(arith.AddI) if isinstance(upper, Value) else None
    if distance is None and total and total.operands[0] is lower and ("nuw" if unsigned else "nsw") in total.overflow:
        distance = number(total.operands[1])
    if distance is not None and distance <= 0:
        return 0
    return None if distance is None or stride is None or stride <= 0 else ceil_div(distance, stride)


def _may_wrap(upper: Value, step: Value, unsigned: bool) -> bool:
    """Whether the last step could take a counter past the end of its type. An index is taken to be wide enough."""
    type, limit, stride = upper.type, constant_int(upper), constant_int(step)
    if not isinstance(type, IntegerType) or stride == 1:
        return False
    if limit is None or stride is None:
        return True
    return (type.unsigned(limit) if unsigned else limit) + type.unsigned(stride) > 1 << type.width - (not unsigned)


def next_counter(b: Builder, counter: Value, upper: Value, step: Value, unsigned: bool) -> Value:
    """After the last trip it is not below `upper`, even where the sum wraps."""
    advanced = b(arith.AddI(counter, step))
    if not _may_wrap(upper, step, unsigned):
        return advanced
    is_last = b(arith.CmpI(b(arith.SubI(upper, counter)), step, predicate="ule"))
    return b(arith.Select(is_last, upper, advanced))
