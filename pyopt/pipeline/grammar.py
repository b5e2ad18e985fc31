"""Turns a pipeline's text into passes."""

from __future__ import annotations

from typing import Any

from pyopt.diagnostics import MAX_NESTING, did_you_mean
from pyopt.ir import registry
from pyopt.ir.interfaces.traits import TopLevel
from pyopt.pipeline.passes import Nested, Pass, find_pass, pass_class
from pyopt.pipeline.reading import PipelineError, read


def parse_pipeline(text: str) -> list[Pass | Nested]:
    """The steps to run on the root module. Its op's name around them all stands for that module."""
    if text.count("(") > MAX_NESTING:
        raise PipelineError(f"a pipeline may have at most {MAX_NESTING} nested lists")
    steps = _steps(read("pipeline", text), text) if text else []
    match steps:
        case [Nested(anchor, inner)] if anchor in (registry.builtin_op(TopLevel).name, "any"):
            return list(inner)
    return steps


def _steps(pipeline: Any, text: str) -> list[Pass | Nested]:
    steps: list[Pass | Nested] = []
    for step in pipeline.children[0].children:
        name, *rest = step.children
        if step.data == "nested":
            _check_anchor(name, text)
            steps.append(Nested(str(name), _steps(rest[0], text)))
            continue
        try:
            found = pass_class(str(name))
        except PipelineError as error:
            raise PipelineError(error.message, text, name.start_pos) from None
        steps.append(found.with_settings(rest[0].children if rest else (), text))
    return steps


def _check_anchor(name: Any, text: str) -> None:
    op = registry.find_op(name)
    if name == "any" or (op is not None and op.is_isolated):
        return
    if op is not None:
        problem = f"passes cannot run on '{name}', which is not isolated from above"
    elif registry.is_upstream(prefix := name.partition(".")[0]) and not registry.find_dialect(prefix):
        problem = f"'{prefix}' is a dialect of MLIR that pyopt lacks"
    elif find_pass(name):
        problem = f"'{name}' is a pass; its options go in braces, as in {name}{{option=value}}"
    else:
        anchors = [each.name for each in registry.all_ops() if each.is_isolated]
        problem = f"'{name}' is not an op that passes can run on{did_you_mean(name, anchors)}"
    raise PipelineError(problem, text, name.start_pos)
