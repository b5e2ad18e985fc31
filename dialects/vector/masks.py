"""Ops that make a mask, and the op that applies one."""

from __future__ import annotations

from pyopt.dialects.vector.common import Maskable, MaskVector, dims_of
from pyopt.ir import (
    DENSE_I64S,
    AnyVector,
    Attr,
    Block,
    Body,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Pure,
    RecursiveEffects,
    Region,
    Result,
    Results,
    Value,
    VectorType,
    YieldLike,
    i1,
    index,
)
from pyopt.syntax import Parser, Printer


class ConstantMask(Pure, name="vector.constant_mask"):
    """A mask that is true in a box of constant sizes at the origin."""

    sizes = Attr(DENSE_I64S, "mask_dim_sizes")
    result = Result(AnyVector.of(i1))
    syntax = "$sizes attr-dict `:` type($result)"

    def verify_types(self) -> None:
        sizes, dims = self.sizes, dims_of(self.result.type)
        if not dims:
            self.check(len(sizes) == 1, "array attr must have length 1 for 0-D vectors")
            self.check(sizes[0] in (0, 1), "mask dim size must be either 0 or 1 for 0-D vectors")
            return
        self.check(len(sizes) == len(dims), "must specify array attr of size equal vector result rank")
        for size, dim in zip(sizes, dims, strict=True):
            self.check(0 <= size <= dim.size, "array attr of size out of bounds of vector result dimension size")
            self.check(
                not dim.scalable or size in (0, dim.size), "only supports 'none set' or 'all set' scalable dimensions"
            )
        self.check(
            all(sizes) or not any(sizes),
            "expected all mask dim sizes to be zeros, as a result of conjunction with zero mask dim",
        )


class CreateMask(Pure, name="vector.create_mask"):
    """A mask that is true in a box at the origin, whose sizes are clamped to those of the vector."""

    sizes = Operands(index)
    result = Result(AnyVector.of(i1))
    syntax = "$sizes attr-dict `:` type($result)"

    def verify_types(self) -> None:
        rank = self.result.type.rank
        wanted = "an operand for each result vector dimension" if rank else "exactly one operand for 0-D create_mask"
        self.check(len(self.operands) == max(rank, 1), f"must specify {wanted}")


class Yield(YieldLike, name="vector.yield"):
    """Gives the results of a `vector.mask`."""


class Mask(RecursiveEffects, name="vector.mask"):
    """Runs one op on only the lanes where a mask is true; the others hold `passthru`, or are undefined."""

    mask = Operand(MaskVector)
    passthru = OptionalOperand()
    outputs = Results()
    body = Body("vector.yield")

    @classmethod
    def around(cls, op: Op, mask: Value) -> Mask:
        """Takes an op that is in no block yet."""
        body = Region.of([])
        body.block.insert(op)
        body.block.insert(Yield(op.results))
        return cls(mask, outputs=op.result_types, body=body)

    @property
    def masked_op(self) -> Op | None:
        first = self.body.blocks[0].first
        return None if isinstance(first, Yield) else first

    def can_speculate(self) -> bool:
        return False

    @classmethod
    def parse(cls, p: Parser) -> Op:
        mask = p.parse_operand()
        passthru = [p.parse_operand()] if p.accept(",") else []
        start, body = p.location(), p.parse_region()
        block = body.blocks[0] if body.blocks else body.insert(Block())
        if not isinstance(block.last, Yield):
            block.insert(Yield(block.last.results if block.last else (), loc=start))
        attrs = p.parse_attr_dict()
        p.expect(":")
        operands = [p.resolve(mask, p.parse_type())]
        results = p.parse_arrow_types()
        if passthru and not results:
            raise p.error("expects a result if passthru operand is provided", passthru[0])
        operands += [p.resolve(each, results[0]) for each in passthru]
        return cls.create(operands, results, attrs, [body])

    def print(self, p: Printer) -> str:
        inner = self.body.blocks[0].first
        assert inner is not None
        # mlir-opt writes the inner op with no results, and on the same line.
        text = f"{inner.name}{inner.print(p)}"
        results = p.arrow_types(self.result_types)
        return f" {p.values(self.operands)} {{ {text} }}{p.attr_dict(self)} : {p.attr(self.mask.type)}{results}"

    def verify_regions(self) -> None:
        block = self.body.blocks[0]
        self.check(not block.args, "region should have no arguments")
        self.check(len(block.ops) <= 2, "expects only one operation to mask")
        yielded = block.terminator.operands
        self.check(isinstance(block.terminator, Yield), "expects a terminator within the mask region")
        self.check(len(yielded) == len(self.results), "expects number of results to match mask region yielded values")
        inner = self.masked_op
        if inner is None:
            return
        if not isinstance(inner, Maskable):
            raise self.error("expects a MaskableOpInterface within the mask region")
        self.check(
            len(inner.results) == len(self.results),
            "expects number of results to match maskable operation number of results",
        )
        self.check(
            yielded == [*inner.results],
            "expects all the results from the MaskableOpInterface to match all the values returned by the terminator",
        )
        self.check(
            inner.result_types == self.result_types, "expects result type to match maskable operation result type"
        )
        self.check(
            sum(isinstance(type, VectorType) for type in inner.result_types) <= 1,
            "multiple vector results not supported",
        )
        expected = inner.expected_mask_type()
        self.check(self.mask.type is expected, f"expects a '{expected}' mask for the maskable operation")
        if self.passthru is not None:
            self.check(inner.takes_passthru, "doesn't expect a passthru argument for this maskable operation")
            self.check([self.passthru.type] == self.result_types, "expects passthru type to match result type")
