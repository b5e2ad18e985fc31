"""Gives the prover's queries to Bitwuzla, Z3 and cvc5, to see which decides them soonest.

    pip install z3-solver cvc5
    python bench/solvers.py [SECONDS FOR EACH] [PAIRS.mlir ...]

The queries are those for 120 mutants, and for files in which the line `// ----- after` parts two programs.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import bitwuzla
import cvc5
import mutants
import z3

import pyopt
from pyopt.algebra.formulas import solver
from pyopt.process import tuned_process


def ask_bitwuzla(text, milliseconds):
    options = bitwuzla.Options()
    options.set(bitwuzla.Option.TIME_LIMIT_PER, milliseconds)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(text, True, False)
    return str(parser.bitwuzla().check_sat())


def ask_z3(text, milliseconds):
    asked = z3.Solver(ctx=z3.Context())
    asked.set("timeout", milliseconds)
    asked.from_string(text.partition("\n")[2])  # it chooses a logic by itself
    return str(asked.check())


def ask_cvc5(text, milliseconds):
    asked = cvc5.Solver(cvc5.TermManager())
    asked.setOption("tlimit-per", str(milliseconds))
    asked.setOption("fp-exp", "true")
    parser = cvc5.InputParser(asked)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "query")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(asked, parser.getSymbolManager())
    try:
        return str(asked.checkSat())
    except MemoryError:
        return "unknown"


def queries(paths):
    found, programs = {}, mutants.lowered_programs()
    solver.listeners.append(found.setdefault)
    pairs = [[*map(pyopt.parse, Path(path).read_text().split("// ----- after"))] for path in paths]
    pairs += [
        (module := programs[seed % len(programs)], mutants.mutant_of(module, Random(seed))[0]) for seed in range(120)
    ]
    for before, after in pairs:
        with suppress(KeyError):
            [*mutants.verdicts(before, after, 1)]
    return [*found]


def main(seconds="2", *paths):
    with tuned_process():
        texts = queries(paths)
    answers = {}
    for ask in (ask_bitwuzla, ask_z3, ask_cvc5):
        start = time.process_time()
        answers[ask] = [ask(text, int(float(seconds) * 1000)) for text in texts]
        decided = sum(each in ("sat", "unsat") for each in answers[ask])
        print(
            f"{ask.__name__[4:]:9} {decided} of {len(texts)} decided, in {time.process_time() - start:.0f} s",
            flush=True,
        )
    conflicts = sum({"sat", "unsat"} <= {*each} for each in zip(*answers.values(), strict=True))
    print(f"{conflicts} answers contradict each other")


if __name__ == "__main__":
    main(*sys.argv[1:])
