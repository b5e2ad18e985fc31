"""Polynomials in one variable over a ring, as HEIR has them."""

from pyopt.dialects.polynomial.literals import *  # noqa: F403
from pyopt.dialects.polynomial.ops import *  # noqa: F403
from pyopt.dialects.polynomial.types import *  # noqa: F403
