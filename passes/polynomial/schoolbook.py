"""Writes the product for a ring that has no number-theoretic transform."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import arith, build, vector
from pyopt.dialects.polynomial.exact import Quotient
from pyopt.ir import IntegerType, Value, VectorType, index
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.polynomial.helper_functions import HelperFunctions, Kernel
from pyopt.passes.polynomial.loops import counting, fill_elements
from pyopt.passes.polynomial.modular import Modular
from pyopt.passes.polynomial.terms import Term, machine_width
from pyopt.rewrite import Converter

# Sums that are built up side by side, to hide the latency of each.
_REGISTERS = 4


def schoolbook_product(helpers: HelperFunctions, c: Converter, operands: Sequence[Value], ring: Quotient) -> Value:
    """The product of two tensors of coefficients in any ring whose leading coefficient is invertible."""
    wraparound = ring.wraparound() if ring.degree > 1 else []

    def body(kernel: Kernel) -> Value:
        product, numbers = _full_product(kernel, ring.modulus, ring.degree)
        if wraparound:
            _fold(kernel, product, numbers, ring.degree, wraparound)
        return kernel.finish(build.extract_slice(kernel, product, Slice.of([ring.degree])))

    return helpers.call(c, f"product_q{ring.modulus}_n{ring.degree}", ring, operands, body)


def _full_product(kernel: Kernel, q: int, n: int) -> tuple[Value, Modular]:
    """All 2n - 1 coefficients. Each vector of them is summed in registers, and reduced once."""
    bits, largest_sum = (q - 1).bit_length(), n * (q - 1) ** 2
    if q & (q - 1) == 0:
        width = sum_width = machine_width(bits)
        largest_sum = 0  # it may wrap
    else:
        sum_width = max(16, machine_width(min(largest_sum.bit_length(), 2 * bits + 1)))
        width = sum_width // 2
    numbers, lanes = Modular(q, width), min(_REGISTERS * kernel.lanes(sum_width), 1 << n.bit_length())
    loaded, sums = (VectorType((lanes,), IntegerType(each)) for each in (width, sum_width))

    left = kernel.copy(kernel.view(kernel.arguments[0]), kernel.allocate(n, width))
    padded = kernel.allocate(n + 2 * lanes, width)
    fill_elements(kernel, [padded], [], lambda: [Term.constant(kernel, 0, IntegerType(width))])
    kernel.copy(kernel.view(kernel.arguments[1]), build.extract_slice(kernel, padded, Slice.of([n], [lanes])))
    product = kernel.allocate(2 * n + lanes, width)
    with counting(kernel, 2 * n - 1, lanes) as start:
        first, end = (start - (n - 1)).apply(arith.MaxSI, 0), (start + lanes).apply(arith.MinSI, n)
        with build.loop_nest(kernel, [build.Range(first.value, end.value)], [build.constant(kernel, 0, sums)]) as nest:
            at, total = Term(kernel, nest.counters[0]), Term(kernel, nest.carried[0])
            factor = kernel(vector.Broadcast(kernel.load(left, at).resized(sum_width).value, result=sums))
            row = Term(kernel, kernel(vector.Load(padded, [(start + lanes - at).value], result=loaded)))
            total += row.resized(sum_width) * Term(kernel, factor)
            if largest_sum >> sum_width:
                less = total - q * (q - 1)
                total = less.compare("slt", 0).choose(total, less)
            nest.carried = [total.value]
        kernel.insert(vector.Store(numbers.residue(Term(kernel, nest.results[0])).value, product, [start.value]))
    return product, numbers


def _fold(kernel: Kernel, product: Value, numbers: Modular, n: int, wraparound: Sequence[tuple[int, int]]) -> None:
    """Long division from the top down, in n - 1 steps for each term of the modulus polynomial."""
    key = (numbers, *wraparound)
    exponents = kernel.table(f"modulus_exponents_n{n}", key, 32, lambda: [term[0] for term in wraparound])
    factors = kernel.table(f"modulus_factors_n{n}", key, numbers.width, lambda: [term[1] for term in wraparound])
    with counting(kernel, n - 1) as step:
        shift = step.like(n - 2) - step
        top = kernel.load(product, shift + n)
        with counting(kernel, len(wraparound)) as term:
            at = shift + Term(kernel, kernel(arith.IndexCast(kernel.load(exponents, term).value, result=index)))
            kernel.store(
                numbers.add(kernel.load(product, at), numbers.mul(top, kernel.load(factors, term))), product, at
            )
