"""What `build` writes is valid, and computes what it says on tensors and on buffers alike."""

import itertools
import math

import pytest

from pyopt.dialects import affine, arith, build, func
from pyopt.dialects.arith.reductions import REDUCTION_KINDS
from pyopt.ir import (
    AffineMap,
    Builder,
    FloatType,
    IRError,
    MemRefType,
    TensorType,
    affine_dims,
    bf16,
    f16,
    f32,
    i8,
    i32,
    index,
    verify,
)

from support import ROOT, module_of
from support.running import run

ATOMIC_KINDS = ("addf", "addi", "andi", "maxs", "maxu", "mins", "minu", "mulf", "muli", "ori", "xori")


def built(types, body):
    """A module whose function takes `types`, and returns what `body(builder, *arguments)` does."""
    module = module_of("")
    function = Builder().at_end(module.body.block).insert(func.Func.define("main", types, []))
    b = Builder().at_end(function.body.block)
    results = build.index_values(b, body(b, *function.body.args))
    b.insert(func.Return(results))
    function.set_signature(results=[each.type for each in results])
    verify(module)
    return module


def test_every_name_is_in_the_manual():
    manual = (ROOT / "docs/building.md").read_text()
    assert [name for name in build.__all__ if name.lower() not in manual.lower()] == []


@pytest.mark.parametrize("is_static", [*itertools.product((False, True), repeat=2)], ids=str)
def test_index_arithmetic_on_mixed_operands(is_static):
    def body(b, *arguments):
        pair = [number if static else value for number, static, value in zip((7, 3), is_static, arguments, strict=True)]
        d0, d1 = affine_dims(2)
        results = [build.add(b, pair), build.multiply(b, pair), build.apply(b, d0.ceildiv(2) - d1, pair)]
        results += [build.minimum(b, [5, d0 - d1], pair), build.maximum(b, [5, d0 - d1], pair)]
        assert all(isinstance(each, int) for each in results) == all(is_static)
        return [*results, build.add(b, []), build.multiply(b, [])]

    assert run(built([index] * 2, body), 7, 3) == [10, 21, 1, 4, 5, 0, 1]


@pytest.mark.parametrize("is_affine", [False, True])
@pytest.mark.parametrize("limit", [0, 1, 8])
def test_a_nest_carries_values_through_every_level(is_affine, limit):
    def body(b, n):
        capped = affine.Applied(AffineMap.of(1, [affine_dims(1)[0], 5]), [n])
        ranges = [build.Range(1, n, 3), 2, build.Range(0, capped)]
        with build.loop_nest(b, ranges, build.index_values(b, [0, 0]), is_affine) as nest:
            trips, total = nest.carried
            nest.carried = [
                b(arith.AddI(trips, build.constant(b, 1))),
                b(arith.AddI(total, build.add(b, nest.counters))),
            ]
        assert [loop.name for loop in nest.loops] == ["affine.for" if is_affine else "scf.for"] * 3
        return nest.results

    points = [*itertools.product(range(1, limit, 3), range(2), range(min(limit, 5)))]
    assert run(built([index], body), limit) == [len(points), sum(map(sum, points))]


def test_a_nest_of_no_loops_runs_its_body_once():
    def body(b, x):
        with build.loop_nest(b, [], [x]) as nest:
            nest.carried = [build.multiply(b, [*nest.carried, 2])]
        return nest.results

    assert run(built([index], body), 4) == [8]


def test_a_product_of_loop_counters_is_valid_in_affine_loops():
    def body(b):
        with build.loop_nest(b, [3, 4], [build.constant(b, 0)], is_affine=True) as nest:
            nest.carried = [b(arith.AddI(*nest.carried, build.multiply(b, nest.counters)))]
        return nest.results

    assert run(built([], body)) == [18]


def test_an_affine_loop_needs_a_static_step():
    def body(b, step):
        with build.loop_nest(b, [build.Range(0, 4, step)], is_affine=True):
            return []

    with pytest.raises(IRError, match="must be static"):
        built([index], body)


@pytest.mark.parametrize("kind", [TensorType, MemRefType])
def test_the_same_code_serves_tensors_and_buffers(kind):
    def body(b, source):
        rows, columns = build.sizes(b, source)
        assert columns == 3
        with build.loop_nest(b, [rows, columns], [build.empty_like(b, source)]) as nest:
            element = build.load(b, source, nest.counters)
            nest.carried = [build.store(b, build.combine(b, "mul", element, element), *nest.carried, nest.counters)]
        row = build.extract_slice(b, source, build.Slice.of([1, 2], [0, 1]), dropped=[0])
        whole = build.insert_slice(b, row, *nest.results, build.Slice([1, 0], [1, 2], [1, 2]))
        assert build.cast(b, whole, whole.type) is whole
        return [build.cast(b, whole, kind((2, 3), i32))]

    assert run(built([kind((None, 3), i32)], body), [[0, 1, 2], [3, 4, 5]]) == [[[0, 1, 4], [1, 16, 2]]]


@pytest.mark.parametrize(("x", "expected"), [(0, [-1, 0]), (4, [3, 4])])
def test_only_the_chosen_branch_runs(x, expected):
    def body(b, x):
        zero, cell = build.constant(b, 0, i32), build.empty(b, MemRefType((), i32))
        holds = b(arith.CmpI(x, zero, predicate="ne"))
        build.store(b, zero, cell, [])
        with build.if_then(b, holds):
            build.store(b, x, cell, [])
        quotient = build.if_else(
            b, holds, lambda: [b(arith.DivSI(build.constant(b, 12, i32), x))], lambda: [build.constant(b, -1, i32)]
        )
        return [*quotient, build.load(b, cell, [])]

    assert run(built([i32], body), x) == expected


@pytest.mark.parametrize(
    ("source", "target"), [*itertools.product([i8, i32, index, f16, bf16, f32], repeat=2)], ids=str
)
def test_any_number_converts_to_any_other(source, target):
    def body(b):
        return [build.convert(b, build.convert(b, build.constant(b, -3, source), target), i32)]

    assert run(built([], body)) == [-3]


def test_unsigned_conversions():
    def body(b, x):
        return [build.convert(b, x, type, unsigned=True) for type in (i32, index, f32)]

    assert run(built([i8], body), -3) == [253, 253, 253]
    with pytest.raises(IRError, match="cannot convert"):
        built([i8], lambda b, x: [build.convert(b, x, MemRefType((), i8))])


@pytest.mark.parametrize("kind", sorted({*REDUCTION_KINDS, *ATOMIC_KINDS}))
def test_the_neutral_value_changes_nothing(kind):
    samples = {i8: [-128, -1, 0, 1, 127], f32: [-math.inf, -2.5, 0.0, 1.0, math.inf]}
    types = [type for type in samples if build.combining_op(kind, type)]
    assert types
    for type in types:

        def body(b, x):
            return [build.combine(b, kind, b(arith.Constant(value=build.neutral_value(kind, x.type))), x)]

        module = built([type], body)
        assert [run(module, x)[0] for x in samples[type]] == samples[type]


@pytest.mark.parametrize(("kind", "type"), [("addi", f32), ("addf", i8), ("maxsi", f32), ("assign", i8)], ids=str)
def test_a_reduction_of_the_wrong_type_is_refused(kind, type):
    with pytest.raises(IRError, match="no counterpart"):
        build.neutral_value(kind, type)
    with pytest.raises(IRError, match="does not apply"):
        built([type], lambda b, x: [build.combine(b, kind, x, x)])


def test_a_remade_op_keeps_its_attributes_and_takes_its_regions():
    module = module_of(
        "func.func @main(%a: i1, %b: i1) -> i1 {"
        "%0 = scf.if %a -> i1 { scf.yield %a : i1 } else { scf.yield %b : i1 } {note} return %0 : i1 }"
    )
    (end,) = module.find(func.Return)
    old = end.prev
    end.set_operands([Builder().before(end)(old.remade(end.block.args[1:]))])
    assert "note" in end.prev.attrs and not any(region.blocks for region in old.regions)
    old.erase()
    verify(module)
    assert not run(module, 0, 1)[0]


@pytest.mark.parametrize(
    ("kind", "type", "neutral"),
    [
        ("maximumf", "f8E4M3FN", -448),
        ("minimumf", "f8E4M3FN", 448),
        ("maxnumf", "f4E2M1FN", -6),
        ("maximumf", "f8E8M0FNU", 2.0**-127),
    ],
)
def test_an_extremum_of_floats_without_infinities_starts_from_a_number(kind, type, neutral):
    assert build.neutral_value(kind, FloatType(type)).value == neutral
