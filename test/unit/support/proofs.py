"""Asking the prover."""

import importlib.util

import pytest

from pyopt.check.aliasing import overlapping_pairs
from pyopt.check.observing import Subject
from pyopt.check.outside import StandIn
from pyopt.check.proving import Proof, Prover
from pyopt.check.report import Options, ProofLimits
from pyopt.check.tolerance import Tolerances
from pyopt.check.trial import Difference, Trial
from pyopt.execute.calling import functions_of
from pyopt.ir import FunctionLike
from pyopt.process import tuned_process

from support import module_of

needs_solver = pytest.mark.skipif(not importlib.util.find_spec("bitwuzla"), reason="REQUIRES: the extra `prove`")


def verdict(before, after, name="f", seconds=20):
    """The prover's own, with no tests before it: "proved", "differs", or why it is undecided."""
    given = [module_of(each) if isinstance(each, str) else each for each in (before, after)]
    first, second = (each if isinstance(each, FunctionLike) else functions_of(each)[name] for each in given)
    old, new = Subject(first, StandIn(), first), Subject(second, StandIn(), first)
    trial = Trial(old, new, Tolerances(old.scope, new.scope, is_strict=True), Options().max_steps, {})
    with tuned_process():
        found = Prover(trial, ProofLimits(seconds)).run(overlapping_pairs(old.scope))
    return "proved" if isinstance(found, Proof) else "differs" if isinstance(found, Difference) else found.kind
