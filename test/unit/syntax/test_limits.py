"""Deep and large input works below the stated limits, and is refused with a place beyond them."""

import tracemalloc

import pytest

import pyopt
from pyopt import process
from pyopt.pipeline.passes import all_passes


def nested_regions(depth):
    opening = "".join("scf.if %c {\n" if at % 2 else f"scf.for %i{at} = %a to %b step %b {{\n" for at in range(depth))
    constants = "%a = arith.constant 0 : index %b = arith.constant 1 : index"
    return f"func.func @f(%c: i1, %m: memref<i1>) {{\n{constants}\n{opening}memref.store %c, %m[] : memref<i1>\n{'}' * depth}\nreturn\n}}"


def nested_expression(depth):
    expression = "(" * depth + "d" + "".join(f" {'floordiv' if at % 2 else 'ceildiv'} 3)" for at in range(depth))
    return f"func.func @f(%x: index) -> index {{\n%0 = affine.apply affine_map<(d) -> ({expression})>(%x)\nreturn %0 : index\n}}"


NESTS = {
    "regions": nested_regions,
    "attributes": lambda depth: f"func.func @f() attributes {{a = {'[' * depth}{']' * depth}}} {{ return }}",
    "types": lambda depth: f"func.func @f(%x: {'tuple<' * depth}i1{'>' * depth}) {{ return }}",
    "affine expressions": nested_expression,
}


@pytest.mark.parametrize("kind", NESTS)
def test_a_thousand_deep_is_read_and_lowered(kind):
    printed = pyopt.to_text(pyopt.parse(NESTS[kind](1000)))
    module = pyopt.parse(printed)
    assert pyopt.to_text(module) == printed
    pyopt.run_passes(module, "canonicalize,lower-affine,convert-scf-to-cf")


@pytest.mark.parametrize("kind", NESTS)
def test_no_pass_needs_more_frames_for_a_level_than_there_are(kind, capsys, monkeypatch):
    """A tenth of the depth, with a tenth of the stack."""
    monkeypatch.setattr(process, "MAX_NESTING", process.MAX_NESTING // 10)
    text = NESTS[kind](100)
    for each in all_passes():
        try:
            pyopt.run_passes(pyopt.parse(text), [each()])
        except pyopt.IRError as error:
            refusals = ("LLVM has no type for 'tuple<", "could not find a nested named sequence")
            assert "wave" in each.name or any(text in error.message for text in refusals), f"{each.name}: {error}"


def test_a_thousand_deep_runs():
    module = pyopt.parse(nested_regions(1000))
    assert pyopt.compare(module, module).checked
    assert pyopt.run(pyopt.parse(nested_expression(1000)), 5)[0] == 0


@pytest.mark.parametrize("kind", NESTS)
def test_deeper_is_refused(kind):
    with pytest.raises(pyopt.IRError, match=r"<string>:\d+:\d+: error: .*nested more than 1200 deep"):
        pyopt.parse(NESTS[kind](50_000))


def test_a_splat_stays_one_element_through_folding():
    type = "tensor<1000x1000x1000xf32>"
    text = f"func.func @f() -> {type} {{ %a = arith.constant dense<1.5> : {type} %b = arith.mulf %a, %a : {type} return %b : {type} }}"
    pyopt.run_passes(pyopt.parse(text), "canonicalize")
    tracemalloc.start()
    printed = str(pyopt.run_passes(pyopt.parse(text), "canonicalize"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "dense<2.250000e+00>" in printed
    assert peak < 1_000_000


def test_long_integers():
    digits = "7" * 10_000
    assert digits in pyopt.to_text(pyopt.parse(f"module attributes {{a.b = {digits} : i40000}} {{}}"))
    for text in (f"{digits} : i64", f"{digits * 11} : i1000000"):
        with pytest.raises(pyopt.IRError, match="out of range"):
            pyopt.parse(f"module attributes {{a.b = {text}}} {{}}")


@pytest.mark.parametrize(("uses", "problem"), [(1, "nested more than 1200 deep"), (2, "stands for more than")])
def test_aliases_do_not_get_round_the_limits(uses, problem):
    chain = "".join(f"#a{at + 1} = [{', '.join([f'#a{at}'] * uses)}]\n" for at in range(5000))
    with pytest.raises(pyopt.IRError, match=problem):
        pyopt.parse(f"#a0 = 0\n{chain}")
