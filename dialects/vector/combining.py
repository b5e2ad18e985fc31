"""Ops that combine elements arithmetically: reductions, scans and products."""

from __future__ import annotations

from typing import Any

from pyopt.dialects.arith.flags import FASTMATH_CLAUSE, FastMath
from pyopt.dialects.arith.reductions import REDUCTION_KINDS, combining_op
from pyopt.dialects.vector.common import (
    Dim,
    KeepsElementType,
    Maskable,
    NonZeroRankVector,
    dims_of,
    vector_of,
    vector_or_scalar,
)
from pyopt.ir import (
    AFFINE_MAP,
    BOOL,
    DENSE_I64S,
    I64,
    AnyFloat,
    AnyVector,
    ArrayAttr,
    ArrayOf,
    Attr,
    Attribute,
    Derived,
    DictAttr,
    Elementwise,
    Enum,
    IntegerType,
    IRError,
    Op,
    Operand,
    OptionalOperand,
    Pure,
    Result,
    StringAttr,
    Type,
    Value,
    VectorType,
    element_of,
    i1,
    require,
    same_as,
)
from pyopt.ir.interfaces.slices import without_dims
from pyopt.syntax import Parser, Printer

COMBINING_KIND = Enum("vector.kind", REDUCTION_KINDS)
ITERATOR_TYPE = Enum("vector.iterator_type", ["parallel", "reduction"])


def _verify_kind(op: Op, kind: str, element: Type) -> None:
    op.check(combining_op(kind, element), f"unsupported reduction type '{element}' for kind '{kind}'")


class Reduction(Pure, FastMath, Maskable, name="vector.reduction"):
    """Combines all the elements of a vector of rank 0 or 1, from the first to the last, starting with `acc`."""

    kind = Attr(COMBINING_KIND)
    source = Operand(AnyVector)
    acc = OptionalOperand(same_as("result"))
    result = Result(element_of(source))
    syntax = f"$kind `,` $source (`,` $acc^)? {FASTMATH_CLAUSE} attr-dict `:` type($source) `into` type($result)"

    def expected_mask_type(self) -> VectorType:
        return self.source.type.with_scalar(i1)

    def verify_types(self) -> None:
        self.check(self.source.type.rank <= 1, f"unsupported reduction rank: {self.source.type.rank}")
        _verify_kind(self, self.kind, self.result.type)


class MultiReduction(Pure, KeepsElementType, Maskable, name="vector.multi_reduction"):
    """Combines the elements along some dimensions, starting with `acc`."""

    kind = Attr(COMBINING_KIND)
    source = Operand(NonZeroRankVector)
    acc = Operand(same_as("result"))
    reduction_dims = Attr(DENSE_I64S)
    result = Result()
    syntax = "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($result)"

    def __init__(self, source: Value, acc: Value, **fields: Any) -> None:
        super().__init__(source, acc, **{"result": acc.type, **fields})

    def expected_mask_type(self) -> VectorType:
        return self.source.type.with_scalar(i1)

    def verify_types(self) -> None:
        source = self.source.type
        self.check(
            self.result.type is vector_or_scalar(without_dims(dims_of(source), self.reduction_dims), source.element),
            f"destination type '{self.result.type}' is incompatible with source type '{source}'",
        )


class Scan(Pure, name="vector.scan"):
    """The running combination along one dimension, and its last row. An exclusive scan starts with `initial_value`."""

    kind = Attr(COMBINING_KIND)
    source = Operand(NonZeroRankVector)
    initial_value = Operand(AnyVector)
    reduction_dim = Attr(I64)
    inclusive = Attr(BOOL)
    dest = Result(NonZeroRankVector, same_as(source))
    accumulated_value = Result(AnyVector, same_as(initial_value))
    syntax = "$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)"
    result_name = "dest", "accumulated_value"

    def verify_types(self) -> None:
        source, initial, dim = self.source.type, self.initial_value.type, self.reduction_dim
        self.check(0 <= dim < source.rank, f"reduction dimension {dim} has to be less than {source.rank}")
        self.check(
            initial.rank == source.rank - 1, f"initial value rank {initial.rank} has to be equal to {source.rank - 1}"
        )
        self.check(
            initial.shape == source.shape[:dim] + source.shape[dim + 1 :], "incompatible input/initial value shapes"
        )
        _verify_kind(self, self.kind, source.element)


class FMA(Pure, Elementwise, name="vector.fma"):
    """`lhs * rhs + acc` in each lane, rounded once."""

    folds_by_meaning = False  # as upstream
    lhs = Operand(AnyVector.of(AnyFloat))
    rhs = Operand(same_as(lhs))
    acc = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)"


def _outer_product_type(lhs: VectorType, rhs: Type) -> VectorType:
    return vector_of(dims_of(lhs)[:1] + dims_of(rhs)[:1], lhs.element)


class OuterProduct(Pure, Maskable, name="vector.outerproduct"):
    """Each element of `lhs` times each of `rhs`, which may be a scalar, combined with `acc`."""

    lhs = Operand(NonZeroRankVector)
    rhs = Operand()
    acc = OptionalOperand(NonZeroRankVector, same_as("result"))
    kind = Attr(COMBINING_KIND, default="add")
    result = Result(NonZeroRankVector, Derived(_outer_product_type, lhs, rhs))

    def expected_mask_type(self) -> VectorType:
        return self.result.type.with_scalar(i1)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        names, attrs = p.parse_operands(), p.parse_attr_dict()
        p.expect(":")
        lhs = p.parse_type()
        p.expect(",")
        rhs = p.parse_type()
        require(len(names) >= 2, "expected at least 2 operands")
        if not isinstance(lhs, VectorType) or not lhs.rank:
            raise IRError("expected vector type for operand #1")
        result = _outer_product_type(lhs, rhs)
        return cls.create(map(p.resolve, names, [lhs, rhs, result]), [result], attrs)

    def print(self, p: Printer) -> str:
        attrs = f" {p.dictionary({'kind': COMBINING_KIND.wrap(self.kind), **self.attrs})}" if self.acc else ""
        return f" {p.values(self.operands)}{attrs} : {p.types_of([self.lhs, self.rhs])}"

    def verify_types(self) -> None:
        lhs, rhs = self.lhs.type, self.rhs.type
        self.check(rhs.scalar is lhs.element, "failed to verify that rhs operand and result have same element type")
        self.check(lhs.rank == 1, "expected 1-d vector for operand #1")
        if isinstance(rhs, VectorType):
            self.check(rhs.rank == 1, "expected 1-d vector for operand #2")
            self.check(
                rhs.is_scalable or not lhs.is_scalable, "expected either both or only #2 operand dim to be scalable"
            )
        self.check(combining_op(self.kind, lhs.element), "unsupported outerproduct type")


class Contract(Pure, Maskable, name="vector.contract"):
    """A generalised matrix product: combines products of `lhs` and `rhs` into `acc`, as three indexing maps direct."""

    lhs = Operand(NonZeroRankVector)
    rhs = Operand(NonZeroRankVector)
    acc = Operand()
    indexing_maps = Attr(ArrayOf(AFFINE_MAP))
    iterator_types = Attr(ArrayOf(ITERATOR_TYPE))
    kind = Attr(COMBINING_KIND, default="add")
    result = Result(same_as(acc))

    def operand_iterators(self) -> list[list[int]]:
        """Those along which the dimensions of `lhs`, `rhs` and `acc` lie."""
        return [[at for at in each.positions if at is not None] for each in self.indexing_maps]

    def iteration_dims(self) -> list[Dim]:
        """The extent of each iterator."""
        found: dict[int | None, Dim] = {}
        for operand, indexing_map in zip(self.operands[:2], self.indexing_maps, strict=False):
            found.update(zip(indexing_map.positions, dims_of(operand.type), strict=True))
        return [found[at] for at in range(len(self.iterator_types))]

    def expected_mask_type(self) -> VectorType:
        return vector_of(self.iteration_dims(), i1)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        attrs = dict(p.parse_attribute_of(DictAttr, "a dictionary").mapping)
        names = p.parse_operands()
        require(len(names) == 3, "expected the operands lhs, rhs and acc")
        p.parse_attr_dict(attrs)
        p.expect(":")
        types = p.parse_types()
        p.expect("into")
        result = p.parse_type()
        require(len(types) >= 2, "expected the types of lhs and rhs")
        iterators = attrs.get("iterator_types")
        if not isinstance(iterators, ArrayAttr):
            raise IRError('expected "iterator_types" array attribute')
        attrs["iterator_types"] = ArrayAttr(tuple(map(_iterator_type, iterators.elements)))
        return cls.create(p.resolve_all(names, [*types[:2], result]), [result], attrs)

    def print(self, p: Printer) -> str:
        traits = {
            "indexing_maps": self.attrs["indexing_maps"],
            "iterator_types": ArrayAttr(tuple(map(StringAttr, self.iterator_types))),
            "kind": COMBINING_KIND.wrap(self.kind),
        }
        head = f" {p.dictionary(traits)} {p.values(self.operands)}{p.attr_dict(self, traits)}"
        return f"{head} : {p.types_of([self.lhs, self.rhs])} into {p.attr(self.result.type)}"

    def verify_types(self) -> None:
        element, maps = self.lhs.type.element, self.indexing_maps
        self.check(element is self.rhs.type.element, "failed to verify that lhs and rhs have same element type")
        self.check(not (isinstance(element, IntegerType) and element.sign), "only supports signless integer types")
        self.check(len(maps) == 3, "expected an indexing map for each vector operand")
        count = len(self.iterator_types)
        for at, (indexing_map, type) in enumerate(zip(maps, self.operand_types, strict=True)):
            expected, rank = f"expected indexing map {at} to", len(dims_of(type))
            self.check(not indexing_map.symbols, f"{expected} have no symbols")
            self.check(indexing_map.dims == count, f"{expected} have {count} number of inputs")
            self.check(len(indexing_map.results) == rank, f"{expected} have {rank} number of outputs")
            self.check(indexing_map.is_projected_permutation(), f"{expected} be a projected permutation of its inputs")
        self._verify_iterators()
        self.check(combining_op(self.kind, self.result.type.scalar), "unsupported contraction type")

    def _verify_iterators(self) -> None:
        lhs, rhs, acc = (
            dict(zip(indexing_map.positions, dims_of(type), strict=True))
            for indexing_map, type in zip(self.indexing_maps, self.operand_types, strict=True)
        )
        shared = {at: kind for at, kind in enumerate(self.iterator_types) if at in lhs and at in rhs}
        contracted = [at for at, kind in shared.items() if kind == "reduction"]
        self.check(contracted, "expected at least one contracting dimension pair")
        for at, kind in shared.items():
            role = "contracting" if kind == "reduction" else "batch"
            self.check(lhs[at].size == rhs[at].size, f"invalid {role} dimension map")
        dims = {**rhs, **lhs}
        self.check(
            len(dims) == len(self.iterator_types), "expected all dimensions to be either a LHS or a RHS dimension"
        )
        if len(contracted) == len(dims):
            self.check(not isinstance(self.acc.type, VectorType), "invalid accumulator/result vector shape")
        else:
            expected = vector_of([dims[at] for at in acc], self.acc.type.scalar)
            self.check(
                isinstance(self.acc.type, VectorType) and self.acc.type.shape == expected.shape,
                f"invalid accumulator/result vector shape, expected: '{expected}'",
            )


def _iterator_type(name: Attribute) -> Attribute:
    if not isinstance(name, StringAttr) or name.value not in ITERATOR_TYPE.cases:
        raise IRError(f"unexpected iterator_type ({name})")
    return ITERATOR_TYPE.wrap(name.value)
