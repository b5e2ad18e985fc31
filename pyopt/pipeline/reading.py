"""Reads the pipeline language, in whole or in part. Only this module imports lark, and only when there is text."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lark import Lark


class PipelineError(Exception):
    """A mistake in a pipeline or in a pass's options; `text` and `column` say where, if that is known."""

    def __init__(self, message: str, text: str = "", column: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.text = text
        self.column = column

    def __str__(self) -> str:
        line = self.text.replace("\r", " ").replace("\n", " ")
        return f"{self.message}\n  {line}\n  {' ' * self.column}^" if line else self.message


@cache
def _parser() -> Lark:
    from lark import Lark

    return Lark.open("pipeline.lark", rel_to=__file__, parser="lalr", start=["pipeline", "options", "items"])


def read(rule: str, text: str) -> Any:
    """The tree of a rule of pipeline.lark."""
    from lark import UnexpectedInput

    try:
        return _parser().parse(text, rule)
    except UnexpectedInput as error:
        token, column = getattr(error, "token", None), error.pos_in_stream or 0
        if token is None or token.type != "$END":
            found = re.findall(r"(?s)[\w.$-]+|.", text[column:])[0]
            raise PipelineError(f"unexpected '{found}' in the {rule}", text, column) from None
        if brace := next((each for each in error.state.value_stack if each == "{"), None):
            raise PipelineError(
                "missing closing '}' after the options in the pipeline", text, brace.start_pos
            ) from None
        raise PipelineError("the pipeline ends too early; is a ')' or a pass missing?", text, len(text)) from None
