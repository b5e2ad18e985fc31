"""The `pyopt` and `pyopt-run` commands."""

import gc
import importlib
import os
import sys


def _run_and_exit(module: str) -> None:
    # Off for good, and before the imports: the process is pyopt's own, and nothing that it builds dies early.
    gc.disable()
    import signal

    from pyopt.cli.crash import run_command

    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends the run quietly, as it does other filters
    code = run_command(importlib.import_module(module).command, sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # freeing a large module object by object would only cost time


def pyopt() -> None:
    _run_and_exit("pyopt.cli.opt")


def pyopt_run() -> None:
    _run_and_exit("pyopt.cli.run")
