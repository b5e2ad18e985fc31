"""The conversions to `llvm` print what mlir-opt's do, and what they make prints the right values."""

import pytest

from pyopt.ir import IRError, verify

from support import llvm, module_of, needs_llvm
from support.native import run_lowered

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
    "folds": """func.func @f(%m: memref<2xf32>, %x: f32, %i: index) -> f32 {
      %any = memref.cast %m : memref<2xf32> to memref<?xf32>
      memref.store %x, %any[%i] : memref<?xf32>
      %y = memref.load %any[%i] : memref<?xf32>
      memref.dealloc %any : memref<?xf32>
      return %y : f32 }""",
    "unranked": """memref.global @c : memref<complex<f32>> = dense<(1.0, 2.0)>
    func.func @f(%m: memref<2x3xf32>, %shape: memref<?xindex>) -> memref<*xf32, 1> {
      %u = memref.reshape %m(%shape) : (memref<2x3xf32>, memref<?xindex>) -> memref<*xf32>
      %v = memref.reshape %u(%shape) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
      %moved = memref.memory_space_cast %v : memref<*xf32> to memref<*xf32, 1>
      return %moved : memref<*xf32, 1> }""",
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
        ("folds", "finalize-memref-to-llvm"),
        ("folds", "convert-func-to-llvm"),
        ("unranked", "finalize-memref-to-llvm"),
        ("cf", "convert-to-llvm"),
    ],
)
def test_the_text_is_mlir_opts(name, flag):
    pipeline = "{}{{{}}}".format(*flag.split("=", 1)) if "=" in flag else flag
    assert str(module_of(TEXTS[name], pipeline)).strip() == llvm("mlir-opt", f"--{flag}", stdin=TEXTS[name]).strip()


CONSTANTS = "".join(f"%c{number} = arith.constant {number} : index\n" for number in range(4))
# Each program, in which CONSTANTS stands for those, and what it prints.
PROGRAMS = {
    "negative strides and realloc": (
        """func.func @sum(%m: memref<?xi32, strided<[?], offset: ?>>) {
          CONSTANTS
          %n = memref.dim %m, %c0 : memref<?xi32, strided<[?], offset: ?>>
          scf.for %i = %c0 to %n step %c1 { %x = memref.load %m[%i] : memref<?xi32, strided<[?], offset: ?>>
          vector.print %x : i32 }
          return }
        memref.global "private" @g : memref<4xi32> = dense<[1,2,3,4]>
        func.func @main() {
          CONSTANTS
          %g = memref.get_global @g : memref<4xi32>
          %s = memref.subview %g[3][4][-1] : memref<4xi32> to memref<4xi32, strided<[-1], offset: 3>>
          %d = memref.cast %s : memref<4xi32, strided<[-1], offset: 3>> to memref<?xi32, strided<[?], offset: ?>>
          call @sum(%d) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
          %a = memref.alloc() : memref<4xi32>
          memref.copy %s, %a : memref<4xi32, strided<[-1], offset: 3>> to memref<4xi32>
          %r = memref.realloc %a(%c3) : memref<4xi32> to memref<?xi32>
          %e = memref.cast %r : memref<?xi32> to memref<?xi32, strided<[?], offset: ?>>
          call @sum(%e) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
          memref.dealloc %r : memref<?xi32>
          return }""",
        "4 3 2 1 4 3 2",
    ),
    "globals": (
        """memref.global "private" @b : memref<3xi1> = dense<[true,false,true]>
        memref.global "private" @z : memref<0x2xf32> = dense<>
        memref.global "private" @c : memref<complex<f32>> = dense<(1.0,2.0)>
        memref.global "private" @d : memref<2xcomplex<f32>> = dense<[(1.0,2.0),(3.0,4.0)]>
        memref.global "private" @i : memref<index> = dense<7>
        func.func @main() {
          CONSTANTS
          %b = memref.get_global @b : memref<3xi1>
          %x = memref.load %b[%c2] : memref<3xi1>
          vector.print %x : i1
          %z = memref.get_global @z : memref<0x2xf32>
          %a = memref.alloc() : memref<0x2xf32>
          memref.copy %z, %a : memref<0x2xf32> to memref<0x2xf32>
          %c = memref.get_global @c : memref<complex<f32>>
          %y = memref.load %c[] : memref<complex<f32>>
          %im = complex.im %y : complex<f32>
          vector.print %im : f32
          %d = memref.get_global @d : memref<2xcomplex<f32>>
          %w = memref.load %d[%c1] : memref<2xcomplex<f32>>
          %re = complex.im %w : complex<f32>
          vector.print %re : f32
          %i = memref.get_global @i : memref<index>
          %j = memref.load %i[] : memref<index>
          vector.print %j : index
          return }""",
        "1 2 4 7",
    ),
    "unranked results": (
        """func.func @mk(%n: index) -> (memref<*xindex>, index) {
          CONSTANTS
          %a = memref.alloc(%n) : memref<2x?xindex>
          memref.store %n, %a[%c1, %c1] : memref<2x?xindex>
          %u = memref.cast %a : memref<2x?xindex> to memref<*xindex>
          return %u, %n : memref<*xindex>, index }
        func.func @main() {
          CONSTANTS
          %u, %n = call @mk(%c3) : (index) -> (memref<*xindex>, index)
          %r = memref.rank %u : memref<*xindex>
          %m = memref.cast %u : memref<*xindex> to memref<?x?xindex>
          scf.for %i = %c0 to %r step %c1 { %d = memref.dim %u, %i : memref<*xindex>
          %e = memref.dim %m, %i : memref<?x?xindex>
          vector.print %d : index
          vector.print %e : index }
          %x = memref.load %m[%c1, %c1] : memref<?x?xindex>
          vector.print %x : index
          return }""",
        "2 2 3 3 3",
    ),
    "atomics": (
        """func.func @main() {
          CONSTANTS
          %a = memref.alloc() : memref<f32>
          %x = arith.constant 3.0 : f32
          memref.store %x, %a[] : memref<f32>
          %o = memref.atomic_rmw mulf %x, %a[] : (f32, memref<f32>) -> f32
          vector.print %o : f32
          %p = memref.generic_atomic_rmw %a[] : memref<f32> { ^bb0(%v: f32):
          %w = arith.addf %v, %x : f32
          memref.atomic_yield %w : f32 }
          vector.print %p : f32
          %l = memref.load %a[] : memref<f32>
          vector.print %l : f32
          return }""",
        "3 9 12",
    ),
    "extended arithmetic on rows": (
        """func.func @f(%a: vector<2x2xi8>) { %l, %h = arith.mului_extended %a, %a : vector<2x2xi8>
          vector.print %h : vector<2x2xi8>
          %s, %c = arith.addui_extended %a, %a : vector<2x2xi8>, vector<2x2xi1>
          vector.print %c : vector<2x2xi1>
          return }
        func.func @main() { %a = arith.constant dense<[[1,200],[100,-1]]> : vector<2x2xi8>
          call @f(%a) : (vector<2x2xi8>) -> ()
          return }""",
        "( ( 0, -100 ), ( 39, -2 ) ) ( ( 0, 1 ), ( 0, 1 ) )",
    ),
    "reshape to any rank": (
        """memref.global "private" @g : memref<6xi32> = dense<[1, 2, 3, 4, 5, 6]>
        memref.global "private" @s : memref<3xi32> = dense<[2, 1, 3]>
        func.func @main() {
          CONSTANTS
          %g = memref.get_global @g : memref<6xi32>
          %s = memref.get_global @s : memref<3xi32>
          %shape = memref.cast %s : memref<3xi32> to memref<?xi32>
          scf.for %i = %c0 to %c2 step %c1 {
          %u = memref.reshape %g(%shape) : (memref<6xi32>, memref<?xi32>) -> memref<*xi32>
          %v = memref.reshape %u(%shape) : (memref<*xi32>, memref<?xi32>) -> memref<*xi32>
          %w = memref.memory_space_cast %v : memref<*xi32> to memref<*xi32, 1>
          %b = memref.memory_space_cast %w : memref<*xi32, 1> to memref<*xi32>
          %m = memref.cast %b : memref<*xi32> to memref<?x?x?xi32>
          %x = memref.load %m[%i, %c0, %c2] : memref<?x?x?xi32>
          %size = memref.dim %b, %i : memref<*xi32>
          vector.print %x : i32
          vector.print %size : index }
          return }""",
        "3 2 6 1",
    ),
    "dim in a long loop": (
        """func.func @total(%m: memref<?x?xi8>, %n: index) -> index {
          CONSTANTS
          %sum = scf.for %i = %c0 to %n step %c1 iter_args(%t = %c0) -> index {
          %which = arith.remui %i, %c2 : index
          %size = memref.dim %m, %which : memref<?x?xi8>
          %next = arith.addi %t, %size : index
          scf.yield %next : index }
          return %sum : index }
        func.func @main() {
          CONSTANTS
          %m = memref.alloc(%c2, %c3) : memref<?x?xi8>
          %n = arith.constant 2000000 : index
          %sum = call @total(%m, %n) : (memref<?x?xi8>, index) -> index
          vector.print %sum : index
          return }""",
        "5000000",
    ),
}


@needs_llvm
@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("pipeline", ["lower-to-llvm", "tensors-to-loops,lower-to-llvm"])
def test_a_lowered_program_prints_the_right_values(name, pipeline):
    text, expected = PROGRAMS[name]
    assert run_lowered(str(module_of(text.replace("CONSTANTS", CONSTANTS), pipeline))).split() == expected.split()


def test_a_declared_global_is_another_modules():
    assert "llvm.mlir.global external @g()" in str(
        module_of('memref.global "private" @g : memref<2xf32>', "lower-to-llvm")
    )


@pytest.mark.parametrize("type", ["i1", "i24"])
def test_an_atomic_that_llvm_lacks_is_refused(type):
    text = f"""func.func @f(%m: memref<{type}>, %x: {type}) {{
      %old = memref.atomic_rmw addi %x, %m[] : ({type}, memref<{type}>) -> {type}
      return }}"""
    with pytest.raises(IRError, match="cannot be lowered to llvm"):
        module_of(text, "lower-to-llvm")


def test_a_function_with_a_c_name_and_another_result_is_not_called():
    text = """func.func private @malloc(index) -> index
    func.func @f() -> memref<f32> {
      %m = memref.alloc() : memref<f32>
      return %m : memref<f32> }"""
    with pytest.raises(IRError, match="the name is taken"):
        module_of(text, "lower-to-llvm")


def test_an_assertion_uses_the_programs_own_declaration_of_puts():
    text = """llvm.func @puts(!llvm.ptr) -> i32
    func.func @f(%c: i1) {
      cf.assert %c, "no"
      return }"""
    module = module_of(text, "lower-to-llvm")
    verify(module)
    assert "llvm.call @puts" in str(module)
