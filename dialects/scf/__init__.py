"""Structured control flow: loops and conditionals that yield values."""

from pyopt.dialects.scf.parallel import *  # noqa: F403
from pyopt.dialects.scf.sequential import *  # noqa: F403
