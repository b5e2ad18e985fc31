"""Reads the einsum-like strings that give a named op its loops and indexing maps.

In `"nwfWc: n w+W c, W c f -> n w f"` the letters before the colon are the loops, outermost first, and each operand
follows with one word for each of its dimensions; `_` is a scalar. A loop that the output lacks is a reduction.
`w+W` is a sliding window, `w * stride + W * dilation`, with the strides and dilations in order of appearance.
"""

from __future__ import annotations

from pyopt.dialects.linalg.structured import PARALLEL, REDUCTION, IteratorType
from pyopt.ir import AffineDim, AffineExpr, AffineMap
from pyopt.memo import cache


@cache
def layout_iterators(layout: str) -> tuple[IteratorType, ...]:
    loops, output = layout.partition(":")[0], layout.partition("->")[2]
    return tuple([PARALLEL if loop in output else REDUCTION for loop in loops])


@cache
def layout_maps(layout: str, strides: tuple[int, ...] = (), dilations: tuple[int, ...] = ()) -> tuple[AffineMap, ...]:
    loops, _, operands = layout.partition(":")
    remaining_strides, remaining_dilations = iter(strides), iter(dilations)

    def subscript(word: str) -> AffineExpr:
        dims = [AffineDim(loops.index(letter)) for letter in word.split("+")]
        if len(dims) == 1:
            return dims[0]
        return dims[0] * next(remaining_strides, 1) + dims[1] * next(remaining_dilations, 1)

    return tuple(
        AffineMap.of(len(loops), [subscript(word) for word in operand.split() if word != "_"])
        for operand in operands.replace("->", ",").split(",")
    )
