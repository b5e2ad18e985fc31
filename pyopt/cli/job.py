"""What `pyopt` does with one input, or one chunk of it: parse, verify, run the passes, print."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from typing import NamedTuple

from pyopt.cli.crash import INTERNAL_ERROR, Reported, culprits, report_exception
from pyopt.cli.files import verified_module, write_output
from pyopt.cli.report import show
from pyopt.cli.signals import uninterrupted
from pyopt.diagnostics import Diagnostic, IRError, handling_diagnostics
from pyopt.ir import Op
from pyopt.ir.builtin.blobs import Part
from pyopt.pipeline import PipelineError
from pyopt.pipeline.runner import Instrument, Step, pipeline_text, run_steps
from pyopt.syntax import Printer, PrintOptions, Source, print_op


class Outcome(NamedTuple):
    output: Sequence[Part]
    succeeded: bool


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

        def receive(diagnostic: Diagnostic) -> None:
            diagnostics.append(diagnostic)
            if not self.verify_diagnostics:
                show([diagnostic], source)

        output: Sequence[Part] = ()
        try:
            with handling_diagnostics(receive):
                output = self._transform(source)
        except IRError as error:
            for diagnostic in error.diagnostics:
                receive(diagnostic)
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

    def _read(self, source: Source) -> Op:
        return verified_module(source, self.allow_unregistered, self.printing.keep_names)

    def _transform(self, source: Source) -> Sequence[Part]:
        with self._stage("Parser"):
            module = self._read(source)
        run_steps(module, self.steps, self.instruments, self.verify_each)
        with self._stage("Output"):
            parts = Printer(module, self.printing).parts(module)
        return parts if self.printing.local_scope else [*parts, "\n"]

    def _write_reproducer(self, source: Source, failing: Step | None) -> None:
        """Passes are deterministic, so the IR before the failing one is made again instead of being saved each time."""
        import shlex
        import tempfile

        text, steps = source.text, self.steps
        if failing is not None and failing in steps:
            with handling_diagnostics(lambda diagnostic: None):
                module = self._read(source)
                run_steps(module, steps[: steps.index(failing)])
            text, steps = print_op(module), [failing]
        flags = shlex.join([*self.context_flags, *([f"--pass-pipeline={pipeline_text(steps)}"] if steps else [])])
        with uninterrupted():
            descriptor, path = tempfile.mkstemp(".mlir", "pyopt-reproducer-")
            os.close(descriptor)
            try:
                write_output(path, f"// RUN: pyopt %s {flags}\n", text)
            except IRError as error:
                os.unlink(path)
                return show(error.diagnostics)
        print(f"This is a bug in pyopt. To reproduce it: pyopt {shlex.quote(path)} {flags}", file=sys.stderr)
