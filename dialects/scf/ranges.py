"""What the counters of loops can be."""

from __future__ import annotations

from pyopt.algebra.on_intervals import Interval
from pyopt.analysis.ranges import Range, counted, ranges
from pyopt.dialects import scf
from pyopt.ir import Mixed, index


def _counter(lower: Range, upper: Range, step: Range) -> Range:
    # A step that is never positive is undefined, and yet some programs count down with it.
    if step.signed.high <= 0:
        return Range.of(step.width)
    return counted(step.width, lower.signed, upper.signed, step.constant)


@ranges(scf.For)
def _for(op: scf.For, lower: Range, upper: Range, step: Range, *inits: Range | None) -> list[Range]:
    return [counted(step.width, lower.unsigned, upper.unsigned, None) if op.unsigned else _counter(lower, upper, step)]


@ranges(scf.Parallel, scf.Forall)
def _nest(op: scf.Parallel | scf.Forall, *operands: Range) -> list[Range]:
    known = dict(zip(op.operands, operands, strict=True))

    def of(entry: Mixed) -> Range:
        return Range.of(index.width, Interval(entry, entry)) if isinstance(entry, int) else known[entry]

    return [_counter(*map(of, bounds)) for bounds in zip(op.lower, op.upper, op.steps, strict=True)]
