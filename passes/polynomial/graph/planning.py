"""Turns a graph into steps."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyopt.integers import ceil_div
from pyopt.passes.polynomial.code.convolutions import Karatsuba
from pyopt.passes.polynomial.code.copies import Copy, Permute
from pyopt.passes.polynomial.code.library import Library
from pyopt.passes.polynomial.code.sums import Addend, Group, Operand, WeightedSum
from pyopt.passes.polynomial.code.transforms import Transform
from pyopt.passes.polynomial.graph.forms import Forms, flattened
from pyopt.passes.polynomial.graph.nodes import (
    Constant,
    Convolution,
    Graph,
    Input,
    Interpolation,
    Node,
    Part,
    Sum,
    Terms,
    Use,
    Values,
    Window,
)
from pyopt.passes.polynomial.graph.steps import Buffer, Kind, Row, Step, in_demand_order, padded

# A longer sum takes several steps, which bounds a kernel's code and the streams that it reads.
_MOST_ADDENDS = 8


class Output(NamedTuple):
    """A polynomial of a result, whose limbs are interleaved from `start` on."""

    buffer: Buffer
    start: int
    limbs: Sequence[Node]


class _Held(NamedTuple):
    """A node is `scale` times its row. Coefficients are residues with a scale of 1, and values are packed."""

    row: Row
    scale: int = 1


class _Item(NamedTuple):
    coefficient: int
    addend: Addend
    rows: tuple[Row, ...]


def planned_steps(graph: Graph, outputs: Sequence[Output], library: Library) -> list[Step]:
    return _Planner(graph, [limb for each in outputs for limb in each.limbs], library).finish(outputs)


class _Planner:
    """A form is True for evaluation form. Steps that turn out not to be needed are dropped at the end."""

    def __init__(self, graph: Graph, outputs: Sequence[Node], library: Library) -> None:
        self._graph, self._library, self._target = graph, library, graph.target
        self._terms = flattened(graph.nodes, outputs)
        self._forms = Forms(self._terms, outputs)
        self._steps: list[Step] = []
        self._held: dict[tuple[Node, bool], _Held] = {}
        # Those that are written together with others, and so must stay in scratch space.
        self._split_rows: set[Row] = set()
        self._read_inputs()
        for node in self._terms:
            for form in () if isinstance(node, Constant) else sorted(self._forms.needed(node)):
                self._get(node, form)

    def _new_row(self, node: Node) -> Row:
        return Row(self._target.arithmetic(node.modulus).word, padded(node.size))

    def _add(
        self, kind: Kind, node: Node, reads: Sequence[Row], numbers: Sequence[int] = (), tables: Sequence[Row] = ()
    ) -> Row:
        self._steps.append(Step(kind, node.modulus, reads, [self._new_row(node)], numbers, tables))
        return self._steps[-1].writes[0]

    def _read_inputs(self) -> None:
        """All the limbs of a polynomial in one pass, unless it can be read where it is."""
        together: defaultdict[tuple[Buffer, int, int, int, int], list[Input]] = defaultdict(list)
        for node in (each for each in self._terms if isinstance(each, Input)):
            row = self._new_row(node)
            if (node.stride, node.buffer.width, node.size) == (1, row.width, row.size):
                row.buffer, row.offset = node.buffer, node.start
            else:
                together[node.buffer, node.start, node.stride, node.size, row.width].append(node)
            self._held[node, False] = _Held(row)
        for (buffer, start, stride, size, width), limbs in together.items():
            reads = [Row(buffer.width, size, buffer, start + each.limb) for each in limbs]
            writes = [self._held[each, False].row for each in limbs]
            self._split_rows.update(writes if len(writes) > 1 else ())
            self._steps.append(Step(Copy(buffer.width, width, stride), 0, reads, writes, (size, 0, 0)))

    def _get(self, node: Node, form: bool) -> _Held:
        if (node, form) not in self._held:
            self._held[node, form] = self._computed(node, form)
        return self._held[node, form]

    def _computed(self, node: Node, form: bool) -> _Held:
        if isinstance(node, Constant):
            return _Held(self._constant(node, form))
        terms, forms = self._terms[node], self._forms
        if isinstance(node, Sum) and all(part.linear and form in forms.needed(part.linear) for part, _ in terms):
            return self._sum(node, [*self._items(node, terms, form)], form)
        if form != forms.made_in(node):
            return self._transformed(node, self._get(node, not form), form)
        if isinstance(node, Sum):
            items = [*self._items(node, [term for term in terms if forms.of_part(node, term[0]) == form], form)]
            if others := [term for term in terms if forms.of_part(node, term[0]) != form]:
                partial = self._sum(node, [*self._items(node, others, not form)], not form)
                items.insert(0, self._item(1, [self._transformed(node, partial, form)], [form]))
            return self._sum(node, items, form)
        if isinstance(node, Values):
            values = self._sum(node, [self._item(1, [self._get(node.source, True)], [True])], False)
            return self._reordered(node, values, True) if node.is_ordered else values
        if isinstance(node, Interpolation):
            values = self._get(node.source, False)
            values = self._reordered(node, values, False) if node.is_ordered else values
            return self._sum(node, [self._item(1, [values], [False])], True)
        reads = [self._get(each, False).row for each in node.operands]
        if isinstance(node, Window):
            return _Held(
                self._add(Copy(reads[0].width, reads[0].width), node, reads, (node.count, node.start, node.at))
            )
        assert isinstance(node, Convolution)
        kind = Karatsuba.of(self._target.arithmetic(node.modulus), node.modulus, node.source.size, self._target.lanes)
        writes = [self._new_row(node), Row(reads[0].width, kind.scratch_size)]
        self._steps.append(Step(kind, node.modulus, reads, writes))
        return _Held(writes[0])

    def _constant(self, node: Constant, form: bool) -> Row:
        arithmetic, q = self._target.arithmetic(node.modulus), node.modulus
        constants = self._library.constants(arithmetic.word)
        if not form:
            return constants.row(node.numbers, lambda: node.numbers)
        layout, root = self._graph.transformation(node)
        return constants.row(
            (node.numbers, q, layout, root), lambda: arithmetic.packed_words(q, layout.values(node.numbers, q, root))
        )

    def _table(self, node: Node, is_inverse: bool = False) -> Row:
        (layout, root), q = self._graph.transformation(node), node.modulus
        root = pow(root, -1, q) if is_inverse else root
        return self._library.constants(layout.math.word).row((layout, q, root), lambda: layout.table(q, root))

    def _transformed(self, node: Node, held: _Held, form: bool) -> _Held:
        (layout, root), q = self._graph.transformation(node), node.modulus
        if form:
            return _Held(self._add(Transform(layout, 1, False), node, [held.row], (), [self._table(node)]))
        scale = held.scale * pow(layout.nodes, -1, q) % q
        scales = scale, scale * pow(root, -(layout.nodes // 2), q) % q
        return _Held(self._add(Transform(layout, 0, True), node, [held.row], scales, [self._table(node, True)]))

    def _reordered(self, node: Node, held: _Held, to_natural: bool) -> _Held:
        layout = self._graph.transformation(node).layout
        order = self._library.constants(32).row((layout, to_natural), lambda: layout.order(to_natural))
        return _Held(self._add(Permute(held.row.width, node.size), node, [held.row], (), [order]))

    # Sums.

    @staticmethod
    def _item(coefficient: int, factors: Sequence[_Held], packed: Sequence[bool], is_product: bool = False) -> _Item:
        operands = [Operand(each.row.width, None if form else 1) for each, form in zip(factors, packed, strict=True)]
        coefficient *= math.prod(each.scale for each in factors)
        return _Item(coefficient, Addend(tuple(operands), is_product), tuple([each.row for each in factors]))

    def _items(self, node: Node, terms: Terms, form: bool) -> Iterator[_Item]:
        radix = self._target.arithmetic(node.modulus).radix(node.modulus)
        for part, coefficient in terms:
            if part.use is Use.INTEGERS:
                yield from self._pieces(node.modulus, part, coefficient)
                continue
            forms = [form, False] if part.use is Use.SCALED else [form] * len(part.operands)
            factors = [*map(self._get, part.operands, forms)]
            yield self._item(coefficient * radix ** (len(factors) > 1), factors, forms, part.use is Use.PRODUCT)

    def _pieces(self, modulus: int, part: Part, coefficient: int) -> Iterator[_Item]:
        """Integers of another modulus, in pieces that a lane can take."""
        arithmetic, (source,) = self._target.arithmetic(modulus), part.operands
        row, bits = self._get(source, False).row, max((source.modulus - 1).bit_length(), 1)
        count = ceil_div(bits, arithmetic.integer_bits)
        size = ceil_div(bits, count)
        # Bounds go by bits alone, so that moduli of one size share their code.
        bound = {-1: 1, 0: 2}.get(max(size - modulus.bit_length(), -1), arithmetic.limit)
        for start in range(0, bits, size):
            operand = Operand(row.width, bound, range(start, start + size) if count > 1 else None)
            yield _Item(coefficient << start, Addend((operand,)), (row,))

    def _sum(self, node: Node, items: Sequence[_Item], is_packed: bool) -> _Held:
        items = [item._replace(coefficient=left) for item in items if (left := item.coefficient % node.modulus)]
        held = self._short_sum(node, items[:_MOST_ADDENDS], is_packed)
        for at in range(_MOST_ADDENDS, len(items), _MOST_ADDENDS):
            so_far = self._item(1, [held], [is_packed])
            held = self._short_sum(node, [so_far, *items[at : at + _MOST_ADDENDS]], is_packed)
        return held

    def _short_sum(self, node: Node, items: Sequence[_Item], is_packed: bool) -> _Held:
        q, arithmetic = node.modulus, self._target.arithmetic(node.modulus)
        constant = sum(item.coefficient for item in items if not item.rows) % q
        items = [item for item in items if item.rows]
        # Values leave their commonest coefficient to whatever reads them.
        invertible = Counter(item.coefficient for item in items if is_packed and math.gcd(item.coefficient, q) == 1)
        scale = max(invertible, key=invertible.__getitem__, default=1)
        same = Addend((Operand(arithmetic.word, None if is_packed else 1),))
        if not constant and [item[:2] for item in items] == [(scale, same)]:
            return _Held(items[0].rows[0], scale)
        alike: defaultdict[tuple[int, int | None], list[_Item]] = defaultdict(list)
        for at, item in enumerate(items):
            # Only a multiplication takes a number that may fill its lane.
            is_wide = item.addend.operands[0].bound == arithmetic.limit
            alike[item.coefficient * pow(scale, -1, q) % q, at if is_wide else None].append(item)
        groups, reads, numbers = list[Group](), list[Row](), list[int]()
        for (coefficient, wide), members in alike.items():
            sign = {q - 1: -1, 1: 1}.get(coefficient, 0) if wide is None else 0
            groups.append(Group(sign, tuple([item.addend for item in members])))
            reads += [row for item in members for row in item.rows]
            numbers += [] if sign else [coefficient]
        layout = self._graph.transformation(node).layout if any(x.addend.is_ring_product for x in items) else None
        layout = layout if layout and layout.block > 1 else None
        lanes = layout.lanes if layout else min(self._target.long_lanes(arithmetic.word), padded(node.size))
        kind = WeightedSum(arithmetic, padded(node.size), lanes, tuple(groups), bool(constant), is_packed, layout)
        return _Held(self._add(kind, node, reads, [*numbers, constant], [self._table(node)] if layout else ()), scale)

    # The end.

    def finish(self, outputs: Sequence[Output]) -> list[Step]:
        """Limb by limb through all the outputs, which share more with each other than one limb does with the next."""
        by_limb = [(at, self._get(limb, False).row) for each in outputs for at, limb in enumerate(each.limbs)]
        wanted = [row for _, row in sorted(by_limb, key=lambda pair: pair[0])]
        # Single limbs first, since their rows may move into a result, and a step reads from only one buffer.
        wanted += [row for each in sorted(outputs, key=lambda each: len(each.limbs)) for row in self._write(each)]
        return _with_fused_products(in_demand_order(self._steps, wanted), wanted)

    def _write(self, output: Output) -> list[Row]:
        (buffer, start, limbs), size = output, output.limbs[0].size
        rows = [self._get(each, False).row for each in limbs]
        is_free = rows[0].buffer is None and rows[0] not in self._split_rows
        if is_free and (len(rows), rows[0].width, rows[0].size) == (1, buffer.width, size):
            rows[0].buffer, rows[0].offset = buffer, start
            return rows
        together: defaultdict[tuple[int, Buffer | None], list[int]] = defaultdict(list)
        for at, row in enumerate(rows):
            together[row.width, row.buffer].append(at)
        written = [Row(buffer.width, size, buffer, start + at) for at in range(len(rows))]
        for (width, _), members in together.items():
            reads, writes = ([each[at] for at in members] for each in (rows, written))
            self._steps.append(Step(Copy(width, buffer.width, 1, len(rows)), 0, reads, writes, (size, 0, 0)))
        return written


def _with_fused_products(steps: Sequence[Step], wanted: Sequence[Row]) -> list[Step]:
    """Two transforms, their product and its inverse become one step, if nothing else needs what lies between."""
    readers = Counter([*wanted, *[row for step in steps for row in step.reads]])
    private = {row: step for step in steps for row in step.writes if readers[row] == 1}
    replaced: dict[Step, Step | None] = {}
    for step in steps:
        if not isinstance(step.kind, Transform) or not step.kind.is_inverse:
            continue
        middle = private.get(step.reads[0])
        if middle is None or not isinstance(middle.kind, WeightedSum):
            continue
        shape = [(sign, [x.is_ring_product for x in addends]) for sign, addends in middle.kind.groups]
        firsts = [first for row in middle.reads if (first := private.get(row)) and isinstance(first.kind, Transform)]
        if shape == [(1, [True])] and len(firsts) == 2 and firsts[0].reads[0] is not firsts[1].reads[0]:
            reads, writes = [each.reads[0] for each in firsts], [step.writes[0], firsts[1].writes[0]]
            kind, tables = Transform(step.kind.layout, 2, True), [*firsts[0].tables, *step.tables]
            replaced |= dict.fromkeys([middle, *firsts])
            replaced[step] = Step(kind, step.modulus, reads, writes, step.numbers, tables)
    return [kept for step in steps if (kept := replaced.get(step, step))]
