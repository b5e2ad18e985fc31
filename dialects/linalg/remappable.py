"""The named ops whose indexing maps may be written out, to transpose or broadcast their operands."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import ClassVar

from pyopt.dialects.linalg import bodies
from pyopt.dialects.linalg.bodies import FUNCTION_ARITIES, BodyBuilder
from pyopt.dialects.linalg.generic import INDEXING_MAPS
from pyopt.dialects.linalg.layouts import layout_iterators, layout_maps
from pyopt.dialects.linalg.named import CastingOp, ContractionOp, NamedOp
from pyopt.dialects.linalg.structured import PARALLEL, REDUCTION, IteratorType
from pyopt.ir import AffineMap, ArrayAttr, Attr, Attribute, Block, Enum, OptionalAttr, Value
from pyopt.syntax import Parser, Printer

ELEMENTWISE_KIND = Enum("linalg.elementwise_kind", FUNCTION_ARITIES)


class RemappableOp(NamedOp):
    """Stores its indexing maps only where they are not the usual ones."""

    maps = OptionalAttr(INDEXING_MAPS, "indexing_maps")

    @property
    def usual_maps(self) -> tuple[AffineMap, ...]:
        return ()

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        maps = self.maps
        return self.usual_maps if maps is None else maps

    def implied_attrs(self) -> Mapping[str, Attribute]:
        return {"indexing_maps": INDEXING_MAPS.wrap(self.indexing_maps)}

    def drop_implied_attrs(self) -> None:
        if self.operands and self.attrs.get("indexing_maps") is INDEXING_MAPS.wrap(self.usual_maps):
            self.maps = None

    @classmethod
    def parse_prefix(cls, p: Parser) -> dict[str, Attribute]:
        if not p.accept("indexing_maps"):
            return {}
        p.expect("=")
        return {"indexing_maps": p.parse_attribute_of(ArrayAttr, "an array of affine maps")}

    def prefix_text(self, p: Printer) -> tuple[str, Collection[str]]:
        maps = self.indexing_maps
        return "" if maps == self.usual_maps else f" indexing_maps = [{p.attrs(maps)}]", ("indexing_maps",)


class Elementwise(RemappableOp, name="linalg.elementwise"):
    """Applies the function `kind` at each element of the output."""

    kind = Attr(ELEMENTWISE_KIND)

    @property
    def input_count(self) -> int:
        return FUNCTION_ARITIES[self.kind]

    @property
    def usual_maps(self) -> tuple[AffineMap, ...]:
        return (AffineMap.identity(self.loop_count),) * len(self.operands)

    def compute(self, block: Block) -> Value:
        return BodyBuilder(block, self.loc).apply(self.kind, *block.args[:-1])

    @classmethod
    def parse_prefix(cls, p: Parser) -> dict[str, Attribute]:
        p.expect("kind", "=")
        return {"kind": p.parse_attribute(), **super().parse_prefix(p)}

    def prefix_text(self, p: Printer) -> tuple[str, Collection[str]]:
        maps, spelled = super().prefix_text(p)
        return f" kind={p.attr(self.attrs['kind'])}{maps}", ("kind", *spelled)


class _ProductOp(RemappableOp, CastingOp, ContractionOp):
    body_rule = bodies.product_sum

    def verify_definition(self) -> None:
        super().verify_definition()
        maps = self.indexing_maps
        self.check(len(maps) == 3, "expected an indexing map for each operand")
        self.check(
            all(map.is_projected_permutation() for map in maps), "expected indexing maps to be projected permutations"
        )


class Contract(_ProductOp, name="linalg.contract"):
    """Sums products over the loops that the output's indexing map leaves out."""

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        output = self.indexing_maps[-1]
        return tuple([PARALLEL if loop in output.positions else REDUCTION for loop in range(output.dims)])

    def verify_types(self) -> None:
        left, right, _ = (map.positions for map in self.indexing_maps)
        summed = [loop for loop, kind in enumerate(self.iterator_types) if kind is REDUCTION]
        for loop in summed:
            self.check(
                loop in left and loop in right,
                f"iteration space dim at index {loop} is neither a contracting dim nor of parallel iteration type",
            )
        self.check(summed, "'indexing_maps' do not specify a contracting dimension")


class MatrixProductOp(_ProductOp):
    layout: ClassVar[str]
    # For each operand, the ways in which its dimensions may be indexed, by the letters of the layout; None for any.
    subscripts: ClassVar[tuple[str | None, ...]]

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        return layout_iterators(self.layout)

    @property
    def usual_maps(self) -> tuple[AffineMap, ...]:
        return layout_maps(self.layout)

    def verify_types(self) -> None:
        for at, (map, allowed) in enumerate(zip(self.indexing_maps, self.subscripts, strict=True)):
            letters = "".join([self.layout[loop] for loop in map.positions if loop is not None])
            if allowed is not None and letters not in allowed.split():
                raise self.error(
                    f"indexing map #{at} is no valid transpose or broadcast: with the loops called "
                    f"'{self.layout[: map.dims]}' it gives '{letters}', which is none of {allowed}"
                )


_BATCHED_INPUTS = ("bmk bkm bk mk k", "bkn bnk bk kn k")


class Matmul(MatrixProductOp, name="linalg.matmul"):
    """Adds the product of two matrices to a third."""

    layout, subscripts = "mnk: m k, k n -> m n", ("mk km k", "kn nk k", None)


class BatchMatmul(MatrixProductOp, name="linalg.batch_matmul"):
    """Adds the product of each pair of matrices to a matrix of its own."""

    layout, subscripts = "bmnk: b m k, b k n -> b m n", (*_BATCHED_INPUTS, "bmn")


class BatchReduceMatmul(MatrixProductOp, name="linalg.batch_reduce_matmul"):
    """Adds the products of all pairs of matrices to one matrix."""

    layout, subscripts = "bmnk: b m k, b k n -> m n", (*_BATCHED_INPUTS, "mn")
