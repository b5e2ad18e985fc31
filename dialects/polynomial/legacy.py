"""HEIR's spellings of March 2024, each of which becomes today's IR as it is read.

`#polynomial.polynomial<1 + x**4>`, `#polynomial.ring<cmod=17, ideal=...>`, `!polynomial.polynomial<#ring>`,
`polynomial.add(%a, %b)`, `polynomial.constant <1 + x> : !p` and `polynomial.monomial_mul`.
"""

from __future__ import annotations

from pyopt.dialects.mod_arith.syntax import parse_struct
from pyopt.dialects.polynomial.literals import IntPolynomial
from pyopt.ir import Attribute, IntegerAttr, IntegerType, Op, Type, registry
from pyopt.syntax import Parser


class OldPolynomial(Attribute, name="polynomial.polynomial"):
    """The older name of `#polynomial.int_polynomial`."""

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return IntPolynomial.parse_body(p)


def at_ring(p: Parser) -> bool:
    return p.peek() in ("cmod", "ideal")


def parse_ring(p: Parser) -> tuple[Type, IntPolynomial, int]:
    """`<cmod=q, ideal=f>`: the fewest bits that hold q - 1, then f, then q."""
    readers = {"cmod": lambda: parse_modulus(p), "ideal": lambda: p.parse_stripped(IntPolynomial)}
    found = parse_struct(p, readers, required=readers)
    modulus = found["cmod"].expect(IntegerAttr).value
    return IntegerType(max((modulus - 1).bit_length(), 1)), found["ideal"].expect(IntPolynomial), modulus


def parse_modulus(p: Parser) -> Attribute:
    """A number of any size, perhaps followed by a type that says nothing."""
    modulus = p.parse_integer(None)
    if p.accept(":"):
        p.parse_type_of(IntegerType, "an integer type")
    return IntegerAttr(modulus, IntegerType(modulus.bit_length() + 1))


def at_unnamed_ring(p: Parser) -> bool:
    """After `!polynomial.polynomial`, whether the ring follows without `ring =`."""
    return p.token == "<" and p.peek()[0] in "#<"


def parse_parenthesized_operands(cls: type[Op], p: Parser) -> Op:
    """`(%a, %b) {ring = #ring} : !p`, where the attribute only repeats the type."""
    operands, attrs = p.parse_operands("()"), p.parse_attr_dict()
    attrs.pop("ring", None)
    p.expect(":")
    type = p.parse_type()
    return cls.create(p.resolve_all(operands, type), [type], attrs)


def parse_untyped_literal(p: Parser) -> IntPolynomial | None:
    """`<1 + x>` or an alias for it, as a constant's value; None where something else is next."""
    is_next = p.token in ("<", "#polynomial.polynomial") or isinstance(p.aliases.get(p.token), IntPolynomial)
    return p.parse_stripped(IntPolynomial) if is_next else None


class _MonomialMul(Op):
    @classmethod
    def parse(cls, p: Parser) -> Op:
        return registry.op_class("polynomial.monic_monomial_mul").parse(p)


registry.legacy_ops["polynomial.monomial_mul"] = _MonomialMul
