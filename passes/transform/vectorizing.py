"""What the steps do that vectorize."""

from __future__ import annotations

from contextlib import suppress

from pyopt.dialects import linalg, tensor, transform
from pyopt.ir import Op, constant_int
from pyopt.passes.structured.fold_tensor_subset_ops import into_transfers
from pyopt.passes.structured.vectors import vectorize
from pyopt.passes.structured.vectors.layouts import reading_through_pads
from pyopt.passes.transform.clean_ups import provide_pattern_sets, require_outside
from pyopt.passes.transform.interpreter import Interpreter, Outcome, Silenceable, applies_to_each
from pyopt.rewrite import Declined, apply_patterns, pattern

provide_pattern_sets("linalg", {"pad_vectorization": [reading_through_pads]})


@applies_to_each(transform.Vectorize, Op)
def vectorize_each(op: transform.Vectorize, target: Op, run: Interpreter) -> None:
    sizes = [constant_int(each) for each in run.sizes(op, op.dynamic_sizes, op.static_sizes)]
    if None in sizes:
        raise Silenceable(op, "expects vector sizes that are constants")
    scalable, is_full = [*map(bool, op.scalable_sizes)], op.assume_dynamic_dims_match_vec_sizes
    vectorize(target, [each or 0 for each in sizes], scalable, op.create_named_contraction, is_full)


@applies_to_each(transform.VectorizeChildren, Op)
def vectorize_children(op: transform.VectorizeChildren, target: Op, run: Interpreter) -> Outcome:
    require_outside(op, target)
    if not target.is_isolated:
        raise op.error("requires isolated-from-above targets").note("non-isolated target", target.loc)
    for each in target.find(linalg.Structured):
        with suppress(Declined):
            vectorize(each, contractions=not op.disable_multi_reduction_to_contract_patterns)
    if op.vectorize_padding:
        apply_patterns(target, pattern, reading_through_pads)
        for pad in target.find(tensor.Pad):
            with suppress(Declined):
                vectorize(pad)
    apply_patterns(target, pattern, into_transfers)
    return [target]
