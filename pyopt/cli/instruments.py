"""Shows, on standard error, what the passes do."""

from __future__ import annotations

import difflib
import json
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager

from pyopt.cli.terminal import highlighted, styled
from pyopt.ir import IRError, Op, verify
from pyopt.ir.interfaces.symbols import symbol_name
from pyopt.pipeline.runner import Instrument, Step
from pyopt.rewrite.folding import rewrite_observer
from pyopt.syntax import Printer, PrintOptions, print_op
from pyopt.syntax.names import StableNames


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _heading(text: str) -> None:
    _say(styled(f"// -----// {text} //----- //", "bold"))


class PrintIR(Instrument):
    """`before` and `after` hold the names of passes, or "all". The rest narrow down `after`."""

    def __init__(
        self,
        options: PrintOptions,
        before: Collection[str],
        after: Collection[str],
        changes: bool,
        failures: bool,
        whole_module: bool,
    ):
        self._options, self._before, self._after = options, before, after
        self._only_changes, self._only_failures = changes, failures
        self._whole_module = whole_module

    def _dump(self, when: str, step: Step, texts: list[tuple[str, str]], failed: bool = False) -> None:
        for scope, text in texts:
            _heading(f"IR Dump {when} {type(step.action).__name__}{' Failed' * failed} ({step.action.name}){scope}")
            _say(highlighted(text, sys.stderr))

    def _texts(self, step: Step, root: Op, options: PrintOptions | None = None) -> list[tuple[str, str]]:
        """Each with the end of its heading."""
        if not self._whole_module:
            return [("", print_op(target, options or self._options)) for target in step.targets(root)]
        text, names = print_op(root, options or self._options), {op: symbol_name(op) for op in step.targets(root)}
        return [(f" ('{op.name}' operation{f': @{name}' if name else ''})", text) for op, name in names.items()]

    @contextmanager
    def around_step(self, step: Step, root: Op) -> Iterator[None]:
        names = {"all", step.action.name}
        wants_after = bool(names & set(self._after))
        if names & set(self._before):
            self._dump("Before", step, self._texts(step, root))
        unchanged = set(self._texts(step, root)) if wants_after and self._only_changes else set()
        try:
            yield
        except IRError:
            if wants_after:
                options = self._options._replace(generic=not _is_valid(root), may_be_invalid=True)
                self._dump("After", step, self._texts(step, root, options), failed=True)
            raise
        if wants_after and not self._only_failures:
            self._dump("After", step, [text for text in self._texts(step, root) if text not in unchanged])


def _is_valid(root: Op) -> bool:
    try:
        verify(root)
    except IRError:
        return False
    return True


class PrintDiff(Instrument):
    """A value keeps its first name for the whole run, so a line differs only if its op does."""

    def __init__(self, options: PrintOptions) -> None:
        self._options = options._replace(local_scope=True)
        self._names = StableNames()

    def _lines(self, root: Op) -> list[str]:
        printer = Printer(root, self._options)
        printer.rename(self._names.of(root, printer.names))
        return printer.document(root).splitlines()

    @contextmanager
    def around_step(self, step: Step, root: Op) -> Iterator[None]:
        before = self._lines(root)
        yield
        diff = list(difflib.unified_diff(before, self._lines(root), lineterm="", n=2))[2:]
        _heading(f"IR Diff of {step.action.name}{'' if diff else ': no change'}")
        for line in diff:
            _say(styled(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[0], "none")))


class TracePatterns(Instrument):
    @contextmanager
    def around_step(self, step: Step, root: Op) -> Iterator[None]:
        def fired(rule: str, op: Op) -> None:
            position = op.loc.position()
            place = ":".join(map(str, position)) if position else "<unknown>"
            _say(f"{styled(place + ':', 'bold')} {step.action.name}: {styled(rule, 'cyan')} on '{op.name}'")

        token = rewrite_observer.set(fired)
        try:
            yield
        finally:
            rewrite_observer.reset(token)


class Timing(Instrument):
    """Wall time by stage. A pass's time includes the verification after it."""

    def __init__(self, longest_first: bool, as_json: bool) -> None:
        self._longest_first, self._as_json = longest_first, as_json
        self._start = time.perf_counter()
        self._seconds: dict[tuple[object, str], float] = {}

    @contextmanager
    def _timed(self, key: object, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[key, name] = self._seconds.get((key, name), 0) + time.perf_counter() - start

    def around_stage(self, name: str) -> AbstractContextManager[None]:
        return self._timed(None, name)

    def around_step(self, step: Step, root: Op) -> AbstractContextManager[None]:
        return self._timed(step.action, step.action.name)

    def finish(self) -> None:
        total = time.perf_counter() - self._start
        rows = [(name, seconds) for (_, name), seconds in self._seconds.items()]
        if self._longest_first:
            rows.sort(key=lambda row: -row[1])
        rows += [("Rest", total - sum(self._seconds.values())), ("Total", total)]
        if self._as_json:
            listed = [
                {"wall": {"duration": each, "percentage": 100 * each / total}, "name": name} for name, each in rows
            ]
            return _say(json.dumps(listed, indent=1))
        rule = f"==={'-' * 73}==="
        _say(f"{rule}\n{'... Execution time report ...':^79}\n{rule}\n  Total Execution Time: {total:.4f} seconds\n")
        _say(styled("  ----Wall Time----  ----Name----", "bold"))
        for name, seconds in rows:
            style = "yellow" if seconds == max(self._seconds.values(), default=None) else "none"
            _say(styled(f"  {seconds:8.4f} ({100 * seconds / total:5.1f}%)  {name}", style))
