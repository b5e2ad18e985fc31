"""The large packages that only some of pyopt needs. Each is imported on first use."""

from __future__ import annotations

import importlib
from typing import Any

from pyopt.diagnostics import IRError


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """The module, or an error of one line that says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise IRError(f"{purpose} needs {package}: pip install 'pyopt-mlir[{extra}]'") from None
