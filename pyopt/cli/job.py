"""What `pyopt` does with one input, or one chunk of it: parse, verify, run the passes, print."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.cli.report import show
from pyopt.ir.diagnostics import Diagnostic, IRError, handling_diagnostics
from pyopt.ir.verifier import verify
from pyopt.pipeline.runner import Instrument, Step, run_steps
from pyopt.syntax import PrintOptions, Source, parse_source, print_op


class Outcome(NamedTuple):
    text: str
    succeeded: bool


class Job(NamedTuple):
    steps: Sequence[Step] = ()
    printing: PrintOptions = PrintOptions()
    allow_unregistered: bool = False
    verify_each: bool = True
    # None, "all" or "only-expected".
    verify_diagnostics: str | None = None
    instruments: Sequence[Instrument] = ()

    def process(self, source: Source) -> Outcome:
        diagnostics: list[Diagnostic] = []

        def receive(diagnostic: Diagnostic) -> None:
            diagnostics.append(diagnostic)
            if not self.verify_diagnostics:
                show([diagnostic], source)

        text = ""
        try:
            with handling_diagnostics(receive):
                text = self._transform(source)
        except IRError as error:
            for diagnostic in error.diagnostics:
                receive(diagnostic)
        if not self.verify_diagnostics:
            return Outcome(text, succeeded=bool(text))
        from pyopt.cli.expectations import mismatches

        problems = list(mismatches(source, diagnostics, self.verify_diagnostics == "only-expected"))
        show(problems, source)
        return Outcome(text, succeeded=not problems)

    def _transform(self, source: Source) -> str:
        module = parse_source(source, self.allow_unregistered, self.printing.keep_names)
        verify(module)
        run_steps(module, self.steps, self.instruments, self.verify_each)
        text = print_op(module, self.printing)
        return text if self.printing.local_scope else text + "\n"
