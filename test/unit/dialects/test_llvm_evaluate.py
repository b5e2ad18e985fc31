"""Running the llvm dialect, and following a program into it."""

import pytest

from pyopt.check import testing
from pyopt.check.checker import SemanticsChecker
from pyopt.check.compare import Miscompile, compare_modules
from pyopt.execute import CannotRun, UndefinedBehaviour
from pyopt.pipeline.grammar import parse_pipeline
from pyopt.pipeline.runner import flatten, run_steps

from support import module_of, needs_llvm
from support.native import run_with_mlir_runner
from support.running import run

LIBRARY = """
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @printI64(i64)
llvm.func @printNewline()
llvm.mlir.global internal constant @table(dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>) : !llvm.array<2 x array<2 x i16>>
llvm.func internal @twice(%x: i64) -> i64 {
  %0 = llvm.add %x, %x : i64
  llvm.return %0 : i64
}
"""
START = """
  %c0 = llvm.mlir.constant(0) : i64
  %c3 = llvm.mlir.constant(3) : i64
  %c16 = llvm.mlir.constant(16) : i64
  %big = llvm.mlir.constant(-0x0123456789abcdef) : i64
  %v = llvm.mlir.constant(dense<[5, -6]> : vector<2xi64>) : vector<2xi64>
  %p = llvm.call @malloc(%c16) : (i64) -> !llvm.ptr
"""


def program(body):
    return f"{LIBRARY} llvm.func @compute() -> i64 {{ {START} {body}\n llvm.return %r : i64 }}"


def at(index, element):
    return f"llvm.getelementptr %p[{index}] : (!llvm.ptr) -> !llvm.ptr, {element}\n"


def binary(name):
    return f"%r = llvm.intr.{name}(%big, %c16) : (i64, i64) -> i64"


def overflows(name):
    return f"""%s = "llvm.intr.{name}.with.overflow"(%big, %big) : (i64, i64) -> !llvm.struct<(i64, i1)>
      %o = llvm.extractvalue %s[1] : !llvm.struct<(i64, i1)>  %r = llvm.zext %o : i1 to i64"""


STORE_ALL = "llvm.store %v, %p {alignment = 8} : vector<2xi64>, !llvm.ptr\n"
LOAD = "%r = llvm.load %q : !llvm.ptr -> i64"
# Each body, and what it gives. mlir-runner must agree.
DEFINED = {
    "bytes of a word": (
        f"llvm.store %big, %p : i64, !llvm.ptr %q = {at(1, 'i16')}"
        "%h = llvm.load %q : !llvm.ptr -> i16  %r = llvm.zext %h : i16 to i64",
        0x7654,
    ),
    "padding": (f"%q = {at('1, 1', '!llvm.struct<(i8, i16, i8)>')} %a = llvm.ptrtoint %q : !llvm.ptr to i64"
                " %b = llvm.ptrtoint %p : !llvm.ptr to i64  %r = llvm.sub %a, %b : i64", 8),
    "stored pointer": (
        f"{STORE_ALL} %s = llvm.alloca %c3 x !llvm.ptr : (i64) -> !llvm.ptr  %e = {at(1, 'i64')}"
        f"llvm.store %e, %s : !llvm.ptr, !llvm.ptr  %q = llvm.load %s : !llvm.ptr -> !llvm.ptr {LOAD}",
        -6,
    ),
    "global": (
        "%g = llvm.mlir.addressof @table : !llvm.ptr  %r = llvm.load %g {alignment = 2} : !llvm.ptr -> i64",
        0x0004000300020001,
    ),
    "indirect call": ("%f = llvm.mlir.addressof @twice : !llvm.ptr  %r = llvm.call %f(%c3) : !llvm.ptr, (i64) -> i64", 6),
    "packed bits": (
        "%m = llvm.mlir.constant(dense<[true, false, true, true]> : vector<4xi1>) : vector<4xi1>"
        " %b = llvm.bitcast %m : vector<4xi1> to i4  %r = llvm.zext %b : i4 to i64",
        13,
    ),
    "gather": (
        f"{STORE_ALL} %i = llvm.mlir.constant(dense<[1, 9]> : vector<2xi32>) : vector<2xi32>"
        " %m = llvm.mlir.constant(dense<[true, false]> : vector<2xi1>) : vector<2xi1>"
        " %a = llvm.getelementptr %p[%i] : (!llvm.ptr, vector<2xi32>) -> vector<2x!llvm.ptr>, i64"
        " %g = llvm.intr.masked.gather %a, %m, %v {alignment = 8 : i32}"
        " : (vector<2x!llvm.ptr>, vector<2xi1>, vector<2xi64>) -> vector<2xi64>"
        ' %r = "llvm.intr.vector.reduce.add"(%g) : (vector<2xi64>) -> i64',
        -12,
    ),
    "atomic": (
        f"{STORE_ALL} %o = llvm.atomicrmw sub %p, %c16 monotonic : !llvm.ptr, i64  %q = {at(0, 'i8')} {LOAD}",
        -11,
    ),
    "NaNs keep their bits": (
        "%n = llvm.mlir.constant(0x7FC000057F800003) : i64  llvm.store %n, %p : i64, !llvm.ptr"
        f" %a = {at(1, 'f32')} %q = {at(2, 'f32')} %b = {at(3, 'f32')}"
        + "".join(
            f"%x{n} = llvm.load {source} : !llvm.ptr -> f32  llvm.store %x{n}, {dest} : f32, !llvm.ptr\n"
            for n, (source, dest) in enumerate([("%p", "%b"), ("%p", "%q"), ("%a", "%b")])
        )
        + LOAD,
        0x7FC000057F800003,
    ),
    "bswap": ("%r = llvm.intr.bswap(%big) : (i64) -> i64", 0x1132547698BADCFE),
    "fshl": ("%r = llvm.intr.fshl(%c3, %big, %c16) : (i64, i64, i64) -> i64", 0x3FEDC),
    "fshr": ("%r = llvm.intr.fshr(%c3, %c0, %c16) : (i64, i64, i64) -> i64", 3 << 48),
    "scmp": (binary("scmp"), -1),
    "ucmp": (binary("ucmp"), 1),
    "sshl.sat": (binary("sshl.sat"), -(1 << 63)),
    "ushl.sat": (binary("ushl.sat"), -1),
    "usub.sat": (binary("usub.sat"), -0x0123456789ABCDFF),
    "sadd overflow": (overflows("sadd"), 0),
    "uadd overflow": (overflows("uadd"), 1),
    "smul overflow": (overflows("smul"), 1),
    "float class": (
        '%z = llvm.mlir.constant(-0.0 : f32) : f32  %n = "llvm.intr.is.fpclass"(%z) <{bit = 32 : i32}> : (f32) -> i1'
        ' %o = "llvm.intr.is.fpclass"(%z) <{bit = 991 : i32}> : (f32) -> i1'
        " %a = llvm.zext %n : i1 to i64  %r = llvm.select %o, %c16, %a : i1, i64",
        1,
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", DEFINED)
def test_defined(name):
    body, expected = DEFINED[name]
    assert run(program(body), entry="compute") == [expected]


@needs_llvm
def test_native_code_agrees():
    functions = [
        program(body).removeprefix(LIBRARY).replace("@compute", f"@f{at}")
        for at, (body, _) in enumerate(DEFINED.values())
    ]
    show = "%{0} = llvm.call @f{0}() : () -> i64 llvm.call @printI64(%{0}) : (i64) -> () llvm.call @printNewline() : () -> ()\n"
    main = f"llvm.func @main() {{ {''.join(map(show.format, range(len(functions))))} llvm.return }}"
    printed = run_with_mlir_runner("\n".join([LIBRARY, *functions, main]))
    assert [*map(int, printed.split())] == [expected for _, expected in DEFINED.values()]


FREE = "llvm.call @free(%p) : (!llvm.ptr) -> ()\n"
UNDEFINED = {
    "bytes 12 to 20 of a buffer of 16": f"{STORE_ALL} %q = {at(3, 'i32')} {LOAD}",
    "bytes -8 to 0": f"{STORE_ALL} %q = {at(-1, 'i64')} {LOAD}",
    "use after free": f"{STORE_ALL} %q = {at(0, 'i8')} %x = llvm.load %q : !llvm.ptr -> i64 {FREE} {LOAD}",
    "double free": f"{FREE} {FREE} %r = llvm.add %c0, %c0 : i64",
    "uninitialised": f"%h = llvm.trunc %c3 : i64 to i32  llvm.store %h, %p : i32, !llvm.ptr %q = {at(0, 'i8')} {LOAD}",
    "null pointer": f"%q = llvm.mlir.zero : !llvm.ptr {LOAD}",
    "8 bytes into": f"%q = {at(1, 'i64')} llvm.call @free(%q) : (!llvm.ptr) -> () {LOAD}",
    "constant buffer": f"%q = llvm.mlir.addressof @table : !llvm.ptr  llvm.store %c3, %q : i64, !llvm.ptr {LOAD}",
    "is a use after": "%s = llvm.intr.stacksave : !llvm.ptr  %q = llvm.alloca %c3 x i64 : (i64) -> !llvm.ptr"
    f" llvm.store %c3, %q : i64, !llvm.ptr  llvm.intr.stackrestore %s : !llvm.ptr {LOAD}",
    "overlap": f"%q = {at(1, 'i8')}"
    f'"llvm.intr.memcpy"(%q, %p, %c3) <{{isVolatile = false}}> : (!llvm.ptr, !llvm.ptr, i64) -> () {LOAD}',
    "poison": "%r = llvm.or disjoint %c3, %c3 : i64",
    "or poison": "%r = llvm.extractelement %v[%c3 : i64] : vector<2xi64>",
    "division by zero": "%r = llvm.srem %c3, %c0 : i64",
    "no function": "%r = llvm.call %p(%c3) : !llvm.ptr, (i64) -> i64",
}


@pytest.mark.parametrize("why", UNDEFINED)
def test_undefined(why):
    with pytest.raises(UndefinedBehaviour, match=why):
        run(program(UNDEFINED[why]), entry="compute")


def test_a_leak_is_found():
    with pytest.raises(UndefinedBehaviour, match="leaks"):
        run(program("%r = llvm.add %c0, %c0 : i64"), entry="compute", check_leaks=True)


def test_a_misdeclared_library_function_is_refused():
    text = "llvm.func @free(f32)  llvm.func @main(%x: f32) { llvm.call @free(%x) : (f32) -> ()  llvm.return }"
    with pytest.raises(CannotRun, match="another type"):
        run(text, 1.0)


BUFFERS = """
memref.global "private" @count : memref<2xindex> = dense<[1, 2]>
func.func private @printMemrefF32(memref<*xf32>)
func.func @rows(%a: memref<?x3xf32, strided<[?, ?], offset: ?>>, %i: index) -> (memref<?x3xf32>, index, f32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?x3xf32, strided<[?, ?], offset: ?>>
  %b = memref.alloc(%n) {alignment = 64} : memref<?x3xf32>
  memref.copy %a, %b : memref<?x3xf32, strided<[?, ?], offset: ?>> to memref<?x3xf32>
  %x = memref.load %b[%i, %i] : memref<?x3xf32>
  %y = arith.mulf %x, %x : f32
  memref.store %y, %a[%c0, %i] : memref<?x3xf32, strided<[?, ?], offset: ?>>
  %g = memref.get_global @count : memref<2xindex>
  memref.store %n, %g[%c0] : memref<2xindex>
  %u = memref.cast %b : memref<?x3xf32> to memref<*xf32>
  call @printMemrefF32(%u) : (memref<*xf32>) -> ()
  return %b, %n, %y : memref<?x3xf32>, index, f32
}
func.func @unranked(%a: memref<*xi1>) -> memref<*xi1> {
  return %a : memref<*xi1>
}
func.func @odd(%a: memref<2xvector<2x3xi8>>, %b: memref<2xi128>, %z: complex<f64>) -> (vector<2x3xi8>, complex<f64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = memref.load %a[%c1] : memref<2xvector<2x3xi8>>
  %w = arith.addi %v, %v : vector<2x3xi8>
  memref.store %w, %a[%c0] : memref<2xvector<2x3xi8>>
  %x = memref.load %b[%c1] : memref<2xi128>
  memref.store %x, %b[%c0] : memref<2xi128>
  %s = complex.add %z, %z : complex<f64>
  return %w, %s : vector<2x3xi8>, complex<f64>
}
"""
STAGES = ["convert-func-to-llvm", "finalize-memref-to-llvm", "convert-arith-to-llvm"]


@pytest.mark.parametrize("first", range(len(STAGES)))
def test_every_stage_of_a_lowering_is_compared(first, monkeypatch):
    monkeypatch.setattr(testing, "_ENOUGH_RUNS", 3)
    checker, names = SemanticsChecker(), [*STAGES[first:], *STAGES[:first], "reconcile-unrealized-casts"]
    run_steps(module_of(BUFFERS), [*flatten(parse_pipeline(",".join(names)))], [checker])
    assert [(len(report.checked), report.skipped) for _, report in checker.reports] == [(3, {})] * len(names)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("llvm.fmul", "llvm.fadd", "result 2"),
        ("dense<[1, 2]>", "dense<[1, 3]>", "the global @count"),
        ("llvm.call @memrefCopy", "// ", "uninitialised"),
    ],
)
def test_a_wrong_lowering_is_found(old, new, problem):
    lowered = str(module_of(BUFFERS, ",".join(STAGES)))
    assert old in lowered
    with pytest.raises(Miscompile, match="@rows") as caught:
        compare_modules(module_of(BUFFERS), module_of(lowered.replace(old, new)), only="rows")
    assert problem in " ".join(note.message for top in caught.value.diagnostics for note in (top, *top.notes))


def test_another_signature_is_not_compared():
    before = module_of("func.func @f(%a: memref<?xf32>) { return }")
    after = module_of("llvm.func @f(%a: !llvm.ptr, %b: i64) { llvm.return }")
    assert "its signature is not" in compare_modules(before, after).skipped["f"]


def test_an_address_may_change():
    text = """func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) -> index {
      %0 = memref.extract_aligned_pointer_as_index %b : memref<4xf32> -> index
      return %0 : index
    }"""
    assert compare_modules(module_of(text), module_of(text, ",".join(STAGES))).checked["f"]
