"""An mlir-opt in Python.

The public API is what this module, `pyopt.ir`, `pyopt.syntax`, `pyopt.rewrite`, `pyopt.pipeline`, `pyopt.execute` and
`pyopt.dialects.build` list in `__all__`, with the op classes of `pyopt.dialects`.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopt.api import (
        Diagnostic,
        IRError,
        PipelineError,
        compare,
        handling_diagnostics,
        load_plugin,
        parse,
        parse_file,
        run,
        run_passes,
        to_text,
        verify,
    )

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


# Python started in a clone finds this folder before any installed copy, and there dialects/ and passes/ lie beside it.
if not os.path.isdir(os.path.join(__path__[0], "dialects")):
    __path__.append(os.path.dirname(__path__[0]))

if not TYPE_CHECKING:

    def __getattr__(name):
        """The API loads on first use, so that the commands can set the process up before they import anything."""
        if name not in __all__:
            raise AttributeError(f"module 'pyopt' has no attribute '{name}'")
        from pyopt import api

        return getattr(api, name)
