"""The interpreter counts the stack as native code would, and needs little of Python's own."""

import resource
import subprocess
import sys

import pytest

import pyopt
from pyopt.ir import IRError

from support.running import run

SCRATCH = "%m = memref.alloca() : memref<1024xi64>\n memref.store %x, %m[%c0] : memref<1024xi64>"


def looping(body, loop="scf.for %i = %c0 to %n step %c1"):
    return f"""func.func private @use(%x: i64, %c0: index) {{ {SCRATCH}\n return }}
    func.func @main(%n: index) -> i64 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %x = arith.constant 7 : i64
      {loop} {{ {body} }}
      return %x : i64
    }}"""


CALLING = looping("func.call @use(%x, %c0) : (i64, index) -> ()")
SCOPED = looping(f"memref.alloca_scope {{ {SCRATCH} }}")


@pytest.mark.parametrize("text", [CALLING, SCOPED, looping(SCRATCH, "scf.parallel (%i) = (%c0) to (%n) step (%c1)")])
def test_a_frame_gives_its_stack_back(text):
    assert run(text, 2000) == [7]


@pytest.mark.parametrize("pipeline", ["", "convert-scf-to-cf"])
def test_a_loop_does_not(pipeline):
    assert run(looping(SCRATCH), 1025, pipeline=pipeline) == [7]
    with pytest.raises(IRError, match=r"'memref\.alloca' op overflows the stack: each trip of a loop takes more"):
        run(looping(SCRATCH), 1026, pipeline=pipeline)


def test_one_large_buffer_is_no_growth():
    assert run(CALLING.replace("1024", "2000000"), 2) == [7]


@pytest.mark.parametrize("before", [CALLING, SCOPED])
def test_growth_is_a_difference(before):
    with pytest.raises(IRError, match=r"its stack now grows with the trips of a loop around 'memref\.alloca'"):
        pyopt.compare(pyopt.parse(before), pyopt.parse(looping(SCRATCH)))
    assert pyopt.compare(pyopt.parse(looping(SCRATCH)), pyopt.parse(before)).checked["main"]


def pyopt_run(text, *arguments, stack=None):
    limit = stack and (lambda: resource.setrlimit(resource.RLIMIT_STACK, (stack, stack)))
    command = [sys.executable, "-c", "from pyopt.cli import pyopt_run; pyopt_run()", "-", *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, preexec_fn=limit)


def test_the_limit_is_a_flag():
    done = pyopt_run(looping(SCRATCH), "--input=3", "--stack-limit=10000")
    assert done.returncode == 1 and "over 10000 bytes" in done.stderr


@pytest.mark.parametrize(
    "call",
    [
        "%k = func.call @main(%m) : (i32) -> i32",
        "%f = func.constant @main : (i32) -> i32\n %k = func.call_indirect %f(%m) : (i32) -> i32",
        """%t = tensor.generate { ^bb0(%i: index): %v = func.call @main(%m) : (i32) -> i32
          tensor.yield %v : i32 } : tensor<1xi32>
          %z = arith.constant 0 : index
          %k = tensor.extract %t[%z] : tensor<1xi32>""",
    ],
)
def test_deep_recursion_on_a_small_stack(call):
    text = f"""func.func @main(%n: i32) -> i32 {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %ends = arith.cmpi eq, %n, %zero : i32
      %r = scf.if %ends -> i32 {{ scf.yield %zero : i32 }} else {{
        %m = arith.subi %n, %one : i32
        {call}
        %s = arith.addi %k, %one : i32
        scf.yield %s : i32 }}
      return %r : i32
    }}"""
    assert pyopt_run(text, "--input=2900", "--json", stack=512 << 10).stdout == "[2900]\n"


def test_deep_regions_on_a_small_stack():
    opening = "".join(f"%t{at} = tensor.generate {{ ^bb0(%i{at}: index):\n" for at in range(1150))
    closing = "tensor.yield %x : i32 } : tensor<1xi32>\n" * 1150
    text = f"func.func @main(%x: i32) {{ {opening} vector.print %x : i32 {closing} return }}"
    assert pyopt_run(text, "--input=7", stack=1 << 20).stdout == "7\n"
