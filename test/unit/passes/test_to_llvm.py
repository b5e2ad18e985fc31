"""The conversions to `llvm` print what mlir-opt's do, and what they make prints what the interpreter does."""

import pytest

from support import llvm, module_of, needs_llvm

STRIDED = "memref<?x4xf32, strided<[?, 1], offset: ?>>"
TEXTS = {
    "arith": """func.func @f(%i: index, %n: i8, %v: vector<2x3xf32>, %m: vector<2x3xi1>, %x: f8E5M2) -> (index, i8, i1, vector<2x3xf32>, f8E5M2) {
      %zero = arith.constant 0 : index
      %same = arith.addi %i, %zero : index
      %narrow = arith.index_castui %same : index to i8
      %sum = arith.addi %narrow, %n overflow<nsw> : i8
      %low, %high = arith.mulsi_extended %sum, %n : i8
      %total, %carry = arith.addui_extended %low, %high : i8, i1
      %wide = arith.index_cast %total : i8 to index
      %larger = arith.maxnumf %v, %v fastmath<nnan> : vector<2x3xf32>
      %below = arith.cmpf ult, %larger, %v : vector<2x3xf32>
      %chosen = arith.select %below, %v, %larger : vector<2x3xi1>, vector<2x3xf32>
      %left = arith.addf %x, %x : f8E5M2
      return %wide, %total, %carry, %chosen, %left : index, i8, i1, vector<2x3xf32>, f8E5M2 }""",
    "cf": """func.func @f(%i: index, %c: i1, %n: i32) -> index {
      cf.assert %c, "no\\n"
      cf.assert %c, "never"
      cf.switch %n : i32, [default: ^end(%i : index), 3: ^other]
    ^other:
      cf.cond_br %c, ^end(%i : index), ^other
    ^end(%r: index):
      return %r : index }""",
    "func": f"""func.func private @outside({STRIDED}, index) -> (f32, memref<f32>) attributes {{llvm.emit_c_interface}}
    func.func private @any(memref<*xf32>) -> memref<*xf32>
    func.func @f(%m: {STRIDED}, %i: index {{llvm.noundef}}) -> (memref<f32>, f32) attributes {{llvm.emit_c_interface}} {{
      %x, %r = func.call @outside(%m, %i) : ({STRIDED}, index) -> (f32, memref<f32>)
      return %r, %x : memref<f32>, f32 }}
    func.func @g(%u: memref<*xf32>) -> memref<*xf32> {{
      %f = func.constant @any : (memref<*xf32>) -> memref<*xf32>
      %r = func.call_indirect %f(%u) : (memref<*xf32>) -> memref<*xf32>
      return %r : memref<*xf32> }}""",
    "memref": f"""memref.global "private" constant @g : memref<2xf32> = dense<1.0>
    memref.global @u : memref<f32> = uninitialized
    func.func @f(%m: {STRIDED}, %i: index, %bytes: memref<64xi8>) -> (index, memref<*xf32>) {{
      %x = memref.load %m[%i, %i] : {STRIDED}
      %a = memref.alloc(%i) {{alignment = 64}} : memref<?x4xf32>
      %v = memref.alloc() : memref<2xvector<4xf32>>
      %s = memref.alloca() : memref<2xf32>
      %g = memref.get_global @g : memref<2xf32>
      memref.copy %g, %s : memref<2xf32> to memref<2xf32>
      memref.copy %m, %a : {STRIDED} to memref<?x4xf32>
      %old = memref.atomic_rmw addf %x, %s[%i] : (f32, memref<2xf32>) -> f32
      %view = memref.view %bytes[%i][%i] : memref<64xi8> to memref<2x?xf32>
      %t = memref.transpose %view (i, j) -> (j, i) : memref<2x?xf32> to memref<?x2xf32, strided<[1, ?]>>
      %u = memref.cast %t : memref<?x2xf32, strided<[1, ?]>> to memref<*xf32>
      %r = memref.reinterpret_cast %u to offset: [%i], sizes: [2], strides: [%i] : memref<*xf32> to memref<2xf32, strided<[?], offset: ?>>
      %size = memref.dim %u, %i : memref<*xf32>
      memref.dealloc %a : memref<?x4xf32>
      return %size, %u : index, memref<*xf32> }}""",
}


@needs_llvm
@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("arith", "convert-arith-to-llvm"),
        ("arith", "convert-arith-to-llvm=index-bitwidth=32"),
        ("cf", "convert-cf-to-llvm"),
        ("func", "convert-func-to-llvm"),
        ("memref", "finalize-memref-to-llvm"),
        ("memref", "finalize-memref-to-llvm=use-generic-functions"),
        ("cf", "convert-to-llvm"),
    ],
)
def test_the_text_is_mlir_opts(name, flag):
    pipeline = "{}{{{}}}".format(*flag.split("=", 1)) if "=" in flag else flag
    assert str(module_of(TEXTS[name], pipeline)).strip() == llvm("mlir-opt", f"--{flag}", stdin=TEXTS[name]).strip()
