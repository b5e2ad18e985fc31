"""Which changes of order the dependences of an affine nest forbid."""

import subprocess
import sys

import pytest

import pyopt
from pyopt.dialects import affine
from pyopt.passes.loops import dependences
from pyopt.rewrite import Declined

TYPE = "memref<64x64xf32>"
FUNCTION = f"""
memref.global "private" @g : {TYPE}
func.func private @opaque()
func.func @f(%a: {TYPE}, %b: {TYPE}, %n: index, %c: i1, %x: f32) {{
  %local = memref.alloc() : {TYPE}
  %cast = memref.cast %a : {TYPE} to {TYPE}
  %either = arith.select %c, %a, %b : {TYPE}
  %view = memref.reinterpret_cast %a to offset: [0], sizes: [64, 64], strides: [64, 1] : {TYPE} to {TYPE}
  %g1 = memref.get_global @g : {TYPE}
  %g2 = memref.get_global @g : {TYPE}
  affine.for %i = 1 to %n STEP {{
    affine.for %j = 1 to 30 {{
      BODY
    }}
  }}
  return
}}
"""


def copy(source, target):
    return f"%v = affine.load {source} : {TYPE}\naffine.store %v, {target} : {TYPE}"


def allowed(body, step="", callers=""):
    module = pyopt.parse(FUNCTION.replace("BODY", body).replace("STEP", step) + callers)
    band = module.find(affine.For)[:2]
    checks = {
        "parallel": lambda: dependences.require_parallel(band[0]),
        "inner": lambda: dependences.require_parallel(band[1]),
        "tile": lambda: dependences.require_tileable(band),
        "swap": lambda: dependences.require_permutable(band, [1, 0]),
        "jam": lambda: dependences.require_jammable(band[0], 2),
    }
    for name, check in [*checks.items()]:
        try:
            check()
        except Declined:
            del checks[name]
    return " ".join(checks)


ALL = "parallel inner tile swap jam"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (copy("%a[%i, %j]", "%a[%i, %j]"), ALL),
        (copy("%a[%j, %i]", "%b[%i, %j]"), ALL),
        (copy("%a[%i - 1, %j]", "%a[%i, %j]"), "inner tile swap jam"),
        (copy("%a[%i, %j - 1]", "%a[%i, %j]"), "parallel tile swap jam"),
        (copy("%a[%i - 1, %j + 1]", "%a[%i, %j]"), "inner"),
        (copy("%a[%i - 2, %j + 1]", "%a[%i, %j]"), "inner jam"),
        (copy("%a[%i * 2 + 1, %j + 1]", "%a[%i * 2, %j]"), ALL),
        (copy("%a[%i + symbol(%n), %j + 1]", "%a[%i, %j]"), ALL),
        (copy("%a[%i, %j]", "%b[%i floordiv 2, %j]"), "inner tile swap jam"),
        (copy("%a[%i, %j]", "%b[%i mod symbol(%n), %j]"), "inner tile swap jam"),
        (copy("%cast[%i, %j]", "%a[%i, %j]"), ALL),
        (copy("%cast[%i - 1, %j + 1]", "%a[%i, %j]"), "inner"),
        (copy("%view[%i, %j]", "%a[%i, %j]"), ""),
        (copy("%either[%i, %j]", "%a[%i, %j]"), ""),
        (copy("%either[%i, %j]", "%local[%i, %j]"), ALL),
        (copy("%g1[%i, %j]", "%g2[%j, %i]"), ""),
        ("func.call @opaque() : () -> ()", ""),
        ("vector.print %x : f32", ""),
        (f"memref.store %x, %a[%i, %j] : {TYPE}", ""),
        (f"%t = memref.alloca() : {TYPE}\n" + copy("%t[0, 0]", "%t[0, 0]"), ALL),
        (f"%v = affine.vector_load %a[%i, %j] : {TYPE}, vector<2xf32>\naffine.store %x, %a[%i, %j] : {TYPE}", "parallel tile swap jam"),
        (f"affine.if affine_set<(i) : (i - 3 == 0)>(%i) {{ {copy('%a[0, %j]', '%a[0, %j]')} }}", ALL),
        (f"affine.if affine_set<(i) : (i - 3 == 0)>(%i) {{}} else {{ {copy('%a[0, %j]', '%a[0, %j]')} }}", "inner tile swap jam"),
    ],
)  # fmt: skip
def test_what_a_body_allows(body, expected):
    assert allowed(body) == expected


def test_a_step_skips_the_rows_that_are_read():
    assert allowed(copy("%a[%i - 1, %j + 1]", "%a[%i, %j]"), "step 2") == ALL


@pytest.mark.parametrize(("passed", "expected"), [("%p, %q", ALL), ("%p, %p", "")])
def test_a_call_shows_that_arguments_are_one_buffer(passed, expected):
    caller = f"""func.func @main(%p: {TYPE}, %q: {TYPE}, %n: index, %c: i1, %x: f32) {{
      call @f({passed}, %n, %c, %x) : ({TYPE}, {TYPE}, index, i1, f32) -> ()
      return
    }}"""
    assert allowed(copy("%a[%j, %i]", "%b[%i, %j]"), callers=caller) == expected


def test_without_islpy():
    script = "import sys; sys.modules['islpy'] = None; from pyopt.passes.loops.integer_sets import isl; isl()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "dependence analysis needs islpy: pip install 'pyopt-mlir[loops]'" in done.stderr
