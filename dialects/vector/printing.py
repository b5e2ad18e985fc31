"""The op with which a running program writes to standard output."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import STRING, Attr, Constraint, Effect, Enum, NumberType, Op, OptionalAttr, OptionalOperand, VectorType
from pyopt.ir.effects import OUTPUT

PUNCTUATION = Enum("vector.punctuation", ["no_punctuation", "newline", "comma", "open", "close"])


class Print(Op, name="vector.print"):
    """Writes a number, a vector or a string to standard output, then a punctuation mark."""

    source = OptionalOperand(Constraint("vector or number", lambda type: isinstance(type, VectorType | NumberType)))
    punctuation = Attr(PUNCTUATION, default="newline")
    text = OptionalAttr(STRING, "stringLiteral")
    syntax = "($source^ `:` type($source))? oilist(`str` $text | `punctuation` $punctuation) attr-dict"

    def effects(self) -> Sequence[Effect]:
        return [Effect("write", OUTPUT)]

    def verify_types(self) -> None:
        self.check(
            self.text is None or (self.source is None and self.punctuation == "newline"),
            "failed to verify that `source` or `punctuation` are not set when printing strings",
        )
