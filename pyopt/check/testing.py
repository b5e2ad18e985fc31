"""Tries inputs on one function and what it became, until they differ or more are not worth their time."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from pyopt.algebra.meanings import CannotRun
from pyopt.check import natively
from pyopt.check.aliasing import Pair
from pyopt.check.inputs import Inputs
from pyopt.check.landmarks import landmarks_of
from pyopt.check.report import Reason, where
from pyopt.check.search import Search
from pyopt.check.tolerance import EXACT, floats_in
from pyopt.check.trial import LONG, Difference, Discarded, Trial
from pyopt.execute.machine import StepLimit
from pyopt.execute.values import TooLarge
from pyopt.ir import IntegralType, IRError

# For each unit of effort: the sets of inputs that are compared, and those that are drawn while a branch is not reached.
_ENOUGH_RUNS, _MOST_ATTEMPTS = 64, 300
_MOST_NAMED = 3


class Test:
    def __init__(self, trial: Trial, pairs: Sequence[Pair], effort: int, is_step: bool) -> None:
        self._trial, self._effort, self._subjects = trial, effort, (trial.old, trial.new)
        old, new = trial.old.scope, trial.new.scope
        coverages = [each.machine.coverage for each in self._subjects]
        any_float = bool(floats_in(old.types)) and trial.tolerances(None) == EXACT
        types, name = trial.old.signature.inputs, old.function.sym_name
        self._search = Search(types, landmarks_of(old, new, is_step), pairs, coverages, any_float, effort, name)
        self._ops = {*old.ops, *new.ops}
        self.compared = 0
        # The inputs on which the original gave nothing to compare with, and why.
        self._discarded: list[tuple[Inputs, IRError]] = []
        # Why one of the programs could not be run to its end on others.
        self._refusals: list[CannotRun] = []

    def run(self) -> Difference | None:
        """Raises CannotRun if nothing could be compared."""
        trial, types = self._trial, self._trial.old.signature.inputs
        # Only an integer or a size can make a long run shorter.
        may_shorten = any(isinstance(type, IntegralType) or None in getattr(type, "shape", ()) for type in types)
        for attempt, inputs in enumerate(islice(self._search, _MOST_ATTEMPTS * self._effort)):
            is_repeated = attempt and not (types or trial.old.machine.has_drawn or trial.new.machine.has_drawn)
            if is_repeated or self._has_enough(attempt):
                break
            trial.work += 10 * len(self._ops) + sum(each.data.size for each in inputs.numbers) // 8
            if found := self._try(inputs, min(trial.max_steps, LONG) if may_shorten or attempt else trial.max_steps):
                return found
        too_long = [inputs for inputs, why in self._discarded if isinstance(why, StepLimit)]
        if not self.compared and too_long and may_shorten and trial.max_steps > LONG:
            # No input lets it end quickly, so one gets the full limit.
            self._discarded.clear()
            if found := self._try(too_long[0], trial.max_steps):
                return found
        if not self.compared:
            raise CannotRun(f"no input gave a defined run: {self._discarded[0][1].message}")
        return None

    def _has_enough(self, attempts: int) -> bool:
        """The budget is twice as large while no input has served."""
        if self._trial.work > LONG * self._effort * (1 if self.compared else 2):
            return True
        is_done = self.compared >= _ENOUGH_RUNS * self._effort or attempts >= 2 * _ENOUGH_RUNS * self._effort
        return is_done and not self._unreached()

    def _try(self, inputs: Inputs, max_steps: int) -> Difference | None:
        try:
            found = self._trial(inputs, max_steps)
        except Discarded as discarded:
            self._discarded.append((inputs, why := discarded.why))
            if isinstance(why, CannotRun) and not isinstance(why, StepLimit | TooLarge):
                self._refusals.append(why)
            return None
        except CannotRun as error:
            if not self.compared:
                raise
            self._trial.work += LONG if isinstance(error, StepLimit) else 0
            self._refusals.append(error)
            return None
        self._search.record(inputs)
        self.compared += 1
        return found

    def _unreached(self) -> list[str]:
        return [
            f"{side.part} of {where(side.op)} in the {('first', 'second')[at]} program"
            for at, side in self._search.unreached()
            if not side.is_comparison and side.op in self._ops
        ]

    def gap(self) -> Reason | None:
        """What the runs have left out, if that is known."""
        if self._trial.was_native:
            return Reason("as native code", natively.GIVEN_UP)
        if self._refusals:
            return Reason("on some paths", f"on some inputs {self._refusals[0].message}")
        if unreached := self._unreached():
            more = f", and {len(unreached) - _MOST_NAMED} more" if len(unreached) > _MOST_NAMED else ""
            return Reason("with branches never reached", f"no input reached {', '.join(unreached[:_MOST_NAMED])}{more}")
        return None
