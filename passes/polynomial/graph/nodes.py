"""The graph of what a group of ring ops computes. A node is one limb of a polynomial, in no particular form."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from pyopt.ir import require
from pyopt.passes.polynomial.code.targets import Target, Transformation
from pyopt.passes.polynomial.graph.steps import Buffer


@dataclass(eq=False)
class Node:
    """`size` numbers modulo `modulus`."""

    modulus: int
    size: int

    @property
    def operands(self) -> Sequence[Node]:
        return ()


@dataclass(eq=False)
class Input(Node):
    """Limb `limb` of the polynomial that starts at `start`. With a stride of 0, one number in every place."""

    buffer: Buffer
    start: int
    stride: int
    limb: int


@dataclass(eq=False)
class Constant(Node):
    numbers: tuple[int, ...]


class Use(Enum):
    """What a term of a sum makes of its operands."""

    ITSELF = auto()
    # The first times the second, which has one number in every place.
    SCALED = auto()
    # The product in evaluation form, which is that modulo x**size + 1.
    PRODUCT = auto()
    POINTWISE = auto()
    # The integers in [0, q) of a node of another modulus.
    INTEGERS = auto()
    # No operand: 1 in every place.
    ONES = auto()


class Part(NamedTuple):
    use: Use
    operands: tuple[Node, ...] = ()

    @property
    def linear(self) -> Node | None:
        """The operand that may be in either form."""
        return self.operands[0] if self.use in (Use.ITSELF, Use.SCALED) else None


# Each part with its coefficient.
Terms = Sequence[tuple[Part, int]]


@dataclass(eq=False)
class Sum(Node):
    terms: Terms

    @property
    def operands(self) -> Sequence[Node]:
        return [each for part, _ in self.terms for each in part.operands]


@dataclass(eq=False)
class Derived(Node):
    source: Node

    @property
    def operands(self) -> Sequence[Node]:
        return (self.source,)


@dataclass(eq=False)
class Window(Derived):
    """Zeros, except for `count` numbers from position `at` on, which are the source's from `start` on."""

    count: int
    start: int
    at: int


@dataclass(eq=False)
class Values(Derived):
    """The transform of the source as plain numbers, in the natural order or in the kernel's."""

    is_ordered: bool


@dataclass(eq=False)
class Interpolation(Derived):
    """The polynomial whose `Values` the source is."""

    is_ordered: bool


@dataclass(eq=False)
class Convolution(Derived):
    """The product with nothing reduced, which is twice as long as its factors."""

    other: Node

    @property
    def operands(self) -> Sequence[Node]:
        return (self.source, self.other)


N = TypeVar("N", bound=Node)


def merged(terms: Iterable[tuple[Part, int]], modulus: int) -> Terms:
    totals: dict[Part, int] = {}
    for part, coefficient in terms:
        totals[part] = (totals.get(part, 0) + coefficient) % modulus
    return tuple([term for term in totals.items() if term[1]])


def _repeated(node: Node) -> int | None:
    """The number that a node is known to have in every place."""
    if isinstance(node, Sum) and all(part.use is Use.ONES for part, _ in node.terms):
        return sum(coefficient for _, coefficient in node.terms)
    return None


class Graph:
    """Makes each node once, and after its operands."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._nodes: dict[Hashable, Node] = {}
        self._transformations: dict[tuple[int, int], Transformation] = {}
        self._multiplied: set[tuple[int, int]] = set()

    @property
    def nodes(self) -> list[Node]:
        return [*self._nodes.values()]

    def node(self, kind: type[N], modulus: int, size: int, *fields: Any) -> N:
        node = self._nodes.setdefault((kind, modulus, size, *fields), kind(modulus, size, *fields))
        assert isinstance(node, kind)
        return node

    def transformation(self, node: Node) -> Transformation:
        found = self._transformations.get((node.modulus, node.size))
        found = found or self.target.transformation(node.modulus, node.size)
        assert found
        return found

    def _fix_root(self, node: Node, root: int | None) -> None:
        """Once the program sees values, their root is no longer free. None is the usual one."""
        key = node.modulus, node.size
        wanted = Transformation(self.target.layout(*key), root) if root else self.target.transformation(*key)
        assert wanted
        require(key not in self._multiplied or wanted.multiplies(node.modulus), "has a root that is no use to products")
        require(self._transformations.setdefault(key, wanted) == wanted, "has another root than the ops before it")

    def _sum(self, like: Node, terms: Iterable[tuple[Part, int]]) -> Node:
        return self.node(Sum, like.modulus, like.size, merged(terms, like.modulus))

    def constant(self, modulus: int, numbers: Iterable[int]) -> Node:
        residues = tuple([each % modulus for each in numbers])
        return self.node(Constant, modulus, len(residues), residues)

    def repeated(self, modulus: int, size: int, number: int) -> Node:
        return self._sum(Node(modulus, size), [(Part(Use.ONES), number)])

    def combination(self, *terms: tuple[Node, int]) -> Node:
        """The sum of nodes, each times a number."""
        like = terms[0][0]
        kept = [(node, each % like.modulus) for node, each in terms if each % like.modulus and _repeated(node) != 0]
        if len(kept) == 1 and kept[0][1] == 1:
            return kept[0][0]
        if len(constants := [(node, each) for node, each in kept if isinstance(node, Constant)]) == len(kept) > 0:
            rows = [[number * each for number in node.numbers] for node, each in constants]
            return self.constant(like.modulus, map(sum, zip(*rows, strict=True)))
        if len(sources := [(node.source, each) for node, each in kept if isinstance(node, Values)]) == len(kept) > 0:
            return self.node(Values, like.modulus, like.size, self.combination(*sources), True)
        parts = [(node, _repeated(node), each) for node, each in kept]
        return self._sum(
            like,
            [(Part(Use.ITSELF, (x,)), each) if by is None else (Part(Use.ONES), by * each) for x, by, each in parts],
        )

    def product(self, left: Node, right: Node) -> Node:
        """Modulo x**size + 1, which must have a transformation."""
        require(self.transformation(left).multiplies(left.modulus), "cannot use the root of the ops before it")
        self._multiplied.add((left.modulus, left.size))
        return self._product_of_values(left, right)

    def _product_of_values(self, left: Node, right: Node) -> Node:
        return self._sum(left, [(Part(Use.PRODUCT, (left, right)), 1)])

    def pointwise(self, left: Node, right: Node) -> Node:
        for node, other in ((left, right), (right, left)):
            if (number := _repeated(other)) is not None:
                return self.combination((node, number))
        q, is_scalar = left.modulus, isinstance(right, Input) and not right.stride
        require(q % 2 or q & (q - 1) == 0, "Montgomery's product needs an odd modulus")
        if isinstance(left, Values) and isinstance(right, Values):
            return self.node(Values, q, left.size, self._product_of_values(left.source, right.source), True)
        if isinstance(left, Values) and is_scalar:
            return self.node(Values, q, left.size, self.pointwise(left.source, right), True)
        return self._sum(left, [(Part(Use.SCALED if is_scalar else Use.POINTWISE, (left, right)), 1)])

    def transformed(self, node: Node, root: int | None, is_inverse: bool) -> Node:
        """With no root, the values are in the kernel's order, and only an inverse of the same kind may take them."""
        if node.size == 1:
            return node
        self._fix_root(node, root)
        if isinstance(node, Values if is_inverse else Interpolation) and node.is_ordered == bool(root):
            return node.source
        return self.node(Interpolation if is_inverse else Values, node.modulus, node.size, node, bool(root))

    def window(self, node: Node, size: int, count: int, start: int = 0, at: int = 0) -> Node:
        if size == count == node.size:
            return node
        if isinstance(node, Constant):
            return self.constant(node.modulus, [*[0] * at, *node.numbers[start:][:count], *[0] * (size - at - count)])
        return self.node(Window, node.modulus, size, node, count, start, at)

    def integers(self, node: Node, modulus: int) -> Node:
        """The node's numbers in [0, q), taken modulo another number."""
        if node.modulus == modulus:
            return node
        if isinstance(node, Constant):
            return self.constant(modulus, node.numbers)
        if (number := _repeated(node)) is not None:
            return self.repeated(modulus, node.size, number)
        return self._sum(Node(modulus, node.size), [(Part(Use.INTEGERS, (node,)), 1)])

    def in_basis(self, limbs: Sequence[Node], moduli: Sequence[int], negatives: int) -> list[Node]:
        """The residues of the integers, from -`negatives` up, that have these limbs.

        Garner's algorithm gives the digits, in the mixed radix of the limbs, of the integer plus `negatives`. So
        nothing is wider than a limb, and nothing is compared.
        """
        weights = [math.prod(each.modulus for each in limbs[:at]) for at in range(len(limbs))]
        digits: list[Node] = []

        def terms(modulus: int, factor: int) -> list[tuple[Node, int]]:
            pairs = zip(digits, weights, strict=False)
            ones = self.repeated(modulus, limbs[0].size, 1)
            return [*[(self.integers(x, modulus), factor * weight) for x, weight in pairs], (ones, -factor * negatives)]

        for limb, weight in zip(limbs, weights, strict=True):
            inverse = pow(weight, -1, limb.modulus)
            digits.append(self.combination((limb, inverse), *terms(limb.modulus, -inverse)))
        kept = {limb.modulus: limb for limb in limbs}
        return [kept.get(modulus) or self.combination(*terms(modulus, 1)) for modulus in moduli]
