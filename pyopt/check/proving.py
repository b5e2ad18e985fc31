"""Asks a solver whether the second program refines the first for all inputs, by the cheapest means that does it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from pyopt.algebra.formulas.floats import Float, NansMatter
from pyopt.algebra.formulas.nodes import Bool, OutOfTime, every, negated, new_session
from pyopt.algebra.formulas.smtlib import ARITHMETIC, nodes_of
from pyopt.algebra.formulas.solver import Model, solve
from pyopt.algebra.formulas.trying import first_example, values_to_try
from pyopt.algebra.meanings import CannotRun
from pyopt.check.aliasing import Pair
from pyopt.check.refinement import Refinement
from pyopt.check.report import ProofLimits, Reason, where
from pyopt.check.trial import Difference, Discarded, Trial, has_loops
from pyopt.execute.symbolic.flow import CannotSummarize
from pyopt.execute.symbolic.machine import Approach
from pyopt.ir import AffineMap, DestinationStyle, IntegerSet, i1

# A counterexample is looked for among arrays of at most these sizes, in turn.
_SIZES = 3, 40, 1500
_UNCONFIRMED = Reason(
    "unconfirmed",
    "the solver found inputs that the interpreter does not confirm: floats may differ within their tolerance, the "
    "trips of a parallel loop may race, or the solver may know too little of a library function, a small float type or "
    "a global",
)
# Where all inputs can be tried, the solver first gets about as long as that would take.
_VALUES_PER_SECOND = 1e7
_USUAL_INDEX = 1 << 31
_OVERFLOWING = Reason(
    "index overflow", "they agree unless an index argument or a size reaches 2^31, where affine maps may overflow"
)


class Proof(NamedTuple):
    how: str


Verdict = Proof | Difference | Reason


def _share(deadline: float, fraction: float) -> float:
    return time.monotonic() + (deadline - time.monotonic()) * fraction


class Prover:
    def __init__(self, trial: Trial, limits: ProofLimits, is_step: bool = False, has_run: bool = True) -> None:
        """`has_run` says that the first program is known to be defined on some input."""
        self._trial, self._limits, self._has_run = trial, limits, has_run
        self._keeps_nans = False
        # An affine map computes exactly, and passes take index arithmetic to do the same.
        attributes = [
            attr for op in trial.old.scope.ops if not isinstance(op, DestinationStyle) for attr in op.attrs.values()
        ]
        self._takes_indices_to_fit = is_step and any(isinstance(attr, AffineMap | IntegerSet) for attr in attributes)

    def run(self, pairs: Sequence[Pair]) -> Verdict:
        """Buffers that overlap make every formula harder, and matter only if one of them is written."""
        deadline = time.monotonic() + self._limits.seconds
        verdict, written = self._attempts([], deadline)
        is_bounded = isinstance(verdict, Reason) and verdict.kind == "bounded"
        if not (isinstance(verdict, Proof) or is_bounded) or not any(at in written for pair in pairs for at in pair):
            return verdict
        second, _ = self._attempts(pairs, deadline)
        if isinstance(second, Reason) and not is_bounded:
            return second._replace(text=f"it is proved where no arguments overlap; where they do, {second.text}")
        return verdict if isinstance(second, Proof) and is_bounded else second

    def _attempts(self, pairs: Sequence[Pair], deadline: float) -> tuple[Verdict, Sequence[int]]:
        """Also gives the arguments that are written. A summary of a reduction says nothing about a loop."""
        summarizes = not has_loops(self._trial.old) and not has_loops(self._trial.new)
        while True:
            try:
                with new_session(_share(deadline, 0.5) if summarizes else deadline, self._keeps_nans) as session:
                    refinement = Refinement(
                        self._trial, pairs, Approach(self._limits.trips, summarizes, self._trial.exits)
                    )
                    summarizes = refinement.has_summaries
                    session.deadline = session.deadline if summarizes else deadline
                    verdict = self._decide(refinement, session.deadline)
                if not summarizes or not isinstance(verdict, Reason):
                    return verdict, refinement.written
                summarizes = False
            except NansMatter:
                self._keeps_nans = True
            except CannotSummarize:
                summarizes = False
            except (OutOfTime, RecursionError):
                if not summarizes:
                    text = f"{self._limits.seconds} seconds were not enough; --prove-timeout sets the limit"
                    return Reason("out of time", text), ()
                summarizes = False
            except CannotRun as error:
                position = error.diagnostics[0].loc and error.diagnostics[0].loc.position()
                return Reason("no encoding", error.message + (f" (line {position.line})" if position else "")), ()

    def _decide(self, refinement: Refinement, deadline: float) -> Verdict:
        goal = refinement.is_defined & negated(refinement.is_cut) & refinement.differs
        how = "by equal formulas" if goal is False else "by the solver"
        if any(isinstance(each, Float) and each.kind in ARITHMETIC for each in nodes_of([goal])):
            try:
                if not solve(goal, _share(deadline, 0.25), is_abstract=True):
                    goal = False
            except OutOfTime:
                pass
        if count := values_to_try(goal):
            patience = count / _VALUES_PER_SECOND
            try:
                goal = goal if solve(goal, min(_share(deadline, 0.3), time.monotonic() + patience + 0.05)) else False
            except OutOfTime:
                goal, how = goal & first_example(goal), "by trying all inputs"
        if model := solve(goal, deadline, self._wanted(refinement)):
            if self._takes_indices_to_fit:
                goal &= every(abs(each) < _USUAL_INDEX for each in refinement.unknowns.indices)
                if not (model := solve(goal, deadline, self._wanted(refinement))):
                    return _OVERFLOWING
            return self._confirmed(refinement, goal, model, deadline) or _UNCONFIRMED
        if solve(refinement.is_defined & refinement.is_cut, deadline):
            loop, trips = where(refinement.cut_at or self._trial.old.function), self._limits.trips
            text = f"they agree as long as loops such as {loop} make at most {trips} trips; --prove-trips sets that"
            return Reason("bounded", text)
        is_vacuous = not self._has_run and not solve(refinement.is_defined, deadline)
        return Proof("only because the first program is never defined" if is_vacuous else how)

    def _wanted(self, refinement: Refinement) -> list[object]:
        calls = [each for call in refinement.calls for each in (call.when, call.serial)]
        return [*refinement.unknowns.sizes, *refinement.unknowns.distances, *calls]

    def _confirmed(self, refinement: Refinement, goal: Bool, model: Model, deadline: float) -> Difference | None:
        """The interpreter starts from fresh globals, and needs arrays that fit in memory."""
        unknowns, wanted = refinement.unknowns, self._wanted(refinement)
        is_first = unknowns.value("is first call", i1).number != 0
        if not unknowns.sizes and not unknowns.distances and (found := self._tried(refinement, model)):
            return found
        for size in _SIZES if unknowns.sizes or unknowns.distances else _SIZES[:1]:
            limits = [
                *(each <= size for each in unknowns.sizes),
                *(abs(each) <= size**2 for each in unknowns.distances),
            ]
            smaller = solve(goal & is_first & every(limits), deadline, wanted)
            if smaller and (found := self._tried(refinement, smaller)):
                return found
        return self._tried(refinement, model)

    def _tried(self, refinement: Refinement, model: Model) -> Difference | None:
        """An element that the model leaves open may still have to be no zero."""
        for filler in (0, 1):
            try:
                inputs = refinement.unknowns.inputs(model, refinement.calls, refinement.globals, filler)
                if found := self._trial(inputs, self._trial.max_steps):
                    return found
            except (Discarded, CannotRun):
                continue
        return None
