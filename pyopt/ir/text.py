"""The one seam between the IR and `pyopt.syntax`, which imports the IR and so is found by name, as dialects are."""

from __future__ import annotations

import importlib
from typing import Any

# What a `parse` or `print` method is given. Annotate your own with `pyopt.syntax.Parser` and `Printer`.
Parser = Any
Printer = Any


def op_syntax() -> Any:
    """The module that reads and prints ops: `pyopt.syntax`."""
    return importlib.import_module("pyopt.syntax")
