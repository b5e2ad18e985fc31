"""Folds and patterns for linalg ops, and for tensor ops that take their results."""

from pyopt.dialects.linalg.canonicalize import fills, packing, rearrangements, shapes, trivial

__all__ = ["fills", "packing", "rearrangements", "shapes", "trivial"]
