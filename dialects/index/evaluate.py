from __future__ import annotations

from pyopt.dialects import index
from pyopt.dialects.arith.evaluate import constant_kernel
from pyopt.execute import kernel

kernel(index.Constant, index.BoolConstant)(constant_kernel)
