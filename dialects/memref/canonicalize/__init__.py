"""Folds and patterns for memref. `fold_memref_casts` is for other dialects' ops on buffers too."""

from pyopt.dialects import reshape_rules
from pyopt.dialects.memref.canonicalize import allocation, metadata, views
from pyopt.dialects.memref.canonicalize.casts import fold_memref_casts

__all__ = ["allocation", "fold_memref_casts", "metadata", "reshape_rules", "views"]
