"""`pyopt --check-semantics` and `pyopt-run --same-as`: their options, their last words, and their exit code."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from pyopt.check.checker import SemanticsChecker
from pyopt.check.compare import Change, Miscompile, compare_modules
from pyopt.check.report import (
    Options,
    ProofLimits,
    Reports,
    is_all_proved,
    require_no_skips,
    require_some_checked,
    summary,
)
from pyopt.cli.crash import UNDECIDED, Reported
from pyopt.cli.flags import Values
from pyopt.cli.replay import given_inputs, note_command
from pyopt.cli.terminal import Progress, is_colour_terminal
from pyopt.execute.calling import find_entry, functions_of
from pyopt.ir import Op
from pyopt.pipeline.runner import Step

# A pipeline has many passes to check, and two files only one change.
_EFFORT_FOR_FILES = 4


def _options(flags: Values, effort: int) -> Options:
    usual, limits = Options(), ProofLimits()
    limits = ProofLimits(flags["prove_timeout"] or limits.seconds, flags["prove_trips"] or limits.trips)
    max_steps, proof = flags["max_steps"] or usual.max_steps, limits if flags["prove"] else None
    return Options(max_steps, flags["check_effort"] or effort, proof, flags["distinct_arguments"])


def _conclude(prefix: str, reports: Reports, flags: Values) -> None:
    print(*[f"{prefix}: {line}" for line in summary(reports)], sep="\n", file=sys.stderr)
    if flags["fail_on_skip"]:
        require_no_skips(reports)
    if flags["prove"] and not is_all_proved(reports):
        raise Reported(UNDECIDED)
    require_some_checked(reports)


class CommandChecker(SemanticsChecker):
    def __init__(self, flags: Values) -> None:
        super().__init__(_options(flags, 1))
        self._flags = flags

    @contextmanager
    def around_step(self, step: Step, root: Op) -> Iterator[None]:
        try:
            with super().around_step(step, root):
                yield
        except Miscompile as failure:
            note_command(failure, (), self._flags)
            raise

    def finish(self) -> None:
        _conclude("check-semantics", self.reports, self._flags)


def compare_files(before: Op, after: Op, after_name: str, flags: Values) -> None:
    is_given = flags["input"] or flags["setting"]
    entry = find_entry(before, flags["entry"]) if flags["entry"] or is_given else None
    only = next((name for name, function in functions_of(before).items() if function is entry), None)
    given = given_inputs(entry, flags["input"], flags["setting"]) if entry and is_given else None
    progress = Progress(0)
    options = _options(flags, 1 if flags["prove"] else _EFFORT_FOR_FILES)._replace(progress=progress.say)
    try:
        with progress.shown() if is_colour_terminal(sys.stderr) else nullcontext():
            report = compare_modules(before, after, Change(f"'{after_name}'"), options, only=only, given=given)
    except Miscompile as failure:
        if not given:
            note_command(failure, (flags["file"], flags["same_as"]), flags)
        raise
    _conclude("same-as", [("", report)], flags)
