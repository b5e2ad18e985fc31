"""Runs LLVM and the code that it generates in a child process, so that a crash can be explained."""

from __future__ import annotations

import mmap
import os
import signal
import sys
import threading
from collections.abc import Callable

from pyopt.cli.crash import INTERNAL_ERROR, Reported, exit_code
from pyopt.cli.signals import end_child, tidying_up, uninterrupted
from pyopt.diagnostics import IRError

_CAUSES = {
    signal.SIGSEGV: "an access to invalid memory, or a stack overflow",
    signal.SIGBUS: "an access to invalid memory",
    signal.SIGFPE: "an integer division by zero, or one that overflows",
    signal.SIGILL: "an illegal instruction, which is what undefined behaviour may compile to",
    signal.SIGTRAP: "a trap, which is what undefined behaviour may compile to",
    signal.SIGABRT: "an abort, as after a failed assertion or a wrong free",
    signal.SIGKILL: "a kill, as when memory runs out",
}


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)


def isolated(work: Callable[[Callable[[], None]], int], when_crashed: Callable[[str], IRError] | None = None) -> int:
    """The exit code of `work`, which is given a function to call once the code is compiled.

    `when_crashed` makes the error from the cause of a crash after that.
    """
    is_compiled, (lifeline, held) = mmap.mmap(-1, 1), os.pipe()
    sys.stdout.flush()
    sys.stderr.flush()
    with tidying_up() as ending:
        ending.callback(os.close, held)
        with uninterrupted():
            child = os.fork()
            if child:
                ending.callback(end_child, child)
        if not child:
            code = INTERNAL_ERROR
            try:
                os.close(held)
                threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()
                code = exit_code(lambda: work(lambda: is_compiled.write_byte(1)), sys.argv)
                sys.stdout.flush()
                sys.stderr.flush()
            finally:
                os._exit(code)
        os.close(lifeline)
        # The child is left for `end_child` to collect, so that its id stays its own until then.
        ended = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    assert ended is not None
    if ended.si_code == os.CLD_EXITED:
        return ended.si_status
    stopped = signal.Signals(ended.si_status)
    if stopped not in _CAUSES:
        signal.raise_signal(stopped)
        raise Reported(128 + stopped)
    if when_crashed and is_compiled[0]:
        raise when_crashed(f"{_CAUSES[stopped]} ({stopped.name})")
    raise IRError(f"LLVM could not compile the module for this target, and stopped with {stopped.name}")
