"""mlir-opt's reproducers: a module that holds, as a resource, the pipeline to run on it."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import Op, SymbolTable
from pyopt.ir.builtin.attributes import quote
from pyopt.pipeline.grammar import parse_pipeline
from pyopt.pipeline.runner import Step, flatten, pipeline_text
from pyopt.syntax import PrintOptions, Source, print_op
from pyopt.syntax.reader import Reader

_GROUP = "mlir_reproducer"


def reproducer_text(root: Op, steps: Sequence[Step], verify_each: bool, printing: PrintOptions) -> str:
    if not isinstance(root, SymbolTable):
        raise root.error("cannot hold the pipeline of a reproducer; put it in a module")
    pipeline = quote(pipeline_text(steps))
    settings = {"pipeline": pipeline, "disable_threading": "false", "verify_each": str(verify_each).lower()}
    others, root.external_resources = root.external_resources, {**root.external_resources, _GROUP: settings}
    text = print_op(root, PrintOptions(generic=printing.generic, debug_info=printing.debug_info))
    root.external_resources = others
    return text


def take_steps(root: Op) -> list[Step]:
    """Those of a reproducer, which then is an ordinary module."""
    others = dict(root.external_resources) if isinstance(root, SymbolTable) else {}
    pipeline = others.pop(_GROUP, {}).get("pipeline", "")
    if not isinstance(root, SymbolTable) or not pipeline.startswith('"'):
        root.warn(f"the input is no reproducer: it has no pipeline in a resource named {_GROUP}")
        return []
    root.external_resources = others
    return [*flatten(parse_pipeline(Reader(Source(pipeline)).parse_string()))]
