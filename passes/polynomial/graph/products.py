"""Chooses how a ring's products are computed, by their cost, and adds them to a graph."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyopt.dialects.polynomial.exact import Quotient, convolved
from pyopt.dialects.polynomial.roots import is_prime
from pyopt.integers import ceil_div
from pyopt.memo import cache
from pyopt.passes.polynomial.code.convolutions import Karatsuba
from pyopt.passes.polynomial.code.targets import MOST_BITS_IN_DOUBLES, Target
from pyopt.passes.polynomial.graph.nodes import Constant, Convolution, Graph, Node

# Auxiliary primes are just below these powers of two: the widest that leave each kind of lane some room.
_PRIME_BITS = (29, MOST_BITS_IN_DOUBLES, 61)
# A product is reduced by adding up shifted copies of it, unless that takes more than this many.
_MOST_SHIFTS = 12


class Route(NamedTuple):
    """Multiplies rows of `size` numbers modulo each of `moduli`: with transforms, or else by Karatsuba's method."""

    cost: float
    size: int
    moduli: tuple[int, ...]
    has_transform: bool = True


def _pass_cost(target: Target, modulus: int, size: int) -> float:
    """Of one multiplication and addition for each number."""
    math = target.arithmetic(modulus)
    return (math.product_cost + 3) * size / target.lanes(math.word)


def _transform_cost(target: Target, modulus: int, size: int, block: int = 1) -> float:
    """Of three transforms, and the product between them."""
    return _pass_cost(target, modulus, size) * (1.5 * ((size // block).bit_length() - 1) + 1 + block)


def _primes(bits: int, size: int, above: int) -> tuple[int, ...]:
    """Enough of those with a full transform that their product is above a number; none if there are too few."""
    primes: list[int] = []
    for candidate in filter(is_prime, range((1 << bits) - 2 * size + 1, 1 << bits - 1, -2 * size)):
        primes.append(candidate)
        if math.prod(primes) > above:
            return tuple(primes)
    return ()


def _span(modulus: int, count: int) -> int:
    """Room for a product over the integers, with either sign, although zero is not quite in the middle."""
    return 3 * count * modulus**2


def _routes(target: Target, q: int, count: int, wraps: bool) -> Iterator[Route]:
    size = count if wraps else 1 << (2 * count - 1).bit_length()
    if own := target.transformation(q, size):
        yield Route(_transform_cost(target, q, size, own.layout.block), size, (q,))
    for bits in _PRIME_BITS:
        if primes := _primes(bits, size, _span(q, count)):
            digits = len(primes) * (len(primes) + 5) / 2 * _pass_cost(target, primes[0], size)
            back = len(primes) * _pass_cost(target, q, size)
            yield Route(len(primes) * _transform_cost(target, primes[0], size) + digits + back, size, primes)
    kernel = Karatsuba.of(target.arithmetic(q), q, count, target.lanes)
    yield Route(kernel.cost, kernel.size, (q,), has_transform=False)


@cache
def best_route(target: Target, modulus: int, count: int, wraps: bool) -> Route:
    """For factors of `count` coefficients. If it `wraps`, the product may be taken modulo x**count + 1."""
    if wraps and (own := target.transformation(modulus, count)) and own.layout.block == 1:
        return Route(0, count, (modulus,))
    return min(_routes(target, modulus, count, wraps))


def stays_in_ring(target: Target, ring: Quotient) -> bool:
    """Whether its products are those of its own evaluation form."""
    route = best_route(target, ring.modulus, ring.degree, True) if ring.is_negacyclic else None
    return route is not None and route.has_transform and route.moduli == (ring.modulus,)


def _inverse_series(series: Sequence[int], count: int, modulus: int) -> list[int]:
    """The first terms of the reciprocal of a power series that starts with 1, by Newton's method."""
    inverse = [1]
    while len(inverse) < count:
        length = 2 * len(inverse)
        error = convolved([*series, *[0] * length][:length], inverse, modulus)[len(inverse) : length]
        inverse += [-each % modulus for each in convolved(error, inverse, modulus)[: len(inverse)]]
    return inverse[:count]


class _Unreduced(NamedTuple):
    """A sum of `terms` products in a ring, as the route leaves it."""

    ring: Quotient
    route: Route
    limbs: Sequence[Node]
    terms: int

    def has_room_for(self, terms: int) -> bool:
        q, moduli = self.ring.modulus, self.route.moduli
        return moduli == (q,) or terms * _span(q, self.ring.degree) < math.prod(moduli)


class Products:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._unreduced: dict[Node, _Unreduced] = {}

    def multiply(self, left: Node, right: Node, ring: Quotient) -> Node:
        for node, other in ((left, right), (right, left)):
            if isinstance(other, Constant) and not any(other.numbers[1:]):
                return self._graph.combination((node, other.numbers[0]))
        route = best_route(self._graph.target, ring.modulus, ring.degree, ring.is_negacyclic)
        return self._reduced(_Unreduced(ring, route, self._along(route, left, right), 1))

    def add(self, left: Node, right: Node, sign: int) -> Node:
        """Products are added before they are reduced."""
        x, y = self._unreduced.get(left), self._unreduced.get(right)
        if not (x and y and x.ring == y.ring and x.has_room_for(x.terms + y.terms)):
            return self._graph.combination((left, 1), (right, sign))
        limbs = [self._graph.combination((a, 1), (b, sign)) for a, b in zip(x.limbs, y.limbs, strict=True)]
        return self._reduced(x._replace(limbs=limbs, terms=x.terms + y.terms))

    def _along(self, route: Route, left: Node, right: Node) -> list[Node]:
        graph = self._graph
        x, y = (graph.window(each, route.size, each.size) for each in (left, right))
        if not route.has_transform:
            return [graph.node(Convolution, x.modulus, 2 * route.size, x, y)]
        return [graph.product(graph.integers(x, prime), graph.integers(y, prime)) for prime in route.moduli]

    def _joined(self, limbs: Sequence[Node], modulus: int) -> Node:
        """Nearly half of the integers are negative, in a way that only the last digit notices."""
        negatives = math.prod(each.modulus for each in limbs[:-1]) * (limbs[-1].modulus // 2)
        return self._graph.in_basis(limbs, [modulus], negatives)[0]

    def _reduced(self, product: _Unreduced) -> Node:
        node = self._joined(product.limbs, product.ring.modulus)
        if node.size > product.ring.degree:
            node = self._folded(node, product.ring)
        if node is not product.limbs[0]:
            self._unreduced[node] = product
        return node

    def _folded(self, node: Node, ring: Quotient) -> Node:
        """The ring's element for 2n - 1 coefficients."""
        graph, n, length = self._graph, ring.degree, 2 * ring.degree - 1
        terms = ring.wraparound() if n > 1 else []
        gap = n - max([exponent for exponent, _ in terms], default=0)
        if len(terms) * ceil_div(n - 1, gap) > _MOST_SHIFTS:
            return self._divided(node, ring)
        while length > n:
            size = max(n, length - gap)
            shifted = [(graph.window(node, size, length - n, n, exponent), factor) for exponent, factor in terms]
            node, length = graph.combination((graph.window(node, size, n), 1), *shifted), size
        return graph.window(node, n, n)

    def _divided(self, node: Node, ring: Quotient) -> Node:
        """Barrett's method, which is exact for polynomials: one product gives the quotient, and another the rest."""
        graph, n, q, terms = self._graph, ring.degree, ring.modulus, dict(ring.wraparound())
        route, wraparound = best_route(graph.target, q, n, False), [terms.get(at, 0) for at in range(n)]

        def times(factor: Node, numbers: Sequence[int]) -> Node:
            return self._joined(self._along(route, factor, graph.constant(q, numbers)), q)

        reciprocal = _inverse_series([1, *[-each % q for each in reversed(wraparound)]], n - 1, q)[::-1]
        quotient = graph.window(times(graph.window(node, n - 1, n - 1, n), reciprocal), n - 1, n - 1, n - 2)
        return graph.combination((graph.window(node, n, n), 1), (graph.window(times(quotient, wraparound), n, n), 1))
