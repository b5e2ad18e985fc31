"""Reads and writes that may permute, broadcast, and hang over the edge of a buffer or tensor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.vector.common import UNIT_DIM, Dim, Maskable, MaskVector, dims_of, row_bits, vector_of
from pyopt.dialects.vector.memory import AccessOp, TensorOrMemRef
from pyopt.ir import (
    AFFINE_MAP,
    BOOL,
    AffineDim,
    AffineMap,
    AnyVector,
    ArrayOf,
    Attr,
    Attribute,
    DestinationStyle,
    Effect,
    IRError,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    OptionalResult,
    RankedTensor,
    RankedType,
    Result,
    TensorType,
    Type,
    Value,
    VectorType,
    constant_int,
    i1,
    index,
    require,
)
from pyopt.syntax import OperandRef, Parser, Printer


def minor_identity(base: RankedType, vector: VectorType) -> AffineMap:
    """The default permutation map: the vector lies along the last dimensions."""
    if base.rank == 0 and vector.shape == (1,):
        return AffineMap.of(0, [0])
    rank = vector.rank - len(dims_of(base.element))
    require(0 <= rank <= base.rank, "expected a custom permutation_map when rank(source) != rank(destination)")
    return AffineMap.selecting(base.rank, range(base.rank - rank, base.rank))


def transfer_mask_type(vector: VectorType, permutation_map: AffineMap) -> VectorType:
    """A mask has the vector's dimensions that are not broadcast, in the order that they have in the source."""
    pairs = zip(permutation_map.positions, dims_of(vector), strict=False)
    along = sorted((position, dim) for position, dim in pairs if position is not None)
    return vector_of([dim for _, dim in along] or [UNIT_DIM], i1)


class TransferOp(AccessOp, Maskable):
    """Dimension i of the vector lies along the dimension of `base` that result i of `permutation_map` names.

    Where `in_bounds` is false for it, lanes may lie past the end, and are then left out.
    """

    mask: OptionalOperand[VectorType]
    permutation_map = Attr(AFFINE_MAP)
    in_bounds = Attr(ArrayOf(BOOL))

    @staticmethod
    def _with_defaults(base: RankedType, vector: VectorType, fields: dict[str, Any]) -> dict[str, Any]:
        permutation_map = fields.get("permutation_map") or minor_identity(base, vector)
        return {"in_bounds": [False] * len(permutation_map.results), **fields, "permutation_map": permutation_map}

    @property
    def is_minor_identity(self) -> bool:
        dims, positions = self.permutation_map.dims, self.permutation_map.positions
        return positions == tuple(range(dims - len(positions), dims))

    @property
    def has_broadcast(self) -> bool:
        return None in self.permutation_map.positions

    def expected_mask_type(self) -> VectorType:
        return transfer_mask_type(self.vector_type, self.permutation_map)

    @property
    def extents(self) -> list[Dim]:
        """How far it reaches along each dimension of its base."""
        along = dict(zip(self.permutation_map.positions, dims_of(self.vector_type), strict=False))
        return [along.get(at, UNIT_DIM) for at in range(self.base.type.rank)]

    def can_speculate(self) -> bool:
        """On a tensor, where constant indices show that each lane is inside or is left out."""
        checked = [at for at, is_in in zip(self.permutation_map.positions, self.in_bounds, strict=True) if not is_in]
        places = zip(map(constant_int, self.indices), self.extents, self.base.type.shape, strict=True)
        return isinstance(self.base.type, TensorType) and all(
            start is not None
            and start >= 0
            and (at in checked or (not dim.scalable and start + dim.size <= (size or 0)))
            for at, (start, dim, size) in enumerate(places)
        )

    @classmethod
    def _parse_tail(cls, p: Parser) -> tuple[OperandRef | None, dict[str, Attribute], Type, Type]:
        mask = p.parse_operand() if p.accept(",") else None
        attrs = p.parse_attr_dict()
        p.expect(":")
        start, types = p.pos, p.parse_types()
        if len(types) != 2:
            raise p.error("requires two types", start)
        return mask, attrs, types[0], types[1]

    @classmethod
    def _complete(
        cls, p: Parser, mask: OperandRef | None, attrs: dict[str, Attribute], base: Type, vector: Type
    ) -> dict[str, Any]:
        """The constructor's keyword arguments for what `_parse_tail` read."""
        if not TensorOrMemRef.accepts(base) or not isinstance(base, RankedType):
            raise IRError("requires memref or ranked tensor type")
        if not isinstance(vector, VectorType):
            raise IRError("requires vector type")
        given: dict[str, Attribute] = {key: attrs.pop(key) for key in ("permutation_map", "in_bounds") if key in attrs}
        require(isinstance(given.get("permutation_map", AffineMap.of(0, ())), AffineMap), "expected an affine map")
        fields = cls._with_defaults(base, vector, {**given, "attrs": attrs})
        if mask is not None:
            require(not dims_of(base.element), "does not support masks with vector element type")
            require(
                vector.rank == len(fields["permutation_map"].results),
                "expected the same rank for the vector and the results of the permutation map",
            )
            fields["mask"] = p.resolve(mask, transfer_mask_type(vector, fields["permutation_map"]))
        return fields

    def _attributes_text(self, p: Printer) -> str:
        implied = {"permutation_map": self.is_minor_identity, "in_bounds": not any(self.in_bounds)}
        mask = f", {p.value(self.mask)}" if self.mask else ""
        return mask + p.attr_dict(self, [key for key, is_implied in implied.items() if is_implied])

    def verify_types(self) -> None:
        base, vector, permutation_map = self.base.type, self.vector_type, self.permutation_map
        self.check("masked" not in self.attrs, "masked attribute has been removed. Use in_bounds instead.")
        inner_rank = len(dims_of(base.element))
        source_bits = row_bits(base.element)
        self.check(
            source_bits and row_bits(vector) % source_bits == 0,
            "requires the bitwidth of the minor 1-D vector to be an integral multiple of the bitwidth of the "
            "source element type",
        )
        self.check(inner_rank <= vector.rank, "requires source vector element and vector result ranks to match.")
        self.check(
            len(permutation_map.results) == vector.rank - inner_rank,
            "requires a permutation_map with result dims of the same rank as the vector type",
        )
        if isinstance(base.element, VectorType):
            self.check(self.mask is None, "does not support masks with vector element type")
        self.check(not permutation_map.symbols, "requires permutation_map without symbols")
        self.check(
            permutation_map.dims == base.rank,
            "requires a permutation_map with input dims of the same rank as the source type",
        )
        self.check(
            len(self.in_bounds) == len(permutation_map.results),
            "expects the in_bounds attr of same rank as permutation_map results",
        )
        self.check(
            all(isinstance(expr, AffineDim) or expr.constant == 0 for expr in permutation_map.results),
            "requires a projected permutation_map (at most one dim or the zero constant can appear in each result)",
        )
        used = [at for at in permutation_map.positions if at is not None]
        self.check(
            len(used) == len(set(used)),
            "requires a permutation_map that is a permutation (found one dim used more than once)",
        )
        if self.mask is not None:
            expected = self.expected_mask_type()
            self.check(
                self.mask.type is expected,
                f"inferred mask type ('{expected}') and mask operand type ('{self.mask.type}') don't match",
            )


class TransferRead(TransferOp, name="vector.transfer_read"):
    """Reads a vector from a buffer or tensor; lanes that are masked off or out of bounds hold `padding`."""

    base = Operand(TensorOrMemRef)
    indices = Operands(index)
    padding = Operand()
    mask = OptionalOperand(MaskVector)
    result = Result(AnyVector)
    takes_passthru = True

    def __init__(
        self,
        base: Value[Any],
        indices: Sequence[Value],
        padding: Value,
        mask: Value | None = None,
        *,
        result: VectorType,
        **fields: Any,
    ) -> None:
        super().__init__(base, indices, padding, mask, result=result, **self._with_defaults(base.type, result, fields))

    def effects(self) -> Sequence[Effect]:
        return () if isinstance(self.base.type, TensorType) else [Effect("read", self.base)]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        base, indices = p.parse_operand(), p.parse_operands("[]")
        p.expect(",")
        padding = p.parse_operand()
        mask, attrs, base_type, vector = cls._parse_tail(p)
        fields = cls._complete(p, mask, attrs, base_type, vector)
        operands = p.resolve(base, base_type), p.resolve_all(indices, index), p.resolve(padding, base_type.scalar)
        return cls(*operands, result=vector.expect(VectorType), **fields)

    def print(self, p: Printer) -> str:
        operands = f"{p.value(self.base)}[{p.values(self.indices)}], {p.value(self.padding)}"
        return f" {operands}{self._attributes_text(p)} : {p.types_of([self.base, self.result])}"

    def verify_types(self) -> None:
        self.check(
            self.padding.type is self.base.type.element, "requires formal padding and source of the same elemental type"
        )


class TransferWrite(TransferOp, DestinationStyle, name="vector.transfer_write"):
    """Writes a vector to a buffer, or to a copy of a tensor, apart from lanes that are masked off or out of bounds."""

    value = Operand(AnyVector)
    base = Operand(TensorOrMemRef)
    indices = Operands(index)
    mask = OptionalOperand(MaskVector)
    output = OptionalResult(RankedTensor)

    def __init__(
        self, value: Value[Any], base: Value[Any], indices: Sequence[Value], mask: Value | None = None, **fields: Any
    ) -> None:
        fields.setdefault("output", base.type if isinstance(base.type, TensorType) else None)
        super().__init__(value, base, indices, mask, **self._with_defaults(base.type, value.type, fields))

    def effects(self) -> Sequence[Effect]:
        return () if isinstance(self.base.type, TensorType) else [Effect("write", self.base)]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        value = p.parse_operand()
        p.expect(",")
        base, indices = p.parse_operand(), p.parse_operands("[]")
        mask, attrs, vector, base_type = cls._parse_tail(p)
        fields = cls._complete(p, mask, attrs, base_type, vector)
        return cls(p.resolve(value, vector), p.resolve(base, base_type), p.resolve_all(indices, index), **fields)

    def print(self, p: Printer) -> str:
        operands = f"{p.value(self.value)}, {p.value(self.base)}[{p.values(self.indices)}]"
        return f" {operands}{self._attributes_text(p)} : {p.types_of([self.value, self.base])}"

    def verify_types(self) -> None:
        self.check(not self.has_broadcast, "should not have broadcast dimensions")
