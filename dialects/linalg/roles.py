"""What the loops of a structured op are for, as a contraction or a convolution, and how its body reduces.

The loops' roles follow from the indexing maps alone, so a `linalg.generic` has them as well as a named op.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.affine.expressions import split_constant
from pyopt.affine.simplify import simplify_map, summands
from pyopt.dialects.arith.flags import drop_poison_flags
from pyopt.dialects.arith.reductions import REDUCTION_KINDS, combining_op
from pyopt.dialects.linalg.named import is_product_sum, past_casts
from pyopt.dialects.linalg.structured import PARALLEL, Structured
from pyopt.ir import AffineDim, AffineExpr, AffineMap, Op, Value
from pyopt.memo import cache


class ContractionLoops(NamedTuple):
    """`C[batch, m, n] += A[batch, m, k] * B[batch, k, n]`. Each list is in the order of the loops, and may be empty."""

    batch: list[int]
    m: list[int]
    n: list[int]
    k: list[int]


class Window(NamedTuple):
    """The image's dimension `dim` is indexed by `position * stride + offset * dilation`, of two loops."""

    dim: int
    position: int
    offset: int
    stride: int
    dilation: int


class ConvolutionLoops(NamedTuple):
    """`O[batch, group, position, filters] += I[batch, group, window, channels] * K[group, offset, channels, filters]`.

    A depthwise convolution has groups and no channels. A pooling has only a batch and windows.
    """

    batch: list[int]
    groups: list[int]
    filters: list[int]
    channels: list[int]
    windows: list[Window]


class Combiner(NamedTuple):
    """The body yields `op(output, term)`, and uses the output nowhere else. `kind` is spelled as in `vector`."""

    op: Op
    term: Value
    kind: str


def plain_loops(map: AffineMap) -> set[int]:
    """The loops that are the subscript of one dimension, and are part of no other."""
    return {
        loop
        for loop in map.positions
        if loop is not None and sum(expr.uses(AffineDim(loop)) for expr in map.results) == 1
    }


@cache
def is_rising_sum(expr: AffineExpr, loops: int) -> bool:
    """Whether it is linear with no negative factor, so that it steps through each tile as it does through the first."""
    terms = summands(simplify_map(AffineMap.of(loops, [expr])).results[0])
    scaled = [split_constant("*", term) or (term, 1) for term in terms if term.constant is None]
    return all(isinstance(leaf, AffineDim) and factor > 0 for leaf, factor in scaled)


def _parallel_loops(op: Structured) -> set[int]:
    return {loop for loop, kind in enumerate(op.iterator_types) if kind is PARALLEL}


def contraction_loops(op: Structured) -> ContractionLoops | None:
    """For any op of two inputs and one output, whatever its body. A loop that has none of the roles is left out."""
    if (len(op.inputs), len(op.outputs)) != (2, 1):
        return None
    left, right, output = map(plain_loops, op.indexing_maps)
    parallel = _parallel_loops(op)
    kept = output & parallel
    roles = (kept & left & right, kept & left - right, kept & right - left, left & right - parallel)
    return ContractionLoops(*map(sorted, roles))


def _window(dim: int, expr: AffineExpr, parallel: set[int]) -> Window | None:
    terms = [split_constant("*", term) or (term, 1) for term in summands(expr)]
    steps = {leaf.position: step for leaf, step in terms if isinstance(leaf, AffineDim) and step > 0}
    if len(terms) != 2 or len(steps) != 2 or len(parallel & steps.keys()) != 1:
        return None
    offset, position = sorted(steps, key=parallel.__contains__)
    return Window(dim, position, offset, steps[position], steps[offset])


def convolution_loops(op: Structured) -> ConvolutionLoops | None:
    """None unless a window slides over the first input and every loop has a role. Further inputs must be scalars."""
    if len(op.inputs) < 2 or len(op.outputs) != 1:
        return None
    image_map, kernel_map, *scalars, output_map = op.indexing_maps
    if any(map.results for map in scalars) or not all(m.is_projected_permutation() for m in (kernel_map, output_map)):
        return None
    parallel, (image, kernel, output) = _parallel_loops(op), map(plain_loops, (image_map, kernel_map, output_map))
    sums = [(dim, expr) for dim, expr in enumerate(image_map.results) if not isinstance(expr, AffineDim)]
    windows = [window for dim, expr in sums if (window := _window(dim, expr, parallel))]
    positions, offsets = {each.position for each in windows}, {each.offset for each in windows}
    if not windows or len(windows) != len(sums) or output != parallel or positions & kernel or offsets - kernel:
        return None
    roles = (output & image - kernel, output & image & kernel, output & kernel - image, image & kernel - output)
    named = [loop for role in (*roles, positions, offsets) for loop in role]
    if sorted(named) != list(range(op.loop_count)) or len(image) + len(windows) != len(image_map.results):
        return None
    batch, groups, filters, channels = map(sorted, roles)
    return ConvolutionLoops(batch, groups, filters, channels, windows)


def sums_products(op: Structured) -> bool:
    """Whether the body adds the product of two inputs to the output, with any conversions."""
    if (len(op.inputs), len(op.outputs)) != (2, 1):
        return False
    total = past_casts(op.yielded[0]).op
    return total is not None and is_product_sum(total, op.body.args)


def combiner_of(op: Structured, output: int = 0) -> Combiner | None:
    """How the body updates one of the outputs, if that is by an op whose order of terms does not matter."""
    total, yielded = op.body.args[len(op.inputs) + output], op.yielded[output]
    step = yielded.op
    if step is None or step not in total.users or not total.has_one_use or not yielded.has_one_use:
        return None
    kind = next((kind for kind in REDUCTION_KINDS if combining_op(kind, total.type) is type(step)), None)
    return None if kind is None else Combiner(step, step.operands[step.operands[0] is total], kind)


def loosen_combiners(op: Structured) -> None:
    """Lets the reductions take their neutral values, such as an infinity, and partial results that overflow."""
    for combiner in filter(None, (combiner_of(op, output) for output in range(len(op.outputs)))):
        drop_poison_flags(combiner.op)
