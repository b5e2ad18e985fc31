"""The structured op that spells everything out, and the `ins(...) outs(...)` syntax that the others share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from pyopt.dialects.linalg.structured import PARALLEL, IteratorType, Structured, indexed_shape
from pyopt.ir import (
    AFFINE_MAP,
    STRING,
    AffineMap,
    AnyShaped,
    ArrayAttr,
    ArrayOf,
    Attr,
    Attribute,
    Block,
    DenseArrayAttr,
    DictAttr,
    Enum,
    Op,
    Operands,
    OptionalAttr,
    RankedTensor,
    Results,
    StringAttr,
    Value,
    i32,
)
from pyopt.ir.declaration.spec import SEGMENT_SIZES
from pyopt.memo import cache
from pyopt.syntax import Parser, Printer

INDEXING_MAPS = ArrayOf(AFFINE_MAP)
ITERATOR_TYPES = ArrayOf(Enum("linalg.iterator_type", IteratorType))
# What stands in the dictionary before `ins`.
_TRAITS = ("doc", "indexing_maps", "iterator_types", "library_call")


def parse_ins_outs(p: Parser, attrs: dict[str, Attribute]) -> tuple[list[Value], list[Value]]:
    """`<{...}> {...} ins(...) outs(...)`, each part optional. The attributes are added to `attrs`."""

    def clause(keyword: str) -> list[Value]:
        return p.parse_enclosed("()", p.parse_typed_operands) if p.accept(keyword) else []

    if p.accept("<"):
        attrs.update(p.parse_attribute_of(DictAttr, "a dictionary").mapping)
        p.expect(">")
    attrs.update(p.parse_attr_dict())
    return clause("ins"), clause("outs")


def ins_outs_text(p: Printer, op: Structured) -> str:
    inputs, outputs = op.inputs, op.outputs
    text = f" ins({p.typed_values(inputs)})" if inputs else ""
    return f"{text} outs({p.typed_values(outputs)})" if outputs else text


class InsOutsOp(Structured):
    """A structured op with a list of inputs and a list of outputs."""

    ins = Operands()
    outs = Operands(AnyShaped)
    result_tensors = Results(RankedTensor)

    def init_positions(self) -> range:
        return range(self.attrs[SEGMENT_SIZES].expect(DenseArrayAttr).values[0], len(self.operands))

    @staticmethod
    def parse_operands(p: Parser, attrs: dict[str, Attribute]) -> list[Value]:
        inputs, outputs = parse_ins_outs(p, attrs)
        attrs[SEGMENT_SIZES] = DenseArrayAttr(i32, (len(inputs), len(outputs)))
        return inputs + outputs


@cache
def _iterators_from_strings(names: Attribute | None) -> Attribute | None:
    if not isinstance(names, ArrayAttr):
        return None
    words = [each.value if isinstance(each, StringAttr) else "" for each in names.elements]
    return ITERATOR_TYPES.wrap([*map(IteratorType, words)]) if set(words) <= set(IteratorType) else None


# The arrays are interned, and are asked for far more often than there are different ones.
_as_maps, _as_iterators = cache(INDEXING_MAPS.unwrap), cache(ITERATOR_TYPES.unwrap)


class Generic(InsOutsOp, name="linalg.generic"):
    """A structured op given by its indexing maps, its iterator types and its body."""

    maps = Attr(INDEXING_MAPS, "indexing_maps")
    iterators = Attr(ITERATOR_TYPES, "iterator_types")
    doc = OptionalAttr(STRING)
    library_call = OptionalAttr(STRING)

    @classmethod
    def elementwise(cls, inputs: Sequence[Value], outputs: Sequence[Value], **fields: Any) -> Self:
        """Visits each element of operands of one shape; scalars are broadcast."""
        rank = len(indexed_shape(outputs[0].type))
        maps = elementwise_maps([*inputs, *outputs], rank)
        return cls(inputs, outputs, maps=maps, iterators=(PARALLEL,) * rank, **fields)

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        return _as_iterators(self.attrs["iterator_types"].expect(ArrayAttr))

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return _as_maps(self.attrs["indexing_maps"].expect(ArrayAttr))

    def argument_names(self, block: Block) -> Sequence[str]:
        inits = self.init_positions()
        return ["in"] * inits.start + ["out"] * len(inits)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        start = p.pos
        attrs = dict(p.parse_attribute_of(DictAttr, "a dictionary").mapping)
        iterators = _iterators_from_strings(attrs.get("iterator_types"))
        if iterators is None:
            raise p.error('expected "iterator_types" array attribute, of "parallel" and "reduction"', start)
        attrs["iterator_types"] = iterators
        operands = cls.parse_operands(p, attrs)
        if p.accept("attrs"):
            p.expect("=")
            attrs.update(p.parse_attr_dict())
        body = p.parse_region()
        return cls.create(operands, p.parse_arrow_types(), attrs, (body,))

    def print(self, p: Printer) -> str:
        names = ", ".join([f'"{each}"' for each in self.iterator_types])
        traits = [
            f"{key} = [{names}]" if key == "iterator_types" else f"{key} = {p.attr(self.attrs[key])}"
            for key in _TRAITS
            if key in self.attrs
        ]
        others = p.attr_dict(self, _TRAITS, "attrs = ")
        text = f" {{{', '.join(traits)}}}{ins_outs_text(p, self)}{others}"
        return f"{text} {p.region(self.body)}{p.arrow_types(self.result_types)}"


def elementwise_maps(operands: Sequence[Value], rank: int) -> tuple[AffineMap, ...]:
    """The identity for each operand, apart from scalars and those of rank 0."""
    return tuple(
        [AffineMap.identity(rank) if indexed_shape(each.type) else AffineMap(rank, 0, ()) for each in operands]
    )
