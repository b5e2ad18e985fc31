import gc
import sys

import numpy as np
import pytest

import pyopt
from pyopt.dialects import arith, func, scf
from pyopt.ir import Builder, index

from support import ROOT


def settings():
    return gc.isenabled(), sys.getrecursionlimit(), sys.get_int_max_str_digits(), np.geterr()


def test_parse_lower_and_run_leave_the_process_as_it_was():
    before = settings()
    module = pyopt.parse_file(ROOT / "examples/dense_layer.mlir")
    x, weights, bias = (np.arange(a * b, dtype=np.float32).reshape(a, b) - 3 for a, b in ((2, 3), (3, 2), (2, 2)))
    expected = np.maximum(x @ weights + bias, 0)
    pyopt.run_passes(module, "tensors-to-loops", check_semantics=True)
    assert np.array_equal(pyopt.run(module, x, weights, bias.copy())[0], expected)
    with pytest.raises(pyopt.IRError):
        pyopt.parse("nonsense")
    assert settings() == before


def test_build_verify_and_run():
    module = pyopt.parse("")
    b = Builder().at_end(module.regions[0].block)
    function = b.insert(func.Func.define("triangle", [index], [index]))
    b.at_end(function.body.block)
    zero, one = b(arith.Constant.of(0)), b(arith.Constant.of(1))
    loop = b.insert(scf.For.over(zero, function.body.args[0], one, [zero]))
    with b.inside(loop.body.block):
        b.insert(scf.Yield([b(arith.AddI(*loop.body.args))]))
    with pytest.raises(pyopt.IRError, match="no terminator"):
        pyopt.verify(module)
    b.insert(func.Return(loop.results))
    pyopt.verify(module)
    assert pyopt.run(module, 5)[0] == 10
    assert [op.name for op in loop.walk()] == ["scf.for", "arith.addi", "scf.yield"]


def test_a_buffer_is_updated_in_place():
    text = "func.func @main(%m: memref<2xi32>, %x: i32) { affine.store %x, %m[1] : memref<2xi32> return }"
    buffer = np.zeros(2, np.int32)
    pyopt.run(pyopt.parse(text), buffer, 7)
    assert buffer.tolist() == [0, 7]


def test_errors_carry_their_diagnostics():
    with pytest.raises(pyopt.IRError) as caught:
        pyopt.parse("func.func private @f()\nfunc.func private @f()", name="twice.mlir")
    (error,) = caught.value.diagnostics
    assert (error.severity, error.place, error.notes[0].place) == ("error", "twice.mlir:2:1", "twice.mlir:1:1")
    with pytest.raises(pyopt.PipelineError, match="did you mean 'cse'"):
        pyopt.run_passes(pyopt.parse(""), "csee")


def test_warnings_go_to_a_handler_or_else_to_python():
    text = (ROOT / "examples/dense_layer.mlir").read_text()
    with pytest.warns(UserWarning, match="one-shot-bufferize"):
        pyopt.run_passes(pyopt.parse(text), "linalg-to-affine")
    seen = []
    with pyopt.handling_diagnostics(seen.append):
        pyopt.run_passes(pyopt.parse(text), "linalg-to-affine")
    assert [each.severity for each in seen] == ["warning"]


def test_numpy_scalars_stand_for_plain_numbers():
    module = pyopt.parse("""
    func.func @f(%a: i1, %b: i5, %c: tensor<2xi32>, %d: tensor<2xf32>) -> (i1, i5, tensor<2xi32>, tensor<2xf32>) {
      return %a, %b, %c, %d : i1, i5, tensor<2xi32>, tensor<2xf32>
    }""")
    inputs = np.True_, np.int8(-3), [*np.arange(2)], [np.float32(0.5), 2]
    assert [each.tolist() for each in pyopt.run(module, *inputs)] == [True, -3, [0, 1], [0.5, 2]]
    with pytest.raises(pyopt.IRError, match="its rows differ in length"):
        pyopt.run(module, *inputs[:3], [np.ones((2, 2)), np.ones((2, 3))])


def test_completion_offers_the_api():
    assert set(pyopt.__all__) <= set(dir(pyopt))
