"""Writes the kernels that the steps of a plan call."""
