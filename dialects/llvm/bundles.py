"""Operand bundles: tagged lists of further operands, written `["tag"(%a : i32)]`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.ir import DENSE_I32S, STRING, ArrayOf, Attr, Op, OptionalAttr, Value
from pyopt.ir.builtin.attributes import quote
from pyopt.syntax import Parser, Printer

Bundles = Sequence[tuple[str, Sequence[Value]]]


class Bundled(Op):
    """An op of this family declares `bundle_operands` as its last operands."""

    op_bundle_sizes = Attr(DENSE_I32S, default=())
    bundle_tags = OptionalAttr(ArrayOf(STRING), "op_bundle_tags")

    @property
    def bundles(self) -> list[tuple[str, list[Value]]]:
        remaining = iter(self.operands[len(self.operands) - sum(self.op_bundle_sizes) :])
        pairs = zip(self.bundle_tags or (), self.op_bundle_sizes, strict=True)
        return [(tag, [next(remaining) for _ in range(size)]) for tag, size in pairs]

    @staticmethod
    def bundle_fields(bundles: Bundles) -> dict[str, Any]:
        return {
            "bundle_operands": [value for _, values in bundles for value in values],
            "op_bundle_sizes": [len(values) for _, values in bundles],
            "bundle_tags": [tag for tag, _ in bundles] or None,
        }

    @staticmethod
    def parse_bundles(p: Parser) -> Bundles:
        def bundle() -> tuple[str, list[Value]]:
            return p.parse_string(), p.parse_enclosed("()", lambda: p.parse_typed_operands() if p.at_operand() else [])

        return p.parse_list("[", "]", bundle) if p.token == "[" else ()

    def bundles_text(self, p: Printer) -> str:
        listed = ", ".join(f"{quote(tag)}({p.typed_values(values) if values else ''})" for tag, values in self.bundles)
        return f" [{listed}]" if listed else ""

    def verify_types(self) -> None:
        sizes, operands = self.op_bundle_sizes, getattr(self, "bundle_operands")  # noqa: B009
        matches = len(self.bundle_tags or ()) == len(sizes) and sum(sizes) == len(operands)
        self.check(matches and min(sizes, default=0) >= 0, "needs a tag and a size for each operand bundle")
