"""Transformations of structured ops: tiling, fusion, padding, packing and vectorization."""
