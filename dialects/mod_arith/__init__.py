"""Integers modulo a constant, as HEIR has them. The arithmetic also works on RNS values, limb by limb."""

from pyopt.dialects.mod_arith.ops import *  # noqa: F403
from pyopt.dialects.mod_arith.types import *  # noqa: F403
