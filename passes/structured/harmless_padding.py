"""Whether a structured op gives the same result when some of its loops run on past their end, over padding.

The body is folded with the padding values for its arguments. At the added points it must be defined, and it must leave
alone each output that is not padded along with the loop. As in any sum that starts from zero, -0.0 may become +0.0.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from pyopt.analysis import is_effect_free, is_speculatable
from pyopt.dialects import arith, build, linalg
from pyopt.dialects.linalg.roles import combiner_of, plain_loops
from pyopt.ir import Attribute, Block, FloatAttr, IntegerAttr, NumberType, Value, constant_of, index, number_attr
from pyopt.ir.blocks import CloneMap
from pyopt.rewrite import Declined, Rewriter
from pyopt.rewrite.folding import fold_to_values

# What each operand is padded with; None where nothing is known of it.
Paddings = Sequence[Attribute | None]


def _folded_body(op: linalg.Structured, known: Paddings, block: Block) -> CloneMap:
    """Fills `block` with what is left of the body, and gives the value that stands for each of the body's."""
    b = Rewriter().at_end(block)
    mapping: CloneMap = {each.result: block.add_arg(index) for each in op.index_ops}
    for arg, value in zip(op.body.args, known, strict=True):
        is_number = isinstance(value, IntegerAttr | FloatAttr)
        mapping[arg] = b(arith.Constant(value=value)) if is_number else block.add_arg(arg.type)
    for inner in op.body.block.ops[:-1]:
        if not isinstance(inner, linalg.Index):
            copy = b.clone(inner, mapping)
            folded = None if copy.is_constant or copy.regions else fold_to_values(copy, b)
            if folded == []:  # changed in place, which may allow another fold
                folded = fold_to_values(copy, b)
            if folded:
                mapping.update(zip(inner.results, folded, strict=True))
                b.erase(copy)
    return mapping


def _is_neutral(term: Value, kind: str) -> bool:
    number, neutral = constant_of(term), build.neutral_value(kind, term.type)
    if isinstance(number, FloatAttr):
        return number.value == neutral.value or (number.value != number.value and neutral.value != neutral.value)
    return number is neutral


def _harm_along(op: linalg.Structured, loop: int, paddings: Paddings) -> str | None:
    is_padded = [loop in plain_loops(map) for map in op.indexing_maps]
    block, known = Block(), [each if pads else None for each, pads in zip(paddings, is_padded, strict=True)]
    try:
        values = _folded_body(op, known, block)
        for inner in block.ops:
            if not is_effect_free(inner) or not is_speculatable(inner):
                return f"'{inner.name}' may be undefined or have an effect there"
        for output, position in enumerate(op.init_positions()):
            yielded, combiner = op.yielded[output], combiner_of(op, output)
            if is_padded[position] or values.get(yielded) is values[op.body.args[position]]:
                continue
            if combiner is None or not _is_neutral(values.get(combiner.term, combiner.term), combiner.kind):
                return f"the padding is not neutral for the reduction into output #{output}"
        return None
    finally:
        block.erase()


def _harm(op: linalg.Structured, loops: Collection[int], paddings: Paddings) -> str | None:
    problems = ((loop, _harm_along(op, loop, paddings)) for loop in sorted(loops))
    return next((f"cannot be padded along loop {loop}: {why}" for loop, why in problems if why), None)


def require_harmless(op: linalg.Structured, loops: Collection[int], paddings: Paddings) -> None:
    if harm := _harm(op, loops, paddings):
        raise Declined(op, harm)


def _candidates(op: linalg.Structured) -> Iterator[Paddings]:
    elements = [type.scalar for type in op.operand_types]

    def everywhere(number: int) -> list[Attribute | None]:
        return [number_attr(number, each) if isinstance(each, NumberType) else None for each in elements]

    yield everywhere(0)
    for combiner in filter(None, (combiner_of(op, output) for output in range(len(op.outputs)))):
        suits = [build.combining_op(combiner.kind, each) is not None for each in elements]
        choices = zip(elements, suits, everywhere(0), strict=True)
        yield [build.neutral_value(combiner.kind, each) if fits else zero for each, fits, zero in choices]
    yield everywhere(1)


def harmless_paddings(op: linalg.Structured, loops: Collection[int]) -> Paddings:
    """Zeros if they will do, else the neutral value of a reduction, else ones. None for an operand of no numbers."""
    for paddings in _candidates(op):
        if not _harm(op, loops, paddings):
            return paddings
    raise Declined(op, _harm(op, loops, next(_candidates(op))) or "")
