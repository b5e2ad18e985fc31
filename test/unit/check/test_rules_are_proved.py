"""Each fold and pattern of arith, index and mod_arith fires here, and what it makes is proved for all inputs."""

import re
import runpy
from itertools import product
from random import Random

import pytest

from pyopt.execute.calling import functions_of
from pyopt.ir import registry
from pyopt.rewrite.folding import fold, rewrite_observer, rule_name
from pyopt.rewrite.greedy import pattern

from support import ROOT, module_of
from support.proofs import needs_solver, verdict

pytestmark = needs_solver

# A case is ops with `;` between them. The last gives the result, of the type after `->`. `a|b` is each of those words,
# A and B are constants, and $t is the result before. x, y and z have the type T, p is an i1, and f and g are floats.
WRAPS = "|overflow<nsw>|overflow<nuw>|overflow<nsw,nuw>"
INTEGER_OPS = "addi|subi|muli|andi|ori|xori|shli|shrsi|shrui|maxsi|maxui|minsi|minui"
DIVISIONS = "divsi|divui|ceildivsi|ceildivui|floordivsi|remsi|remui"
PREDICATES = "eq,|ne,|slt,|sle,|sgt,|sge,|ult,|ule,|ugt,|uge,"
FLOAT_OPS = "addf|subf|mulf|divf|maximumf|minimumf|maxnumf|minnumf"
ARITH = f"""
    {INTEGER_OPS}|{DIVISIONS} %x, %0|%1|%-1|%A|%x|%poison : T -> T
    {INTEGER_OPS}|{DIVISIONS} %A, %B|%x : T -> T
    addi|subi|muli %x,%A|%A,%x {WRAPS} : T; addi|subi|muli $t,%B|%B,$t {WRAPS} : T -> T
    muli %x, %A {WRAPS} : T; muli $t, %B {WRAPS} : T -> T
    addi|subi|xori %x, %y : T; addi|subi|xori $t,%x|$t,%y|%x,$t|%y,$t : T -> T
    subi %x, %y {WRAPS} : T; subi $t, %x {WRAPS} : T -> T
    muli %x, %y {WRAPS} : T; divsi|divui $t, %x|%y : T -> T
    xori %x, %-1 : T; andi|ori $t,%x|%x,$t : T -> T
    andi %x, %y : T; andi $t, %x|%y : T -> T
    muli %y, %-1 {WRAPS} : T; addi %x,$t|$t,%x {WRAPS} : T -> T
    mulsi_extended|mului_extended %x, %0|%1|%y : T; xori $t#0|$t#1, $t#0|%z : T -> T
    mulsi_extended %x, %1 : T; xori $t#1, %z : T -> T
    addui_extended %x, %0|%y : T, i1; xori $t#0, %z : T -> T
    cmpi {PREDICATES} %x,%x|%A,%x|%A,%B : T -> i1
    cmpi {PREDICATES} %x, %y : T; xori $t, %true : i1 -> i1
    cmpi eq,|ne, %p, %true|%false : i1 -> i1
    extsi|extui %p : i1 to T; cmpi ne, $t, %0 : T -> i1
    extsi|extui %x : T to i12; extsi|extui %y : T to i12; cmpi eq,|ne,|slt,|ult, $s, $t : i12 -> i1
    extsi|extui %x : T to i12; extsi|extui %y : T to i12; andi|ori|xori $s, $t : i12 -> i12
    extsi|extui %x : T to i12; extsi|extui $t : i12 to i16 -> i16
    extsi|extui %x : T to i16; trunci $t {WRAPS} : i16 to i12 -> i12
    extsi|extui %x : T to i16; trunci $t {WRAPS} : i16 to T -> T
    extsi|extui %x : T to i16; trunci $t {WRAPS} : i16 to i2 -> i2
    trunci %x {WRAPS} : T to i2; trunci $t {WRAPS} : i2 to i1 -> i1
    extsi|extui %x : T to i12; index_cast|index_castui $t : i12 to index -> index
    index_cast|index_castui %x : T to index; index_cast|index_castui $t : index to T -> T
    shrsi %x, %cut |exact : T; trunci $t {WRAPS} : T to i2 -> i2
    select %p|%true|%false, %x|%poison|%1|%0, %x|%y|%poison|%1|%0 : T -> T
    select %p, %1,%0|%0,%1 : T -> T
    select %p, %true, %false : i1 -> i1
    cmpi eq,|ne, %x, %y : T; select $t, %x,%y|%y,%x : T -> T
    select %p, %x, %y : T; select %p, $t,%z|%z,$t : T -> T
    xori %p, %true : i1; select $t, %x, %y : T -> T
    constant dense<[true,false]> : vector<2xi1>; constant dense<[1,2]> : vector<2xT>; select $s, $t, %pair : vector<2xi1>, vector<2xT> -> vector<2xT>
    {FLOAT_OPS} %f, %f|%zero|%minus_zero|%one|%nan|%inf|%minus_inf : f16 -> f16
    mulf %f, %zero|%minus_zero fastmath<nnan,nsz> : f16; addf $t, %one : f16 -> f16
    negf %f : f16; negf $t : f16 -> f16
    negf %f : f16; negf %g : f16; mulf|divf $s, $t : f16 -> f16
    cmpf oeq,|olt,|une,|uno,|ord,|true, %f, %nan : f16 -> i1
    sitofp|uitofp %x : T to f16; cmpf oeq,|one,|olt,|ole,|ugt,|uge,|ord, $t, %one|%zero|%inf|%half|%minus_half : f16 -> i1
    sitofp|uitofp %x : T to f32; truncf $t : f32 to f16 -> f16
    extf %f : f16 to f32; truncf $t : f32 to f16 -> f16
    extf %f : f16 to f64; truncf $t fastmath<contract> : f64 to f32; extf $t fastmath<contract> : f32 to f64 -> f64
    extf %half : f16 to f32 -> f32
    bitcast %half : f16 to i16 -> i16
    bitcast %f : f16 to i16; bitcast $t : i16 to f16 -> f16
"""
INDEX_OPS = "add|sub|mul|and|or|xor|maxs|maxu|mins|minu"
INDEX = f"""
    {INDEX_OPS}|divs|divu|rems|remu|ceildivs|ceildivu|floordivs|shl|shrs|shru %A, %B -> T
    add|sub|mul %x, %0|%1 -> T
    {INDEX_OPS} %x, %A; {INDEX_OPS} $t, %B -> T
    add|mul %x, %A; add|mul $t, %B -> T
    casts|castu %A : index to i1 -> i1
    casts|castu %true : i1 to index -> T
    cmp eq(%x,%x)|slt(%x,%x)|ule(%x,%x)|sgt(%A,%B)|ult(%A,%B) -> i1
    maxs|maxu|mins|minu %x, %A; cmp slt($t,%B)|sge($t,%B)|ule($t,%B)|ugt($t,%B) -> i1
    maxs %x, %1; cmp sgt($t,%0) -> i1
    sub %x, %y; cmp eq($t,%0)|ne(%0,$t)|slt($t,%0) -> i1
"""
MOD_ARITH = """
    add|sub|mul %A|%x, %B|%0|%1 : T -> T
    mac %A, %B, %1 : T -> T
    add|sub|mul %x,%A|%A,%x : T; add|sub|mul $t,%B|%B,$t : T -> T
    mul %x, %A : T; mul $t, %B : T -> T
    mul %y, %-1 : T; add|sub %x,$t|$t,%x : T -> T
"""
FLOATS = {"zero": "0.0", "minus_zero": "-0.0", "one": "1.0", "half": "2.5", "minus_half": "-2.5"}
FLOATS |= {"nan": "0x7E00", "inf": "0x7C00", "minus_inf": "0xFC00"}
# The cases, the types for T with the ends of their ranges, and how many ways to spell out each case are tried.
SUITES = {
    "arith": (ARITH, {"i3": (-4, 3), "i8": (-128, 127)}, 24),
    "index": (INDEX, {"index": (-(1 << 63), (1 << 63) - 1)}, 24),
    "mod_arith": (MOD_ARITH, {"!mod_arith.int<17 : i8>": (0, 16), "!mod_arith.int<12 : i5>": (0, 11)}, 24),
}


def constant(dialect, name, type, low, high, random):
    if name in FLOATS:
        return f"arith.constant {FLOATS[name]} : f16"
    if name in ("true", "false", "poison", "pair"):
        others = {"poison": f"ub.poison : {type}", "pair": f"arith.constant dense<[3, 0]> : vector<2x{type}>"}
        return others.get(name, f"arith.constant {name}")
    some = [low, high, high - 1, low + 1, 1, 2, 3, -1, -2, *([1 << 31, 1 << 32] if dialect == "index" else [])]
    number = {"A": random.choice(some), "B": random.choice(some), "cut": high.bit_length() - 1}.get(name, name)
    return (
        f"mod_arith.constant {int(number) % (high + 1)} : {type}" if low == 0 else f"arith.constant {number} : {type}"
    )


def function(dialect, case, name, type, ends, random):
    body, result = case.replace("T", type).split(" -> ")
    lines = []
    for at, op in enumerate(body.split("; ")):
        op = op.replace("$t", f"%t{at - 1}").replace("$s", f"%t{at - 2}")
        lines.append(f"%t{at}{':2' * ('_extended' in op)} = {dialect}.{op}")
    names = sorted({*re.findall(r"%([\w-]+)", body)} - {*"xyzpfg"})
    lines[:0] = [f"%c{each} = {constant(dialect, each, type, *ends, random)}" for each in names]
    text = re.sub(rf"%({'|'.join(names) or '$^'})(?![\w-])", r"%c\1", "\n".join(lines))
    arguments = f"%x: {type}, %y: {type}, %z: {type}, %p: i1, %f: f16, %g: f16"
    return f"func.func @{name}({arguments}) -> {result} {{\n{text}\nreturn %t{at} : {result}\n}}"


def spelled_out(case, count, random):
    words = [word.split("|") if "|" in word else [word] for word in re.sub(r"(%\w+|#\d), ", r"\1 , ", case).split(" ")]
    every = [" ".join(each) for each in product(*words)]
    return (
        every * 2
        if len(every) * 2 <= count
        else random.sample(every, min(max(count, len(every) // 3), 3 * count, len(every)))
    )


@pytest.mark.parametrize("dialect", SUITES)
def test_every_rule_fires_and_is_proved(dialect):
    (cases, types, count), random, fired = SUITES[dialect], Random(0), set()
    spelled = [each for case in cases.strip().splitlines() for each in spelled_out(case.strip(), count, random)]
    texts = [
        function(dialect, case, f"f{at}", *random.choice([*types.items()]), random) for at, case in enumerate(spelled)
    ]
    before, token = module_of("\n".join(texts)), rewrite_observer.set(lambda rule, op: fired.add(rule))
    try:
        after = module_of("\n".join(texts), "canonicalize")
    finally:
        rewrite_observer.reset(token)
    ops = [op for op in registry.all_ops() if op.dialect == dialect]
    rules = {rule for op in ops for table in (fold, pattern) for rule in table.all_for(op)}
    own = {rule_name(rule) for rule in rules if rule.__module__.startswith(f"pyopt.dialects.{dialect}.")}
    assert len(own) > 5
    assert own - fired == set()
    old, new = functions_of(before), functions_of(after)
    verdicts = {name: verdict(old[name], new[name]) for name in old}
    assert [f"{found}:\n{old[name]}{new[name]}" for name, found in verdicts.items() if found != "proved"] == []


REDUCTIONS = runpy.run_path(str(ROOT / "bench" / "reductions.py"))
# Larger primes take too long for a test.
MODULI = {"barrett": 769, "montgomery": 17, "shoup": 3329, "full-lane": 3329}


@pytest.mark.parametrize("name", REDUCTIONS["REDUCTIONS"])
def test_the_reductions_of_ring_code(name):
    assert REDUCTIONS["is_proved"](
        name, MODULI.get(name, 12289 if "lazy" in name else REDUCTIONS["PRIMES"][-1]), seconds=60
    )
