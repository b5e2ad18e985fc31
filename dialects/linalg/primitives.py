"""Map, reduce, transpose and broadcast: structured ops of any rank, whose results follow from their outputs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

from pyopt.dialects.linalg.generic import elementwise_maps, ins_outs_text, parse_ins_outs
from pyopt.dialects.linalg.structured import PARALLEL, REDUCTION, IteratorType, Structured, Yield, indexed_shape
from pyopt.ir import (
    DENSE_I64S,
    AffineMap,
    AnyTensor,
    Attr,
    Attribute,
    Block,
    Op,
    Operand,
    Operands,
    RankedMemRef,
    RankedTensor,
    Region,
    Results,
    Size,
    TensorType,
    Value,
)
from pyopt.ir.builtin.layouts import size_text
from pyopt.ir.interfaces.slices import without_dims
from pyopt.ir.registry import find_op
from pyopt.syntax import Parser, Printer

_TensorOrMemRef = RankedMemRef | RankedTensor


def is_permutation(positions: Sequence[int]) -> bool:
    return sorted(positions) == list(range(len(positions)))


def inverse_permutation(permutation: Sequence[int]) -> list[int]:
    return sorted(range(len(permutation)), key=permutation.__getitem__)


def _shape_text(shape: Sequence[Size]) -> str:
    return f"({', '.join(map(size_text, shape))})"


class _Primitive(Structured):
    result_tensors = Results(AnyTensor)
    # The list of dimensions that follows `outs(...)`, if it has one.
    list_name: ClassVar[str] = ""

    @classmethod
    def parse(cls, p: Parser) -> Op:
        loc, attrs = p.location(p.pos - 1), dict[str, Attribute]()
        inputs, outputs = parse_ins_outs(p, attrs)
        if cls.list_name:
            p.expect(cls.list_name, "=")
            attrs[cls.list_name] = DENSE_I64S.parse(p)
        attrs.update(p.parse_attr_dict())
        results = [each.type for each in outputs if isinstance(each.type, TensorType)]
        op = cls.create(inputs + outputs, results, attrs, (Region(),), loc=loc)
        wanted = len(op.init_positions())
        op.check(outputs and len(outputs) == wanted, f"expected {wanted or 1} output(s), but found {len(outputs)}")
        op.add_body()
        return op

    def print(self, p: Printer) -> str:
        listed = f" {self.list_name} = {list(getattr(self, self.list_name))} " if self.list_name else ""
        return f"{ins_outs_text(p, self)}{listed}{p.attr_dict(self, (self.list_name,))}"


class _WithBody(_Primitive):
    """A body that is just one op on the arguments is written as that op's name: `{ arith.addf }`."""

    def short_form_operands(self) -> list[Value]:
        raise NotImplementedError

    def argument_names(self, block: Block) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["init"] * len(self.outputs)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        if not p.accept("{"):
            op = super().parse(p)
            op.regions[0].block.erase()
            for block in [*p.parse_region(p.parse_list("(", ")", p.parse_argument)).blocks]:
                op.regions[0].insert(block)
            return op
        name = p.parse_keyword()
        kind, attrs = find_op(name), p.parse_attr_dict()
        if kind is None:
            raise p.error(f"custom op '{name}' is unknown")
        p.expect("}")
        op = super().parse(p)
        assert isinstance(op, _WithBody)
        block = op.body.block
        only = kind.create(op.short_form_operands(), block.arg_types[-1:], attrs, loc=op.loc)
        block.insert(only)
        block.insert(Yield.create(only.results, loc=op.loc))
        return op

    def _only_op(self) -> Op | None:
        first, *rest = self.body.block.ops
        is_short = len(rest) == 1 and len(first.results) == 1 and rest[0].operands == [*first.results]
        return first if is_short and not first.regions and first.operands == self.short_form_operands() != [] else None

    def print(self, p: Printer) -> str:
        if only := self._only_op():
            fields = only.spec.attributes.items()
            defaults = {key: field.default for key, field in fields if field.default and field.shown}
            attrs = defaults | only.attrs
            if attrs.get("fastmath") is defaults.get("fastmath"):
                attrs.pop("fastmath", None)
            return f" {{ {only.name}{f' {p.dictionary(attrs)}' if attrs else ''} }}{super().print(p)}"
        head, outer = super().print(p), p.newline
        p.newline += "  "
        arguments = ", ".join([p.argument(arg) for arg in self.body.args])
        text = f"{head}{p.newline}({arguments}) {p.region(self.body, entry_args=False)}"
        p.newline = outer
        return text


class Map(_WithBody, name="linalg.map"):
    """Applies its body at each element of operands of one shape."""

    ins = Operands(_TensorOrMemRef)
    init = Operand(_TensorOrMemRef)
    result_name = "mapped"

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return elementwise_maps(self.operands, self.loop_count)

    def short_form_operands(self) -> list[Value]:
        return self.body.args[:-1]

    def verify_definition(self) -> None:
        *inputs, output = map(indexed_shape, self.operand_types)
        for shape in inputs:
            if shape != output:
                raise self.error(
                    f"expected shape of input {_shape_text(shape)} to match shape of output {_shape_text(output)}"
                )


class Reduce(_WithBody, name="linalg.reduce"):
    """Combines the elements of each input along `dimensions` into its output."""

    ins_and_outs = Operands(_TensorOrMemRef)
    dimensions = Attr(
        DENSE_I64S.where(
            "i64 dense array attribute should be in increasing order",
            lambda dims: all(a < b for a, b in pairwise(dims)),
        )
    )
    result_name, list_name = "reduced", "dimensions"

    def init_positions(self) -> range:
        return range(len(self.operands) // 2, len(self.operands))

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        rank, reduced = len(indexed_shape(self.operands[0].type)), self.dimensions
        return tuple([REDUCTION if dim in reduced else PARALLEL for dim in range(rank)])

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        rank, count = self.loop_count, len(self.operands) // 2
        return (AffineMap.identity(rank),) * count + (_without(rank, self.dimensions),) * count

    def short_form_operands(self) -> list[Value]:
        return self.body.args[1:] + self.body.args[:1]

    def verify_definition(self) -> None:
        inputs, outputs = ([indexed_shape(each.type) for each in group] for group in (self.inputs, self.outputs))
        self.check(inputs and len(inputs) == len(outputs), "expected equal number of inputs and outputs")
        self.check(len(set(inputs)) == 1, "expects all inputs to have the same shapes")
        self.check(len(set(outputs)) == 1, "expects all outputs to have the same shapes")
        rank = len(inputs[0])
        self.check(
            all(0 <= dim < rank for dim in self.dimensions),
            f"dimensions for reduction should be in the range [0, {rank - 1}].",
        )
        kept = tuple(without_dims(inputs[0], self.dimensions))
        self.check(
            kept == outputs[0],
            f"init dimensions {_shape_text(outputs[0])} doesn't match input dimensions after reduction "
            + _shape_text(kept),
        )


def _without(rank: int, dropped: Sequence[int]) -> AffineMap:
    return AffineMap.selecting(rank, without_dims(range(rank), dropped))


class _Rearrangement(_Primitive):
    input = Operand(_TensorOrMemRef)
    init = Operand(_TensorOrMemRef)

    def add_body(self) -> None:
        super().add_body()
        self.body.block.insert(Yield.create(self.body.args[:1], loc=self.loc))


class Transpose(_Rearrangement, name="linalg.transpose"):
    """Reorders dimensions: the output's dimension `i` is the input's `permutation[i]`."""

    permutation = Attr(DENSE_I64S)
    result_name, list_name = "transposed", "permutation"

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        rank = self.loop_count
        return AffineMap.selecting(rank, inverse_permutation(self.permutation)), AffineMap.identity(rank)

    def verify_definition(self) -> None:
        permutation, (source, target) = self.permutation, map(indexed_shape, self.operand_types)
        self.check(is_permutation(permutation), "permutation is not valid")
        self.check(len(source) == len(target), f"input rank {len(source)} does not match init rank {len(target)}")
        self.check(
            len(permutation) == len(source),
            f"size of permutation {len(permutation)} does not match the argument rank {len(source)}",
        )
        for dim, origin in enumerate(permutation):
            self.check(
                target[dim] == source[origin],
                f"dim(result, {dim}) = {size_text(target[dim])} doesn't match "
                f"dim(input, permutation[{dim}]) = {size_text(source[origin])}",
            )


class Broadcast(_Rearrangement, name="linalg.broadcast"):
    """Repeats the input along the output's `dimensions`."""

    dimensions = Attr(DENSE_I64S)
    result_name, list_name = "broadcasted", "dimensions"

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return _without(self.loop_count, self.dimensions), AffineMap.identity(self.loop_count)

    def verify_definition(self) -> None:
        added, (source, target) = self.dimensions, map(indexed_shape, self.operand_types)
        self.check(
            len(source) + len(added) == len(target),
            "input rank plus added dimensions does not match init rank. "
            f"input rank: {len(source)}, dimensions size: {len(added)}, init rank: {len(target)}",
        )
        for at, dim in enumerate(added):
            self.check(
                0 <= dim < len(target),
                f"dimension {at} is out of range. expected range: [0, {len(target) - 1}], got: {dim}",
            )
        self.check(len(set(added)) == len(added), "dimensions must be distinct")
        for origin, dim in enumerate(dim for dim in range(len(target)) if dim not in added):
            self.check(
                source[origin] == target[dim],
                f"input dim {origin} should match init dim {dim}. "
                f"input: {size_text(source[origin])}, init: {size_text(target[dim])}",
            )
