"""The `pyopt` command."""

from __future__ import annotations

import sys

from click import UsageError

from pyopt.bytecode import VERSION
from pyopt.cli.check_flags import CHECK_FLAGS, check_flags_given
from pyopt.cli.crash import FAILED
from pyopt.cli.files import SPLIT_MARKER, write_line, write_output
from pyopt.cli.flags import PIPELINE_FLAG, Command, Flag, RareFlag, Values, at_least, boolean, one_of
from pyopt.cli.job import Job, Outcome, Reproducing
from pyopt.cli.report import LEVELS, DiagnosticOptions
from pyopt.cli.terminal import Progress, highlighted, is_colour_terminal
from pyopt.pipeline import Nested, Pass
from pyopt.pipeline.grammar import parse_pipeline
from pyopt.pipeline.passes import pass_class
from pyopt.pipeline.runner import Instrument, Step, flatten, pipeline_text
from pyopt.plugins import has_plugins
from pyopt.syntax import PrintOptions, Source

_WATCHING = ("mlir_print_ir_", "print_ir_diff", "trace_patterns", "mlir_timing")


def _diagnostics_mode(text: str) -> str | None:
    return text if text in ("all", "only-expected") else "all" if boolean(text) else None


def _limit(text: str) -> int:
    return -1 if text == "-1" else at_least(0)(text)


FLAGS = (
    Flag("-o", "Write to OUT, which is replaced only on success.", "OUT", default="-"),
    PIPELINE_FLAG,
    Flag("--allow-unregistered-dialect", "Pass unknown ops, types and attributes through."),
    Flag("--check-semantics", "Run each function before and after every pass."),
    Flag("--max-steps", "Give up on such a run after N steps.", "N", at_least(1)),
    *CHECK_FLAGS,
    Flag("--verify-each", "Verify after each pass (the default).", "false", boolean, default="true", bare="true"),
    Flag("--split-input-file", "Treat each part between '// -----' on its own.", "MARK", bare=SPLIT_MARKER),
    Flag("--verify-diagnostics", "Check the expected-* comments.", "only-expected", _diagnostics_mode, bare="all"),
    Flag("--update-checks", "Rewrite FILE's CHECK lines from its RUN lines."),
    Flag("--keep-names", "Keep the input's SSA names."),
    Flag("--mlir-print-op-generic", "Print the generic form."),
    Flag("--mlir-print-local-scope", "Print without aliases."),
    Flag("--mlir-print-debuginfo", "Print locations."),
    Flag("--mlir-elide-elementsattrs-if-larger", "Leave out constants of over N elements.", "N", at_least(0)),
    RareFlag("--mlir-elide-resource-strings-if-larger", "Leave out resources of over N characters.", "N", at_least(0)),
    RareFlag(
        "--mlir-print-elementsattrs-with-hex-if-larger", "Hex above N elements; -1 never.", "N", _limit, default="100"
    ),
    RareFlag("--mlir-print-skip-regions", "Print {...} for each region."),
    RareFlag("--mlir-print-unique-ssa-ids", "Use no number again in another region."),
    RareFlag("--mlir-use-nameloc-as-prefix", "Name values after their locations."),
    Flag("--mlir-print-assume-verified"),
    Flag("--emit-bytecode", "Write bytecode instead of text."),
    RareFlag("--emit-bytecode-version", "Write an older version of it.", "N", one_of(*map(str, range(VERSION + 1)))),
    RareFlag("--elide-resource-data-from-bytecode", "Write only the names of resources."),
    RareFlag("--output-split-marker", "Put this between the parts of the output.", "MARK", default=SPLIT_MARKER),
    Flag("--no-implicit-module", "Take the one top-level op as the root."),
    Flag("--verify-roundtrip", "Check that the input comes back from text and from bytecode."),
    Flag("--run-reproducer", "Run the pipeline that the input holds."),
    RareFlag("--mlir-generate-reproducer", "Write the input and the pipeline to FILE.", "FILE"),
    RareFlag("--mlir-pass-pipeline-crash-reproducer", "Write them if a pass fails or crashes.", "FILE"),
    RareFlag("--mlir-pass-pipeline-local-reproducer", "Put only that pass in it."),
    RareFlag("--mlir-print-op-on-diagnostic", "Show the op in a note."),
    RareFlag("--mlir-disable-diagnostic-notes", "Show no notes."),
    RareFlag(
        "--mlir-diagnostic-verbosity-level",
        "Show errors, warnings or remarks.",
        "LEVEL",
        one_of(*LEVELS),
        default="remarks",
    ),
    Flag("--mlir-print-ir-before", "Show the IR before these passes; -all for each.", "PASSES", multiple=True),
    Flag("--mlir-print-ir-after", "The same after; also -all, -change, -failure.", "PASSES", multiple=True),
    *(Flag(f"--mlir-print-ir-{when}") for when in ("before-all", "after-all", "after-change", "after-failure")),
    RareFlag("--mlir-print-ir-module-scope", "Show the whole module around a pass."),
    Flag("--print-ir-diff", "Show what each pass changed."),
    Flag("--trace-patterns", "Show which rewrite fired where."),
    Flag("--mlir-timing", "Show the time that each pass took."),
    RareFlag(
        "--mlir-timing-display", "In order as a tree, or longest first as a list.", "KIND", one_of("tree", "list")
    ),
    RareFlag("--mlir-output-format", "The times as text or json.", "KIND", one_of("text", "json")),
    Flag("--dump-pass-pipeline", "Show the passes that will run."),
    Flag("--mlir-disable-threading"),
    Flag("--list-passes", "List the passes."),
    Flag("--help-pass", "Show a pass's options and an example.", "PASS"),
    Flag("--help-hidden", "Show the rarer flags too."),
    Flag("--show-dialects", "List the dialects."),
)


def _run(flags: Values) -> int:
    """Read MLIR from FILE or standard input, run passes on it, and print the result.

    Each pass is a flag, and they run in the order given: --cse --canonicalize='top-down=false'.
    """
    file, output = flags["file"], flags["o"]
    if flags["list_passes"] or flags["show_dialects"] or flags["help_pass"]:
        write_line(_listing(flags))
        return 0
    if flags["update_checks"]:
        from pyopt.cli.update_checks import update_checks

        update_checks(file)
        return 0
    steps = steps_of(flags["steps"])
    if flags["dump_pass_pipeline"]:
        print(f"Pass Manager with {len(steps)} passes:\n{pipeline_text(steps)}", file=sys.stderr)
    marker = flags["split_input_file"]
    job = _with_input_and_output(_job(steps, flags), flags)._replace(holds_prints=bool(marker) and output == "-")
    source = Source.read(file, lazily=True)
    outcomes = _process(job, source.split(marker) if marker else [source], flags["mlir_disable_threading"])
    succeeded = all(outcome.succeeded for outcome in outcomes)
    for instrument in job.instruments if succeeded else ():
        instrument.finish()
    between = flags["output_split_marker"] and f"{flags['output_split_marker']}\n"
    parts = [part for outcome in outcomes for part in (between, *outcome.output)][1:]
    if output == "-":
        write_output(output, *[highlighted(each, sys.stdout) if isinstance(each, str) else each for each in parts])
    elif succeeded:
        write_output(output, *parts)
    return 0 if succeeded else FAILED


def _process(job: Job, chunks: list[Source], in_one_process: bool) -> list[Outcome]:
    if is_colour_terminal(sys.stderr):
        progress = Progress(len(job.steps))
        for instrument in job.instruments:
            instrument.report_to(progress.say)
        with progress.shown():
            return [*map(job._replace(instruments=[*job.instruments, progress]).process, chunks)]
    # An instrument, or a plugin, may gather something over all the chunks.
    if len(chunks) > 1 and not (in_one_process or job.instruments or has_plugins() or any(job.reproducing)):
        from pyopt.cli.parallel import process_count, process_in_parallel

        if (count := process_count(chunks)) > 1:
            return process_in_parallel(job, chunks, count)
    return [*map(job.process, chunks)]


def _listing(flags: Values) -> str:
    from pyopt.cli import listings

    if flags["help_pass"]:
        return listings.pass_help(pass_class(flags["help_pass"].lstrip("-")))
    return listings.passes() if flags["list_passes"] else listings.dialects()


def steps_of(given: list[tuple[str, str]]) -> list[Step]:
    steps: list[Pass | Nested] = []
    for name, text in given:
        steps += parse_pipeline(text) if name == "pass-pipeline" else [pass_class(name).with_options(text)]
    return list(flatten(steps))


def _job(steps: list[Step], flags: Values) -> Job:
    printing = PrintOptions(
        generic=flags["mlir_print_op_generic"],
        local_scope=flags["mlir_print_local_scope"],
        debug_info=flags["mlir_print_debuginfo"],
        elide_elements_above=flags["mlir_elide_elementsattrs_if_larger"],
        keep_names=flags["keep_names"],
        hex_above=flags["mlir_print_elementsattrs_with_hex_if_larger"],
        elide_resources_above=flags["mlir_elide_resource_strings_if_larger"],
        skip_regions=flags["mlir_print_skip_regions"],
        unique_names=flags["mlir_print_unique_ssa_ids"],
        names_from_locations=flags["mlir_use_nameloc_as_prefix"],
    )
    is_watched = any(value for name, value in flags.items() if name.startswith(_WATCHING))
    instruments = _watchers(printing, flags) if is_watched else []
    if flags["check_semantics"]:
        from pyopt.cli.checking import CommandChecker

        # Outermost, so that the others have shown a pass's result before it is refused.
        instruments.insert(0, CommandChecker(flags))
    checks = flags["allow_unregistered_dialect"], flags["verify_each"], flags["verify_diagnostics"]
    return Job(steps, printing, *checks, instruments, context_flags(flags))


def _with_input_and_output(job: Job, flags: Values) -> Job:
    version = flags["emit_bytecode_version"]
    if version and not flags["emit_bytecode"]:
        raise UsageError("--emit-bytecode-version needs --emit-bytecode")
    files = flags["mlir_generate_reproducer"], flags["mlir_pass_pipeline_crash_reproducer"]
    level, has_notes = flags["mlir_diagnostic_verbosity_level"], not flags["mlir_disable_diagnostic_notes"]
    return job._replace(
        implicit_module=not flags["no_implicit_module"],
        verify_roundtrip=flags["verify_roundtrip"],
        # As in mlir-opt, a test need not expect the note with the op.
        diagnostics=DiagnosticOptions(
            level, has_notes, flags["mlir_print_op_on_diagnostic"] and not job.verify_diagnostics
        ),
        bytecode=int(version or VERSION) if flags["emit_bytecode"] else None,
        elide_resources=flags["elide_resource_data_from_bytecode"],
        reproducing=Reproducing(flags["run_reproducer"], *files, flags["mlir_pass_pipeline_local_reproducer"]),
    )


def context_flags(flags: Values) -> list[str]:
    """Those that another run needs beside the pipeline, to fail in the same way."""
    switches = [name for name in ("allow_unregistered_dialect", "check_semantics") if flags[name]]
    return [
        *(f"--load-plugin={each}" for each in flags["load_plugin"]),
        *(f"--{each.replace('_', '-')}" for each in switches),
        *check_flags_given(flags, "--check-semantics"),
    ]


def _watchers(printing: PrintOptions, flags: Values) -> list[Instrument]:
    from pyopt.cli import instruments

    def selected(when: str) -> set[str]:
        found = [pass_class(name) for names in flags[f"mlir_print_ir_{when}"] for name in names.split(",")]
        names = {step.action.name for step in flatten([each() for each in found])}
        return names | {"all"} if flags[f"mlir_print_ir_{when}_all"] else names

    changes, failures = flags["mlir_print_ir_after_change"], flags["mlir_print_ir_after_failure"]
    after = selected("after") or ({"all"} if changes or failures else set())
    optional = {
        "print_ir_diff": instruments.PrintDiff(printing),
        "trace_patterns": instruments.TracePatterns(),
        "mlir_timing": instruments.Timing(
            flags["mlir_timing_display"] == "list", flags["mlir_output_format"] == "json"
        ),
    }
    return [
        instruments.PrintIR(
            printing, selected("before"), after, changes, failures, flags["mlir_print_ir_module_scope"]
        ),
        *(each for name, each in optional.items() if flags[name]),
    ]


command = Command("pyopt", _run, FLAGS)
