"""Passes and pipelines that go by the names of HEIR's, and the lowering of `random`."""
