"""Chooses coefficient or evaluation form for each limb of each value, so that the fewest transforms run.

A node is made and then held. Making a sum costs one transform if its terms and its result are not all in one form,
since those in the other form are added up first. Holding a value costs one if it is needed in both. Products fix some
places to evaluation form, and inputs, outputs and changes of modulus fix others to coefficients. The fewest transforms
are the fewest places that part the first from the second: a minimum vertex cut.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise

from pyopt.passes.polynomial.graph.nodes import Constant, Interpolation, Node, Part, Sum, Terms, Use, Values, merged

# A place is a node that is being made or held. Each has a way in and a way out, between which it can be cut.
_Place = tuple[str, Node]


def flattened(nodes: Sequence[Node], outputs: Sequence[Node]) -> dict[Node, Terms]:
    """The nodes that are needed, in order, each sum with its terms. A sum that only another uses is part of that."""
    uses, as_term = Counter(outputs), set[Node]()
    for node in reversed(nodes):
        if uses[node]:
            uses.update(node.operands)
            as_term.update(part.operands[0] for part, _ in _terms(node) if part.use is Use.ITSELF)
    inlined = {node for node in as_term if isinstance(node, Sum) and uses[node] == 1}

    def expanded(node: Node) -> Iterable[tuple[Part, int]]:
        pending = [*reversed(_terms(node))]
        while pending:
            part, coefficient = pending.pop()
            if part.use is Use.ITSELF and (inner := part.operands[0]) in inlined:
                pending += [(each, coefficient * other % node.modulus) for each, other in reversed(_terms(inner))]
            else:
                yield part, coefficient

    return {node: merged(expanded(node), node.modulus) for node in nodes if uses[node] and node not in inlined}


def _terms(node: Node) -> Terms:
    return node.terms if isinstance(node, Sum) else ()


class Forms:
    """In each answer, True is evaluation form."""

    def __init__(self, terms: Mapping[Node, Terms], outputs: Iterable[Node]) -> None:
        self._fixed: dict[bool, dict[_Place, None]] = {False: {("held", each): None for each in outputs}, True: {}}
        self._edges: list[tuple[_Place, _Place]] = []
        for node, parts in terms.items():
            self._connect(node, parts)
        self._reached = _reached_after_flow(self._edges, self._fixed[True], self._fixed[False])
        self._needed: defaultdict[Node, set[bool]] = defaultdict(set)
        for form, places in self._fixed.items():
            for node in (node for kind, node in places if kind == "held"):
                self._needed[node].add(form)
        for made, held in self._edges:
            self._needed[held[1]].add(self._form(made, held))

    def _connect(self, node: Node, terms: Terms) -> None:
        if isinstance(node, Sum):
            self._edges.append((("made", node), ("held", node)))
        elif not isinstance(node, Constant):
            self._fixed[isinstance(node, Interpolation)]["held", node] = None
            self._fixed[isinstance(node, Values)].update({("held", each): None for each in node.operands})
        for part, _ in terms:
            if not part.linear:
                places = [("made", node), *[("held", each) for each in part.operands]]
                self._fixed[part.use is Use.PRODUCT].update(dict.fromkeys(places))
            elif not isinstance(part.linear, Constant):
                self._edges.append((("made", node), ("held", part.linear)))

    def _form(self, first: _Place, second: _Place) -> bool:
        return ("out", first) in self._reached or ("out", second) in self._reached

    def made_in(self, node: Node) -> bool:
        return self._form(("made", node), ("held", node)) if isinstance(node, Sum) else isinstance(node, Interpolation)

    def of_part(self, node: Node, part: Part) -> bool:
        if isinstance(part.linear, Constant):
            return self.made_in(node)
        return self._form(("made", node), ("held", part.linear)) if part.linear else part.use is Use.PRODUCT

    def needed(self, node: Node) -> set[bool]:
        return {False, True} if isinstance(node, Constant) else self._needed[node]


def _reached_after_flow(
    edges: Sequence[tuple[_Place, _Place]], sources: Iterable[_Place], sinks: Mapping[_Place, None]
) -> set[Hashable]:
    """Sends one unit through each place that it can, and gives what the sources still reach."""
    room: defaultdict[Hashable, dict[Hashable, float]] = defaultdict(dict)
    for first, second in edges:
        room["out", first]["in", second] = room["out", second]["in", first] = float("inf")
    for place in {*sources, *[each for edge in edges for each in edge]}:
        room["in", place]["out", place] = 1
    ends = {("out", place) for place in sinks}
    reached: set[Hashable] = set()
    for place in sources:
        while path := _search(room, ("in", place), ends, reached):
            for here, there in pairwise(path):
                room[here][there] -= 1
                room[there][here] = room[there].get(here, 0) + 1
    return reached


def _search(
    room: Mapping[Hashable, Mapping[Hashable, float]], start: Hashable, ends: Container[Hashable], dead: set[Hashable]
) -> list[Hashable]:
    """A shortest path. If there is none, what was seen will never reach an end, and is added to `dead`."""
    before, queue = {start: start}, [start]
    for here in queue:
        if here in ends:
            path = [here]
            while path[-1] != start:
                path.append(before[path[-1]])
            return path[::-1]
        new = [each for each, left in room[here].items() if left and each not in before and each not in dead]
        before.update(dict.fromkeys(new, here))
        queue += new
    dead.update(queue)
    return []
