"""Affine expressions, maps and sets, and their simplifier. `pyopt.ir` makes attributes of the maps and sets."""
