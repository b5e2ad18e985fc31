"""Writes formulas in SMT-LIB, with bit-vectors, floats and uninterpreted functions.

An exact integer gets the bits that its bounds need, or only the low ones where no more are asked for.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from pyopt.algebra.formulas.floats import Float
from pyopt.algebra.formulas.integers import Integer, bounds
from pyopt.algebra.formulas.nodes import Bool, Condition, Int, Node, ordered, session
from pyopt.ir import FloatType

_MODES = {"to_nearest_even": "RNE", "downward": "RTN", "upward": "RTP", "toward_zero": "RTZ", "to_nearest_away": "RNA"}
ARITHMETIC = {"+": "fp.add", "-": "fp.sub", "*": "fp.mul", "/": "fp.div", "sqrt": "fp.sqrt", "fma": "fp.fma"}
_RELATIONS = {"float ==": "fp.eq", "float <": "fp.lt", "float <=": "fp.leq", "float same": "=", "is nan": "fp.isNaN"}
_BITWISE = {"&": "bvand", "|": "bvor", "^": "bvxor"}


def nodes_of(roots: Iterable[Any]) -> list[Node]:
    """Each after its operands."""
    found = {each: None for each in roots if isinstance(each, Node)}
    pending = [*found]
    for node in pending:
        new = {each: None for each in node.operands if isinstance(each, Node) and each not in found}
        found |= new
        pending += new
    return ordered(*found)


def _size(*ranges: tuple[int, int]) -> tuple[int, bool]:
    """The bits that hold all these numbers, and whether they are read as signed."""
    low, high = min(each[0] for each in ranges), max(each[1] for each in ranges)
    return max(max(~low, high, 0).bit_length() + (low < 0), 1), low < 0


def _literal(number: int, width: int) -> str:
    return f"(_ bv{number % (1 << width)} {width})"


def _resized(text: str, old: int, new: int, is_signed: bool) -> str:
    if new <= old:
        return text if new == old else f"((_ extract {new - 1} 0) {text})"
    return f"((_ {'sign' if is_signed else 'zero'}_extend {new - old}) {text})"


def _digits(format: FloatType) -> str:
    return f"{format.encoding.exponent_bits} {format.encoding.mantissa_bits + 1}"


def _sort(format: FloatType) -> str:
    return f"(_ FloatingPoint {_digits(format)})"


def _folded(operator: str, texts: Sequence[str]) -> str:
    return f"({operator} " * (len(texts) - 1) + texts[0] + "".join(f" {each})" for each in texts[1:])


class Script:
    """With `is_abstract`, float arithmetic is any function that commutes where it should: quick, but less is proved."""

    def __init__(self, roots: Sequence[Any], is_abstract: bool = False) -> None:
        self._is_abstract, self._lines = is_abstract, list[str]()
        self._names: dict[Hashable, str] = {}
        self.nodes = nodes_of(roots)
        self._calls: dict[Hashable, list[Node]] = {}
        for node in self.nodes:
            if node.kind == "unknown":
                self._calls.setdefault((node.detail, len(node.operands)), []).append(node)
        self._arguments = {key: self._argument_sizes(calls) for key, calls in self._calls.items()}
        # In order, so that writing a node never goes deep but through sums and wraps.
        for node in self.nodes:
            if not isinstance(node, Integer) or node.kind == "unknown":
                self.term(node)

    def text(self, condition: Bool) -> str:
        """All but the command to decide it."""
        goal = self.term(condition)
        return "\n".join(["(set-logic QF_UFBVFP)", *self._lines, f"(assert {goal})", ""])

    def term(self, value: Any) -> str:
        """An integer in all its bits."""
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, int | Integer):
            return self._bits(value, _size(bounds(value))[0])
        if value not in self._names:
            sort = "Bool" if isinstance(value, Condition) else _sort(value.format)
            self._define(value, sort, self._condition(value) if isinstance(value, Condition) else self._float(value))
        return self._names[value]

    def _define(self, key: Hashable, sort: str, text: str) -> str:
        name = self._names[key] = f"n{len(self._names)}"
        self._lines.append(f"(define-fun {name} () {sort} {text})")
        if not len(self._lines) & 1023:
            session().check_time()
        return name

    def _declared(self, key: Hashable, parameters: Sequence[str], sort: str) -> str:
        if key not in self._names:
            self._names[key] = f"u{len(self._names)}"
            self._lines.append(f"(declare-fun {self._names[key]} ({' '.join(parameters)}) {sort})")
        return self._names[key]

    def _argument_sizes(self, calls: Sequence[Node]) -> list[int] | None:
        """None if all arguments are known, so that each call can be a variable."""
        if not any(isinstance(each, Node) for call in calls for each in call.operands):
            return None
        columns = zip(*[call.operands for call in calls], strict=True)
        return [0 if isinstance(column[0], Float) else _size(*map(bounds, column))[0] for column in columns]

    def _unknown(self, node: Node, sort: str) -> str:
        key = node.detail, len(node.operands)
        if (sizes := self._arguments[key]) is None:
            return self._declared(("variable", node.serial), (), sort)
        pairs = [*zip(node.operands, sizes, strict=True)]
        parameters = [f"(_ BitVec {size})" if size else _sort(each.format) for each, size in pairs]
        arguments = [self._bits(each, size) if size else self.term(each) for each, size in pairs]
        return f"({self._declared(('function', key), parameters, sort)} {' '.join(arguments)})"

    def _condition(self, node: Condition) -> str:
        if node.kind not in (">= 0", "== 0"):
            return f"({_RELATIONS.get(node.kind, node.kind)} {' '.join([self.term(each) for each in node.operands])})"
        (difference,) = node.operands
        right = 0
        if difference.kind == "sum":
            constant, factors = difference.detail
            lower = [atom * -factor for atom, factor in zip(difference.operands, factors, strict=True) if factor < 0]
            right = sum(lower, -constant if not lower else max(-constant, 0))
        left = difference + right
        width, is_signed = _size(bounds(left), bounds(right))
        relation = "=" if node.kind == "== 0" else "bvsge" if is_signed else "bvuge"
        return f"({relation} {self._bits(left, width)} {self._bits(right, width)})"

    def _float(self, node: Float) -> str:
        format, detail = node.detail
        convert = f"(_ to_fp {_digits(format)})"
        if node.kind in ("constant", "from bits"):
            return f"({convert} {self._bits(node.operands[0] if node.operands else detail, format.width)})"
        if node.kind == "unknown":
            return self._unknown(node, _sort(format))
        if node.kind == "from integer":
            width = max(_size(bounds(node.operands[0]), (-1, 0))[0], 8)
            return f"({convert} {_MODES[detail]} {self._bits(node.operands[0], width)})"
        operands = [self.term(each) for each in node.operands]
        if node.kind in ARITHMETIC and self._is_abstract:
            function = self._declared((node.kind, format), [_sort(format)] * len(operands), _sort(format))
            if node.kind in ("+", "*"):
                self._lines.append("(assert (= ({0} {1} {2}) ({0} {2} {1})))".format(function, *operands))
            return f"({function} {' '.join(operands)})"
        mode = _MODES[detail or "to_nearest_even"]
        heads = {"neg": "fp.neg", "abs": "fp.abs", "choose": "ite", "to integral": f"fp.roundToIntegral {mode}"}
        return f"({heads.get(node.kind) or f'{ARITHMETIC.get(node.kind, convert)} {mode}'} {' '.join(operands)})"

    def _bits(self, x: Int, width: int) -> str:
        """The number modulo 2**width."""
        if not isinstance(x, Integer):
            return _literal(x, width)
        own, is_signed = _size(bounds(x))
        low_bits_do = x.kind in ("sum", "product", "wrap", "choose", "<<", *_BITWISE)
        size = min(width, own) if low_bits_do else own
        if (name := self._names.get((x.serial, size))) is None:
            text = self._modular(x, size) if low_bits_do else self._whole(x, own, is_signed)
            name = self._define((x.serial, size), f"(_ BitVec {size})", text)
            if x.kind == "unknown" and x.high - x.low + 1 != 1 << own:
                order = "bvsle" if is_signed else "bvule"
                low, high = _literal(x.low, own), _literal(x.high, own)
                self._lines.append(f"(assert (and ({order} {low} {name}) ({order} {name} {high})))")
        return _resized(name, size, width, is_signed)

    def _modular(self, x: Integer, width: int) -> str:
        if x.kind == "choose":
            condition, if_true, if_false = x.operands
            return f"(ite {self.term(condition)} {self._bits(if_true, width)} {self._bits(if_false, width)})"
        if x.kind == "<<":
            wide = max(width, _size(bounds(x.operands[1]))[0])
            shifted = f"(bvshl {self._bits(x.operands[0], wide)} {self._bits(x.operands[1], wide)})"
            return _resized(shifted, wide, width, is_signed=False)
        parts = [self._bits(each, width) for each in x.operands]
        if x.kind != "sum":
            return _folded(_BITWISE.get(x.kind, "bvmul"), parts)
        constant, factors = x.detail
        for at, factor in enumerate(factors):
            scaled = parts[at] if abs(factor) == 1 else f"(bvmul {_literal(abs(factor), width)} {parts[at]})"
            parts[at] = scaled if factor > 0 else f"(bvneg {scaled})"
        return _folded("bvadd", parts + [_literal(constant, width)] * bool(constant))

    def _whole(self, x: Integer, own: int, is_signed: bool) -> str:
        if x.kind == "unknown":
            return self._unknown(x, f"(_ BitVec {own})")
        if x.kind == "truncated":
            # What a solver makes of a float that is out of range is some function of it.
            return f"((_ fp.to_{'s' if is_signed else 'u'}bv {own}) RTZ {self.term(x.operands[0])})"
        if x.kind == "bits":
            name, (source,) = self._declared(("variable", x.serial), (), f"(_ BitVec {own})"), x.operands
            self._lines.append(f"(assert (= ((_ to_fp {_digits(source.format)}) {name}) {self.term(source)}))")
            return name
        a, b = x.operands
        if x.kind == "//" and isinstance(b, int) and not b & b - 1:
            shift = b.bit_length() - 1
            return f"((_ extract {shift + own - 1} {shift}) {self._bits(a, shift + own)})"
        if x.kind == "%" and isinstance(b, int) and a.high // b - a.low // b == 1:
            rest = a - a.high // b * b
            return f"(ite {self.term(rest < 0)} {self._bits(rest + b, own)} {self._bits(rest, own)})"
        width, has_negatives = _size(bounds(a), bounds(b), bounds(x))
        left, right = self._bits(a, width), self._bits(b, width)
        plain, signed = {">>": ("bvlshr", "bvashr"), "//": ("bvudiv", "bvsdiv"), "%": ("bvurem", "bvsmod")}[x.kind]
        text = f"({signed if has_negatives else plain} {left} {right})"
        if x.kind == "//" and has_negatives:
            zero = _literal(0, width)
            rounds_up = f"(and (distinct (bvsrem {left} {right}) {zero}) (bvslt (bvxor {left} {right}) {zero}))"
            text = f"(bvsub {text} (ite {rounds_up} {_literal(1, width)} {zero}))"
        if x.kind != ">>" and not isinstance(b, int):
            # Whatever a division by zero gives must keep to the bounds.
            text = f"(ite (= {right} {_literal(0, width)}) {_literal(0, width)} {text})"
        return _resized(text, width, own, has_negatives)
