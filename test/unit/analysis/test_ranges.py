"""Every value that a run computes lies in the range that was inferred for it."""

from itertools import product
from random import Random

import pytest

from pyopt.analysis.ranges import Ranges
from pyopt.execute.calling import functions_of

from support import module_of, python_calls
from support.scalars import results

BINARY = """addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori shli shrsi shrui
    maxsi minsi maxui minui""".split()  # noqa: SIM905
OPS = [
    *((f"arith.{name} %a, %b : i4", "i4") for name in BINARY),
    *(
        (f"arith.{name} %a, %b overflow<{flag}> : i4", "i4")
        for name, flag in product(["addi", "subi", "muli", "shli"], ["nsw", "nuw"])
    ),
    *((f"arith.cmpi {name}, %a, %b : i4", "i1") for name in ("eq", "ne", "slt", "sge", "ule", "ugt")),
    *((f"arith.{name} %a : i4 to {to}", to) for name, to in (("trunci", "i2"), ("extsi", "i8"), ("extui", "i8"))),
    ("math.absi %a : i4", "i4"),
]


def clamped(random, name):
    sign = random.choice("su")
    low, high = sorted(random.choices(range(-8, 8) if sign == "s" else range(16), k=2))
    return f"""
      %low_{name} = arith.constant {low} : i4
      %high_{name} = arith.constant {high} : i4
      %above_{name} = arith.max{sign}i %any_{name}, %low_{name} : i4
      %{name} = arith.min{sign}i %above_{name}, %high_{name} : i4"""


def range_of_result(module):
    return Ranges(module).facts[functions_of(module)["f"].returns[0].operands[0]]


@pytest.mark.parametrize(("op", "type"), OPS)
def test_a_range_holds_every_result(op, type):
    random = Random(op)
    for _ in range(12):
        text = f"""func.func @f(%any_a: i4, %any_b: i4) -> {type} {{{clamped(random, "a")}{clamped(random, "b")}
          %r = {op}
          return %r : {type}
        }}"""
        module = module_of(text)
        parts, seen = range_of_result(module).parts, {*results(module, product(range(-8, 8), repeat=2))} - {None}
        assert [each for each in seen if not any(low <= each <= high for low, high in parts)] == [], text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = index.minu %x, %c9", (0, 9)),
        # Where an index has 32 bits, the large constant is 0.
        ("%r = index.minu %large, %c9", (0, 9)),
        ("%r = index.sizeof", (32, 64)),
        ("%r = affine.apply affine_map<()[s] -> (s mod 5 + 2)>()[%x]", (2, 6)),
        ("%r = gpu.thread_id x upper_bound 64", (0, 63)),
        ("%v = vector.step : vector<4xindex>  %r = vector.extract %v[%x] : index from vector<4xindex>", (0, 3)),
        ("%r = scf.for %i = %c2 to %c9 step %c2 iter_args(%k = %c2) -> index { scf.yield %i : index }", (2, 8)),
        ("%r = affine.for %i = 3 to 20 step 4 iter_args(%k = %c9) -> index { affine.yield %i : index }", (3, 19)),
    ],
)
def test_bounds(body, expected):
    constants = "%c2 = arith.constant 2 : index  %c9 = arith.constant 9 : index"
    large = f"%large = arith.constant {1 << 32} : index"
    text = f"func.func @f(%x: index) -> index {{ {constants} {large} {body} return %r : index }}"
    assert range_of_result(module_of(text)).signed == expected


def test_a_chain_of_counting_loops_takes_linear_work():
    def work(count):
        loops = "".join(
            f"""%v{at + 1} = scf.for %i = %c1 to %n step %c1 iter_args(%k = %v{at}) -> index {{
              %more = arith.addi %k, %c1 : index
              scf.yield %more : index
            }}\n"""
            for at in range(count)
        )
        start = "%v0 = arith.constant 0 : index  %c1 = arith.constant 1 : index"
        module = module_of(f"func.func @f(%n: index) -> index {{ {start} {loops} return %v{count} : index }}")
        return python_calls(lambda: Ranges(module))

    assert work(80) < 2.5 * work(40)
