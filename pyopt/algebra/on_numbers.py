"""The algebra on Python's numbers, written as source, so that the interpreter can put it inside its loops.

An integer is an int, and a float of any type a float, with a NaN's payload at the top of its own.
"""

from __future__ import annotations

import math
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from pyopt.algebra.meanings import Guard, Meaning, UndefinedBehaviour
from pyopt.algebra.terms import COMPARISONS, Primitive, Term, in_order
from pyopt.codegen import FunctionSource
from pyopt.ir import FloatType, IntegralType, f32, f64
from pyopt.memo import cache

_TEMPLATES: dict[Primitive, str] = {
    **{kind: f"({{}} {kind} {{}})" for kind in (*COMPARISONS, "+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^")},
    "neg": "(-{})",
    "abs": "abs({})",
    "not": "(not {})",
    "select": "({1} if {0} else {2})",
    "integer": "int({})",
    "real": "{}.real",
    "imag": "{}.imag",
    "complex": "complex({}, {})",
}
# Python's parser has a limit on brackets, so every so many terms one gets a line of its own.
_LONGEST_EXPRESSION = 400
_SINGLE = array("f", [0.0])


def _divide(left: float, right: float) -> float:
    """IEEE division, where Python raises for a zero."""
    return left / right if right else left * math.copysign(math.inf, right)


class Writer:
    """Writes the lines that a meaning needs, given an expression for each operand."""

    def __init__(self, source: FunctionSource, meaning: Meaning, operands: Sequence[str]) -> None:
        self._source, self._meaning = source, meaning
        self._texts = dict(zip(meaning.inputs, operands, strict=True))

    def results(self, on_guard: Callable[[Guard], str] | None = None) -> list[str]:
        """An expression for each result. `on_guard` gives the statement that leaves where a guard holds.

        By default that raises UndefinedBehaviour, or returns why the results are poison.
        """
        for guard in self._meaning.guards:
            self._source.line(f"if {self._text(guard.condition)}: {(on_guard or self._report)(guard)}")
        return [*map(self._text, self._meaning.results)]

    def _report(self, guard: Guard) -> str:
        if not guard.is_undefined:
            return f"return {guard.why!r}"
        shown = guard.shown or self._meaning.inputs
        why = guard.why if guard.shown else f"{guard.why} (the operands are {' and '.join(['{}'] * len(shown))})"
        return f"raise {self._source.constant(UndefinedBehaviour)}({why!r}.format({', '.join(map(self._text, shown))}))"

    def _text(self, root: Term) -> str:
        shared = _shared_terms(self._meaning)
        for term in in_order([root], lambda each: () if each in self._texts else each.operands):
            if term not in self._texts:
                text = self._expression(term, [self._texts[operand] for operand in term.operands])
                is_named = term.operands and (term in shared or len(text) > _LONGEST_EXPRESSION)
                self._texts[term] = self._named(term, text) if is_named else text
        return self._texts[root]

    def _named(self, term: Term, text: str) -> str:
        self._source.line(f"x{term.serial} = {text}")
        return f"x{term.serial}"

    def _expression(self, term: Term, operands: list[str]) -> str:
        constant = self._source.constant
        match term.kind, term.type, term.operands:
            case "number", None, _:
                return f"({term.detail:#x})"
            case "number", _, _:
                return constant(term.detail)
            case "wrap", IntegralType() as type, _:
                return _wrapped(operands[0], type)
            case "round", FloatType() as type, (source,):
                return self._rounded(term, operands[0], source, type)
            case "to bits", IntegralType() as type, (Term(type=FloatType() as source),):
                return _wrapped(f"{constant(source.encoding.encode)}(+{operands[0]})", type)
            case "from bits", FloatType() as type, _:
                return f"{constant(type.encoding.decode)}({operands[0]} & {(1 << type.width) - 1:#x})"
            case "/" | "apply", _, _:
                return f"{constant(term.detail or _divide)}({', '.join(operands)})"
        return _TEMPLATES[term.kind].format(*operands)

    def _rounded(self, term: Term, text: str, source: Term, type: FloatType) -> str:
        is_exact_in_f64 = isinstance(source.type, FloatType) or (source.type is not None and source.width <= 53)
        if type is f64 and is_exact_in_f64:
            return f"({text} * 1.0)"
        if type is f32 and is_exact_in_f64 and term.detail == "to_nearest_even":
            # Storing it in an array of C floats is Python's quickest way.
            cell = self._source.constant(_SINGLE)
            self._source.line(f"{cell}[0] = {text}; x{term.serial} = {cell}[0]")
            return f"x{term.serial}"
        return f"{self._source.constant(type.encoding.round)}(+{text}, {term.detail!r})"


def _wrapped(text: str, type: IntegralType) -> str:
    mask, half = type.unsigned(-1), 1 << type.width >> 1
    if type.is_unsigned or not half:
        return f"({text} & {mask:#x})"
    return f"(exact if {-half:#x} <= (exact := {text}) < {half:#x} else (exact + {half:#x} & {mask:#x}) - {half:#x})"


@cache
def _shared_terms(meaning: Meaning) -> set[Term]:
    uses = Counter([*meaning.roots, *(operand for term in in_order(meaning.roots) for operand in term.operands)])
    return {term for term, count in uses.items() if count > 1}


@cache
def on_numbers(meaning: Meaning) -> Callable[..., tuple[Any, ...] | str]:
    """A function from the operands to a tuple of results, or to why they are poison. It may raise."""
    names = [f"v{at}" for at in range(len(meaning.inputs))]
    source = FunctionSource(", ".join(names))
    source.line(f"return ({''.join(f'{each}, ' for each in Writer(source, meaning, names).results())})")
    return source.build("scalar meaning")
