"""Large constants stay in the input file, and nothing but the cost shows it."""

import os
import subprocess
import sys
import tracemalloc
from random import Random

import pytest

import pyopt
from pyopt.cli.files import write_output
from pyopt.syntax import Printer, PrintOptions, Source, parse_source

from support import command

COUNT = 300_000
TYPE = f"tensor<{COUNT}xi32>"
DATA = Random(0).randbytes(4 * COUNT)
DIGITS = DATA.hex().upper()


def program(digits=DIGITS):
    return f"""func.func @f() -> ({TYPE}, {TYPE}, {TYPE}) {{
  %a = arith.constant dense<"0x{digits}"> : {TYPE}
  %b = arith.constant dense<"0x{digits.lower()}"> : {TYPE}
  %c = arith.constant dense_resource<w> : {TYPE}
  return %a, %b, %c : {TYPE}, {TYPE}, {TYPE}
}}
{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{digits}" }} }} #-}}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "net.mlir").write_text(program())
    return tmp_path / "net.mlir"


def test_the_weights_are_never_in_memory(path, tmp_path):
    pyopt.parse(program("01020304"))  # for the imports
    tracemalloc.start()
    module = parse_source(Source.read(str(path), lazily=True))
    write_output(str(tmp_path / "out.mlir"), *Printer(module, PrintOptions()).parts(module))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(DIGITS)
    assert (tmp_path / "out.mlir").read_text() == pyopt.to_text(pyopt.parse(program()))


def test_their_values_are_there_when_asked_for(path):
    module = parse_source(Source.read(str(path), lazily=True))
    assert [each.tobytes() for each in pyopt.run(module)] == [DATA] * 3
    assert pyopt.to_text(pyopt.run_passes(module, "cse")).count("dense<") == 1


@pytest.mark.parametrize("is_linked", [False, True])
def test_the_output_may_be_the_input(path, is_linked):
    expected = command("pyopt", stdin=program().replace("\n", "\r\n")).stdout
    if is_linked:
        os.link(path, path.with_name("other.mlir"))
    assert command("pyopt", path, "-o", path).returncode == 0
    assert path.read_text() == expected
    assert expected.count(DIGITS) == 3


def test_standard_output_may_be_the_input(path):
    with path.open("a") as stream:
        subprocess.run([sys.executable, "-P", "-m", "pyopt", path], stdout=stream, check=True)
    assert path.read_text() == program() + command("pyopt", stdin=program()).stdout


def test_a_file_that_changes_meanwhile_is_an_error(path):
    module = parse_source(Source.read(str(path), lazily=True))
    path.write_text("")
    with pytest.raises(pyopt.IRError, match="has changed"):
        pyopt.to_text(module)


def test_errors_have_the_columns_of_the_file(path):
    line = f'"x.y"() {{a = dense<"0x{DIGITS}"> : {TYPE}, b = ?}} : () -> ()'
    path.write_text(line)
    assert f":1:{line.index('?') + 1}: error" in command("pyopt", path, "--allow-unregistered-dialect").stderr
    path.write_text(program(DIGITS[:-1] + "G"))
    assert ":2:29: error: expected string containing hex digits" in command("pyopt", path).stderr


def test_a_string_that_looks_like_weights_is_kept():
    text = f'module attributes {{x.y = "0x{DIGITS.lower()}"}} {{\n}}\n'
    assert command("pyopt", stdin=text).stdout == text + "\n"
