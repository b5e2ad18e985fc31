"""Reads affine expressions, maps and sets."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.affine.expressions import OPERATORS, AffineConstant, AffineDim, AffineExpr, AffineSymbol
from pyopt.ir.builtin.layouts import AffineMap, IntegerSet
from pyopt.syntax.reader import DIGITS, Reader

# Consumes a name or an SSA value, and gives the dimension or symbol that it stands for.
Leaf = Callable[[], AffineExpr]
_TIGHT_OPERATORS = ("*", "floordiv", "ceildiv", "mod")


def parse_affine_expr(p: Reader, leaf: Leaf) -> AffineExpr:
    total = _term(p, leaf)
    while p.token in ("+", "-"):
        adds = p.token == "+"
        p.pos += 1
        term = _term(p, leaf)
        total = total + term if adds else total - term
    return total


def _term(p: Reader, leaf: Leaf) -> AffineExpr:
    left = _operand(p, leaf)
    while p.token in _TIGHT_OPERATORS:
        kind, at = p.token, p.pos
        p.pos += 1
        right = _operand(p, leaf)
        if kind == "*" and not left.is_symbolic and not right.is_symbolic:
            problem = "at least one of the multiply operands has to be either a constant or symbolic"
            raise p.error(f"non-affine expression: {problem}", at)
        if kind != "*" and not right.is_symbolic:
            raise p.error(f"non-affine expression: right operand of {kind} has to be either a constant or symbolic", at)
        left = OPERATORS[kind](left, right)
    return left


def _operand(p: Reader, leaf: Leaf) -> AffineExpr:
    token = p.token
    if token[0] in DIGITS:
        return AffineConstant(p.parse_integer())
    if token not in ("(", "-"):
        return leaf()
    if token == "-" and p.peek() == str(1 << 63):  # only its negation fits
        return AffineConstant(p.parse_integer())
    p.enter()
    p.pos += 1
    if token == "-":
        inner = -_operand(p, leaf)
    else:
        inner = parse_affine_expr(p, leaf)
        p.expect(")")
    p.depth -= 1
    return inner


def named_leaf(p: Reader, names: dict[str, AffineExpr]) -> Leaf:
    def leaf() -> AffineExpr:
        if p.token not in names:
            raise (
                p.error(f"use of undeclared identifier '{p.token}'")
                if p.at_keyword()
                else p.expected("an affine expression")
            )
        return names[p.parse_keyword()]

    return leaf


def _inputs(p: Reader) -> tuple[int, int, Leaf]:
    names: dict[str, AffineExpr] = {}

    def declare(kind: Callable[[int], AffineExpr], first: int) -> None:
        if p.token in names:
            raise p.error(f"redefinition of identifier '{p.token}'")
        names[p.parse_keyword()] = kind(len(names) - first)

    dims = len(p.parse_list("(", ")", lambda: declare(AffineDim, 0)))
    if p.token == "[":
        p.parse_list("[", "]", lambda: declare(AffineSymbol, dims))
    return dims, len(names) - dims, named_leaf(p, names)


def parse_affine_map(p: Reader) -> AffineMap:
    """`(d0)[s0] -> (d0 + s0)`"""
    dims, symbols, leaf = _inputs(p)
    p.expect("->")
    return AffineMap.of(dims, p.parse_list("(", ")", lambda: parse_affine_expr(p, leaf)), symbols)


def parse_integer_set(p: Reader) -> IntegerSet:
    """`(d0)[s0] : (d0 - s0 >= 0)`"""
    dims, symbols, leaf = _inputs(p)

    def constraint() -> tuple[AffineExpr, bool]:
        left, relation = parse_affine_expr(p, leaf), p.token
        if relation not in (">", "<", "=") or p.peek() != "=":
            raise p.expected("'==', '>=' or '<=' in an affine constraint")
        p.pos += 2
        right = parse_affine_expr(p, leaf)
        return right - left if relation == "<" else left - right, relation == "="

    p.expect(":")
    constraints = p.parse_list("(", ")", constraint)
    return IntegerSet(dims, symbols, tuple(pair[0] for pair in constraints), tuple(pair[1] for pair in constraints))
