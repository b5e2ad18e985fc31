"""Runs the `transform` dialect. Each module gives the rules for some of its ops."""

from pyopt.passes.transform import clean_ups, control, handles, loops, memrefs, tiling, vectorizing, vectors  # noqa: F401
from pyopt.passes.transform.interpreter import Interpreter, Silenceable, applies, applies_to_each

__all__ = ["Interpreter", "Silenceable", "applies", "applies_to_each"]
