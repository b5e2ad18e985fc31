"""The index ops compute what they say, and their folds hold on targets of 32 bits too."""

import re
from itertools import product

import pytest

from pyopt.dialects import index as ops
from pyopt.ir import i32, index, registry

from support import module_of, needs_llvm
from support.scalars import assert_same_results, assert_upstream_text, edges, function, results

BINARY = {kind.name: kind for kind in registry.find_dialect("index").ops.values() if issubclass(kind, ops.BinaryOp)}
CONSTANTS = [0, 1, -1, 7, 2**31, 2**32 + 3]


def test_values():
    expected = {"add": -5, "sub": -9, "mul": -14, "divs": -3, "ceildivs": -3, "floordivs": -4, "rems": -1, "remu": 1}
    expected |= {"divu": 2**63 - 4, "ceildivu": 2**63 - 3, "maxs": 2, "maxu": -7, "mins": -7, "minu": 2}
    expected |= {"shl": -28, "shrs": -2, "shru": 2**62 - 2, "and": 0, "or": -5, "xor": -5}
    texts = {name: function(f"{name} %a, %b", ["index"] * 2, "index") for name in BINARY}
    assert {name[6:]: results(module_of(text), [(-7, 2)])[0] for name, text in texts.items()} == expected
    assert results(module_of(texts["index.divs"]), [(1, 0), (-(2**63), -1)]) == [None, None]


@pytest.mark.parametrize(
    ("op", "source", "target", "given", "expected"),
    [
        ("casts", "i8", "index", -1, -1),
        ("castu", "i8", "index", -1, 255),
        ("casts", "ui8", "index", 255, -1),
        ("casts", "index", "i128", -1, -1),
        ("castu", "index", "i128", -1, 2**64 - 1),
        ("castu", "index", "i8", 511, -1),
    ],
)
def test_casts(op, source, target, given, expected):
    text = function(f"index.{op} %a : {source} to {target}", [source], target)
    assert results(module_of(text), [(given,)]) == [expected]


def with_constants(first, second, steps, result="index"):
    text = f"index.constant {first}\n%k = index.constant {second}\n{steps}"
    return function(text, ["index"], result).replace("return %r", "return %t")


def programs():
    for (first, second), name in product(product(CONSTANTS, repeat=2), BINARY):
        yield with_constants(first, second, f"%t = {name} %r, %k")
        yield with_constants(first, second, f"%s = {name} %a, %r\n%t = {name} %s, %k")
    for first, second, predicate in product(CONSTANTS, CONSTANTS, ["eq", "slt", "sge", "ule", "ugt"]):
        yield with_constants(first, second, f"%t = index.cmp {predicate}(%r, %k)", "i1")
        for name in ("maxs", "maxu", "mins", "minu", "sub"):
            yield with_constants(first, second, f"%s = index.{name} %a, %r\n%t = index.cmp {predicate}(%s, %k)", "i1")


def on_32_bits(text):
    text = re.sub(r"index.constant (\S+)", lambda found: f"arith.constant {i32.wrap(int(found[1]))} : i32", text)
    text = re.sub(r"index.cmp (\w+)\((.*)\)", r"arith.cmpi \1, \2 : i32", text).replace("index.bool.", "arith.")
    text = re.sub(r"(index\.\w+) (.*)", lambda found: f"{BINARY[found[1]].counterpart.name} {found[2]} : i32", text)
    return text.replace("index", "i32")


def test_folds_hold_for_both_widths():
    for text in [*programs()][::7]:
        folded = assert_defined_results_stay(text)
        rows = [(number,) for number in edges(i32)]
        before, after = (results(module_of(on_32_bits(each)), rows) for each in (text, folded))
        assert all(old is None or old == new for old, new in zip(before, after, strict=True)), text


def assert_defined_results_stay(text):
    is_ever_defined = any(each is not None for each in results(module_of(text), [(each,) for each in edges(index)]))
    return assert_same_results(text, "canonicalize") if is_ever_defined else text


@needs_llvm
def test_folds_are_those_of_mlir_opt():
    small = [text for text in programs() if "%t = index.cmp" not in text and not re.search(r"\d{10}|-1", text)]
    assert_upstream_text("".join(f"module {{ {text} }}" for text in small), "canonicalize")
