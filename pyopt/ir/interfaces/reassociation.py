"""Reshapes that merge or split runs of neighbouring dimensions, on tensors and on memrefs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import ClassVar

from pyopt.ir.builtin.layouts import Size
from pyopt.ir.builtin.shaped import RankedType
from pyopt.ir.core import Op
from pyopt.ir.declaration.attr_kinds import I64, ArrayOf
from pyopt.ir.declaration.fields import Attr, MixedIndices

# For each dimension of the collapsed shape, the dimensions of the expanded shape that it is made of.
Reassociation = Sequence[Sequence[int]]

REASSOCIATION = ArrayOf(ArrayOf(I64))
REASSOCIATION.description = "Array of 64-bit integer array attributes"


def groups_of(lengths: Iterable[int]) -> list[list[int]]:
    """The reassociation whose groups have these lengths."""
    groups, start = [], 0
    for length in lengths:
        groups.append(list(range(start, start + length)))
        start += length
    return groups


def product_of_sizes(sizes: Sequence[Size]) -> Size:
    return None if None in sizes else math.prod(size or 0 for size in sizes)


def collapsed_shape(shape: Sequence[Size], reassociation: Reassociation) -> tuple[Size, ...]:
    return tuple([product_of_sizes([shape[dim] for dim in group]) for group in reassociation])


def group_of(reassociation: Reassociation, dim: int) -> int:
    """The collapsed dimension that holds an expanded one."""
    return next(at for at, group in enumerate(reassociation) if dim in group)


def compose_reassociations(fine: Reassociation, coarse: Reassociation) -> list[list[int]]:
    """The one collapse that equals collapsing by `fine` and then by `coarse`."""
    return [[dim for middle in group for dim in fine[middle]] for group in coarse]


def divide_reassociations(coarse: Reassociation, fine: Reassociation) -> list[list[int]] | None:
    """Undoes `compose_reassociations`: which groups of `fine` make up each of `coarse`. None if one straddles two."""
    ends = {group[-1]: at + 1 for at, group in enumerate(fine)}
    if any(group[-1] not in ends for group in coarse):
        return None
    stops = [ends[group[-1]] for group in coarse]
    return [list(range(start, stop)) for start, stop in zip([0, *stops], stops, strict=False)]


def is_determined(shape: Sequence[Size]) -> bool:
    """Whether the number of elements tells every size."""
    return shape.count(None) <= (0 not in shape)


def find_reassociation(expanded: Sequence[Size], collapsed: Sequence[Size]) -> list[list[int]] | None:
    """The groups that collapse one shape to another of as many elements, each as short as the later ones allow.

    None if there are none, or if the sizes of a group could differ from the collapsed size at run time.
    """
    if not is_determined(collapsed):
        return None
    if not collapsed:
        return [] if all(size in (1, None) for size in expanded) else None
    # For each count of dimensions that the groups so far can use up, their lengths.
    ways: dict[int, list[int]] = {0: []}
    for size in collapsed:
        longer: dict[int, list[int]] = {}
        for start, lengths in ways.items():
            for stop in range(start + 1, len(expanded) + 1):
                if product_of_sizes(expanded[start:stop]) == size:
                    longer.setdefault(stop, [*lengths, stop - start])
        ways = longer
    return groups_of(ways[len(expanded)]) if len(expanded) in ways else None


class ReassociatingOp(Op):
    """Gives the elements of its operand `src` another rank, in the same order. Both its types are ranked."""

    reassociation = Attr(REASSOCIATION)
    expands: ClassVar[bool]

    @property
    def expanded_type(self) -> RankedType:
        return (self.results if self.expands else self.operands)[0].type.expect(RankedType)

    @property
    def collapsed_type(self) -> RankedType:
        return (self.operands if self.expands else self.results)[0].type.expect(RankedType)

    def verify_types(self) -> None:
        expanded, collapsed, groups = self.expanded_type, self.collapsed_type, self.reassociation
        if expanded.rank < collapsed.rank:
            raise self.error(
                f"expected the expanded type, '{expanded}' to have a higher (or same) rank "
                f"than the collapsed type, '{collapsed}'."
            )
        self.check(
            len(groups) == collapsed.rank,
            f"expected collapsed rank ({collapsed.rank}) to equal the number of reassociation maps ({len(groups)}).",
        )
        if not groups:
            return
        self.check(
            all(groups) and [dim for group in groups for dim in group] == list(range(expanded.rank)),
            f"expected the reassociation to be valid and contiguous, and to cover all {expanded.rank} dimensions",
        )
        for dim, (size, wanted) in enumerate(
            zip(collapsed.shape, collapsed_shape(expanded.shape, groups), strict=True)
        ):
            if size != wanted:
                reason = (
                    "dynamic since one or more of the corresponding dimensions in the expanded type is dynamic"
                    if wanted is None
                    else f"static value of {wanted}"
                )
                raise self.error(f"expected dimension {dim} of collapsed type to be {reason}")


class CollapseOp(ReassociatingOp):
    """Merges each group of dimensions into one."""

    expands = False
    syntax = "$src $reassociation attr-dict `:` type($src) `into` type($result)"


class ExpandOp(ReassociatingOp):
    """Splits each dimension into a group. An op says `order=("src",)`, so that its source comes first."""

    output_shape = MixedIndices("static_output_shape")
    expands = True
    syntax = "$src $reassociation `output_shape` $output_shape attr-dict `:` type($src) `into` type($result)"

    def verify_types(self) -> None:
        sizes, shape = self.output_shape, self.expanded_type.shape
        if len(sizes) != len(shape):
            raise self.error(
                f"expected number of static shape dims to be equal to the output rank ({len(shape)}) "
                f"but found {len(sizes)} inputs instead"
            )
