"""What a comparison is asked for, and what it has to say when it finds no difference."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pyopt.ir import IRError, Op

DEFAULT_MAX_STEPS = 20_000_000


class ProofLimits(NamedTuple):
    # For each function.
    seconds: int = 30
    # How often a loop is unrolled whose number of trips is not known.
    trips: int = 4


class Options(NamedTuple):
    max_steps: int = DEFAULT_MAX_STEPS
    # Multiplies the number of inputs that are tried.
    effort: int = 1
    proof: ProofLimits | None = None
    # Whether buffer arguments never overlap.
    distinct_arguments: bool = False
    # Is told what is being done.
    progress: Callable[[str], object] = lambda activity: None


class Reason(NamedTuple):
    # A few words, under which such reasons are counted.
    kind: str
    text: str


def where(op: Op) -> str:
    position = op.loc.position()
    return f"'{op.name}'" + (f" at line {position.line}" if position else "")


@dataclass
class Report:
    """By the names of functions."""

    # On how many sets of inputs each was compared; one that is proved may need none.
    checked: dict[str, int] = field(default_factory=dict)
    # Why the others were not.
    skipped: dict[str, str] = field(default_factory=dict)
    # Of the checked ones: how each was proved, what its tests left out, and why a proof was given up.
    proved: dict[str, str] = field(default_factory=dict)
    partly_tested: dict[str, Reason] = field(default_factory=dict)
    undecided: dict[str, Reason] = field(default_factory=dict)

    def update(self, other: Report) -> None:
        for name, entries in vars(other).items():
            getattr(self, name).update(entries)


# Each with the name of what was checked; "" if there is only one.
Reports = Sequence[tuple[str, Report]]

REMOVED = "it was removed"
FITTED = "the pass may fit it to its callers, through which it is compared"
# Such a function is not public, so all that matters of it shows in its callers.
_COVERED_BY_CALLERS = {REMOVED: "removed", FITTED: "compared through callers"}


def _kind_of_skip(why: str) -> str:
    kinds = {"cannot be": "cannot be run", "was stopped": "too long", "too large": "too long", "no input": "undefined"}
    return _COVERED_BY_CALLERS.get(why) or next((kinds[each] for each in kinds if each in why), "another interface")


def _counted(what: str, kinds: Iterable[str]) -> str:
    counts = Counter(kinds)
    reasons = ", ".join(f"{count} {kind}" for kind, count in counts.most_common())
    return f"{counts.total()} {what}" + (f" ({reasons})" if counts else "")


def summary(reports: Reports) -> list[str]:
    """A line for each function that was not fully checked, and one with the counts."""
    lines = []
    for where, report in reports:
        partly, undecided = (
            {name: why.text for name, why in each.items()} for each in (report.partly_tested, report.undecided)
        )
        for what, reasons in (("skipped", report.skipped), ("partly tested", partly), ("undecided", undecided)):
            lines += [f"{what} @{name}{f' in {where}' if where else ''}: {why}" for name, why in reasons.items()]
    every = [report for _, report in reports]
    runs = [count for report in every for count in report.checked.values()]
    proved = [how for report in every for how in report.proved.values()]
    gaps = [why.kind for report in every for why in report.partly_tested.values()]
    open_proofs = [why.kind for report in every for why in report.undecided.values()]
    counts = [
        _counted("proved", proved),
        f"{len(runs) - len(proved) - len(gaps)} tested",
        _counted("partly tested", gaps),
        _counted("skipped", (_kind_of_skip(why) for report in every for why in report.skipped.values())),
    ]
    rest = f"; {_counted('undecided', open_proofs)}" if open_proofs else ""
    return [*lines, f"{len(runs)} checked on {sum(runs)} inputs: {', '.join(counts)}{rest}"]


def require_some_checked(reports: Reports) -> None:
    if not any(report.checked for _, report in reports):
        raise IRError("nothing could be compared" + ("" if reports else ": no pass was run"))


def _uncovered(reports: Reports) -> list[str]:
    """The functions that were skipped, and not compared through their callers either."""
    return [name for _, report in reports for name, why in report.skipped.items() if why not in _COVERED_BY_CALLERS]


def require_no_skips(reports: Reports) -> None:
    if skipped := _uncovered(reports):
        raise IRError(f"--fail-on-skip is set, and @{skipped[0]} was skipped")


def is_all_proved(reports: Reports) -> bool:
    return not _uncovered(reports) and all(report.checked.keys() <= report.proved.keys() for _, report in reports)
