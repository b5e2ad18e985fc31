"""What the ops of a schedule share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import new_class
from typing import Any, ClassVar

from pyopt.dialects.transform.types import OpHandle
from pyopt.ir import DENSE_I64S, DYNAMIC, UNIT, Attr, Attribute, Op, Operand, Result, SymbolTable, Value, dialect
from pyopt.ir.declaration.spec import as_list
from pyopt.syntax import Directive, Parser, Printer
from pyopt.syntax.parser import OperandRef

# The ends of most formats.
FUNCTIONAL = "attr-dict `:` functional-type(operands, results)"
TARGET_TYPE = "attr-dict `:` type($target)"


class TransformOp(Op):
    """A step of a schedule."""

    # The operand fields whose handles may not be used afterwards, since their ops may be gone.
    consumes: ClassVar[tuple[str, ...]] = ()
    # Whether it only looks at the payload, or leaves all changes to the steps inside it.
    only_looks: ClassVar[bool] = False
    # Whether a handle that it consumes may hold an op twice.
    takes_repeats: ClassVar[bool] = False

    @property
    def consumed(self) -> list[Value]:
        return [each for name in self.consumes for each in as_list(self.spec.fields[name], getattr(self, name))]


class Looking(TransformOp):
    only_looks = True


class InPlace(TransformOp):
    """Changes its targets, or what is inside them, and leaves their handle good."""

    target = Operand(OpHandle)
    syntax = f"$target {TARGET_TYPE}"


class Consuming(TransformOp):
    """Replaces its targets."""

    target = Operand(OpHandle)
    consumes: ClassVar[tuple[str, ...]] = ("target",)
    syntax = f"$target {FUNCTIONAL}"


class Replacing(Consuming):
    """Gives one new op for each target."""

    result = Result(OpHandle)


class PatternSet(Op):
    """Names a set of rewrites, inside `transform.apply_patterns`."""

    syntax = "attr-dict"


def declare_pattern_sets(family: str, summaries: Mapping[str, str]) -> None:
    """Defines `transform.apply_patterns.FAMILY.NAME`, with no options, for each name."""
    for name, summary in summaries.items():
        kind = new_class(
            name.title().replace("_", ""), (PatternSet,), {"name": f"transform.apply_patterns.{family}.{name}"}
        )
        kind.__doc__, kind.__module__ = summary, __name__


class ScalableSizes(Directive):
    """`[%handle, 4, [8]]`: the operands, the entries with DYNAMIC in their places, and which are scalable."""

    @staticmethod
    def parse(p: Parser) -> tuple[list[OperandRef], list[int], list[bool]]:
        operands = []

        def entry() -> tuple[int, bool]:
            is_scalable = p.accept("[")
            if p.at_operand():
                operands.append(p.parse_operand())
                size = DYNAMIC
            else:
                size = p.parse_integer()
            p.expect(*["]"] * is_scalable)
            return size, is_scalable

        entries = p.parse_list("[", "]", entry)
        return operands, [size for size, _ in entries], [is_scalable for _, is_scalable in entries]

    @staticmethod
    def print(p: Printer, operands: Sequence[Value], sizes: Sequence[int], scalable: Sequence[bool]) -> str:
        remaining = iter(operands)
        texts = [p.value(next(remaining)) if size == DYNAMIC else str(size) for size in sizes]
        return f"[{', '.join(f'[{text}]' if any(scalable[at : at + 1]) else text for at, text in enumerate(texts))}]"


class Sizes(Directive):
    """The same, where no entry may be scalable."""

    @staticmethod
    def parse(p: Parser) -> tuple[list[OperandRef], list[int]]:
        at, (operands, sizes, scalable) = p.pos, ScalableSizes.parse(p)
        if any(scalable):
            raise p.error("these sizes cannot be scalable", at)
        return operands, sizes

    @staticmethod
    def print(p: Printer, operands: Sequence[Value], sizes: Sequence[int]) -> str:
        return ScalableSizes.print(p, operands, sizes, ())


class PackedSizes(Directive):
    """`Sizes`, or `*(%handle)` for one handle that holds them all."""

    @staticmethod
    def parse(p: Parser) -> tuple[OperandRef | None, list[OperandRef], list[int]]:
        return (p.parse_enclosed("()", p.parse_operand), [], []) if p.accept("*") else (None, *Sizes.parse(p))

    @staticmethod
    def print(p: Printer, packed: Value | None, operands: Sequence[Value], sizes: Sequence[int]) -> str:
        return f"*({p.value(packed)})" if packed else Sizes.print(p, operands, sizes)


def integers(name: str = "") -> Attr[tuple[int, ...]]:
    """A dense list that is left out when it is empty."""
    return Attr(DENSE_I64S, name, default=(), shown=False)


def verify_sizes(op: Op, operands: Sequence[Any], sizes: Iterable[int]) -> None:
    count = [*sizes].count(DYNAMIC)
    op.check(count == len(operands), f"expected {count} dynamic sizes, but has {len(operands)}")


def verify_permutation(op: Op, name: str, order: Sequence[int]) -> None:
    op.check(sorted(order) == list(range(len(order))), f"expects {name} to be a permutation, found {list(order)}")


def _verify_attribute(op: Op, name: str, value: Attribute) -> None:
    if name == "transform.with_named_sequence":
        op.check(isinstance(op, SymbolTable), f"{name} attribute can only be attached to operations with symbol tables")
    elif name in ("transform.consumed", "transform.readonly", "transform.silence_tracking_failures"):
        op.check(value is UNIT, f"{name} must be a unit attribute")
    else:
        op.check(name == "transform.target_tag", f"has an unknown attribute: {name}")


dialect("transform").verify_attribute = _verify_attribute
