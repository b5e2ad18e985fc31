"""What the steps do that run patterns and passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from pyopt.analysis import is_dead
from pyopt.dialects import transform
from pyopt.ir import ArrayAttr, Attribute, IntegerAttr, Loop, Op, StringAttr, i1, registry, verify
from pyopt.ir.registry import OpTable
from pyopt.passes.cse import eliminate_common_subexpressions
from pyopt.passes.loop_invariant_code_motion import hoist_invariant_ops
from pyopt.passes.transform.interpreter import Interpreter, Outcome, applies_to_each
from pyopt.pipeline import PipelineError
from pyopt.pipeline.passes import pass_class
from pyopt.pipeline.runner import flatten, run_steps
from pyopt.rewrite import Patterns, Rewriter, apply_patterns, pattern
from pyopt.rewrite.regions import simplify_region

# `@patterns_of(SomeSet)` marks a function from the op that names a set, with its options, to the patterns.
patterns_of: OpTable[Callable[..., Iterable[Patterns]]] = OpTable()


def provide_pattern_sets(family: str, sets: Mapping[str, Iterable[Patterns]]) -> None:
    """Gives the patterns of each `transform.apply_patterns.FAMILY.NAME` that has no options."""
    for name, patterns in sets.items():
        kind = registry.op_class(f"transform.apply_patterns.{family}.{name}")
        patterns_of.add(kind, lambda op, patterns=patterns: patterns)


patterns_of.add(transform.Canonicalization, lambda op: [pattern])


def require_outside(op: Op, target: Op) -> None:
    if target.contains(op):
        raise op.error("cannot apply transform to itself (or one of its ancestors)").note(
            "target payload op", target.loc
        )


@applies_to_each(transform.ApplyPatterns, Op)
def apply_pattern_sets(op: transform.ApplyPatterns, target: Op, run: Interpreter) -> None:
    require_outside(op, target)
    sets: dict[Patterns, None] = {}
    for each in op.child_ops:
        provide = patterns_of.get(type(each))
        if provide is None:
            raise each.error("is not a set of patterns that pyopt has")
        sets |= dict.fromkeys(provide(each))
    while True:
        simplify = simplify_region if target.is_isolated else None
        converged = apply_patterns(target, *sets, max_iterations=op.max_iterations, simplify_region=simplify)
        op.check(converged, "did not converge in max_iterations rounds")
        if not (op.apply_cse and eliminate_common_subexpressions(target)):
            return


@applies_to_each(transform.ApplyCSE, Op)
def apply_cse(op: transform.ApplyCSE, target: Op, run: Interpreter) -> None:
    require_outside(op, target)
    eliminate_common_subexpressions(target)


@applies_to_each(transform.ApplyDCE, Op)
def apply_dce(op: transform.ApplyDCE, target: Op, run: Interpreter) -> None:
    require_outside(op, target)
    for each in reversed(target.walk()[1:]):
        if is_dead(each):
            Rewriter().erase(each)


@applies_to_each(transform.ApplyLICM, Loop)
def apply_licm(op: transform.ApplyLICM, target: Loop, run: Interpreter) -> None:
    hoist_invariant_ops(target)


@applies_to_each(transform.Verify, Op)
def verify_target(op: transform.Verify, target: Op, run: Interpreter) -> None:
    verify(target)


@applies_to_each(transform.ApplyRegisteredPass, Op)
def apply_registered_pass(op: transform.ApplyRegisteredPass, target: Op, run: Interpreter) -> Outcome:
    def text(value: Attribute) -> str:
        if isinstance(value, transform.ParamOperandAttr):
            return ",".join(map(text, run[op.params[value.position.value]]))
        if isinstance(value, ArrayAttr):
            return ",".join(map(text, value.elements))
        is_plain = isinstance(value, StringAttr) or (isinstance(value, IntegerAttr) and value.type is not i1)
        return str(value.value) if is_plain else str(value)  # type: ignore[attr-defined]

    require_outside(op, target)
    options = " ".join(f"{name}={{{text(value)}}}" for name, value in op.options.entries)
    try:
        steps = [*flatten([pass_class(op.pass_name).with_options(options)])]
    except PipelineError as error:
        raise op.error(error.message) from None
    run_steps(target, steps)
    return [target]
