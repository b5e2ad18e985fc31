"""Writes the body of a function: numbers its values, and turns block arguments into phis."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from pyopt.dialects.llvm.export.constants import INLINE, inline_text
from pyopt.dialects.llvm.export.hints import HINTS, metadata_text
from pyopt.dialects.llvm.export.names import Names
from pyopt.ir import Block, Branch, IRError, Op, Region, Value
from pyopt.ir.dominance import reverse_postorder
from pyopt.ir.registry import OpTable

# A rule gives an op's instruction, without the name of its result. An op with no result may have several.
# A symbol that has a rule is left to the rules of the ops that use it.
export: OpTable[Callable[[Any, BodyWriter], str]] = OpTable("export")


def unwritable(op: Op) -> IRError:
    return op.error("cannot be written as LLVM IR")


class BodyWriter:
    def __init__(self, names: Names, body: Region) -> None:
        self.names, self.type = names, names.type
        reached = set(reverse_postorder(body))
        self._blocks = [block for block in body.blocks if block in reached]
        self._texts: dict[Value, str] = {}
        self._labels: dict[Block, str] = {}
        # For each block, the label that each edge comes from and the values that it passes.
        self._incoming: dict[Block, list[tuple[str, list[Value]]]] = defaultdict(list)
        self._detours: list[str] = []
        self._slots: list[str] = []
        # What a nested region takes from outside, apart from constants. Its function must give these their names.
        self.captured: list[Value] = []
        for value in () if body.parent and body.parent.is_isolated else body.captured_values():
            if isinstance(value.op, INLINE):
                self._texts[value] = inline_text(names, value.op)
            else:
                self._texts[value] = f"%outer{len(self.captured)}"
                self.captured.append(value)
        self._number()

    def _number(self) -> None:
        numbers = map("%{}".format, count())
        self._texts.update(zip(self._blocks[0].args, numbers, strict=False))
        for block in self._blocks:
            self._labels[block] = next(numbers)
            self._texts.update(zip(() if block.is_entry else block.args, numbers, strict=False))
            for op in block.ops:
                if isinstance(op, INLINE):
                    self._texts[op.results[0]] = self._located(op, lambda op, _: inline_text(self.names, op))
                else:
                    self._texts.update(zip(op.results, numbers, strict=False))

    def _located(self, op: Op, rule: Callable[[Op, BodyWriter], str]) -> str:
        try:
            return rule(op, self)
        except IRError as error:
            raise error.locate(op.loc, f"'{op.name}' op ") from None

    def value(self, value: Value) -> str:
        return self._texts[value]

    def typed(self, value: Value) -> str:
        return f"{self.type(value.type)} {self._texts[value]}"

    def operands(self, values: Iterable[Value]) -> str:
        return ", ".join([self.typed(value) for value in values])

    def slot(self, type: str) -> str:
        """A pointer to stack that is taken once, at the start of the function."""
        name = f"%slot{len(self._slots)}"
        self._slots.append(f"  {name} = alloca {type}")
        return name

    def edge(self, op: Branch, at: int) -> str:
        """The label to go to. A phi tells edges apart only by their blocks, so a second edge gets one of its own."""
        target, source = op.successors[at], self._labels[op.block]
        label, incoming = self._labels[target], self._incoming[target]
        if target.args and target in op.successors[:at]:
            source = f"%edge{len(self._detours)}"
            self._detours.append(f"\n{source[1:]}:\n  br label {label}")
            label = source
        incoming.append((source, op.successor_operands(at)))
        return f"label {label}"

    def _instruction(self, op: Op) -> str:
        rule = export.get(type(op))
        if rule is None:
            raise unwritable(op)
        text = self._located(op, rule)
        if not HINTS.keys().isdisjoint(op.attrs):
            text += self._located(op, lambda op, _: metadata_text(self.names, op))
        return f"  {self._texts[op.results[0]]} = {text}" if op.results else f"  {text}"

    def lines(self) -> list[str]:
        bodies = [[self._instruction(op) for op in block.ops if not isinstance(op, INLINE)] for block in self._blocks]
        lines = self._slots + bodies[0]
        for block, body in zip(self._blocks[1:], bodies[1:], strict=True):
            lines.append(f"\n{self._labels[block][1:]}:")
            for at, argument in enumerate(block.args):
                edges = [f"[ {self._texts[values[at]]}, {label} ]" for label, values in self._incoming[block]]
                lines.append(f"  {self._texts[argument]} = phi {self.type(argument.type)} {', '.join(edges)}")
            lines += body
        return lines + self._detours
