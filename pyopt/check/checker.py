"""`--check-semantics`: compares the module before and after each pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from pyopt.check.compare import Change, History, compare_modules
from pyopt.check.report import DEFAULT_MAX_STEPS, Options, Report, require_some_checked
from pyopt.ir import IRError, Location, Op, verify
from pyopt.pipeline import Pass
from pyopt.pipeline.runner import Instrument, Step
from pyopt.rewrite.changes import watching_changes


class SemanticsChecker(Instrument):
    """Raises Miscompile from the pass that changes a result. `reports` gathers what was and was not compared."""

    def __init__(self, options: Options = Options()) -> None:
        self.options = options
        self.reports: list[tuple[str, Report]] = []
        self._root: Op | None = None
        self._history = History()

    def report_to(self, progress: Callable[[str], object]) -> None:
        self.options = self.options._replace(progress=progress)

    @contextmanager
    def around_step(self, step: Step, root: Op) -> Iterator[None]:
        if root is not self._root:
            self._root, self._history = root, History()
        watcher = partial(self._compared, step.action, root)
        with watcher(f"the pass '{step.action.name}'", None), watching_changes(watcher):
            yield

    @contextmanager
    def _compared(self, action: Pass, root: Op, name: str, loc: Location | None) -> Iterator[None]:
        change = Change.by(action, name)
        options = self.options._replace(
            distinct_arguments=self.options.distinct_arguments or action.assumes_distinct_arguments,
            progress=lambda activity: self.options.progress(f"{action.name}: {activity}"),
        )
        with compared(root, change, loc, options, self._history) as report:
            yield
        self.reports.append((action.name, report))


@contextmanager
def compared(root: Op, change: Change, loc: Location | None, options: Options, history: History) -> Iterator[Report]:
    """Compares the module before and after the block, and then fills in the report. `loc` is what asked for it."""
    before, report = root.clone(), Report()
    yield report
    try:
        verify(root)
        report.update(compare_modules(before, root, change, options, history))
    except IRError as error:
        raise (error.note(f"{change.name} is here", loc) if loc else error) from None


@contextmanager
def checked(module: Op, max_steps: int = DEFAULT_MAX_STEPS) -> Iterator[list[tuple[str, Report]]]:
    """Runs the module before and after each transformation in the block, and raises Miscompile from one that differs.

    Gives a list that gathers each transformation's name and report. It is an error if nothing could be compared.
    """
    reports: list[tuple[str, Report]] = []
    options, history = Options(max_steps, distinct_arguments=True), History()

    @contextmanager
    def watcher(name: str, loc: Location | None) -> Iterator[None]:
        with compared(module, Change(name, is_step=True), loc, options, history) as report:
            yield
        reports.append((name, report))

    with watching_changes(watcher):
        yield reports
    require_some_checked(reports)
