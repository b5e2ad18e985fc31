"""How linalg's ops are tiled."""

from pyopt.dialects.linalg.tile import aggregates, packing, structured  # noqa: F401
