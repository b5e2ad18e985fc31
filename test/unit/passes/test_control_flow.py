"""Canonicalizing and lowering random loops, conditionals and index arithmetic changes no result."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.syntax import print_op

from support import llvm, module_of, needs_llvm, seeded
from support.control_programs import control_program
from support.running import assert_same_meaning

PROGRAMS = st.randoms(use_true_random=True).map(control_program)
TO_BRANCHES = "lower-affine,convert-scf-to-cf"


@seeded(40)
@given(PROGRAMS)
def test_canonicalize(text):
    assert_same_meaning(text, "canonicalize{test-convergence}")


@seeded(15)
@given(PROGRAMS)
def test_lowering_leaves_only_branches(text):
    assert not {"affine", "scf"} & {op.dialect for op in assert_same_meaning(text, TO_BRANCHES).walk()}


@seeded(15)
@given(PROGRAMS)
def test_canonicalize_on_branches(text):
    assert_same_meaning(text, f"{TO_BRANCHES},canonicalize{{region-simplify=aggressive}}")


@needs_llvm
@pytest.mark.parametrize("pipeline", ["canonicalize", TO_BRANCHES])
@seeded(5)
@given(PROGRAMS)
def test_mlir_opt_accepts_the_output(pipeline, text):
    assert "func.func @main" in llvm("mlir-opt", stdin=print_op(module_of(text, pipeline)))


@pytest.mark.parametrize("pipeline", ["canonicalize", TO_BRANCHES])
def test_a_chain_that_would_double_at_each_link(pipeline):
    links = [f"%{at + 1} = affine.apply affine_map<(x) -> (x floordiv 2 + x mod 7)>(%{at})" for at in range(60)]
    text = "\n".join(["func.func @main(%0: index) -> index {", *links, "return %60 : index }"])
    assert len(print_op(assert_same_meaning(text, pipeline))) < 100_000


@pytest.mark.parametrize("pipeline", ["canonicalize", TO_BRANCHES])
def test_a_deep_nest(pipeline):
    loops = "".join(f"affine.for %i{at} = 0 to 1 {{\n" for at in range(150))
    body = f"{loops} affine.store %x, %m[%i0 + %i149] : memref<1xi32> {'}' * 150}"
    assert_same_meaning(f"func.func @main(%m: memref<1xi32>, %x: i32) {{ {body} return }}", pipeline)
