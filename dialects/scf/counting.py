"""The counter of a loop that is spelled out as a test and a sum."""

from __future__ import annotations

from pyopt.dialects import arith
from pyopt.ir import Builder, IntegerType, Value, constant_int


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
