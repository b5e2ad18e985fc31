"""The `pyopt-reduce` command."""

from __future__ import annotations

import os
import re
import shlex
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

from click import UsageError

from pyopt.cli.crash import reporting
from pyopt.cli.files import verified_module, write_output
from pyopt.cli.flags import PIPELINE_FLAG, Command, Flag, Values, at_least
from pyopt.cli.opt import context_flags, steps_of
from pyopt.cli.reproducers import take_steps
from pyopt.cli.signals import tidying_up
from pyopt.cli.terminal import Progress, is_colour_terminal
from pyopt.diagnostics import IRError
from pyopt.ir import Op
from pyopt.pipeline.runner import Step, pipeline_text
from pyopt.reduce.search import Reduction
from pyopt.reduce.trials import Ending, Trials
from pyopt.syntax import Source, print_op

FLAGS = (
    Flag("--test", "Keep what makes this script exit 0. It is given the path of a file.", "SCRIPT"),
    PIPELINE_FLAG,
    Flag("--run-reproducer", "Take the passes from the input, which is a crash reproducer."),
    Flag("--check-semantics", "Without --test, a pass that changes a result counts as failing."),
    Flag("-o", "Where to write; by default standard output.", "FILE", default="-"),
    Flag("--jobs", "How many tests run side by side; by default one for each processor.", "N", at_least(1)),
    Flag(
        "--timeout", "Give a test up after N seconds; by default ten times the first one's, and 10.", "N", at_least(1)
    ),
    Flag("--allow-unregistered-dialect", "Read unknown ops, types and attributes."),
)


class _Script:
    header = ""

    def __init__(self, path: str) -> None:
        self.command = [os.path.abspath(path) if os.path.exists(path) else path]

    def start(self, trials: Trials, text: str) -> None:
        ending = trials.run(self.command, text)
        if ending is None or not self.is_wanted(ending):
            outcome = f"exits with {ending.code}\n{ending.errors[-2000:]}" if ending else "takes too long"
            raise IRError(f"the test must exit with 0 for the input as pyopt prints it, but {outcome}".strip())

    def is_wanted(self, ending: Ending) -> bool:
        return ending.code == 0

    def simplified(self, trials: Trials, text: str) -> str:
        return text


class _Failure:
    """Passes that fail, and must go on failing in the same way."""

    def __init__(self, steps: Sequence[Step], context: Sequence[str]) -> None:
        self._steps, self._context = [*steps], context
        self._kind: tuple[int, str] | None = None

    @property
    def command(self) -> list[str]:
        return self._command(self._steps)

    @property
    def header(self) -> str:
        return f"// RUN: pyopt %s {shlex.join(self._flags(self._steps))}\n"

    def _flags(self, steps: Sequence[Step]) -> list[str]:
        return [*self._context, f"--pass-pipeline={pipeline_text(steps)}"]

    def _command(self, steps: Sequence[Step]) -> list[str]:
        return [sys.executable, "-P", "-m", "pyopt", *self._flags(steps)]

    def start(self, trials: Trials, text: str) -> None:
        ending = trials.run(self.command, text)
        if ending is None or ending.code == 0:
            raise IRError(f"the passes {'do not fail' if ending else 'take too long'} on the input")
        self._kind = _kind_of_failure(ending)

    def is_wanted(self, ending: Ending) -> bool:
        return _kind_of_failure(ending) == self._kind

    def simplified(self, trials: Trials, text: str) -> str:
        """Drops the passes that are not needed. Gives the program after the others before the one that fails."""
        for at in reversed(range(len(self._steps))):
            fewer = [*self._steps[:at], *self._steps[at + 1 :]]
            if fewer and trials.first(self._command(fewer), [text], self.is_wanted):
                self._steps = fewer
        while len(self._steps) > 1 and (ending := trials.run(self._command(self._steps[:1]), text)):
            if ending.code or not trials.first(self._command(self._steps[1:]), [ending.output], self.is_wanted):
                break
            self._steps, text = self._steps[1:], ending.output
        return text


def _kind_of_failure(ending: Ending) -> tuple[int, str]:
    """The start of its first error, and the class of an exception. Symbols and numbers change as a program shrinks."""
    error = re.search(r"error: (.*?)(: \w+Error|: |$)", ending.errors, re.MULTILINE)
    return ending.code, re.sub(r"@[\w.$:]+|\d+|<.*>", "", error[0]) if error else ""


def _reduce(flags: Values) -> int:
    """Shrink the MLIR in FILE or standard input for as long as a script accepts it, or the given passes fail on it."""
    if bool(flags["test"]) == bool(flags["steps"] or flags["run_reproducer"]):
        raise UsageError("say what to keep, with either --test SCRIPT or the passes that fail")
    if flags["test"] and flags["check_semantics"]:
        raise UsageError("--check-semantics goes with passes, not with --test")
    steps, source, progress = steps_of(flags["steps"]), Source.read(flags["file"]), Progress(0)

    def read(source: Source) -> Op:
        return verified_module(source, flags["allow_unregistered_dialect"])

    def choose(texts: Iterable[str]) -> str | None:
        progress.activity = f"{len(reduction.module.walk())} ops left, after {trials.count} tests"
        return trials.first(goal.command, texts, goal.is_wanted)

    def save() -> None:
        write_output(flags["o"], goal.header, reduction.text)

    with reporting(source), tidying_up() as ending:
        module = read(source)
        steps[:0] = take_steps(module) if flags["run_reproducer"] else []
        goal = _Script(flags["test"]) if flags["test"] else _Failure(steps, context_flags(flags))
        text = print_op(module)
        folder = Path(ending.enter_context(tempfile.TemporaryDirectory(prefix="pyopt-reduce-")))
        trials = Trials(folder, flags["jobs"] or os.cpu_count() or 1)
        ending.callback(trials.stop)
        trials.limit, start = flags["timeout"], time.monotonic()
        goal.start(trials, text)
        trials.limit = trials.limit or 10 * (time.monotonic() - start) + 10
        reduction = Reduction(read(Source(goal.simplified(trials, text))), choose, flags["allow_unregistered_dialect"])
        if flags["o"] != "-" and not os.path.exists(flags["o"]):
            save()  # a wrong path must not come to light only after the work
        ending.callback(save)  # also when the command is interrupted
        ending.enter_context(progress.shown() if is_colour_terminal(sys.stderr) else nullcontext())
        reduction.run()
    return 0


command = Command("pyopt-reduce", _reduce, FLAGS)
