from __future__ import annotations

import builtins

from pyopt.algebra.dtypes import dtype_of
from pyopt.dialects import complex
from pyopt.execute import Kernel, Machine, constant_value, kernel


@kernel(complex.Constant)
def _constant(op: complex.Constant, machine: Machine) -> Kernel:
    dtype_of(op.result.type)  # refuses the types that no array holds
    results = (builtins.complex(*map(constant_value, op.value)),)
    return lambda: results
