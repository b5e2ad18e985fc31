"""`--check-semantics`: compares the module before and after each pass."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pyopt.check.compare import DEFAULT_MAX_STEPS, Report, compare_modules
from pyopt.ir import FunctionLike, IRError, Location, Op, verify
from pyopt.pipeline import Pass
from pyopt.pipeline.runner import Instrument, Step
from pyopt.rewrite.changes import watching_changes


class SemanticsChecker(Instrument):
    """Raises Miscompile from the pass that changes a result. `reports` gathers what was and was not compared."""

    def __init__(self, max_steps: int | None = None) -> None:
        self._max_steps = max_steps or DEFAULT_MAX_STEPS
        self.reports: list[tuple[str, Report]] = []
        self._originals: dict[str, FunctionLike] = {}

    @contextmanager
    def around_step(self, step: Step, root: Op) -> Iterator[None]:
        watcher = partial(self._compared, step.action, root)
        with watcher(f"the pass '{step.action.name}'", None), watching_changes(watcher):
            yield

    @contextmanager
    def _compared(self, action: Pass, root: Op, change: str, loc: Location | None) -> Iterator[None]:
        with compared(root, change, loc, self._max_steps, action.specializes_functions, self._originals) as report:
            yield
        self.reports.append((action.name, report))

    def finish(self) -> None:
        print(*[f"check-semantics: {line}" for line in summary(self.reports)], sep="\n", file=sys.stderr)
        require_some_checked(self.reports)


@contextmanager
def compared(
    root: Op,
    change: str,
    loc: Location | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
    public_only: bool = False,
    originals: dict[str, FunctionLike] | None = None,
) -> Iterator[Report]:
    """Compares the module before and after the block, and then fills in the report. `loc` is what asked for it."""
    before, report = root.clone(), Report({}, {})
    yield report
    try:
        verify(root)
        found = compare_modules(before, root, change, max_steps, None, public_only, originals)
    except IRError as error:
        raise (error.note(f"{change} is here", loc) if loc else error) from None
    report.checked.update(found.checked)
    report.skipped.update(found.skipped)


@contextmanager
def checked(module: Op, max_steps: int = DEFAULT_MAX_STEPS) -> Iterator[list[tuple[str, Report]]]:
    """Runs the module before and after each transformation in the block, and raises Miscompile from one that differs.

    Gives a list that gathers each transformation's name and report. It is an error if nothing could be compared.
    """
    reports: list[tuple[str, Report]] = []

    @contextmanager
    def watcher(change: str, loc: Location | None) -> Iterator[None]:
        with compared(module, change, loc, max_steps) as report:
            yield
        reports.append((change, report))

    with watching_changes(watcher):
        yield reports
    require_some_checked(reports)


def summary(reports: list[tuple[str, Report]]) -> list[str]:
    """A line for each function that was skipped, and one with the counts."""
    skipped = [
        f"skipped @{name}{f' in {where}' if where else ''}: {why}"
        for where, report in reports
        for name, why in report.skipped.items()
    ]
    runs = [count for _, report in reports for count in report.checked.values()]
    return [*skipped, f"{len(runs)} checked on {sum(runs)} inputs, {len(skipped)} skipped"]


def require_some_checked(reports: list[tuple[str, Report]]) -> None:
    if not any(report.checked for _, report in reports):
        raise IRError("nothing could be compared" + ("" if reports else ": no pass was run"))
