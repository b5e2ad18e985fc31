"""Proves the modular reductions of ring code against plain remainders, for ever larger primes until time runs out.

python bench/reductions.py [SECONDS FOR EACH] [NAME ...]
"""

import sys
import time
from functools import partial

import pyopt
from pyopt.check.compare import compare_modules
from pyopt.check.report import Options, ProofLimits
from pyopt.dialects import build, func
from pyopt.ir import Builder, IntegerType, VectorType
from pyopt.passes.polynomial.code.kernel import Kernel
from pyopt.passes.polynomial.code.targets import Target
from pyopt.passes.polynomial.terms import Term, machine_width
from pyopt.process import tuned_process

PRIMES = 17, 97, 257, 769, 3329, 12289, 786433, 8380417, 1073479681, 35184372121601, 1152921504606584833


def lowered(body, modulus):
    """An op of `mod_arith`, and what `mod-arith-to-arith` makes of it."""
    type = f"!mod_arith.int<{modulus} : i{machine_width(modulus.bit_length() + 1)}>"
    text = f"func.func @f(%x: T, %y: T) -> T {{\n{body}\nreturn %r : T\n}}".replace("T", type)
    return pyopt.parse(text), pyopt.run_passes(pyopt.parse(text), "mod-arith-to-arith")


class OneModulus(Kernel):
    """Builds the arithmetic of a kernel for one modulus, with constants where that looks numbers up."""

    def __init__(self, modulus, block, loc):
        Builder.__init__(self, loc)
        self.at_end(block)
        self._modulus = modulus

    def of_modulus(self, formula, type):
        return Term(self, build.constant(self, formula(self._modulus), type))


def in_lanes(compute, plainly, modulus, bound=1):
    """Two numbers below `bound` times the modulus go in; None is as large as a lane allows. A residue comes out."""
    arithmetic = Target(256, False, 1).arithmetic(modulus)
    bound, word = bound or arithmetic.limit, arithmetic.word
    lane, wide = VectorType((1,), IntegerType(word)), f"vector<1xi{3 * word}>"
    known = {"q": modulus, "w": modulus * 5 // 8 + 1, "most": bound * modulus}
    known["unit"] = pow(arithmetic.radix(modulus), -1, modulus)
    constants = "\n".join(f"%{name} = arith.constant dense<{number}> : {wide}" for name, number in known.items())
    steps = "\n".join(f"%{step} : {wide}" for step in plainly)
    plain = f"""func.func @f(%a: {lane}, %b: {lane}) -> {lane} {{
      {constants}
      %x = arith.extui %a : {lane} to {wide}
      %y = arith.extui %b : {lane} to {wide}
      %larger = arith.maxui %x, {"%y" if "%y" in steps else "%x"} : {wide}
      %fit = arith.cmpi ult, %larger, %most : {wide}
      %fits = vector.extract %fit[0] : i1 from vector<1xi1>
      cf.cond_br %fits, ^allowed, ^never
    ^never:
      ub.unreachable
    ^allowed:
      {steps}
      %residue = arith.remui %r, %q : {wide}
      %narrow = arith.trunci %residue : {wide} to {lane}
      return %narrow : {lane}
    }}"""
    module = pyopt.parse(f"func.func @f(%a: {lane}, %b: {lane}) -> {lane} {{ return %a : {lane} }}")
    block = module.child_ops[0].body.block
    block.terminator.erase()
    kernel = OneModulus(modulus, block, module.loc)
    x, y = (arithmetic.from_integer(Term(kernel, each), bound) for each in block.args)
    words = arithmetic.factor_words(modulus, [known["w"]])
    factor = [arithmetic.unpacked(Term(kernel, build.constant(kernel, each, lane))) for each in words]
    kernel.insert(func.Return([arithmetic.to_residue(compute(arithmetic, x, y, factor)).value]))
    pyopt.verify(module)
    return pyopt.parse(plain), module


DIFFERENCE = ["t = arith.addi %x, %most", "r = arith.subi %t, %y"]
SCALED = ["r = arith.muli %x, %w"]
PRODUCT = ["t = arith.muli %x, %y", "u = arith.remui %t, %q", "r = arith.muli %u, %unit"]
REDUCTIONS = {
    "sum": partial(lowered, "%r = mod_arith.add %x, %y : T"),
    "difference": partial(lowered, "%r = mod_arith.sub %x, %y : T"),
    "barrett": partial(lowered, "%r = mod_arith.mul %x, %y : T"),
    "lazy-sum": partial(in_lanes, lambda ring, x, y, w: ring.add(x, y), ["r = arith.addi %x, %y"], bound=2),
    "lazy-difference": partial(in_lanes, lambda ring, x, y, w: ring.subtract(x, y), DIFFERENCE, bound=2),
    "full-lane": partial(in_lanes, lambda ring, x, y, w: x, ["r = arith.ori %x, %x"], bound=None),
    "shoup": partial(in_lanes, lambda ring, x, y, w: ring.times(x, w), SCALED, bound=None),
    "montgomery": partial(in_lanes, lambda ring, x, y, w: ring.dot([(x, y)]), PRODUCT),
}


def is_proved(name, modulus, seconds):
    """Raises at a counterexample."""
    return "f" in compare_modules(*REDUCTIONS[name](modulus), options=Options(proof=ProofLimits(seconds))).proved


def main(seconds="20", *names):
    for name in names or REDUCTIONS:
        proved = "nothing"
        for modulus in PRIMES:
            start = time.process_time()
            if not is_proved(name, modulus, int(seconds)):
                break
            proved = f"q = {modulus}, of {modulus.bit_length()} bits, in {time.process_time() - start:.1f} s"
        print(f"{name:16} {proved}", flush=True)


if __name__ == "__main__":
    with tuned_process():
        main(*sys.argv[1:])
