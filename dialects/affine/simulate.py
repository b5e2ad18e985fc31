"""Index arithmetic, for threads that run in lockstep."""

from __future__ import annotations

import numpy as np

from pyopt.dialects import affine
from pyopt.execute import Array
from pyopt.execute.grid import Threads, simulate
from pyopt.ir import AffineBinary


@simulate(affine.Apply, affine.Min, affine.Max)
def _apply(op: affine.Apply | affine.Min | affine.Max, t: Threads) -> list[Array]:
    inputs = [t.defined(operand) for operand in op.operands]
    for part in (part for result in op.map.results for part in result.walk()):
        if isinstance(part, AffineBinary) and part.kind not in ("+", "*"):
            wrong = np.broadcast_to(part.right.evaluate(inputs, inputs[op.map.dims :]) <= 0, t.count)
            if wrong.any():
                raise t.fault(int(np.argmax(wrong)), "divides by a number that is not positive")
    results = [np.broadcast_to(np.asarray(result, np.int64), t.count) for result in op.map.evaluate(inputs)]
    return [Array((np.max if isinstance(op, affine.Max) else np.min)(results, axis=0))]
