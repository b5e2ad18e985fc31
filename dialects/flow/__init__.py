"""The op of IREE's flow dialect with which host code launches a kernel. It is read and printed, but not run."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from pyopt.ir import (
    INDEX,
    AnyType,
    ArrayOf,
    Attr,
    InstanceOf,
    Op,
    Operands,
    RankedType,
    Results,
    SymbolRefAttr,
    SymbolTables,
    Type,
    Value,
    dialect,
    index,
)
from pyopt.syntax import Parser, Printer

dialect("flow").partial = True

_UNTIED = -1


def _dynamic_count(type: Type) -> int:
    return len(type.dynamic_dims) if isinstance(type, RankedType) else 0


class Dispatch(Op, name="flow.dispatch"):
    """Launches an exported kernel on tensors. A result that is tied to an argument takes its buffer."""

    workload = Operands(index)
    arguments = Operands(AnyType)
    argument_dims = Operands(index)
    result_dims = Operands(index)
    entry_points = Attr(ArrayOf(InstanceOf(SymbolRefAttr)).where("one symbol reference", lambda all: len(all) == 1))
    tied_operands = Attr(ArrayOf(INDEX))
    outputs = Results(AnyType)

    def export(self) -> Op | None:
        return SymbolTables().lookup(self, self.entry_points[0])

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def sized(type: Type, dims: list[Value]) -> Type:
            dims += p.resolve_all(p.parse_operands("{}"), index) if _dynamic_count(type) else []
            return type

        def result() -> tuple[int, Type]:
            if not p.at_operand():
                return _UNTIED, sized(p.parse_type(), result_dims)
            name = p.operand_name(p.parse_operand())
            if name not in names:
                raise p.error(f"a result can only be tied to an argument, and {name} is none")
            return names.index(name), sized(p.parse_type() if p.accept("as") else types[names.index(name)], result_dims)

        entry, argument_dims, result_dims = (
            p.parse_attribute_of(SymbolRefAttr, "a symbol"),
            list[Value](),
            list[Value](),
        )
        workload = p.resolve_all(p.parse_operands("[]"), index) if p.token == "[" else []
        operands, attrs = p.parse_operands("()"), p.parse_attr_dict()
        p.expect(":")
        types = p.parse_list("(", ")", lambda: sized(p.parse_type(), argument_dims))
        arguments, names = p.resolve_all(operands, types), [*map(p.operand_name, operands)]
        p.expect("->")
        results = p.parse_list("(", ")", result) if p.token == "(" else [result()]
        ties, outputs = [at for at, _ in results], [type for _, type in results]
        fields = workload, arguments, argument_dims, result_dims
        return cls(*fields, entry_points=[entry], tied_operands=ties, outputs=outputs, attrs=attrs)

    def print(self, p: Printer) -> str:
        def sizes(type: Type, dims: Iterator[Value]) -> str:
            return f"{{{p.values(islice(dims, _dynamic_count(type)))}}}" if _dynamic_count(type) else ""

        def result(at: int, type: Type) -> str:
            if at == _UNTIED:
                return p.attr(type)
            tied = self.arguments[at]
            return p.value(tied) + f" as {p.attr(type)}" * (tied.type is not type)

        argument_dims, result_dims = iter(self.argument_dims), iter(self.result_dims)
        inputs = ", ".join(p.attr(each.type) + sizes(each.type, argument_dims) for each in self.arguments)
        pairs = zip(self.tied_operands, self.result_types, strict=True)
        results = ", ".join(result(at, type) + sizes(type, result_dims) for at, type in pairs)
        head = f" {p.attr(self.entry_points[0])}" + f"[{p.values(self.workload)}]" * bool(self.workload)
        attrs = p.attr_dict(self, ("entry_points", "tied_operands", "operandSegmentSizes"))
        return f"{head}({p.values(self.arguments)}){attrs} : ({inputs}) -> " + (
            results if len(self.results) == 1 else f"({results})"
        )

    def verify(self) -> None:
        for values, dims in ((self.arguments, self.argument_dims), (self.outputs, self.result_dims)):
            count = sum(_dynamic_count(each.type) for each in values)
            self.check(len(dims) == count, "expects a size for each dynamic dimension")
        ties = self.tied_operands
        fits = len(ties) == len(self.results) and all(_UNTIED <= at < len(self.arguments) for at in ties)
        self.check(fits, "expects, for each result, the position of an argument or -1 in 'tied_operands'")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        self.check(symbols.lookup(self, self.entry_points[0]), f"has the undefined entry point {self.entry_points[0]}")
