"""Colour, highlighting and progress. rich is imported only once a terminal is known to be there."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

from pyopt.cli.signals import tidying_up
from pyopt.ir import Op
from pyopt.memo import cache
from pyopt.pipeline.runner import Instrument, Step

# A run that is shorter than this, in seconds, shows no progress.
_QUIET_TIME = 1.0
_IR_STYLES = {
    "comment": (r"//.*", "dim"),
    "string": (r'"(?:[^"\\\n]|\\.)*+"', "green"),
    "value": (r"%[\w$.#-]+", "cyan"),
    "symbol": (r"[@^][\w$.-]+", "bold yellow"),
    "alias": (r"[#!][\w$.-]+", "magenta"),
    "op": (r"\b[a-z_]\w*\.[\w.]+\b|(?m:^) *[a-z_]\w*\b(?![.:])|(?<== )\w+(?= @)", "bold blue"),
    "type": (r"(?:\b|(?<=x))(?:tensor|memref|vector|index|[su]?i\d+|b?f\d\w*)\b", "magenta"),
    "number": (r"(?:\b|(?<=[\d?]x))(?:0x[0-9A-F]+\b|\d+(?:\.\d+(?:[eE][-+]\d+)?)?)", "yellow"),
}


def is_colour_terminal(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


@cache
def _escapes(style: str) -> list[str]:
    from rich.style import Style

    return Style.parse(style).render("|").split("|")


def styled(text: str, style: str, stream: TextIO | None = None) -> str:
    """In one of rich's styles if `stream`, by default standard error, is a terminal."""
    return text.join(_escapes(style)) if style != "none" and is_colour_terminal(stream or sys.stderr) else text


def highlighted(ir: str, stream: TextIO) -> str:
    if not is_colour_terminal(stream):
        return ir
    pattern = "|".join(f"(?P<{name}>{regex})" for name, (regex, _) in _IR_STYLES.items())
    return re.sub(pattern, lambda match: match[0].join(_escapes(_IR_STYLES[match.lastgroup or ""][1])), ir)


class Progress(Instrument):
    """Says, on a terminal, what a long run is doing."""

    def __init__(self, steps: int) -> None:
        self._steps, self._done = steps, 0
        self.activity = "reading"

    def say(self, activity: str) -> None:
        self.activity = activity

    @contextmanager
    def shown(self) -> Iterator[None]:
        from threading import Timer

        with tidying_up() as display:
            timer = Timer(_QUIET_TIME, self._start, [display])
            timer.daemon = True
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
                timer.join()

    def _start(self, display: ExitStack) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        spinner = Spinner("dots")

        def frame() -> Spinner:
            spinner.update(text=self.activity)
            return spinner

        console = Console(stderr=True)
        live = Live(get_renderable=frame, console=console, transient=True, refresh_per_second=8, redirect_stdout=False)
        display.enter_context(live)

    @contextmanager
    def around_step(self, step: Step, root: Op) -> Iterator[None]:
        self.activity = f"{step.action.name} (pass {self._done % self._steps + 1} of {self._steps})"
        yield
        self._done += 1
        self.activity = "printing"
