"""A signal at any stage leaves no temporary file, no process and no traceback. Each is sent from a chosen function."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

CHUNKS = "// -----\n".join(f"// {'.' * 5000}\nfunc.func private @f{at}()\n" for at in range(60))
# Runs the command, with four cores, and does ACTION just after each call of FUNCTION in the first process.
LAUNCHER = """
import os, signal, sys, {module}
first, real = os.getpid(), {module}.{function}
def hooked(*arguments, **named):
    result = real(*arguments, **named)
    if os.getpid() == first:
        {action}
    return result
{module}.{function} = hooked
os.sched_getaffinity = lambda pid: range(4)
from pyopt.cli import pyopt
pyopt()
"""
SIGNALS = pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM), (signal.SIGHUP, -signal.SIGHUP)]
)


def run(folder, place, action, *arguments, ignoring=()):
    """The exit code and the standard error of a run that left no process behind."""

    def set_signals():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

    module, function = place.split(":")
    program = [sys.executable, "-c", LAUNCHER.format(module=module, function=function, action=action), *arguments]
    with subprocess.Popen(
        program, cwd=folder, stderr=subprocess.PIPE, process_group=0, preexec_fn=set_signals
    ) as process:
        code, is_alone = process.wait(), True
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
            is_alone = False
        assert is_alone
        return code, process.stderr.read()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").write_text(f"// RUN: pyopt %s --split-input-file | FileCheck %s\n{CHUNKS}")
    (tmp_path / "out").write_text("old")
    yield tmp_path
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]


@SIGNALS
@pytest.mark.parametrize("place", ["gc:disable", "os:fork", "pyopt.cli.job:read_source", "pyopt.cli.parallel:_collect"])
def test_before_the_output_is_written(folder, place, number, code):
    assert run(folder, place, f"os.kill(first, {number})", "in", "--split-input-file", "-o", "out") == (code, b"")
    assert (folder / "out").read_text() == "old"


@SIGNALS
def test_to_the_whole_group_as_a_terminal_sends_it(folder, number, code):
    action = f"os.killpg(first, {number})"
    assert run(folder, "pyopt.cli.job:read_source", action, "in", "--split-input-file", "-o", "out") == (code, b"")


@SIGNALS
def test_while_the_output_is_written(folder, number, code):
    assert run(folder, "os:utime", f"os.kill(first, {number})", "in", "-o", "out") == (code, b"")
    assert (folder / "out").read_text().endswith("@f59()\n}\n\n")


@SIGNALS
def test_while_a_run_line_runs(folder, number, code):
    before = (folder / "in").read_text()
    assert run(folder, "subprocess:Popen.__init__", f"os.kill(first, {number})", "--update-checks", "in") == (code, b"")
    assert (folder / "in").read_text() == before


def test_an_ignored_signal_stays_ignored(folder):
    arguments = "os:fork", "os.kill(first, signal.SIGHUP)", "in", "--split-input-file", "-o", "out"
    assert run(folder, *arguments, ignoring=[signal.SIGHUP]) == (0, b"")


def test_the_share_of_a_killed_worker_is_done_again(folder):
    assert run(folder, "os:fork", "os.kill(result, signal.SIGKILL)", "in", "--split-input-file", "-o", "out") == (
        0,
        b"",
    )
    assert (folder / "out").read_text().count("func.func") == 60


@pytest.mark.parametrize("flag", ["--split-input-file", "--help", "--list-passes"])
def test_a_closed_pipe(folder, flag):
    action = "reader, writer = os.pipe(); os.close(reader); os.dup2(writer, 1)"
    assert run(folder, "gc:disable", action, "in", flag) == (-signal.SIGPIPE, b"")
