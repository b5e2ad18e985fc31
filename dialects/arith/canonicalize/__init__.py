"""Each rule keeps the exact result, or makes a poison one defined. Undefined behaviour is left as it is."""

from pyopt.dialects.arith.canonicalize import casts, comparisons, constants, floats, integers, selects

__all__ = ["casts", "comparisons", "constants", "floats", "integers", "selects"]
