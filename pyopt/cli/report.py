"""Shows diagnostics on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import NamedTuple

from pyopt.cli.terminal import styled
from pyopt.diagnostics import Diagnostic
from pyopt.ir import Op
from pyopt.syntax import PrintOptions, Source, print_op

_STYLES = {"error": "bold red", "warning": "bold magenta", "remark": "bold blue", "note": "bold cyan"}
# Of a longer source line, only the part around the caret is shown.
_WIDEST_LINE = 240
_MOST_ELEMENTS = 16
LEVELS = ("errors", "warnings", "remarks")


def _printable(text: str) -> str:
    """Control characters in the input must not steer the user's terminal."""
    return "".join(char if char.isprintable() or char in "\t\n" else "?" for char in text)


def _excerpt(line: str, column: int) -> list[str]:
    start = max(column - _WIDEST_LINE // 2, 0) if len(line) > _WIDEST_LINE else 0
    shown = _printable(line[start : start + _WIDEST_LINE])
    padding = "".join(char if char == "\t" else " " for char in shown[: max(column - 1 - start, 0)])
    return [shown, padding + styled("^", "bold green")]


def show(diagnostics: Iterable[Diagnostic], *sources: Source) -> None:
    """`file:line:col: error: message`, then the source line and a caret."""
    for diagnostic in diagnostics:
        place = styled(f"{_printable(diagnostic.place)}: ", "bold") if diagnostic.loc else ""
        lines = [
            f"{place}{styled(diagnostic.severity + ':', _STYLES[diagnostic.severity])} {_printable(diagnostic.message)}"
        ]
        position = diagnostic.loc.position() if diagnostic.loc else None
        for source in sources:
            if position and position.file == source.name and (line := source.line_text(position.line)):
                lines += _excerpt(line, position.column)
                break
        print(*lines, sep="\n", file=sys.stderr)
        show(diagnostic.notes, *sources)


class DiagnosticOptions(NamedTuple):
    """Which diagnostics are shown, and with which notes."""

    # The least of `LEVELS` that is shown.
    level: str = LEVELS[-1]
    notes: bool = True
    shows_op: bool = False

    def adjusted(self, diagnostic: Diagnostic, root: Op | None) -> Diagnostic | None:
        if f"{diagnostic.severity}s" in LEVELS[LEVELS.index(self.level) + 1 :]:
            return None
        if self.shows_op and root and (op := _subject(diagnostic, root)):
            is_error = diagnostic.severity == "error"
            options = PrintOptions(is_error, local_scope=True, elide_elements_above=_MOST_ELEMENTS, may_be_invalid=True)
            text = print_op(op, options).rstrip("\n")
            separator = " \n" if "\n" in text else " "
            diagnostic.notes.insert(0, Diagnostic("note", f"see current operation:{separator}{text}", op.loc))
        if not self.notes:
            diagnostic.notes.clear()
        return diagnostic


def _subject(diagnostic: Diagnostic, root: Op) -> Op | None:
    """A pass gives several ops one location. Then the message must tell them apart."""
    placed = [op for op in root.walk() if op.loc is diagnostic.loc]
    named = [op for op in placed if f"'{op.name}'" in diagnostic.message] or placed
    return named[0] if len(named) == 1 else None
