"""Aliases and effects under each kind of name, and the cost of asking."""

import cProfile
import pstats

import pytest

import pyopt
from pyopt.analysis import ACCESSES, CHANGES, Calls, may_affect, may_alias, users_of
from pyopt.dialects import func, memref

from support import module_of

NAMES = """
    !m = memref<2xi32>
    memref.global @global : !m = dense<0>
    func.func private @unknown(!m) -> !m
    func.func @f(%argument: !m, %other: !m, %c: i1, %n: index) {
      %a = memref.alloc() : !m
      %b = memref.alloc() : !m
      %apart = memref.alloca() : !m
      %global = memref.get_global @global : !m
      %cast = memref.cast %a : !m to memref<?xi32>
      %view = memref.subview %cast[0] [1] [1] : memref<?xi32> to memref<1xi32, strided<[1]>>
      %selected = arith.select %c, %a, %argument : !m
      %carried = scf.for %i = %n to %n step %n iter_args(%inner = %a) -> !m {
        scf.yield %b : !m
      }
      %called = call @unknown(%a) : (!m) -> !m
      cf.cond_br %c, ^join(%b : !m), ^join(%global : !m)
    ^join(%joined: !m):
      return
    }
"""
OVERLAPS = {
    "a": "cast view selected carried inner called",
    "b": "carried inner called joined",
    "apart": "called",
    "argument": "other global selected called joined",
    "view": "a cast selected carried inner called",
}


def buffers_by_name(text):
    ops = pyopt.parse(text, keep_names=True).walk()
    arguments = [arg for op in ops for region in op.regions for block in region.blocks for arg in block.args]
    values = [*arguments, *(result for op in ops for result in op.results)]
    return {value.name: value for value in values if str(value.type).startswith("memref")}


@pytest.mark.parametrize("name", OVERLAPS)
def test_which_names_may_be_one_buffer(name):
    buffers = buffers_by_name(NAMES)
    found = {other for other, value in buffers.items() if may_alias(buffers[name], value)}
    assert found == {name, *OVERLAPS[name].split()}


def test_users_are_known_until_a_buffer_is_passed_on():
    buffers = buffers_by_name(NAMES)
    assert users_of(buffers["cast"]) == [buffers["view"].op]
    assert [users_of(buffers[name]) for name in ("a", "b", "global")] == [None] * 3


def calls_of(depth, innermost):
    """`@main` hands its first two buffers down a chain of calls."""
    head = "func.func @f{}(%x: memref<i32>, %y: memref<i32>, %v: i32) {{\n{}\nreturn\n}}\n"
    call = "func.call @f{}(%x, %y, %v) : (memref<i32>, memref<i32>, i32) -> ()"
    chain = "".join(
        head.format(at + 1, f"scf.execute_region {{\n{call.format(at)}\nscf.yield\n}}") for at in range(depth)
    )
    return f"""
        memref.global @global : memref<i32> = dense<0>
        func.func private @unknown()
        {head.format(0, innermost.replace("ITSELF", call.format(depth)))}{chain}
        func.func @main(%z: memref<i32>, %v: i32) {{
          %x = memref.alloc() : memref<i32>
          %y = memref.alloc() : memref<i32>
          {call.format(depth)}
          return
        }}
    """


@pytest.mark.parametrize(
    ("innermost", "changed", "accessed"),
    [
        ("memref.store %v, %x[] : memref<i32>", "x", "x"),
        ("%0 = memref.load %y[] : memref<i32>", "", "y"),
        ("%0 = memref.cast %y : memref<i32> to memref<*xi32>\nmemref.dealloc %0 : memref<*xi32>", "y", "y"),
        ("%0 = memref.get_global @global : memref<i32>\nmemref.copy %x, %0 : memref<i32> to memref<i32>", "z", "xz"),
        ("%0 = memref.alloca() : memref<i32>\nmemref.store %v, %0[] : memref<i32>\nvector.print %v : i32", "", ""),
        ("call @unknown() : () -> ()", "xyz", "xyz"),
        ("ITSELF", "xyz", "xyz"),
    ],
)
def test_effects_are_seen_through_calls(innermost, changed, accessed):
    main = module_of(calls_of(2, innermost)).find(func.Func)[-1]
    (call,), calls = main.find(func.Call), Calls()
    buffers = dict(zip("xyz", [*call.operands[:2], main.body.args[0]], strict=True))
    for kinds, expected in ((CHANGES, changed), (ACCESSES, accessed)):
        assert "".join(name for name, each in buffers.items() if may_affect(call, kinds, each, calls)) == expected
    assert may_affect(call, CHANGES, buffers["x"])


def test_a_long_chain_of_calls_needs_no_deep_stack():
    (call,) = module_of(calls_of(1500, "memref.store %v, %x[] : memref<i32>")).find(func.Func)[-1].find(func.Call)
    assert [may_affect(call, CHANGES, each, Calls()) for each in call.operands[:2]] == [True, False]


def test_bufferizing_many_materializations_is_linear():
    step = """
        %eN = tensor.empty() : tensor<i32>
        %tN = linalg.fill ins(%x : i32) outs(%eN : tensor<i32>) -> tensor<i32>
        bufferization.materialize_in_destination %tN in restrict writable %m : (tensor<i32>, memref<i32>) -> ()
        %yN = memref.load %m[] : memref<i32>
    """

    def calls(count):
        body = "".join(step.replace("N", str(at)) for at in range(count))
        module, profile = module_of(f"func.func @f(%m: memref<i32>, %x: i32) {{{body}return\n}}"), cProfile.Profile()
        profile.runcall(pyopt.run_passes, module, "eliminate-empty-tensors,one-shot-bufferize")
        assert module.find(memref.Alloc) == []
        return pstats.Stats(profile).total_calls

    calls(1)
    assert calls(200) < 2.1 * calls(100)


def test_reads_of_many_inputs_force_no_copy():
    views = "".join(f"%t{at} = bufferization.to_tensor %m : memref<i32> to tensor<i32>\n" for at in range(100))
    reads = "".join(f"%x{at} = tensor.extract %t{at}[] : tensor<i32>\nvector.print %x{at} : i32\n" for at in range(100))
    module = module_of(f"func.func @f(%m: memref<i32>) {{\n{views}{reads}return\n}}", "one-shot-bufferize")
    assert module.find(memref.Copy) == []
