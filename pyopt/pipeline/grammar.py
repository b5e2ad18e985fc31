"""Reads a pipeline's text. Only this module imports lark."""

from __future__ import annotations

from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedInput

from pyopt.diagnostics import MAX_NESTING, did_you_mean
from pyopt.ir import registry
from pyopt.pipeline.options import PipelineError
from pyopt.pipeline.passes import Nested, Pass, find_pass, pass_class


@cache
def _parser() -> Lark:
    return Lark.open("pipeline.lark", rel_to=__file__, parser="lalr")


def parse_pipeline(text: str) -> list[Pass | Nested]:
    """The steps to run on the root module. `builtin.module(...)` around them all stands for that module."""
    text = text.replace("\r", " ").replace("\n", " ")
    if text.count("(") > MAX_NESTING:
        raise PipelineError(f"a pipeline may have at most {MAX_NESTING} nested lists")
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            raise PipelineError("the pipeline ends too early; is a ')' or a pass missing?", text, len(text)) from None
        column = error.pos_in_stream or 0
        problem = (
            "missing closing '}' after the options" if text[column] == "{" else f"unexpected '{token or text[column]}'"
        )
        raise PipelineError(f"{problem} in the pipeline", text, column) from None
    steps = _steps(tree.children[0], text)
    if len(steps) == 1 and isinstance(steps[0], Nested) and steps[0].anchor in ("builtin.module", "any"):
        return list(steps[0].steps)
    return steps


def _steps(tree: Any, text: str) -> list[Pass | Nested]:
    steps: list[Pass | Nested] = []
    for step in tree.children:
        name, *rest = step.children
        if step.data == "nested":
            _check_anchor(name, text)
            steps.append(Nested(str(name), _steps(rest[0], text)))
            continue
        column = name.start_pos
        try:
            found = pass_class(str(name))
            column = name.end_pos + 1 if not rest else rest[0].start_pos + 1
            steps.append(found.with_options(rest[0][1:-1] if rest else ""))
        except PipelineError as error:
            raise PipelineError(error.message, text, column + error.column) from None
    return steps


def _check_anchor(name: Token, text: str) -> None:
    op = registry.find_op(name)
    if name == "any" or (op is not None and op.is_isolated):
        return
    if op is not None:
        problem = f"passes cannot run on '{name}', which is not isolated from above"
    elif find_pass(name):
        problem = f"'{name}' is a pass; its options go in braces, as in {name}{{option=value}}"
    else:
        anchors = [each.name for each in registry.all_ops() if each.is_isolated]
        problem = f"'{name}' is not an op that passes can run on{did_you_mean(name, anchors)}"
    raise PipelineError(problem, text, name.start_pos or 0)
