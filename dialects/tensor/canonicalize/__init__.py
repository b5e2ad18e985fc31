"""Folds and patterns for tensor ops, by topic."""

from pyopt.dialects import reshape_rules
from pyopt.dialects.tensor.canonicalize import casts, elements, padding, reshapes, sizes, slices

__all__ = ["casts", "elements", "padding", "reshape_rules", "reshapes", "sizes", "slices"]
