"""Changing IR by rules: folds, patterns and conversions."""

from pyopt.rewrite import constants  # noqa: F401 (it registers a fold)
from pyopt.rewrite.changes import Declined, transformation
from pyopt.rewrite.conversion import Lowerings, convert
from pyopt.rewrite.converter import Converter, TypeConverter
from pyopt.rewrite.folding import Folded, fold
from pyopt.rewrite.greedy import Patterns, apply_patterns, pattern
from pyopt.rewrite.rewriter import Replacement, Rewriter
from pyopt.rewrite.rule_index import fed_by

__all__ = [
    "Converter",
    "Declined",
    "Folded",
    "Lowerings",
    "Patterns",
    "Replacement",
    "Rewriter",
    "TypeConverter",
    "apply_patterns",
    "convert",
    "fed_by",
    "fold",
    "pattern",
    "transformation",
]
