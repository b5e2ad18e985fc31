"""What llvm's and omp's verifiers refuse. mlir-opt must refuse it too."""

import subprocess

import pytest

from pyopt.ir import IRError

from support import LLVM, module_of, needs_llvm


def inside(body):
    return f"llvm.func @f(%p: !llvm.ptr, %i: i32, %x: f32) {{ {body}\n llvm.return }}"


LOOP = "omp.loop_nest (%j) : i32 = (%i) to (%i) step (%i) { omp.yield }"
INVALID = {
    "floating point": inside("%0 = llvm.atomicrmw fadd %p, %i monotonic : !llvm.ptr, i32"),
    "integer type": inside("%0 = llvm.atomicrmw max %p, %x monotonic : !llvm.ptr, f32"),
    "at least 'monotonic'": inside("%0 = llvm.cmpxchg %p, %i, %i unordered monotonic : !llvm.ptr, i32"),
    "failure ordering": inside("%0 = llvm.cmpxchg %p, %i, %i seq_cst release : !llvm.ptr, i32"),
    "only acquire": inside("llvm.fence monotonic"),
    "a personality": inside("%0 = llvm.landingpad cleanup : i32"),
    "unwind destination": inside("llvm.invoke %p() to ^a unwind ^a : !llvm.ptr, () -> ()\n^a:"),
    "musttail": inside('llvm.inline_asm tail_call_kind = <musttail> "", "" : () -> ()'),
    "array type": "llvm.mlir.global appending @g() : i32",
    "incompatible": "llvm.func @f() attributes {no_inline, always_inline} { llvm.return }",
    "a definition": "llvm.func @f() llvm.mlir.global_ctors ctors = [@f], priorities = [0 : i32], data = [#llvm.zero]",
    "same number": "llvm.mlir.global_dtors dtors = [], priorities = [0 : i32], data = []",
    "only comdat selector": "llvm.comdat @c { llvm.func @f() }",
    "missing required parameter": "llvm.func @f() attributes {memory_effects = #llvm.memory_effects<other = none>}",
    "invalid array element": "llvm.func @f(!llvm.array<2 x token>)",
    "parent": inside(LOOP),
    "reduction declaration": inside(f"omp.wsloop reduction(@f %p -> %q : !llvm.ptr) {{ {LOOP} }}"),
    "exactly one": inside(f"omp.wsloop {{ {LOOP} {LOOP} }}"),
}


@pytest.mark.parametrize("why", INVALID)
def test_refused(why):
    with pytest.raises(IRError, match=why):
        module_of(INVALID[why])


@needs_llvm
def test_mlir_opt_refuses_each():
    text = "\n// -----\n".join(INVALID.values())
    done = subprocess.run([LLVM / "mlir-opt", "--split-input-file"], input=text, capture_output=True, text=True)
    assert done.stdout.split() == ["//", "-----"] * (len(INVALID) - 1)
