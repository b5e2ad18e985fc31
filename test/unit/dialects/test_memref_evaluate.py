"""What memref's ops compute, and each way in which they can be undefined."""

import pytest

from pyopt.execute import CannotRun, UndefinedBehaviour
from pyopt.ir import IRError

from support.running import run

STRIDED = "memref<?xi32, strided<[?], offset: ?>>"


def program(body):
    """`body` defines the i32 `%r`. It has `%m`, which holds 10, 11, ..., 15, and `%c0` to `%c7`."""
    constants = "\n".join(f"%c{number} = arith.constant {number} : index" for number in range(8))
    return f"""
    memref.global "private" constant @table : memref<2xi32> = dense<[7, 8]>
    memref.global "private" @counter : memref<i32> = dense<1>
    memref.global "private" @blank : memref<i32> = uninitialized
    memref.global @elsewhere : memref<i32>
    func.func @main(%m: memref<6xi32>, %x: i32) -> i32 {{
      {constants}
      {body}
      return %r : i32
    }}"""


def result(body, x=3, **options):
    return run(program(body), list(range(10, 16)), x, **options)[0]


RESULTS = {
    "a global keeps what is stored": (
        """%g = memref.get_global @counter : memref<i32>
        memref.store %x, %g[] : memref<i32>
        %h = memref.get_global @counter : memref<i32>
        %r = memref.load %h[] : memref<i32>""",
        3,
    ),
    "realloc keeps the elements": (
        """%a = memref.alloc() : memref<6xi32>
        memref.copy %m, %a : memref<6xi32> to memref<6xi32>
        %b = memref.realloc %a(%c7) : memref<6xi32> to memref<?xi32>
        %r = memref.load %b[%c5] : memref<?xi32>
        memref.dealloc %b : memref<?xi32>""",
        15,
    ),
    "views of bytes overlap": (
        """%bytes = memref.alloca() : memref<12xi8>
        %words = memref.view %bytes[%c4][] : memref<12xi8> to memref<2xi32>
        %big = arith.constant 0x01020304 : i32
        memref.store %big, %words[%c0] : memref<2xi32>
        %byte = memref.load %bytes[%c5] : memref<12xi8>
        %r = arith.extsi %byte : i8 to i32""",
        3,
    ),
    "reshape reads its sizes": (
        """%shape = memref.alloca() : memref<2xindex>
        memref.store %c3, %shape[%c0] : memref<2xindex>
        memref.store %c2, %shape[%c1] : memref<2xindex>
        %s = memref.reshape %m(%shape) : (memref<6xi32>, memref<2xindex>) -> memref<?x?xi32>
        %r = memref.load %s[%c2, %c0] : memref<?x?xi32>""",
        14,
    ),
    "reinterpret_cast ignores its source's offset": (
        f"""%s = memref.subview %m[%c3] [%c2] [%c1] : memref<6xi32> to {STRIDED}
        %v = memref.reinterpret_cast %s to offset: [1], sizes: [], strides: []
          : {STRIDED} to memref<i32, strided<[], offset: 1>>
        %r = memref.load %v[] : memref<i32, strided<[], offset: 1>>""",
        11,
    ),
    "an unranked buffer knows its shape": (
        """%u = memref.cast %m : memref<6xi32> to memref<*xi32>
        %rank = memref.rank %u : memref<*xi32>
        %size = memref.dim %u, %c0 : memref<*xi32>
        %sum = arith.addi %rank, %size : index
        %r = arith.index_cast %sum : index to i32""",
        7,
    ),
    "views have their buffer's address": (
        f"""%s = memref.subview %m[%c3] [%c2] [%c1] : memref<6xi32> to {STRIDED}
        %p = memref.extract_aligned_pointer_as_index %m : memref<6xi32> -> index
        %q = memref.extract_aligned_pointer_as_index %s : {STRIDED} -> index
        %gap = arith.subi %p, %q : index
        %r = arith.index_cast %gap : index to i32""",
        0,
    ),
    "generic_atomic_rmw stores its yield and gives the old value": (
        """%old = memref.generic_atomic_rmw %m[%c1] : memref<6xi32> {
        ^bb0(%now: i32):
          %next = arith.muli %now, %x : i32
          memref.atomic_yield %next : i32
        }
        %new = memref.load %m[%c1] : memref<6xi32>
        %r = arith.subi %new, %old : i32""",
        22,
    ),
    "a bad view that is not used does no harm": (
        f"""%s = memref.subview %m[%c5] [%c4] [%c1] : memref<6xi32> to {STRIDED}
        %n = memref.dim %s, %c0 : {STRIDED}
        memref.prefetch %m[%c7], read, locality<1>, data : memref<6xi32>
        %r = memref.load %m[%c0] : memref<6xi32>""",
        10,
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_result(name):
    body, expected = RESULTS[name]
    assert result(body, check_leaks=True) == expected


@pytest.mark.parametrize(
    ("kind", "expected"), [("addi", 8), ("assign", -2), ("maxs", 10), ("maxu", -2), ("minu", 10), ("xori", -12)]
)
def test_atomic_rmw(kind, expected):
    body = f"""%old = memref.atomic_rmw {kind} %x, %m[%c0] : (i32, memref<6xi32>) -> i32
    %r = memref.load %m[%c0] : memref<6xi32>"""
    assert result(body, x=-2) == expected


ALLOCATED = "%a = memref.alloc() : memref<i32>\n"
FREED = ALLOCATED + "memref.store %x, %a[] : memref<i32>\nmemref.dealloc %a : memref<i32>\n"
LOAD = "\n%r = memref.load %a[] : memref<i32>"
ANYTHING = "\n%r = memref.load %m[%c0] : memref<6xi32>"

UNDEFINED = [
    (r"'memref.load' op is out of bounds: index \[6\] in the shape \[6\]", "%r = memref.load %m[%c6] : memref<6xi32>"),
    ("'memref.store' op is out of bounds", "memref.store %x, %m[%c7] : memref<6xi32>" + ANYTHING),
    ("uninitialised", ALLOCATED + LOAD),
    ("uninitialised", "%a = memref.get_global @blank : memref<i32>" + LOAD),
    ("use after free", FREED + LOAD),
    ("double free", FREED + "memref.dealloc %a : memref<i32>" + ANYTHING),
    ("frees a stack buffer", "%a = memref.alloca() : memref<i32>\nmemref.dealloc %a : memref<i32>" + ANYTHING),
    (
        "use after free",
        """%a = memref.alloca_scope -> memref<i32> {
          %inner = memref.alloca() : memref<i32>
          memref.store %x, %inner[] : memref<i32>
          memref.alloca_scope.return %inner : memref<i32>
        }"""
        + LOAD,
    ),
    ("use after free", "%b = memref.realloc %m : memref<6xi32> to memref<8xi32>" + ANYTHING),
    (
        "write to a constant",
        "%t = memref.get_global @table : memref<2xi32>\nmemref.store %x, %t[%c0] : memref<2xi32>" + ANYTHING,
    ),
    ("negative size", "%n = arith.subi %c0, %c1 : index\n%a = memref.alloc(%n) : memref<?xi32>" + ANYTHING),
    ("dimension 1 of the shape", "%n = memref.dim %m, %c1 : memref<6xi32>" + ANYTHING),
    (
        r"'memref.subview' op is out of bounds: offsets \[1\], sizes \[4\] and strides \[2\]",
        f"%s = memref.subview %m[%c1] [%c4] [%c2] : memref<6xi32> to {STRIDED}\n%r = memref.load %s[%c0] : {STRIDED}",
    ),
    (
        "position 6 of a buffer of 6",
        f"""%s = memref.reinterpret_cast %m to offset: [%c4], sizes: [%c2], strides: [%c2] : memref<6xi32> to {STRIDED}
        %r = memref.load %s[%c1] : {STRIDED}""",
    ),
    (
        "'memref.cast' op gives the type",
        f"""%s = memref.subview %m[%c1] [%c2] [%c1] : memref<6xi32> to {STRIDED}
        %plain = memref.cast %s : {STRIDED} to memref<2xi32>
        %r = memref.load %plain[%c0] : memref<2xi32>""",
    ),
    (
        r"writes the shape \[2\] to a buffer of the shape \[6\]",
        f"""%a = memref.alloc(%c2) : memref<?xi32>
        memref.copy %a, %m : memref<?xi32> to memref<6xi32>{ANYTHING}""",
    ),
    (
        "views that overlap",
        f"""%s = memref.subview %m[%c0] [%c4] [%c1] : memref<6xi32> to {STRIDED}
        %t = memref.subview %m[%c1] [%c4] [%c1] : memref<6xi32> to {STRIDED}
        memref.copy %s, %t : {STRIDED} to {STRIDED}{ANYTHING}""",
    ),
    (
        r"splits a dimension of the size 6 into \[2, 4\]",
        """%any = memref.cast %m : memref<6xi32> to memref<?xi32>
        %e = memref.expand_shape %any [[0, 1]] output_shape [%c2, 4] : memref<?xi32> into memref<?x4xi32>
        %r = memref.load %e[%c0, %c0] : memref<?x4xi32>""",
    ),
    (
        "not contiguous",
        """%s = memref.reinterpret_cast %m to offset: [0], sizes: [2, 2], strides: [%c3, 1]
          : memref<6xi32> to memref<2x2xi32, strided<[?, 1]>>
        %c = memref.collapse_shape %s [[0, 1]] : memref<2x2xi32, strided<[?, 1]>> into memref<4xi32, strided<[1]>>
        %r = memref.load %c[%c0] : memref<4xi32, strided<[1]>>""",
    ),
    (
        r"gives the shape \[5\]",
        """%shape = memref.alloca() : memref<1xindex>
        memref.store %c5, %shape[%c0] : memref<1xindex>
        %s = memref.reshape %m(%shape) : (memref<6xi32>, memref<1xindex>) -> memref<?xi32>"""
        + ANYTHING,
    ),
    (
        "bytes 5 to 9",
        "%bytes = memref.alloca() : memref<8xi8>\n%a = memref.view %bytes[%c5][] : memref<8xi8> to memref<i32>" + LOAD,
    ),
]


@pytest.mark.parametrize(("message", "body"), UNDEFINED, ids=[message for message, _ in UNDEFINED])
def test_undefined_behaviour(message, body):
    with pytest.raises(UndefinedBehaviour, match=message):
        result(body)


def test_a_bad_view_may_not_be_returned():
    text = f"""func.func @main(%m: memref<2xi32>, %n: index) -> {STRIDED} {{
      %s = memref.subview %m[%n] [%n] [%n] : memref<2xi32> to {STRIDED}
      return %s : {STRIDED}
    }}"""
    with pytest.raises(UndefinedBehaviour, match="out of bounds"):
        run(text, [1, 2], 2)


def test_a_leak_is_reported():
    with pytest.raises(IRError, match=r"leak|never freed"):
        result(ALLOCATED + ANYTHING, check_leaks=True)


@pytest.mark.parametrize(
    ("message", "body"),
    [
        ("'memref.dma_wait' op cannot be run: DMA", "memref.dma_wait %m[%c0], %c1 : memref<6xi32>"),
        ("@elsewhere is defined somewhere else", "%g = memref.get_global @elsewhere : memref<i32>"),
    ],
)
def test_what_is_refused(message, body):
    with pytest.raises(CannotRun, match=message):
        result(body + ANYTHING)
