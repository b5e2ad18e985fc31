"""Loops, conditions and buffer accesses whose indices are affine functions of loop counters and fixed values."""

from pyopt.dialects.affine.control import *  # noqa: F403
from pyopt.dialects.affine.indices import *  # noqa: F403
from pyopt.dialects.affine.memory import *  # noqa: F403
from pyopt.dialects.affine.operands import Applied as Applied
