"""Turns whatever ends a command into its exit code, and reports a bug as pyopt's or a plugin's."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from pyopt import __version__
from pyopt.cli.files import write_line
from pyopt.cli.flags import Command
from pyopt.cli.report import show
from pyopt.diagnostics import Diagnostic, IRError, handling_diagnostics
from pyopt.ir.core import Op
from pyopt.pipeline import PipelineError
from pyopt.pipeline.runner import Step
from pyopt.plugins import is_plugin_file
from pyopt.process import tuned_process
from pyopt.syntax import Source

FAILED, WRONG_USAGE, UNDECIDED, INTERNAL_ERROR = 1, 2, 3, 70


class Reported(Exception):
    """Ends the command with an exit code, when all has been said."""

    def __init__(self, code: int) -> None:
        self.code = code


def culprits(error: BaseException) -> tuple[Step | None, Op | None]:
    """The pass that was running, and the innermost op that a function in the traceback was working on."""
    step, op, trace = None, None, error.__traceback__
    while trace is not None:
        code, variables = trace.tb_frame.f_code, trace.tb_frame.f_locals
        given = [variables.get(name) for name in ("op", *code.co_varnames[: code.co_argcount])]
        if is_plugin_file(code.co_filename):  # its loop variable may have any name
            given = [*reversed(variables.values())]
        step = next((each for each in given if isinstance(each, Step)), step)
        placed = (each for each in given if isinstance(each, Op) and hasattr(each, "loc") and each.loc.position())
        op = next(placed, op)
        trace = trace.tb_next
    return step, op


def report_exception(error: Exception, *sources: Source) -> int:
    """Shows an exception that nothing was meant to raise, and returns the exit code."""
    import traceback

    step, op = culprits(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_plugin_file(frame.filename)]
    is_plugins = bool(own) or (isinstance(error, SyntaxError) and is_plugin_file(error.filename or ""))
    where = (f" in the pass '{step.action.name}'" if step else "") + (f" at '{op.name}'" if op else "")
    message = f"{'a plugin failed' if is_plugins else 'internal error'}{where}: {type(error).__name__}: {error}"
    show([Diagnostic("error", message, op.loc if op else None)], *sources)
    print("".join(traceback.format_list(own if is_plugins else frames[-4:])), end="", file=sys.stderr)
    return FAILED if is_plugins else INTERNAL_ERROR


def _dispatch(command: Command, arguments: Sequence[str]) -> int:
    variable = f"_{command.name.upper().replace('-', '_')}_COMPLETE"
    if request := os.environ.get(variable):
        from click.shell_completion import shell_complete

        return shell_complete(command, {}, command.name, variable, request)
    values = command.make_context(command.name, [*arguments]).params
    if values["help"] or values.get("help_hidden"):
        asked = "help-hidden" if values.get("help_hidden") else "help"
        write_line(click.Context(command, info_name=command.name, obj=asked, max_content_width=120).get_help())
    elif values["version"]:
        write_line(f"{command.name} {__version__}")
    else:
        return command.run(values)
    return 0


@contextmanager
def reporting(*sources: Source) -> Iterator[None]:
    """Shows diagnostics with their source lines. An error ends the command."""
    try:
        with handling_diagnostics(lambda diagnostic: show([diagnostic], *sources)):
            yield
    except IRError as error:
        show(error.diagnostics, *sources)
        raise Reported(FAILED) from None


def run_command(command: Command, arguments: Sequence[str]) -> int:
    return exit_code(lambda: _dispatch(command, arguments), [command.name, *arguments])


def exit_code(work: Callable[[], int], command_line: Sequence[str]) -> int:
    try:
        with tuned_process():
            return work()
    except Reported as ended:
        return ended.code
    except (click.UsageError, PipelineError) as error:
        advice = f"\nSee '{command_line[0]} --help'." * isinstance(error, click.UsageError)
        show([Diagnostic("error", f"{error}{advice}")])
        return WRONG_USAGE
    except (IRError, MemoryError) as error:
        show(error.diagnostics if isinstance(error, IRError) else [Diagnostic("error", "out of memory")])
        return FAILED
    except Exception as error:
        import shlex

        code = report_exception(error)
        if code == INTERNAL_ERROR:
            print(f"This is a bug in pyopt. To reproduce it: {shlex.join(command_line)}", file=sys.stderr)
        return code
