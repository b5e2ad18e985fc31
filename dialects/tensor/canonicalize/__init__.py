"""Folds and patterns for tensor ops, by topic."""

from pyopt.dialects.tensor.canonicalize import casts, elements, padding, reshapes, sizes, slices

__all__ = ["casts", "elements", "padding", "reshapes", "sizes", "slices"]
