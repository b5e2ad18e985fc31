"""What the Wave ops share: the `index` and `vector_shape` attributes, and the rules for compatible types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from pyopt.dialects.wave.expressions import ExprList, IndexMapping, IterSymbol, PlainSymbol
from pyopt.dialects.wave.mappings import Index, MappingOf, steps_of
from pyopt.dialects.wave.scopes import hyperparameters_of
from pyopt.dialects.wave.types import Tensor, element_type, length_of, shape_of, shape_text
from pyopt.ir import I64, ArrayAttr, ArrayOf, Attribute, AttrKind, InstanceOf, Op, OptionalAttr, Value
from pyopt.ir.builtin.attributes import name_text
from pyopt.syntax import AttrPrinter, Parser


class _DimKind(AttrKind[str]):
    """A `#wave.symbol`, written `@M`."""

    description = "#wave.symbol attribute"

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, PlainSymbol)

    def wrap(self, value: str) -> Attribute:
        return PlainSymbol(value)

    def unwrap(self, attr: PlainSymbol) -> str:
        return attr.name

    def parse(self, p: Parser) -> Attribute:
        return PlainSymbol(p.parse_symbol_name())

    def text(self, p: AttrPrinter, attr: PlainSymbol) -> str:
        return f"@{name_text(attr.name)}"


class _IndexesKind(ArrayOf[Index]):
    def parse(self, p: Parser) -> Attribute:
        if (p.token, p.peek()) != ("[", "{"):
            return p.parse_attribute()
        from pyopt.dialects.wave.legacy import parse_index

        return ArrayAttr(tuple(p.parse_list("[", "]", lambda: parse_index(p))))


DIM = _DimKind()
EXPR_LIST = InstanceOf(ExprList)
ONE_EXPR = EXPR_LIST.where("#wave.expr_list of one expression", lambda of: len(of.results) == 1 and not of.dims)
POSITIVE = I64.where("a positive 64-bit signless integer", lambda value: value > 0)
NON_NEGATIVE = I64.where("a non-negative 64-bit signless integer", lambda value: value >= 0)
# The end of most ops' syntax.
INDEXES = "(`index` $index^)? (`vector_shape` $vector_shape^)? attr-dict"
SIGNATURE = "`:` functional-type(operands, results)"


class WaveOp(Op):
    """`index` and `vector_shape` have one entry for each of the op's `slots`."""

    index = OptionalAttr(_IndexesKind(MappingOf(InstanceOf(IndexMapping))))
    vector_shape = OptionalAttr(ArrayOf(MappingOf(I64)))

    @property
    def slots(self) -> Sequence[Value]:
        return self.results

    def index_of(self, value: Value) -> Index | None:
        return self.index[self.slots.index(value)] if self.index else None

    @classmethod
    def parse(cls, p: Parser) -> Op:
        from pyopt.dialects.wave.legacy import upgrade_index

        return upgrade_index(super().parse(p))

    def _check_one(self, what: str, found: Iterable[object]) -> None:
        distinct = dict.fromkeys(found)
        if len(distinct) > 1:
            raise self.error(f"expects one {what}, but has {' and '.join(map(str, distinct))}")

    def check_shapes_agree(self, values: Iterable[Value]) -> None:
        self._check_one("shape", [shape_text(shape) for shape in map(shape_of, values) if shape is not None])

    def check_lengths_agree(self, values: Iterable[Value]) -> None:
        self._check_one("vector length", filter(None, map(length_of, values)))

    def check_elements_agree(self, values: Iterable[Value]) -> None:
        self._check_one("element type", map(element_type, values))

    def check_compatible(self, values: Sequence[Value]) -> None:
        self.check_elements_agree(values)
        self.check_shapes_agree(values)
        spaces = {value.type.space for value in values if isinstance(value.type, Tensor)}
        self._check_one("address space", sorted(spaces - {"unspecified"}))

    def verify(self) -> None:
        slots: Sequence[Any] | None
        for name, slots in (("index", self.index), ("vector_shape", self.vector_shape)):
            if slots is not None and len(slots) != len(self.slots):
                raise self.error(f"expects {len(self.slots)} mappings in '{name}', but has {len(slots)}")
        for index in self.index or ():
            self._verify_index(index)

    def _verify_index(self, index: Index) -> None:
        hyperparameters = hyperparameters_of(self)
        for dim, mapping in index.items():
            for symbol in mapping.symbols:
                if isinstance(symbol, IterSymbol) and not self.is_in_loop_over(symbol.name):
                    raise self.error(f"uses {symbol.spelling} outside a wave.iterate over {symbol.name}")
            for what, part in (("step", mapping.step), ("stride", mapping.stride)):
                number = part.value(hyperparameters.values) if part else None
                self.check(number is None or number > 0, f"expects a positive {what} along {dim}, but it is {number}")
        several = [dim for dim, step in steps_of(index, hyperparameters).items() if step not in (None, 1)]
        self.check(len(several) <= 1, f"may have a step above 1 along one dimension, but has {' and '.join(several)}")

    def is_in_loop_over(self, dim: str) -> bool:
        iterator = PlainSymbol(dim)
        return any(op.name == "wave.iterate" and op.attrs["iterator"] is iterator for op in self.ancestors())


class FixesLength(WaveOp):
    """May say how many elements of its one slot each thread holds."""

    elements_per_thread = OptionalAttr(POSITIVE)

    def check_length(self, dims: Sequence[str] | None) -> None:
        """The attribute, the vector's length and the index along `dims` must agree."""
        counts = {"elements_per_thread": self.elements_per_thread, "the vector's length": length_of(self.slots[0])}
        if self.index and dims is not None:
            steps = list(map(steps_of(self.index[0], hyperparameters_of(self)).get, dims))
            counts["the index's step"] = None if None in steps else max(filter(None, steps), default=1)
        given = {what: count for what, count in counts.items() if count is not None}
        if len(set(given.values())) > 1:
            raise self.error(f"disagrees with itself: {', '.join(f'{what} is {n}' for what, n in given.items())}")
