"""The `pyopt`, `pyopt-run`, `pyopt-translate` and `pyopt-reduce` commands."""

import gc
import importlib
import io
import os
import sys

from pyopt.cli.signals import stop_quietly


def _run_and_exit(module: str) -> None:
    # Both come before the imports. The collector is off for good: nothing that the process builds dies early.
    stop_quietly()
    gc.disable()
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # None, if started closed
    from pyopt.cli.crash import run_command

    code = run_command(importlib.import_module(module).command, sys.argv[1:])
    try:
        sys.stderr.flush()
        sys.stdout.flush()
    finally:
        os._exit(code)  # freeing a large module object by object would only cost time


def pyopt() -> None:
    _run_and_exit("pyopt.cli.opt")


def pyopt_run() -> None:
    _run_and_exit("pyopt.cli.run")


def pyopt_translate() -> None:
    _run_and_exit("pyopt.cli.translate")


def pyopt_reduce() -> None:
    _run_and_exit("pyopt.cli.reduce")
