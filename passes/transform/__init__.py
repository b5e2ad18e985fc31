"""Runs the `transform` dialect. Each module gives the rules for some of its ops."""

from pyopt.passes.transform import (  # noqa: F401
    buffers,
    clean_ups,
    control,
    handles,
    layouts,
    loops,
    memrefs,
    tensors,
    tiling,
    vectorizing,
    vectors,
)
from pyopt.passes.transform.interpreter import Interpreter, Silenceable, applies, applies_to_each

__all__ = ["Interpreter", "Silenceable", "applies", "applies_to_each"]
