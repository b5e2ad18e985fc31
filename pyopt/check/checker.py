"""`--check-semantics`: compares the module before and after each pass."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pyopt.check.compare import DEFAULT_MAX_STEPS, Report, compare_modules
from pyopt.ir import FunctionLike, IRError, Op
from pyopt.pipeline.runner import Instrument, Step


class SemanticsChecker(Instrument):
    """Raises Miscompile from the pass that changes a result. `reports` gathers what was and was not compared."""

    def __init__(self, max_steps: int | None = None) -> None:
        self._max_steps = max_steps or DEFAULT_MAX_STEPS
        self.reports: list[tuple[str, Report]] = []
        self._originals: dict[str, FunctionLike] = {}

    @contextmanager
    def around_step(self, step: Step, root: Op) -> Iterator[None]:
        before = root.clone()
        yield
        change = f"the pass '{step.action.name}'"
        public_only = step.action.specializes_functions
        report = compare_modules(before, root, change, self._max_steps, None, public_only, self._originals)
        self.reports.append((step.action.name, report))

    def finish(self) -> None:
        print(*[f"check-semantics: {line}" for line in summary(self.reports)], sep="\n", file=sys.stderr)
        require_some_checked(self.reports)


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
