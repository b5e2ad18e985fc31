"""What `pyopt` says about its passes and dialects."""

from __future__ import annotations

import inspect
import textwrap

from pyopt.api import parse, run_passes, to_text
from pyopt.ir import handling_diagnostics, registry
from pyopt.pipeline import Pass, Pipeline
from pyopt.pipeline.passes import all_passes, pass_aliases
from pyopt.pipeline.runner import flatten


def description(documented: type) -> str:
    return inspect.cleandoc(documented.__doc__ or "")


def summary(documented: type) -> str:
    """The first paragraph of a docstring, on one line."""
    return " ".join(description(documented).partition("\n\n")[0].split())


def passes() -> str:
    listed = all_passes()
    width = max(len(each.name) for each in listed)
    return "\n".join(f"--{each.name:<{width}}  {summary(each)}" for each in listed)


def dialects() -> str:
    return f"Available Dialects: {','.join(registry.dialect_names())}"


def aliases_of(found: type[Pass]) -> list[str]:
    return [alias for alias, name in pass_aliases().items() if name == found.name]


def pass_help(found: type[Pass]) -> str:
    """Its description, its options, and its example with what it really makes of that."""
    parts = [
        ", ".join(f"--{name}" for name in [found.name, *aliases_of(found)]),
        textwrap.indent(description(found), "  "),
    ]
    if found.anchor:
        parts.append(f"It runs on each {found.anchor}.")
    if issubclass(found, Pipeline):
        parts.append(textwrap.fill(f"It runs: {', '.join(map(str, flatten([found()])))}", 100, break_on_hyphens=False))
    if found.options:
        lines = [f"Options, as --{found.name}='name=value ...':"]
        for option in found.options.values():
            lines.append(f"  {option.name} ({option.kind}; default {option.write(option.default) or 'empty'})")
            lines.append(textwrap.fill(option.help, 100, initial_indent=" " * 6, subsequent_indent=" " * 6))
        parts.append("\n".join(lines))
    if found.example:
        example = inspect.cleandoc(found.example)
        with handling_diagnostics(lambda diagnostic: None):
            result = to_text(run_passes(parse(example, allow_unregistered=True), [found()]))
        parts += [f"Example:\n{textwrap.indent(example, '  ')}", f"becomes:\n{textwrap.indent(result.rstrip(), '  ')}"]
    return "\n\n".join(filter(None, parts))
