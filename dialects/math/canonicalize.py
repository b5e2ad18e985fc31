"""The ops fold on constants by the rule that they share with arith."""

import pyopt.dialects.arith.canonicalize  # noqa: F401
