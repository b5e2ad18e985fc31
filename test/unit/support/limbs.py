"""Random programs on polynomials of several limbs, with changes of basis and of form, tensors and loops."""

import math
from typing import NamedTuple

from support.rings import EDGE_MODULI, NTT_MODULI, PARTIAL_MODULI


def coefficient(moduli):
    return f"!rns.rns<{', '.join(f'!mod_arith.int<{q} : i64>' for q in moduli)}>"


def polynomial(moduli, degree, form="coeff"):
    ring = f"<coefficientType = {coefficient(moduli)}, polynomialModulus = <1 + x**{degree}>>"
    return f"!polynomial.polynomial<ring = {ring}, form = {form}>"


class _Value(NamedTuple):
    name: str
    moduli: tuple
    form: str = "coeff"


def random_basis(random, count):
    pool, moduli = random.choice([NTT_MODULI, NTT_MODULI, NTT_MODULI + PARTIAL_MODULI + EDGE_MODULI]), []
    while len(moduli) < count:
        if (q := random.choice(pool)) < 2**63 and math.gcd(q, math.prod(moduli)) == 1:
            moduli.append(q)
    return tuple(moduli)


def random_limb_program(random):
    """Its text, and inputs for it."""
    degree, whole = random.choice([2, 4, 16, 64]), random_basis(random, random.randint(1, 4))
    values, lines = [_Value(f"%v{at}", whole) for at in range(3)], []

    def type_of(value):
        return polynomial(value.moduli, degree, value.form)

    def like(value):
        return random.choice([each for each in values if each[1:] == value[1:]]).name

    def literal(moduli):
        numbers = [
            f"#mod_arith.value<{random.choice([1, q - 1, random.randrange(q)])} : !mod_arith.int<{q} : i64>>"
            for q in moduli
        ]
        return f"rns.constant <[{', '.join(numbers)}]> : {coefficient(moduli)}"

    for number in range(3, random.randint(5, 16)):
        x, name = random.choice([values[-1], random.choice(values)]), f"%v{number}"
        p, c, new = type_of(x), coefficient(x.moduli), x._replace(name=name)
        kind = random.choice(
            [
                "add",
                "sub",
                "mul",
                "mul",
                "scale",
                "constant",
                "slice",
                "switch",
                "convert",
                "form",
                "pair",
                "loop",
                "sum",
            ]
        )
        if kind == "scale":
            lines.append(f"{name}s = {literal(x.moduli)}")
            scalar = "%s" if x.moduli == whole and random.random() < 0.5 else f"{name}s"
            text = f"polynomial.mul_scalar {x.name}, {scalar} : {p}, {c}"
        elif kind == "constant":
            terms = " + ".join(f"{random.randrange(-99, 99)}x**{at}" for at in range(random.choice([1, degree])))
            lines.append(f"{name}c = polynomial.constant int<{terms}> : {p}")
            text = f"polynomial.{random.choice(['mul', 'add'])} {x.name}, {name}c : {p}"
        elif kind == "slice":
            start = random.randrange(len(x.moduli))
            new = new._replace(moduli=x.moduli[start : random.randint(start + 1, len(x.moduli))])
            text = (
                f"polynomial.extract_slice {x.name} <start = {start}, size = {len(new.moduli)}> : {p} -> {type_of(new)}"
            )
        elif kind in ("switch", "convert"):
            new = new._replace(moduli=random.choice([whole, whole, random_basis(random, 2)]))
            d = coefficient(new.moduli)
            text = f"""polynomial.apply_coefficientwise({x.name} : {p}) {{
                ^bb0(%x: {c}, %at: index):
                  %k = {literal(x.moduli)}
                  %y = mod_arith.{random.choice(["mac %x, %x, %k", "sub %k, %x", "mul %k, %x", "reduce %x"])} : {c}
                  %z = rns.convert_basis %y <targetBasis = {d}> : {c} -> {d}
                  polynomial.yield %z : {d}
                }} -> {type_of(new)}"""
            text = f"polynomial.mod_switch {x.name} : {p} to {type_of(new)}" if kind == "switch" else text
        elif kind == "form" and set(x.moduli) <= set(NTT_MODULI):
            new = new._replace(form="eval" if x.form == "coeff" else "coeff")
            text = f"polynomial.{'ntt' if x.form == 'coeff' else 'intt'} {x.name} : {p}"
        elif kind == "pair":
            t = f"tensor<2x{p}>"
            lines.append(f"{name}a = tensor.from_elements {x.name}, {like(x)} : {t}")
            lines.append(f"{name}b = tensor.insert {like(x)} into {name}a[%i{random.randrange(2)}] : {t}")
            lines.append(f"{name}m = polynomial.mul {name}a, {name}b : {t}")
            text = f"tensor.extract {name}m[{random.choice(['%i0', '%i1', '%which'])}] : {t}"
        elif kind == "loop":
            text = f"""scf.for %i = %i0 to %i2 step %i1 iter_args(%old = {like(x)}) -> {p} {{
                  %product = polynomial.mul %old, {x.name} : {p}
                  %new = polynomial.add %product, {like(x)} : {p}
                  scf.yield %new : {p}
                }}"""
        elif kind == "sum":
            for at in range(count := random.choice([2, 3, 11])):
                lines.append(f"{name}m{at} = polynomial.mul {like(x)}, {like(x)} : {p}")
                before = f"{name}t{at - 1}" if at > 1 else f"{name}m0"
                lines += [
                    f"{name}t{at} = polynomial.{random.choice(['add', 'sub'])} {before}, {name}m{at} : {p}"
                ] * bool(at)
            text = f"polynomial.add {name}t{count - 1}, {x.name} : {p}"
        else:
            text = f"polynomial.{kind.replace('form', 'mul')} {x.name}, {like(x)} : {p}"
        lines.append(f"{name} = {text}")
        values.append(new)
    results, p = [*values[-2:], random.choice(values)], type_of(values[0])
    types = ", ".join(map(type_of, results))
    head = f"func.func @f(%v0: {p}, %v1: {p}, %v2: {p}, %s: {coefficient(whole)}, %which: index) -> ({types}) {{"
    indices = [f"%i{at} = arith.constant {at} : index" for at in range(3)]
    text = "\n".join([head, *indices, *lines, f"return {', '.join(each.name for each in results)} : {types}", "}"])

    def column(share):
        return [
            random.choice([0, q - 1, q // 2, (q + 1) // 2 % q]) if random.random() < share else random.randrange(q)
            for q in whole
        ]

    polynomials = [[column(share) for _ in range(degree)] for share in (0, 0.5, 1)]
    return text, [*polynomials, column(0.5), random.randrange(2)]
