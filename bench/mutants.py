"""Plants one small change at a time in lowered programs, and sees whether the checker tells.

    python bench/mutants.py [COUNT] [FIRST SEED]

A mutant that the tests do not catch goes to the prover. So does every fifth that they do catch, to be sure that it is
not proved.
"""

import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import pyopt
from pyopt.check.aliasing import overlapping_pairs
from pyopt.check.compare import Miscompile, compare_modules
from pyopt.check.observing import Subject
from pyopt.check.outside import StandIn
from pyopt.check.proving import Proof, Prover
from pyopt.check.report import Options, ProofLimits
from pyopt.check.tolerance import Tolerances
from pyopt.check.trial import Difference, Trial
from pyopt.execute.calling import functions_of
from pyopt.ir import FloatAttr, IntegerAttr, IRError, number_attr, registry
from pyopt.process import tuned_process

PROGRAMS = Path(__file__).with_name("mutants.mlir")
SIBLINGS = [
    [f"arith.{name}" for name in family.split()]
    for family in (
        "addi subi muli andi ori xori",
        "divsi divui floordivsi remsi remui",
        "shli shrsi shrui",
        "maxsi minsi maxui minui",
        "addf subf mulf divf",
        "maximumf minimumf maxnumf",
        "extsi extui",
        "sitofp uitofp",
    )
]
PREDICATES = {"arith.cmpi": "eq ne slt sle sgt sge ult ule ugt uge", "arith.cmpf": "oeq one olt ole ogt oge ult ugt"}


def another_op(op, random):
    names = [name for family in SIBLINGS if op.name in family for name in family if name != op.name]
    if not names:
        return None
    new = registry.op_class(random.choice(names)).create(op.operands, op.result_types, loc=op.loc)
    op.parent.insert(new, op)
    op.results[0].replace_uses(new.results[0])
    op.erase()
    return f"made {new.name}"


def another_constant(op, random):
    if not op.is_constant or not isinstance(op.constant, IntegerAttr | FloatAttr):
        return None
    op.attrs["value"] = number_attr(op.constant.value + random.choice((-1, 1)), op.constant.type)
    return f"made {op.constant}"


def another_predicate(op, random):
    if op.name not in PREDICATES:
        return None
    op.predicate = random.choice([each for each in PREDICATES[op.name].split() if each != op.predicate])
    return f"made {op.predicate}"


def swapped_operands(op, random):
    places = range(len(op.operands))
    pairs = [(a, b) for a in places for b in places[:a] if op.operands[a].type is op.operands[b].type]
    pairs = [(a, b) for a, b in pairs if op.operands[a] is not op.operands[b]]
    if not pairs:
        return None
    a, b = random.choice(pairs)
    first, second = op.operands[a], op.operands[b]
    op.set_operand(a, second)
    op.set_operand(b, first)
    return f"operands {b} and {a} swapped"


def another_operand(op, random):
    if not op.operands:
        return None
    at, visible = random.randrange(len(op.operands)), []
    for inner in (op, *op.ancestors()):
        if inner.parent:
            visible += inner.parent.args
            visible += [result for each in inner.parent.ops if each.is_before(inner) for result in each.results]
    others = [each for each in visible if each.type is op.operands[at].type and each is not op.operands[at]]
    if not others:
        return None
    op.set_operand(at, random.choice(others))
    return f"operand {at} replaced"


def dropped(op, random):
    if op.results or op.is_terminator:
        return None
    op.erase()
    return "dropped"


MUTATIONS = another_op, another_constant, another_predicate, swapped_operands, another_operand, dropped


def mutant_of(module, random):
    """A valid module that differs in one op, and what was done."""
    while True:
        mutant = module.clone()
        op = random.choice([op for function in functions_of(mutant).values() for op in function.body.walk()])
        where = f"'{op.name}', op {mutant.walk().index(op)}"
        if change := random.choice(MUTATIONS)(op, random):
            try:
                pyopt.verify(mutant)
            except IRError:
                continue
            return mutant, f"{where}: {change}"


def is_caught(before, after):
    """By the tests that `--check-semantics` makes."""
    try:
        compare_modules(before, after)
    except Miscompile:
        return True
    return False


def verdicts(before, after, seconds):
    """The prover's own for each function, with no tests before it."""
    for name, function in functions_of(before).items():
        old, new = Subject(function, StandIn(), function), Subject(functions_of(after)[name], StandIn(), function)
        trial = Trial(old, new, Tolerances(old.scope, new.scope, is_strict=True), Options().max_steps, {})
        yield Prover(trial, ProofLimits(seconds)).run(overlapping_pairs(old.scope))


def outcome(before, after, asks_anyway, seconds=10):
    caught = is_caught(before, after)
    if caught and not asks_anyway:
        return "caught by the tests"
    found = [*verdicts(before, after, 1 if caught else seconds)]
    if all(isinstance(each, Proof) for each in found):
        return "CAUGHT BUT PROVED" if caught else "proved equivalent"
    if caught or any(isinstance(each, Difference) for each in found):
        return "caught by the tests" if caught else "caught by the prover"
    return "undecided: " + next(each.kind for each in found if not isinstance(each, Proof))


@cache
def lowered_programs():
    """Each part of the file starts with a comment that gives its pipeline."""
    parts = [part.strip() for part in PROGRAMS.read_text().split("// -----")]
    return [pyopt.run_passes(pyopt.parse(part), part.partition("\n")[0].removeprefix("// ")) for part in parts]


def run(count=1000, first=0):
    outcomes, start = Counter(), time.process_time()
    for seed in range(first, first + count):
        module = lowered_programs()[seed % len(lowered_programs())]
        mutant, change = mutant_of(module, Random(seed))
        outcomes[found := outcome(module, mutant, asks_anyway=not seed % 5)] += 1
        if not found.startswith(("caught", "proved")):
            print(f"seed {seed}, @{next(iter(functions_of(module)))}, {change}: {found}", flush=True)
    print(*[f"{number:5} {what}" for what, number in outcomes.most_common()], sep="\n")
    print(f"in {time.process_time() - start:.0f} s")
    return outcomes


if __name__ == "__main__":
    with tuned_process():
        sys.exit("CAUGHT BUT PROVED" in run(*map(int, sys.argv[1:])))
