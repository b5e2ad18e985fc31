"""Shares the chunks of a large split input among processes. Output and diagnostics are those of one process."""

from __future__ import annotations

import io
import marshal
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, redirect_stderr

from pyopt.cli.files import joined
from pyopt.cli.job import Job, Outcome
from pyopt.cli.signals import end_child, tidying_up, uninterrupted
from pyopt.syntax import Source

# Each process compiles the op formats for itself, which less text than this does not repay.
_CHARACTERS_PER_PROCESS = 100_000

# A chunk's output, whether it succeeded, and what it wrote to standard error.
_Result = tuple[list[bytes], bool, str]


def process_count(chunks: Sequence[Source]) -> int:
    if not hasattr(os, "fork") or not hasattr(os, "sched_getaffinity") or chunks[0].blobs:
        return 1
    worthwhile = sum(len(chunk.abridged) for chunk in chunks) // _CHARACTERS_PER_PROCESS
    return max(min(len(os.sched_getaffinity(0)), len(chunks), worthwhile), 1)


def _quietly(job: Job, chunks: Iterable[Source]) -> list[_Result]:
    """Stops before a chunk that raises, which is left for the parent to run again and report."""
    results = []
    for chunk in chunks:
        with redirect_stderr(io.StringIO()) as errors:
            try:
                output, succeeded = job.transform_and_report(chunk)
                results.append(([joined(output)], succeeded, errors.getvalue()))
            except Exception:
                break
    return results


def _start(job: Job, chunks: Sequence[Source], ending: ExitStack) -> int:
    """The pipe that a child's results come through. The child leaves signals to its parent, and stops without one."""
    (reader, writer), parent = os.pipe(), os.getpid()
    with uninterrupted():
        child = os.fork()
        if child == 0:
            try:
                os.close(reader)
                with open(writer, "wb") as stream:
                    stream.write(marshal.dumps(_quietly(job, (each for each in chunks if os.getppid() == parent))))
            finally:
                os._exit(0)
        ending.callback(end_child, child)
    os.close(writer)
    return reader


def _collect(reader: int) -> list[_Result]:
    with open(reader, "rb") as stream:
        try:
            return list(marshal.loads(stream.read()))
        except EOFError:  # the child was killed
            return []


def process_in_parallel(job: Job, chunks: Sequence[Source], count: int) -> list[Outcome]:
    with tidying_up() as ending:
        readers = [_start(job, chunks[first::count], ending) for first in range(1, count)]
        shares = [_quietly(job, chunks[::count]), *map(_collect, readers)]
    outcomes = []
    for at, chunk in enumerate(chunks):
        share, number = shares[at % count], at // count
        if number < len(share):
            sys.stderr.write(share[number][2])
        outcomes.append(Outcome(*share[number][:2]) if number < len(share) else job.process(chunk))
    return outcomes
