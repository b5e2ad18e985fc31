"""Transformations of loops, and the passes that apply them."""
