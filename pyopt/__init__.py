"""An mlir-opt in Python.

The public API is what this module, `pyopt.ir`, `pyopt.syntax`, `pyopt.rewrite`, `pyopt.pipeline` and `pyopt.execute`
list in `__all__`, with the op classes of `pyopt.dialects`.
"""

from pyopt.api import compare, parse, parse_file, run, run_passes, to_text, verify
from pyopt.ir.diagnostics import Diagnostic, IRError, handling_diagnostics
from pyopt.pipeline import PipelineError
from pyopt.plugins import load_plugin

__version__ = "0.1.0"

__all__ = [
    "Diagnostic",
    "IRError",
    "PipelineError",
    "compare",
    "handling_diagnostics",
    "load_plugin",
    "parse",
    "parse_file",
    "run",
    "run_passes",
    "to_text",
    "verify",
]
