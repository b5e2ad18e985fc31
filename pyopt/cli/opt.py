"""The `pyopt` command."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import click

import pyopt
from pyopt.cli import listings
from pyopt.cli.crash import FAILED, run_and_exit
from pyopt.cli.files import SPLIT_MARKER, encode, read_source, split_source, write_output
from pyopt.cli.flags import PIPELINE_FLAG, STEP_FLAG, LlvmStyleCommand, OptionalValue
from pyopt.cli.job import Job
from pyopt.memo import F
from pyopt.pipeline import Nested, Pass
from pyopt.pipeline.passes import pass_class
from pyopt.pipeline.runner import Step, flatten
from pyopt.syntax import PrintOptions


def _steps(flags: tuple[str, ...]) -> list[Step]:
    steps: list[Pass | Nested] = []
    for name, _, text in (flag.partition("=") for flag in flags):
        if name == PIPELINE_FLAG[2:]:
            from pyopt.pipeline.grammar import parse_pipeline

            steps += parse_pipeline(text)
        else:
            steps.append(pass_class(name).with_options(text))
    return list(flatten(steps))


def _flag(*names: str, help: str = "") -> Callable[[F], F]:
    return click.option(*names, is_flag=True, help=help, hidden=not help)


@click.command(
    "pyopt", cls=LlvmStyleCommand, context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110}
)
@click.argument("file", default="-")
@click.option("-o", "output", default="-", metavar="OUT", help="Write to OUT, which is replaced only on success.")
@click.option(
    PIPELINE_FLAG,
    metavar="TEXT",
    expose_value=False,
    help="Passes to run: 'builtin.module(func.func(a,b{x=1}),c)' or 'a,b'.",
)
@click.option(STEP_FLAG, "steps", multiple=True, hidden=True)
@click.option(
    "--split-input-file",
    cls=OptionalValue,
    bare_value=SPLIT_MARKER,
    metavar="[=MARKER]",
    help="Treat each part between '// -----' markers on its own.",
)
@click.option(
    "--verify-diagnostics",
    cls=OptionalValue,
    bare_value="all",
    type=click.Choice(["all", "only-expected"]),
    metavar="[=only-expected]",
    help="Check diagnostics against the expected-error comments.",
)
@click.option(
    "--verify-each",
    cls=OptionalValue,
    bare_value="true",
    type=bool,
    default=True,
    metavar="[=false]",
    help="Verify the IR after each pass (the default).",
)
@_flag("--allow-unregistered-dialect", help="Pass unknown ops, types and attributes through.")
@_flag("--mlir-print-op-generic", help="Print the generic form.")
@_flag("--mlir-print-local-scope", help="Print without aliases.")
@_flag("--mlir-print-debuginfo", help="Print locations.")
@click.option(
    "--mlir-elide-elementsattrs-if-larger",
    type=click.IntRange(min=0),
    metavar="N",
    help="Leave out constants of more than N elements.",
)
@_flag("--mlir-disable-threading")
@_flag("--list-passes", help="List the passes.")
@_flag("--show-dialects", help="List the dialects.")
@click.version_option(pyopt.__version__, message="%(prog)s %(version)s")
def command(file: str, output: str, steps: tuple[str, ...], **flags: Any) -> int:
    """Read MLIR from FILE or standard input, run passes on it, and print the result.

    Each pass is a flag, and they run in the order given: --cse --canonicalize='top-down=false'.
    """
    if flags["list_passes"] or flags["show_dialects"]:
        click.echo(listings.passes() if flags["list_passes"] else listings.dialects())
        return 0
    job = Job(
        steps=_steps(steps),
        printing=PrintOptions(
            generic=flags["mlir_print_op_generic"],
            local_scope=flags["mlir_print_local_scope"],
            debug_info=flags["mlir_print_debuginfo"],
            elide_elements_above=flags["mlir_elide_elementsattrs_if_larger"],
        ),
        allow_unregistered=flags["allow_unregistered_dialect"],
        verify_each=flags["verify_each"],
        verify_diagnostics=flags["verify_diagnostics"],
    )
    source, marker = read_source(file), flags["split_input_file"]
    outcomes = [job.process(chunk) for chunk in (split_source(source, marker) if marker else [source])]
    succeeded = all(outcome.succeeded for outcome in outcomes)
    if succeeded or output == "-":
        write_output(output, encode(f"{SPLIT_MARKER}\n".join(outcome.text for outcome in outcomes)))
    return 0 if succeeded else FAILED


def main() -> NoReturn:
    run_and_exit(command)
