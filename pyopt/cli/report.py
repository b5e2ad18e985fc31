"""Shows diagnostics on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from pyopt.cli.terminal import styled
from pyopt.diagnostics import Diagnostic
from pyopt.syntax import Source

_STYLES = {"error": "bold red", "warning": "bold magenta", "remark": "bold blue", "note": "bold cyan"}
# Of a longer source line, only the part around the caret is shown.
_WIDEST_LINE = 240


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
