"""The LLVM IR and the C header of a module, judged by LLVM's own reading and by mlir-translate's."""

import re
import subprocess

import pytest

import pyopt
from pyopt.dialects import llvm as dialect
from pyopt.dialects.llvm.export import export, header_text, module_text
from pyopt.execute.native.compiler import binding
from pyopt.ir import registry
from pyopt.pipeline.lowering import lower_for_linker

from support import ROOT, llvm, needs_llvm

SAMPLE = ROOT / "test/Inputs/llvm_export.mlir"


def reprinted(text):
    """LLVM's own printing of the definitions, with no comments, metadata or numbers of attribute groups."""
    code = binding().parse_assembly(text, binding().create_context())
    code.verify()
    parts = [*code.global_variables, *(each for each in code.functions if not each.is_declaration)]
    return sorted(re.sub(r" *;.*| #\d+|(?<= !)\d+", "", str(each)) for each in parts)


@needs_llvm
def test_it_is_what_mlir_translate_writes():
    assert reprinted(module_text(pyopt.parse_file(SAMPLE))) == reprinted(
        llvm("mlir-translate", "--mlir-to-llvmir", SAMPLE)
    )


def test_every_op_that_is_an_instruction_can_be_written():
    """Those that no lowering makes are refused: exceptions, linking and the like."""
    refused = {each.__module__ for each in (dialect.Invoke, dialect.Comdat, dialect.InlineAsm)}
    ops = [op for op in registry.all_ops() if op.dialect == "llvm" and op.__module__ not in refused]
    assert {op for op in ops if not export.get(op)} == {
        *(dialect.Func, dialect.Global, dialect.AddressOf),
        *(dialect.Constant, dialect.Zero, dialect.Undef, dialect.Poison),
    }


def test_two_edges_to_one_block_keep_their_values_and_dead_blocks_go():
    module = pyopt.parse("""llvm.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
      llvm.cond_br %c, ^join(%a : i32), ^join(%b : i32)
    ^dead(%y: i32):
      llvm.br ^join(%y : i32)
    ^join(%x: i32):
      llvm.return %x : i32
    }""")
    assert [pyopt.compile(module).f(condition, 1, 2) for condition in (True, False)] == [1, 2]


def test_weights_are_bytes():
    text = module_text(
        pyopt.parse(f"llvm.mlir.global @w(dense<{[*range(256, 356)]}> : tensor<100xi16>) : !llvm.array<100 x i16>")
    )
    assert text.startswith('@w = global [200 x i8] c"\\00\\01\\01\\01\\02\\01')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('llvm.func @f() {\n"other.op"() : () -> ()\nllvm.return }', "2:1: error: 'other.op' op cannot be written"),
        ("llvm.mlir.global @g(dense_resource<gone> : tensor<2xi8>) : !llvm.array<2 x i8>", "1:1: .*is not in the file"),
        (
            "llvm.mlir.global @g() : f32 { %0 = llvm.mlir.zero : f32\n%1 = llvm.fneg %0 : f32\nllvm.return %1 : f32 }",
            "2:6: error: 'llvm.fneg' op is not among the constant expressions",
        ),
    ],
)
def test_what_cannot_be_written_is_a_located_error(text, message):
    with pytest.raises(pyopt.IRError, match=message):
        module_text(pyopt.parse(text, allow_unregistered=True))


INTERFACE = """
func.func @pair(%t: tensor<?x2xf64>, %m: memref<*xi8>, %h: memref<f16>, %c: i1) -> (tensor<?x2xf64>, i1) {
  return %t, %c : tensor<?x2xf64>, i1
}
func.func @half(%x: f16) { return }
func.func private @inner() { return }"""


@pytest.mark.parametrize(("is_lowered", "matrix"), [(False, "pyopt_memref_2d_f64"), (True, "pyopt_memref_2d")])
def test_the_header_declares_what_c_can_call(is_lowered, matrix):
    module = pyopt.parse(INTERFACE)
    if is_lowered:
        lower_for_linker(module, with_wrappers=True)
    with pytest.warns(UserWarning, match="left out of the header: C does not pass 'f16'"):
        header = header_text(module, lower_for_linker(module, with_wrappers=True))
    assert f"void _mlir_ciface_pair(pair_results *result, {matrix} *arg0, " in header
    assert "pyopt_memref_0d *arg2, bool arg3);" in header and f"  {matrix} _0;\n  bool _1;" in header
    assert "inner" not in header and "half" not in header
    subprocess.run(["cc", "-fsyntax-only", "-xc", "-"], input=header, text=True, check=True)


def calling(attributes):
    return f"llvm.func @f() {{ llvm.call @f() {{{attributes}}} : () -> ()\n llvm.return }}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('llvm.func @f() attributes {passthrough = "cold"}', "'passthrough' failed to satisfy"),
        ("llvm.func @f() attributes {vscale_range = #llvm.vscale_range<minRange = unit, maxRange = 2>}", "IntegerAttr"),
        (calling("arg_attrs = [{llvm.noundef}]"), "one argument attribute dictionary for each"),
        (calling("res_attrs = [{llvm.noundef}]"), "one result attribute dictionary for each"),
    ],
)
def test_attributes_that_could_not_be_written_are_invalid(text, message):
    with pytest.raises(pyopt.IRError, match=message):
        pyopt.parse(text)


def test_only_a_branch_has_weights():
    assert "!prof" not in module_text(pyopt.parse(calling("branch_weights = array<i32: 4>")))
