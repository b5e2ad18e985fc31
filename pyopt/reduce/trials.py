"""Runs a command on several programs side by side."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pyopt.diagnostics import IRError


class Ending(NamedTuple):
    code: int
    output: str
    errors: str


class Trials:
    """Each run has a file of its own in `folder`, whose path is the command's last argument."""

    def __init__(self, folder: Path, jobs: int) -> None:
        self._folder, self._jobs = folder, jobs
        self._running: list[subprocess.Popen[bytes]] = []
        self.count = 0
        # The seconds after which a run counts as one without the property.
        self.limit: float | None = None

    def first(self, command: Sequence[str], texts: Iterable[str], is_wanted: Callable[[Ending], bool]) -> str | None:
        """The answer is the same for any number of jobs."""
        waiting = iter(texts)
        while batch := [*islice(waiting, self._jobs)]:
            try:
                for slot, text in enumerate(batch):
                    self._start(slot, command, text)
                deadline = self._deadline()
                for slot, text in enumerate(batch):
                    if (ending := self._wait(slot, deadline)) and is_wanted(ending):
                        return text
            finally:
                self.stop()
        return None

    def run(self, command: Sequence[str], text: str) -> Ending | None:
        try:
            self._start(0, command, text)
            return self._wait(0, self._deadline())
        finally:
            self.stop()

    def stop(self) -> None:
        """Also ends what the commands have started."""
        while self._running:
            process = self._running.pop()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _deadline(self) -> float | None:
        return self.limit and time.monotonic() + self.limit

    def _paths(self, slot: int) -> list[Path]:
        return [self._folder / f"candidate-{slot}.{suffix}" for suffix in ("mlir", "stdout", "stderr")]

    def _start(self, slot: int, command: Sequence[str], text: str) -> None:
        program, output, errors = self._paths(slot)
        program.write_text(text, "utf-8", "surrogateescape")
        self.count += 1
        with output.open("wb") as out, errors.open("wb") as err:
            try:
                process = subprocess.Popen(
                    [*command, program],
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                    # What a failing run leaves behind goes with the folder.
                    env={**os.environ, "TMPDIR": str(self._folder)},
                )
            except OSError as error:
                raise IRError(f"cannot run '{command[0]}': {error.strerror}") from None
        self._running.append(process)

    def _wait(self, slot: int, deadline: float | None) -> Ending | None:
        try:
            code = self._running[slot].wait(deadline and max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            return None
        return Ending(code, *(path.read_text("utf-8", "surrogateescape") for path in self._paths(slot)[1:]))
