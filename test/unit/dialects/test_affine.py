"""Affine ops when they run, and the builders that other dialects use."""

from random import Random

import pytest

from pyopt.dialects import affine
from pyopt.dialects.affine import compose
from pyopt.execute import UndefinedBehaviour
from pyopt.ir import Builder, affine_dims, affine_symbols, verify

from support import module_of, needs_llvm
from support.control_programs import affine_text
from support.native import run_with_mlir_runner
from support.running import run

(d0, d1), (s0, s1) = affine_dims(2), affine_symbols(2)


def function(body, results="index"):
    return f"func.func @main(%x: index, %y: index) -> ({results}) {{\n{body}\n}}"


@needs_llvm
def test_random_expressions_give_what_mlir_runner_prints():
    random, lines = Random(4), []
    for at in range(200):
        exprs = [affine_text(random, ["x", "y"], ["n"], 3, semi_affine=True) for _ in range(3)]
        op, results = random.choice([("apply", exprs[0]), ("min", ", ".join(exprs)), ("max", ", ".join(exprs))])
        lines.append(f"%{at} = affine.{op} affine_map<(x, y)[n] -> ({results})>(%x, %y)[%n]")
        lines += [f"%i{at} = arith.index_cast %{at} : index to i64", f"vector.print %i{at} : i64"]
    calls = []
    for at, point in enumerate([(-13, 6, 3), (17, -40, 1), (0, -1, 8)]):
        calls += [f"%{name}{at} = arith.constant {value} : index" for name, value in zip("xyn", point, strict=True)]
        calls.append(f"call @f(%x{at}, %y{at}, %n{at}) : (index, index, index) -> ()")
    text = "\n".join(
        [
            "func.func @f(%x: index, %y: index, %n: index) {",
            *lines,
            "return }",
            "func.func @main() {",
            *calls,
            "return }",
        ]
    )
    printed = []
    run(text, write=printed.append)
    assert "".join(printed) == run_with_mlir_runner(text)


@pytest.mark.parametrize(("x", "expected"), [(47, [3, 2, 3, 47]), (-1, [-1, 2, 3, -1])])
def test_digits(x, expected):
    body = """%d:3 = affine.delinearize_index %x into (%y, 4) : index, index, index
              %r = affine.linearize_index disjoint [%d#0, %d#1, %d#2] by (%y, 4) : index
              return %d#0, %d#1, %d#2, %r : index, index, index, index"""
    assert run(function(body, "index, index, index, index"), x, 3) == expected


@pytest.mark.parametrize(
    ("op", "x", "y", "message"),
    [
        ("affine.apply affine_map<(x)[y] -> (x mod y)>(%x)[%y]", 3, 0, "divides by 0"),
        ("affine.apply affine_map<(x)[y] -> (x floordiv y)>(%x)[%y]", 3, -2, "divides by -2"),
        ("affine.apply affine_map<(x) -> (x * 4)>(%x)", 2**62, 0, "poison"),
        ("affine.linearize_index disjoint [%x, %y] by (4) : index", 1, 4, "poison"),
    ],
)
def test_undefined_results(op, x, y, message):
    with pytest.raises(UndefinedBehaviour, match=message):
        run(function(f"%r = {op}\nreturn %r : index"), x, y)


def test_a_deep_expression_runs():
    expr = "(" * 400 + "x" + " floordiv 2 + 7)" * 400
    assert run(function(f"%r = affine.apply affine_map<(x) -> ({expr})>(%x)\nreturn %r : index"), 10**9, 0) == [14]


@pytest.fixture
def place():
    """A builder in a loop, a function's argument, and the loop's counter."""
    module = module_of(function("affine.for %i = 0 to 8 {}\nreturn", ""))
    (loop,) = module.find(affine.For)
    yield Builder().at_start(loop.body), loop.block.args[0], loop.induction_variable
    verify(module)


def test_builders_give_numbers_and_operands_where_they_can(place):
    b, x, _ = place
    assert compose.apply(b, d0 * d1, [3, 4]) == 12
    assert compose.apply(b, d0 - d1, [compose.apply(b, d0 + 5, [x]), 5]) is x
    assert compose.minimum(b, [d0, d1 - d1 + 2], [7, x]) == 2
    assert compose.maximum(b, [d0], [x]) is x


def test_builders_merge_applies_and_sort_out_symbols(place):
    b, x, i = place
    total = compose.apply(b, d0 + s0, [compose.apply(b, d0 * 2, [x]), i])
    assert (total.op.map.text, total.op.operands) == ("(d0)[s0] -> (d0 + s0 * 2)", [i, x])


def test_a_product_of_counters_is_built_with_arith(place):
    b, _, i = place
    assert compose.apply(b, s0 * s1, [i, i]).op.name == "arith.muli"


def test_a_parallel_loop_finds_the_extremes_of_signed_and_unsigned_numbers():
    text = """
    func.func @main(%m: memref<3xsi8>, %u: memref<3xui8>) -> (si8, si8, ui8, ui8, si8) {
      %r:5 = affine.parallel (%i) = (0) to (3) reduce ("maxs", "mins", "maxu", "minu", "addi") -> (si8, si8, ui8, ui8, si8) {
        %x = affine.load %m[%i] : memref<3xsi8>
        %y = affine.load %u[%i] : memref<3xui8>
        affine.yield %x, %x, %y, %y, %x : si8, si8, ui8, ui8, si8
      }
      return %r#0, %r#1, %r#2, %r#3, %r#4 : si8, si8, ui8, ui8, si8
    }
    """
    assert run(text, [-5, -100, -3], [200, 130, 250]) == [-3, -100, 250, 130, -108]
