"""Folds and patterns for affine ops, by topic."""

from pyopt.dialects.affine.canonicalize import accesses, control, digits, maps

__all__ = ["accesses", "control", "digits", "maps"]
