"""What `pyopt` says about its passes and dialects."""

from __future__ import annotations

from pyopt.ir import registry
from pyopt.pipeline.passes import all_passes


def summary(documented: object) -> str:
    """The first line of a docstring."""
    return (documented.__doc__ or "").strip().partition("\n")[0]


def passes() -> str:
    listed = all_passes()
    width = max(len(each.name) for each in listed)
    return "\n".join(f"--{each.name:<{width}}  {summary(each)}" for each in listed)


def dialects() -> str:
    return f"Available Dialects: {','.join(registry.dialect_names())}"
