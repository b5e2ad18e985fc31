"""Integer and floating-point arithmetic, on scalars and elementwise on vectors and tensors."""

from pyopt.dialects.arith.casts import *  # noqa: F403
from pyopt.dialects.arith.constant import *  # noqa: F403
from pyopt.dialects.arith.flags import *  # noqa: F403
from pyopt.dialects.arith.ops import *  # noqa: F403
