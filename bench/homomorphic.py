"""Times a CKKS multiplication with relinearization as native code, beside Microsoft SEAL's, on one thread.

SEAL has the same degree and the same number of ciphertext limbs, and one special prime, as it always has. It keeps
ciphertexts and keys in evaluation form, while ours come and go as coefficients. Each result is checked with FLINT.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

import flint
import numpy as np
import tenseal.sealapi as seal
from objects import Compiled
from timing import best_seconds

import pyopt
from pyopt.dialects.polynomial.roots import is_prime

# The logarithm of the degree, the ciphertext's limbs, and the special ones, of which a digit has as many.
SIZES = [(12, 2, 1), (13, 4, 2), (14, 8, 2), (15, 15, 3), (16, 24, 4)]
GOAL = 0.8


def primes(bits, degree, count):
    candidates = filter(is_prime, range(2**bits - 2 * degree + 1, 0, -2 * degree))
    return [next(candidates) for _ in range(count)]


def program(degree, moduli, special):
    """Key switching with digits of several limbs, in the ops that a scheme is lowered to."""

    def basis(limbs):
        return f"!rns.rns<{', '.join(f'!mod_arith.int<{q} : i64>' for q in limbs)}>"

    def ring(limbs):
        ideal = f"polynomialModulus = <1 + x**{degree}>"
        return f"!polynomial.polynomial<ring = <coefficientType = {basis(limbs)}, {ideal}>>"

    def converted(name, source, whole, start, target):
        part = whole[start : start + len(special)]
        return f"""
  %{name}_limbs = polynomial.extract_slice %{source} <start = {start}, size = {len(part)}>
    : {ring(whole)} -> {ring(part)}
  %{name} = polynomial.apply_coefficientwise(%{name}_limbs : {ring(part)}) {{
  ^bb0(%x: {basis(part)}, %at: index):
    %y = rns.convert_basis %x <targetBasis = {basis(target)}> : {basis(part)} -> {basis(target)}
    polynomial.yield %y : {basis(target)}
  }} -> {ring(target)}"""

    digits, wide = range(math.ceil(len(moduli) / len(special))), moduli + special
    inverses = ", ".join(
        f"#mod_arith.value<{pow(math.prod(special), -1, q)} : !mod_arith.int<{q} : i64>>" for q in moduli
    )
    lines = [f"%i{at} = arith.constant {at} : index" for at in range(max(len(digits), 2))]
    lines += [f"%{x}{at} = tensor.extract %{x}[%i{at}] : tensor<2x!p>" for x in "ab" for at in (0, 1)]
    lines += [f"%m{i}{j} = polynomial.mul %a{i}, %b{j} : !p" for i in (0, 1) for j in (0, 1)]
    lines += ["%m = polynomial.add %m01, %m10 : !p", f"%inverse = rns.constant <[{inverses}]> : {basis(moduli)}"]
    lines += [converted(f"digit{d}", "m11", moduli, d * len(special), wide) for d in digits]
    for at, rest in enumerate(("m00", "m")):
        for d in digits:
            lines.append(f"%key{at}_{d} = tensor.extract %keys[%i{d}, %i{at}] : tensor<{len(digits)}x2x!w>")
            lines.append(f"%{'term' if d else 'sum'}{at}_{d} = polynomial.mul %digit{d}, %key{at}_{d} : !w")
            lines += [f"%sum{at}_{d} = polynomial.add %sum{at}_{d - 1}, %term{at}_{d} : !w"] * bool(d)
        lines += [
            converted(f"high{at}", f"sum{at}_{digits[-1]}", wide, len(moduli), moduli),
            f"%low{at} = polynomial.extract_slice %sum{at}_{digits[-1]} <start = 0, size = {len(moduli)}> : !w -> !p",
            f"%multiple{at} = polynomial.sub %low{at}, %high{at} : !p",
            f"%switched{at} = polynomial.mul_scalar %multiple{at}, %inverse : !p, {basis(moduli)}",
            f"%c{at} = polynomial.add %switched{at}, %{rest} : !p",
        ]
    lines += ["%c = tensor.from_elements %c0, %c1 : tensor<2x!p>", "return %c : tensor<2x!p>"]
    head = f"func.func @product(%a: tensor<2x!p>, %b: tensor<2x!p>, %keys: tensor<{len(digits)}x2x!w>) -> tensor<2x!p>"
    return "\n".join([f"!p = {ring(moduli)}", f"!w = {ring(wide)}", f"{head} {{", *lines, "}"])


def exact_result(a, b, keys, moduli, special):
    """The arrays have the limbs last."""
    degree, wide = a.shape[1], moduli + special

    def poly(numbers, q):
        return flint.nmod_poly(numbers.tolist(), q)

    def residues(full):
        folded = full.truncate(degree) - full.right_shift(degree)
        return np.array([*map(int, folded.coeffs()), *[0] * (degree - folded.length())], object)

    def centered(rows, basis):
        whole = math.prod(basis)
        total = sum(row * (whole // q * pow(whole // q, -1, q)) for row, q in zip(rows, basis, strict=True))
        return (total + whole // 2) % whole - whole // 2

    products = []
    for at, q in enumerate(moduli):
        a0, a1, b0, b1 = (poly(each[:, at], q) for each in (*a, *b))
        products.append([*map(residues, (a0 * b0, a0 * b1 + a1 * b0, a1 * b1))])
    parts = [slice(start, start + len(special)) for start in range(0, len(moduli), len(special))]
    digits = [centered([each[2] for each in products[part]], moduli[part]) for part in parts]
    sums = []
    for at, q in enumerate(wide):
        pairs = [(poly(digit % q, q), key[:, :, at]) for digit, key in zip(digits, keys, strict=True)]
        sums.append([residues(sum(x * poly(key[side], q) for x, key in pairs)) for side in (0, 1)])
    result = np.zeros_like(a)
    for side in (0, 1):
        high = centered([each[side] for each in sums[len(moduli) :]], special)
        for at, q in enumerate(moduli):
            result[side, :, at] = ((sums[at][side] - high) * pow(math.prod(special), -1, q) + products[at][side]) % q
    return result


def seal_product(degree, limbs):
    parameters = seal.EncryptionParameters(seal.SCHEME_TYPE.CKKS)
    parameters.set_poly_modulus_degree(degree)
    parameters.set_coeff_modulus(seal.CoeffModulus.Create(degree, [*[50] * limbs, 60]))
    context = seal.SEALContext(parameters, True, seal.SEC_LEVEL_TYPE.NONE)
    generator, public, keys, plain = seal.KeyGenerator(context), seal.PublicKey(), seal.RelinKeys(), seal.Plaintext()
    generator.create_public_key(public)
    generator.create_relin_keys(keys)
    seal.CKKSEncoder(context).encode([1.0, 2.0], 2.0**40, plain)
    evaluator, (a, b, result) = seal.Evaluator(context), (seal.Ciphertext() for _ in range(3))
    for each in (a, b):
        seal.Encryptor(context, public).encrypt(plain, each)

    def run():
        evaluator.multiply(a, b, result)
        evaluator.relinearize_inplace(result, keys)

    return run


def measure(path, passes):
    """Gives the ratio."""
    (function,) = pyopt.parse(path.read_text()).child_ops
    narrow, _, wide = (each.element.ring for each in function.function_type.inputs)
    degree, moduli, special = narrow.degree, [*narrow.moduli], [*wide.moduli[len(narrow.moduli) :]]
    random, digits = np.random.default_rng(0), function.function_type.inputs[2].shape[0]
    a, b = (random.integers(0, moduli, (2, degree, len(moduli))) for _ in range(2))
    keys = random.integers(0, wide.moduli, (digits, 2, degree, len(wide.moduli)))
    compiled = Compiled(path, [a, b, keys], exact_result(a, b, keys, moduli, special), passes, "product")
    if compiled.error:
        sys.exit(f"the result for n = {degree} is wrong")
    ours, theirs = best_seconds(compiled, seal_product(degree, len(moduli)), budget=4)
    cells = [degree, f"{len(moduli)} + {len(special)}", f"{compiled.compile_seconds:.1f} s", f"{ours * 1e3:.2f} ms"]
    print("|", " | ".join(map(str, [*cells, f"{theirs * 1e3:.2f} ms", f"{ours / theirs:.2f}"])), "|", flush=True)
    return ours / theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "programs", nargs="*", type=Path, help="files with such a @product, in place of the usual sizes"
    )
    parser.add_argument("--cpu", help="the CPU to tune for")
    options = parser.parse_args()
    print("| n | limbs | compiling | pyopt | SEAL | ratio |\n|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for level, limbs, special in () if options.programs else SIZES:
            options.programs.append(path := Path(folder, f"{level}.mlir"))
            path.write_text(program(2**level, primes(50, 2**level, limbs), primes(60, 2**level, special)))
        passes = [f"--polynomial-to-standard=cpu={options.cpu}"] if options.cpu else []
        return int(max(measure(path, passes) for path in options.programs) > GOAL)


if __name__ == "__main__":
    sys.exit(main())
