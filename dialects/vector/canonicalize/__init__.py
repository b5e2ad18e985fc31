"""Folds and patterns of the vector ops. For each op they are tried in the order of these modules."""

# isort: off
from pyopt.dialects.vector.canonicalize import constants, extracts, inserts, slices, shapes, elements  # noqa: F401
from pyopt.dialects.vector.canonicalize import combining, masks, memory, transfers  # noqa: F401
