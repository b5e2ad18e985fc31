"""What `pyopt` does with one input, or one chunk of it: parse, verify, run the passes, print."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from typing import NamedTuple

from pyopt.bytecode import read_source
from pyopt.cli.crash import INTERNAL_ERROR, Reported, culprits, report_exception
from pyopt.cli.files import write_output
from pyopt.cli.report import DiagnosticOptions, show
from pyopt.cli.signals import uninterrupted
from pyopt.diagnostics import Diagnostic, IRError, handling_diagnostics
from pyopt.ir import Op, verify
from pyopt.ir.builtin.blobs import Blob, Part
from pyopt.pipeline import PipelineError
from pyopt.pipeline.runner import Instrument, Step, pipeline_text, run_steps
from pyopt.syntax import Printer, PrintOptions, Source, print_op


class Outcome(NamedTuple):
    output: Sequence[Part]
    succeeded: bool


class Reproducing(NamedTuple):
    """Whether the input is a reproducer, and the files to write one to."""

    runs: bool = False
    always: str | None = None
    on_failure: str | None = None
    # Whether that one has only the pass that failed.
    is_local: bool = False


class Job(NamedTuple):
    steps: Sequence[Step] = ()
    printing: PrintOptions = PrintOptions()
    allow_unregistered: bool = False
    verify_each: bool = True
    # None, "all" or "only-expected".
    verify_diagnostics: str | None = None
    instruments: Sequence[Instrument] = ()
    # The flags that a reproducer needs besides the pipeline.
    context_flags: Sequence[str] = ()
    # Whether what a pass prints goes in front of the IR, so that it stays with its chunk.
    holds_prints: bool = False
    implicit_module: bool = True
    verify_roundtrip: bool = False
    diagnostics: DiagnosticOptions = DiagnosticOptions()
    # The version of the bytecode to write; None is text.
    bytecode: int | None = None
    elide_resources: bool = False
    reproducing: Reproducing = Reproducing()

    def process(self, source: Source) -> Outcome:
        """An exception that is no error in the input ends the command."""
        try:
            with redirect_stdout(io.StringIO()) if self.holds_prints else nullcontext(io.StringIO()) as printed:
                outcome = self.transform_and_report(source)
            return outcome._replace(output=[printed.getvalue(), *outcome.output])
        except (IRError, PipelineError, MemoryError):
            raise
        except Exception as error:
            code = report_exception(error, source)
            if code == INTERNAL_ERROR:
                self._write_reproducer(source, culprits(error)[0])
            raise Reported(code) from None

    def transform_and_report(self, source: Source) -> Outcome:
        diagnostics: list[Diagnostic] = []

        root, failure = None, None

        def receive(diagnostic: Diagnostic) -> None:
            if self.diagnostics.adjusted(diagnostic, root):
                diagnostics.append(diagnostic)
                if not self.verify_diagnostics:
                    show([diagnostic], source)

        output: Sequence[Part] = ()
        try:
            with handling_diagnostics(receive):
                with self._stage("Parser"):
                    verify(root := self._parse(source))
                output = self._transform(root)
        except IRError as error:
            for diagnostic in error.diagnostics:
                receive(diagnostic)
            failure = error
        if failure and self.reproducing.on_failure and (step := culprits(failure)[0]):
            self._write_reproducer(source, step)
        if not self.verify_diagnostics:
            return Outcome(output, succeeded=bool(output))
        from pyopt.cli.expectations import mismatches

        problems = list(mismatches(source, diagnostics, self.verify_diagnostics == "only-expected"))
        show(problems, source)
        return Outcome(output, succeeded=not problems)

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        with ExitStack() as stack:
            for instrument in self.instruments:
                stack.enter_context(instrument.around_stage(name))
            yield

    def _parse(self, source: Source) -> Op:
        return read_source(source, self.allow_unregistered, self.printing.keep_names, self.implicit_module)

    def _steps_for(self, root: Op) -> Sequence[Step]:
        if not self.reproducing.runs:
            return self.steps
        from pyopt.cli.reproducers import take_steps

        return [*take_steps(root), *self.steps]

    def _save(self, path: str, root: Op, steps: Sequence[Step]) -> None:
        from pyopt.cli.reproducers import reproducer_text

        write_output(path, reproducer_text(root, steps, self.verify_each, self.printing))

    def _transform(self, root: Op) -> Sequence[Part]:
        if self.verify_roundtrip:
            from pyopt.cli.roundtrip import verify_roundtrip

            verify_roundtrip(root, self.allow_unregistered)
        steps = self._steps_for(root)
        if self.reproducing.always:
            self._save(self.reproducing.always, root, steps)
        run_steps(root, steps, self.instruments, self.verify_each)
        with self._stage("Output"):
            if self.bytecode is not None:
                from pyopt.bytecode.writer import write_bytecode

                return write_bytecode(root, self.bytecode, self.elide_resources)
            parts = Printer(root, self.printing).parts(root)
        return parts if self.printing.local_scope else [*parts, "\n"]

    def _before(self, source: Source, failing: Step | None) -> tuple[Op, Sequence[Step]]:
        """The input and all steps, or the IR before one and that alone. It is made again, not saved each time."""
        with handling_diagnostics(lambda diagnostic: None):
            steps = self._steps_for(root := self._parse(source))
            if failing is None:
                return root, steps
            # A reproducer's steps are made anew, so they are only equal as text.
            at = steps.index(failing) if failing in steps else [*map(str, steps)].index(str(failing))
            run_steps(root, steps[:at])
        return root, [failing]

    def _write_reproducer(self, source: Source, failing: Step | None) -> None:
        import shlex
        import tempfile

        if (path := self.reproducing.on_failure) and failing:
            root, steps = self._before(source, failing if self.reproducing.is_local else None)
            self._save(path, root, steps)
            message = f"Pipeline failed while executing `{failing.action.name}`: reproducer generated at `{path}`"
            return show([Diagnostic("note", message)])
        text, steps = source.text, self.steps
        if failing is not None and failing in steps:
            root, steps = self._before(source, failing)
            text = print_op(root)
        flags = shlex.join(
            [
                *self.context_flags,
                *["--run-reproducer"] * (self.reproducing.runs and steps is self.steps),
                *([f"--pass-pipeline={pipeline_text(steps)}"] if steps else []),
            ]
        )
        is_bytecode = source.bytecode is not None and not text
        with uninterrupted():
            descriptor, path = tempfile.mkstemp(".mlir", "pyopt-reproducer-")
            os.close(descriptor)
            try:
                write_output(path, Blob(source.bytecode or b"") if is_bytecode else f"// RUN: pyopt %s {flags}\n{text}")
            except IRError as error:
                os.unlink(path)
                return show(error.diagnostics)
        print(f"This is a bug in pyopt. To reproduce it: pyopt {shlex.quote(path)} {flags}", file=sys.stderr)
