"""Random rings for Hypothesis, with their arithmetic written in the plainest way as a judge."""

import math
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

# Each is 1 modulo 512. The primes lie just below the powers of two at which the lanes or their headroom change.
NTT_MODULI = [
    *(7681, 15361, 32257, 64513, 65537, 786433, 33538049, 536870401, 1073738753, 2147483137, 4294962689),
    *(1152921504606844417, 2305843009213687297, 4611686018427379201, 9223372036854758401, 18446744073709550593),
    *(7681 * 12289, 7681**2),
    *(2147484161, 2199023254529, 35184372088321, 281474976694273, 562949953417729, 562949953438721, 1125899906826241),
    2251799813684737,
]
# These have roots of the order 16 and no more, or else of 256.
PARTIAL_MODULI = [17, 32561, 2147483249, 1125899906842033, 1152921504606846577, 3329]
EDGE_MODULI = [2, 3, 6, 15, *(2**bits + step for bits in (7, 8, 15, 16, 25, 31, 32, 63, 64) for step in (-1, 0, 1))]


class Ring(NamedTuple):
    """`kind` is mod_arith, rns, cmod or integer. `ideal` lists the modulus polynomial's coefficients, lowest first."""

    kind: str
    moduli: tuple
    width: int
    ideal: tuple

    @property
    def degree(self):
        return len(self.ideal) - 1

    @property
    def aliases(self):
        """Defines `!p` for a polynomial, `!e` for one in evaluation form, and `!c` for a coefficient."""
        ideal = " + ".join(f"{number}x**{at}" for at, number in enumerate(self.ideal) if number)
        limbs = ", ".join(f"!mod_arith.int<{modulus} : i{self.width}>" for modulus in self.moduli)
        coefficient = {"mod_arith": limbs, "rns": f"!rns.rns<{limbs}>"}.get(self.kind, f"i{self.width}")
        ring = f"coefficientType = !c, polynomialModulus = <{ideal}>"
        if self.kind == "cmod":
            ring = f"cmod={self.moduli[0]}, ideal=#polynomial.polynomial<{ideal}>"
        return (
            f"!c = {coefficient}\n#ring = #polynomial.ring<{ring}>\n"
            "!p = !polynomial.polynomial<ring = #ring>\n!e = !polynomial.polynomial<ring = #ring, form = eval>\n"
        )

    def sample(self, random):
        """A row of coefficients for each limb, many of them 0, 1 or q - 1."""
        share = random.choice([0.1, 0.5, 1])
        edges = random.choice([(0, 1, -1), (-1,)])
        return [
            [random.choice(edges) % q if random.random() < share else random.randrange(q) for _ in range(self.degree)]
            for q in self.moduli
        ]

    def stored(self, rows):
        """The numbers of a lowered polynomial. Those that fill a dtype are signed; LLVM wants any padding clear."""
        half = 1 << self.width - 1
        if self.width in (8, 16, 32, 64):
            rows = [[(number + half) % (2 * half) - half for number in row] for row in rows]
        return [list(column) for column in zip(*rows, strict=True)] if self.kind == "rns" else rows[0]

    def loaded(self, numbers):
        rows = zip(*numbers, strict=True) if self.kind == "rns" else [numbers]
        return [[int(number) % (1 << self.width) for number in row] for row in rows]

    def reduced(self, row, q):
        row = [*row, *[0] * self.degree]
        for top in reversed(range(self.degree, len(row))):
            if factor := row[top] * pow(self.ideal[-1], -1, q) % q:
                for at, number in enumerate(self.ideal):
                    row[top - self.degree + at] -= factor * number
        return [number % q for number in row[: self.degree]]

    def product(self, left, right, q):
        full = [0] * (len(left) + len(right))
        for i, a in enumerate(left):
            for j, b in enumerate(right):
                full[i + j] += a * b
        return self.reduced(full, q)


def ring_of(kind, moduli, ideal):
    bits = (max(moduli) - 1).bit_length()
    width = max(8, 1 << max(moduli).bit_length().bit_length()) if kind in ("mod_arith", "rns") else bits
    return Ring(kind, tuple(moduli), width, tuple(ideal))


def negacyclic(degree):
    return [1, *[0] * (degree - 1), 1]


@st.composite
def rings(draw, widest=128):
    random = Random(draw(st.integers(0, 2**32)))
    kind, has_root = random.choice(["mod_arith", "mod_arith", "cmod", "cmod", "rns", "integer"]), random.random() < 0.5
    others = [*EDGE_MODULI, *(random.randrange(2, 2**bits) for bits in range(2, 65, 4))]
    pool = random.choice([NTT_MODULI, PARTIAL_MODULI, others] if has_root else [NTT_MODULI, others, others, others])
    pool = [each for each in pool if ring_of(kind, [each], []).width <= widest]
    moduli = [2 ** random.choice([1, 8, 13, 16, 32, 64])] if kind == "integer" else [random.choice(pool)]
    while kind == "rns" and len(moduli) < 3 and math.gcd(another := random.choice(pool), math.prod(moduli)) == 1:
        moduli.append(another)
    degree = 2 ** random.randrange(8) if has_root else random.choice([1, 2, 3, 4, 5, 8, 12, 17, 33, 40])
    ideal = (
        random.choice([negacyclic(degree), [-1, *[0] * (degree - 1), 1], None]) if not has_root else negacyclic(degree)
    )
    while ideal is None or math.gcd(ideal[-1], math.prod(moduli)) > 1:
        ideal = [
            *(random.choice([0, 0, 1, -1, random.randrange(-99, 99)]) for _ in range(degree)),
            random.randint(1, 9),
        ]
    return ring_of(kind, moduli, ideal)


class Program(NamedTuple):
    """A function of two polynomials and an index, some inputs, and the rows that it must return."""

    text: str
    inputs: list
    expected: list


def random_program(ring, random):
    """Each op takes earlier values at random; the last two values are returned."""
    values, lines, shift = [ring.sample(random), ring.sample(random)], [], random.randrange(5 * ring.degree)
    inputs = [*map(ring.stored, values), shift]
    for number in range(2, 2 + random.randint(2, 6)):
        a, b = random.choice([number - 1, random.randrange(number)]), random.randrange(number)
        name = (
            "mul" if number == 2 else random.choice(["add", "sub", "mul", "mul", "scale", "shift", "constant", "lead"])
        )
        literal = [random.randrange(-50, 50) for _ in range(ring.degree + 2)]
        terms = " + ".join(f"{each}x**{at}" for at, each in enumerate(literal))
        top = max([at for row in values[b] for at, each in enumerate(row) if each], default=0)
        lead = f"%d{number}, %c{number} = polynomial.leading_term %v{b} : !p -> (index, !c)\n"
        before, text = {
            "scale": (lead, f"mul_scalar %v{a}, %c{number} : !p, !c"),
            "lead": (lead, f"monomial %c{number}, %d{number} : (!c, index) -> !p"),
            "shift": ("", f"monic_monomial_mul %v{a}, %k : (!p, index) -> !p"),
            "constant": ("", f"constant int<{terms}> : !p"),
        }.get(name, ("", f"{name} %v{a}, %v{b} : !p"))
        lines.append(f"{before}%v{number} = polynomial.{text}")
        values.append([])
        for x, y, q in zip(values[a], values[b], ring.moduli, strict=True):
            factors = {"mul": (x, y), "scale": (x, [y[top]]), "shift": (x, [*[0] * shift, 1])}
            rows = {
                "add": [i + j for i, j in zip(x, y, strict=True)],
                "sub": [i - j for i, j in zip(x, y, strict=True)],
                "lead": [*[0] * top, y[top]],
                "constant": literal,
            }
            values[-1].append(ring.product(*factors[name], q) if name in factors else ring.reduced(rows[name], q))
    body = "\n".join([*lines, f"return %v{len(values) - 2}, %v{len(values) - 1} : !p, !p"])
    text = f"{ring.aliases}func.func @f(%v0: !p, %v1: !p, %k: index) -> (!p, !p) {{\n{body}\n}}"
    return Program(text, inputs, values[-2:])
