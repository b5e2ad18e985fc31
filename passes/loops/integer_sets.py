"""Affine loops, conditions and subscripts as isl's sets and maps."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from pyopt.affine.expressions import AffineVariable
from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import affine
from pyopt.dialects.affine.operands import Applied, Role, Roles
from pyopt.extras import import_extra
from pyopt.ir import AffineBinary, AffineExpr, Block, Op, Value, VectorType, constant_int
from pyopt.memo import cache
from pyopt.passes.loops.accesses import Access
from pyopt.rewrite import Declined

# isl's objects, which have no types here since isl may be absent.
Set = Any
Relation = Any

# The time of an exact analysis grows quickly with the number of counters.
DEEPEST_NEST = 24
# A value that has a longer text, or is computed through more than `LONGEST_SEARCH` ops, is a plain unknown.
_LONGEST_TERM = 2000
_OPERATORS = {
    "+": "({} + {})",
    "*": "({} * {})",
    "floordiv": "floor({}/{})",
    "ceildiv": "ceil({}/{})",
    "mod": "({} mod {})",
}


@cache
def isl() -> Any:
    return import_extra("islpy", "loops", "dependence analysis")


def names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{at}" for at in range(count)]


def vector(entries: Iterable[object]) -> str:
    return f"[{', '.join(map(str, entries))}]"


def _mentioned(prefix: str, text: str) -> list[str]:
    return [*dict.fromkeys(re.findall(rf"\b{prefix}\d+", text))]


@lru_cache(maxsize=1 << 12)
def described(tuples: str, *constraints: str) -> Any:
    """The set `[i]` or the relation `[i] -> [j]` in which all constraints hold.

    Each `pN` is a parameter, and each `uN` has whatever value lets them hold.
    """
    condition = " and ".join(constraints) or "true"
    if unknowns := _mentioned("u", condition):
        condition = f"exists ({', '.join(unknowns)} : {condition})"
    kind = isl().Map if "->" in tuples else isl().Set
    return kind(f"{vector(_mentioned('p', tuples + condition))} -> {{ {tuples} : {condition} }}")


def is_unknown(text: str) -> bool:
    return bool(_mentioned("u", text))


class Model:
    """One run of a block, whose ops must not change while it is asked about them.

    An instance of an op is the list of the counters of the affine loops between it and the block, named `i0`, `i1`...
    A value that stays the same throughout is a parameter. What is not affine is unknown, which only ever adds points.
    """

    def __init__(self, block: Block) -> None:
        self.block = block
        # The value of each parameter, or the expression that it stands for.
        self.parameters: dict[str, Value | Applied] = {}
        self._roles = Roles(LONGEST_SEARCH)
        self._terms: dict[Value, str] = {}
        self._opaque: dict[object, str] = {}
        self._paths: dict[Block, list[Block]] = {block: []}

    def path(self, block: Block) -> list[Block]:
        """The blocks from just inside the model's own down to this one."""
        missing = []
        while block not in self._paths:
            missing.append(block)
            block = _owner(block).block
        for inner in reversed(missing):
            self._paths[inner], block = [*self._paths[block], inner], inner
        return self._paths[block]

    def counters(self, block: Block) -> list[Value]:
        found = [counter for each in self.path(block) for counter in _own_counters(each)]
        if len(found) > DEEPEST_NEST:
            raise Declined(_owner(self.path(block)[0]), f"holds loops that are nested more than {DEEPEST_NEST} deep")
        return found

    def is_inside(self, value: Value) -> bool:
        """Whether it is defined in one of the block's ops, so that it may differ between instances."""
        owner = value.block.parent_op
        return value.block is not self.block and owner is not None and owner.ancestor_in(self.block) is not None

    def term(self, value: Value, depth: int = 0) -> str:
        if value not in self._terms:
            text = self._definition(value, depth + 1) if depth < LONGEST_SEARCH else None
            is_usable = text is not None and len(text) <= _LONGEST_TERM
            self._terms[value] = text if text and is_usable else self._name(value, [value], value)
        return self._terms[value]

    def _definition(self, value: Value, depth: int) -> str | None:
        op = value.op
        if op is None:
            is_counter = value in _own_counters(value.block) and self.is_inside(value)
            return f"i{self.counters(value.block).index(value)}" if is_counter else None
        if (number := constant_int(value)) is not None:
            return f"({number})"
        if isinstance(op, affine.Apply):
            return self.terms(op.applied, depth)[0]
        if not isinstance(op, affine.BasisOp) or any(isinstance(bound, Value) for bound in op.bounds[1:]):
            return None
        strides = [1]
        for bound in op.bounds[:0:-1]:
            strides.insert(0, strides[0] * bound if isinstance(bound, int) else 1)
        if isinstance(op, affine.LinearizeIndex):
            pairs = zip(op.digits, strides, strict=True)
            return f"({' + '.join(f'{self.term(digit, depth)} * {stride}' for digit, stride in pairs)})"
        digit = f"floor({self.term(op.operands[0], depth)}/{strides[value.index]})"
        return f"({digit} mod {op.bounds[value.index]})" if value.index else digit

    def _name(self, key: object, inputs: Sequence[Value], meaning: Value | Applied) -> str:
        """A parameter if the inputs are the same for all instances, and else an unknown."""
        if key not in self._opaque:
            is_fixed = all(self._is_fixed(value) for value in inputs)
            name = self._opaque[key] = f"{'p' if is_fixed else 'u'}{len(self._opaque)}"
            if is_fixed:
                self.parameters[name] = meaning
        return self._opaque[key]

    def _is_fixed(self, value: Value) -> bool:
        if not self.is_inside(value):
            return True
        in_same_scope = self._roles.scope(value.block) is self._roles.scope(self.block)
        return in_same_scope and self._roles.of(value, value.block) is Role.SYMBOL

    def terms(self, applied: Applied, depth: int = 0) -> list[str]:
        def text(expr: AffineExpr) -> str:
            if isinstance(expr, AffineVariable):
                return self.term(applied.operand(expr), depth)
            if not isinstance(expr, AffineBinary):
                return f"({expr.constant})"
            right = expr.right.constant
            if right is None and isinstance(expr.right, AffineVariable):
                right = constant_int(applied.operand(expr.right))
            if expr.size > _LONGEST_TERM // 4:
                right = None
            elif expr.kind == "+":
                return f"({text(expr.left)} + {text(expr.right)})"
            if right is not None and (right > 0 or expr.kind == "*"):
                return _OPERATORS[expr.kind].format(text(expr.left), right)
            inputs = tuple(applied.operand(leaf) for leaf in expr.walk() if isinstance(leaf, AffineVariable))
            return self._name((expr, inputs), inputs, Applied(applied.map.with_results([expr]), applied.operands))

        return [*map(text, applied.map.results)]

    def _own_constraints(self, block: Block) -> list[str]:
        """What holds in a block because of the op directly around it."""
        owner = block.parent_op
        if isinstance(owner, affine.If):
            pairs = zip(self.terms(owner.constraints), owner.condition.equalities, strict=True)
            holds = " and ".join(f"{term} {'=' if is_equality else '>='} 0" for term, is_equality in pairs)
            return [f"({holds})" if block.parent is owner.then_region else f"(not ({holds}))"]
        found = []
        for counter, lower, upper, step in ranges_of(owner):
            name, lows = self.term(counter), self.terms(lower)
            found += [f"{name} >= {low}" for low in lows] + [f"{name} < {high}" for high in self.terms(upper)]
            if step > 1:
                found.append(
                    f"({name} - {lows[0] if len(lows) == 1 else 'max(' + ', '.join(lows) + ')'}) mod {step} = 0"
                )
        return found

    def constraints(self, block: Block) -> list[str]:
        return [each for inner in self.path(block) for each in self._own_constraints(inner)]

    def context(self) -> Set:
        """What the nearest loops and conditions around the model's block say about the parameters."""
        blocks = [self.block]
        while len(blocks) < 8 and (owner := blocks[-1].parent_op) and owner.parent and not owner.is_isolated:
            blocks.append(owner.parent)
        return described("[]", *(each for block in blocks for each in self._own_constraints(block))).params()

    def instance(self, block: Block) -> str:
        return vector(names("i", len(self.counters(block))))

    def domain(self, block: Block) -> Set:
        """The instances of the ops in a block."""
        return described(self.instance(block), *self.constraints(block))

    def is_exact(self, block: Block) -> bool:
        """Whether each instance in the `domain` does run, and once."""
        is_affine = all(
            isinstance(each.parent_op, affine.For | affine.If | affine.Parallel) for each in self.path(block)
        )
        return is_affine and not any(map(is_unknown, self.constraints(block)))

    def touched(self, access: Access) -> Relation:
        """From each instance of an access with subscripts to the elements that it touches."""
        assert access.subscripts is not None
        terms, op = self.terms(access.subscripts), access.op
        moved = access.moved.type
        extents: list[int | None] = [1] * len(terms)
        if isinstance(op, affine.VectorLoad | affine.VectorStore) and isinstance(moved, VectorType):
            extents = [*extents, *([None] * moved.rank if moved.is_scalable else moved.shape)][moved.rank :]
        elements = names("e", len(terms))
        limits = [
            f"{name} = {term}" if extent == 1 else f"{term} <= {name}" + (f" < {term} + {extent}" if extent else "")
            for name, term, extent in zip(elements, terms, extents, strict=True)
        ]
        return described(f"{self.instance(op.block)} -> {vector(elements)}", *self.constraints(op.block), *limits)


def _owner(block: Block) -> Op:
    assert block.parent_op is not None
    return block.parent_op


def _own_counters(block: Block) -> Sequence[Value]:
    owner = block.parent_op
    return owner.induction_variables if isinstance(owner, affine.For | affine.Parallel) else ()


def ranges_of(loop: Op | None) -> list[tuple[Value, Applied, Applied, int]]:
    """Each counter of an affine loop, with its bounds and its step."""
    if isinstance(loop, affine.For):
        return [(loop.induction_variable, loop.lower, loop.upper, loop.step)]
    if isinstance(loop, affine.Parallel):
        return [*zip(loop.induction_variables, loop.lowers, loop.uppers, loop.steps, strict=True)]
    return []
