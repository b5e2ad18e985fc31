"""Ctrl-C, SIGTERM and SIGHUP end a command at once and quietly, after it has tidied up.

No exception is raised for them: an import or a destructor that it landed in would print it, or swallow it.
"""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

INTERRUPTED = 130
_STOPPING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def _stop(number: int, frame: object = None) -> None:
    if number == signal.SIGINT:
        os._exit(INTERRUPTED)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def stop_quietly() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _stop)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends the run as it does other filters


@contextmanager
def _handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so."""
    before = {each: signal.signal(each, handler) for each in _STOPPING if signal.getsignal(each) is not signal.SIG_IGN}
    try:
        yield
    finally:
        for each, previous in before.items():
            signal.signal(each, previous)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal takes effect only after the block."""
    arrived: list[int] = []
    try:
        with _handled_by(lambda number, frame: arrived.append(number)):
            yield
    finally:
        for number in arrived:
            signal.raise_signal(number)


@contextmanager
def tidying_up() -> Iterator[ExitStack]:
    """A stack that is closed after the block, or before a signal ends the process."""

    def close_and_stop(number: int, frame: object) -> None:
        with uninterrupted():
            try:
                stack.close()
            finally:
                _stop(number)

    stack = ExitStack()
    with _handled_by(close_and_stop), stack:
        yield stack


def end_child(pid: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
