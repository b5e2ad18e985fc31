"""Writes the negacyclic number-theoretic transform, its inverse, and the product made of them.

The forward transform splits x**n + 1 down a binary tree. Node k, counted from 1 at the top, has the children 2k and
2k + 1, and multiplies by entry k of a table of the root's powers. One pass over memory does several levels in
registers, and the walk is depth first, so that a subtree stays in the cache. A leaf is a square of V vectors of V
lanes: it is transposed half way down, which makes the last levels butterflies of whole vectors too.

The values come out in an order of their own, which the inverse takes as it is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.dialects import vector
from pyopt.ir import IntegerType, TensorType, Value, VectorType
from pyopt.passes.polynomial.helper_functions import HelperFunctions, Kernel
from pyopt.passes.polynomial.lazy_arithmetic import Bounded, Factor, LazyArithmetic
from pyopt.passes.polynomial.loops import counting
from pyopt.passes.polynomial.terms import Term
from pyopt.rewrite import Converter

# Shuffles are cheapest within this many bits.
_SHUFFLE_BITS = 128
# The factor for a level below a node, and a position in that level.
_Factors = Callable[[int, int], Factor]


def _bit_reversal(size: int) -> list[int]:
    order = [0]
    while len(order) < size:
        order = [*(2 * each for each in order), *(2 * each + 1 for each in order)]
    return order


def _transposed(numbers: Sequence[int], rows: int, columns: int) -> list[int]:
    """Transposes each of the matrices that lie one after another in a list."""
    size = rows * columns
    return [
        each
        for at in range(0, len(numbers), size)
        for c in range(columns)
        for each in numbers[at + c : at + size : columns]
    ]


class _Transform:
    """The body of one helper function."""

    def __init__(self, kernel: Kernel, modulus: int) -> None:
        self.kernel, self.math, self.size = kernel, LazyArithmetic(modulus), kernel.type.element_count
        levels = self.size.bit_length() - 1
        self.lanes = min(kernel.lanes(self.math.word), 1 << levels // 2)
        self.vector = VectorType((self.lanes,), IntegerType(self.math.word))
        # Eight vectors and their factors fit the registers, unless 64-bit products need many for their parts.
        most, above_leaves = 3 if self.math.word < 64 else 2, levels - 2 * (self.lanes.bit_length() - 1)
        count = -(-above_leaves // most)
        self.passes = [(above_leaves + at) // count for at in range(count)]
        self.buffers: list[Value] = []
        self._forward: tuple[Value, Value] | None = None
        self._inverse: tuple[Value, Value] | None = None
        # What the top node of the inverse multiplies its sums and its differences by.
        self._scales = (1, 1)

    def add_operand(self, argument: Value, order: Value | None = None) -> None:
        buffer = self.kernel.allocate(self.size, self.math.word)
        self.buffers.append(self.kernel.copy(self.kernel.view(argument), buffer, order))

    def order_table(self, is_inverse: bool) -> Value:
        """Where each value of the natural order lies; for the inverse, which value lies at each place."""

        def numbers() -> list[int]:
            order = _transposed(_bit_reversal(self.size), self.lanes, self.lanes)
            return order if is_inverse else sorted(range(self.size), key=order.__getitem__)

        return self.kernel.table(f"ntt_order_n{self.size}", (is_inverse, self.lanes), 32, numbers)

    def run(self, forward_root: int | None, inverse_root: int | None) -> Value:
        """Transforms each operand, multiplies them if there are two, and transforms back; gives the buffer."""
        q = self.math.modulus
        if forward_root is not None:
            self._forward = self._tables(forward_root)
        if inverse_root is not None:
            self._inverse = self._tables(inverse_root)
            scale = pow(self.size, -1, q) << self.math.word * (len(self.buffers) - 1)
            self._scales = scale, scale * pow(inverse_root, self.size // 2, q)
        self._subtree(Term.constant(self.kernel, 1), self.size, self.passes, 1)
        return self.buffers[0]

    def _tables(self, root: int) -> tuple[Value, Value]:
        """The factor of each node, and its Shoup quotient."""
        q, name, key = self.math.modulus, f"q{self.math.modulus}_n{self.size}", (root, self.lanes)
        powers = [1]
        while len(powers) < self.size:
            factor = pow(root, self.size // (2 * len(powers)), q)
            powers += [each * factor % q for each in powers]
        # Below the transposition each lane is a node of its own, so the factors of one vector lie side by side.
        for level in range(self.lanes.bit_length() - 1):
            first = self.size // self.lanes << level
            powers[first : 2 * first] = _transposed(powers[first : 2 * first], self.lanes, 1 << level)
        return (
            self.kernel.table(f"ntt_factors_{name}", key, self.math.word, lambda: powers),
            self.kernel.table(
                f"ntt_quotients_{name}", key, self.math.word, lambda: list(map(self.math.quotient, powers))
            ),
        )

    def _subtree(self, node: Term, size: int, passes: Sequence[int], bound: int) -> int:
        """Does all the work on the `size` numbers of a node. Takes their bound before, and gives it after."""
        start, is_top = node * size - self.size, size == self.size
        if not passes:
            return self._leaf(node, start, bound, is_top)
        count, stride = 1 << passes[0], size >> passes[0]
        if self._forward:
            factors, before = self._shared_factors(self._forward, node, passes[0]), bound
            for buffer in self.buffers:
                with counting(self.kernel, stride, self.lanes) as offset:
                    places = self._places(start + offset, count, stride)
                    bound = self._store(self._split(self._load(buffer, places, before), factors), buffer, places)
        with counting(self.kernel, count) as child:
            bound = self._subtree(node * count + child, stride, passes[1:], bound)
        if self._inverse:
            factors = self._shared_factors(self._inverse, node, passes[0])
            with counting(self.kernel, stride, self.lanes) as offset:
                places = self._places(start + offset, count, stride)
                rows = self._merge(self._load(self.buffers[0], places, bound), factors, is_top)
                bound = self._store(self._with_headroom(rows, is_top), self.buffers[0], places)
        return bound

    def _leaf(self, node: Term, start: Term, bound: int, is_top: bool) -> int:
        places, levels = self._places(start, self.lanes, self.lanes), self.lanes.bit_length() - 1
        operands = []
        for buffer in self.buffers:
            rows = self._load(buffer, places, bound)
            if self._forward:
                rows = self._transpose(self._split(rows, self._shared_factors(self._forward, node, levels)))
                rows = self._split(rows, self._lane_factors(self._forward, node))
            operands.append(rows)
        rows = list(map(self.math.montgomery_product, *operands)) if len(operands) > 1 else operands[0]
        if self._inverse:
            rows = self._with_headroom(self._merge(rows, self._lane_factors(self._inverse, node), False), False)
            rows = self._merge(self._transpose(rows), self._shared_factors(self._inverse, node, levels), is_top)
        return self._store(self._with_headroom(rows, is_top or not self._inverse), self.buffers[0], places)

    def _split(self, rows: list[Bounded], factors: _Factors) -> list[Bounded]:
        """Levels of Cooley-Tukey butterflies."""
        for level in range(len(rows).bit_length() - 1):
            for part, low, high in _pairs(len(rows), level):
                product = self.math.times(rows[high], factors(level, part))
                rows[low], rows[high] = self.math.sum_and_difference(rows[low], product)
        return rows

    def _merge(self, rows: list[Bounded], factors: _Factors, is_top: bool) -> list[Bounded]:
        """Levels of Gentleman-Sande butterflies. The last of all also divides by the size."""
        for level in reversed(range(len(rows).bit_length() - 1)):
            for part, low, high in _pairs(len(rows), level):
                pair = self.math.sum_and_difference(rows[low], rows[high])
                if is_top and level == 0:
                    scales = [self.math.factor(pair[0].term, scale) for scale in self._scales]
                    rows[low], rows[high] = map(self.math.times, pair, scales)
                else:
                    rows[low], rows[high] = pair[0], self.math.times(pair[1], factors(level, part))
        return rows

    def _with_headroom(self, rows: list[Bounded], is_last: bool) -> list[Bounded]:
        """Only sums of sums grow large, so reducing those few spares the next pass from reducing every row."""
        bound = 1 if is_last else max(self.math.limit // 8, self.math.product_bound)
        return [self.math.fit(row, bound) for row in rows]

    def _shared_factors(self, tables: tuple[Value, Value], node: Term, levels: int) -> _Factors:
        """Loads the factors of a node and the levels below it, each in every lane."""

        def factor(at: Term) -> Factor:
            scalars = [self.kernel.load(table, at).value for table in tables]
            return Factor(*[Term(self.kernel, self.kernel(vector.Broadcast(x, result=self.vector))) for x in scalars])

        loaded = [list(map(factor, self._places(node * (1 << level), 1 << level, 1))) for level in range(levels)]
        return lambda level, part: loaded[level][part]

    def _lane_factors(self, tables: tuple[Value, Value], node: Term) -> _Factors:
        """The factors of the lower half of a leaf, each loaded where it is first needed."""
        loaded: dict[tuple[int, int], Factor] = {}

        def factor(level: int, part: int) -> Factor:
            if (level, part) not in loaded:
                at = node * (self.lanes << level) + part * self.lanes
                loaded[level, part] = Factor(*[self._load(table, [at], 1)[0].term for table in tables])
            return loaded[level, part]

        return factor

    def _transpose(self, rows: list[Bounded]) -> list[Bounded]:
        """Interleaves within groups of lanes, then swaps whole groups. Each shuffle is one machine instruction."""
        size, terms = self.lanes, [row.term.value for row in rows]
        group = min(size, max(_SHUFFLE_BITS // self.math.word, 1))

        def shuffle(first: int, second: int, mask: Sequence[int]) -> Value:
            return self.kernel(vector.Shuffle(terms[first], terms[second], mask=mask))

        def interleaved(row: int) -> Value:
            first, half = row - row % group + row % group // 2, row % 2 * group // 2
            mask = [lane - lane % group + half + lane % group // 2 + lane % 2 * size for lane in range(size)]
            return shuffle(first, first + group // 2, mask)

        def swapped(row: int, distance: int) -> Value:
            mask = [lane & ~distance | row & distance | size * bool(lane & distance) for lane in range(size)]
            return shuffle(row & ~distance, row | distance, mask)

        for distance in (1 << level for level in range(size.bit_length() - 1)):
            terms = [interleaved(row) if distance < group else swapped(row, distance) for row in range(size)]
        return [Bounded(Term(self.kernel, each), max(row.bound for row in rows)) for each in terms]

    @staticmethod
    def _places(start: Term, count: int, stride: int) -> list[Term]:
        return [start + at * stride for at in range(count)]

    def _load(self, buffer: Value, places: Sequence[Term], bound: int) -> list[Bounded]:
        rows = [self.kernel(vector.Load(buffer, [at.value], result=self.vector)) for at in places]
        return [Bounded(Term(self.kernel, row), bound) for row in rows]

    def _store(self, rows: Sequence[Bounded], buffer: Value, places: Sequence[Term]) -> int:
        for row, at in zip(rows, places, strict=True):
            self.kernel.insert(vector.Store(row.term.value, buffer, [at.value]))
        return max(row.bound for row in rows)


def _pairs(count: int, level: int) -> list[tuple[int, int, int]]:
    """The butterflies of one level among `count` rows: which of the level's nodes, and the two rows."""
    half = count >> (level + 1)
    return [(row // (2 * half), row, row + half) for row in range(count) if not row & half]


def _name(kind: str, modulus: int, operand: Value) -> str:
    return f"{kind}_q{modulus}_n{operand.type.expect(TensorType).element_count}"


def ntt_product(helpers: HelperFunctions, c: Converter, operands: Sequence[Value], modulus: int, root: int) -> Value:
    """The product of two tensors of coefficients modulo x**n + 1, given a root of that polynomial."""

    def body(kernel: Kernel) -> Value:
        transform = _Transform(kernel, modulus)
        for argument in kernel.arguments:
            transform.add_operand(argument)
        return kernel.finish(transform.run(root, pow(root, -1, modulus)))

    return helpers.call(c, _name("ntt_product", modulus, operands[0]), root, operands, body)


def transformed(
    helpers: HelperFunctions, c: Converter, operand: Value, modulus: int, root: int, is_inverse: bool, is_ordered: bool
) -> Value:
    """A transform or its inverse. The values are in the natural order only if `is_ordered`."""

    def body(kernel: Kernel) -> Value:
        transform = _Transform(kernel, modulus)
        order = transform.order_table(is_inverse) if is_ordered else None
        transform.add_operand(kernel.arguments[0], order if is_inverse else None)
        return (
            kernel.finish(transform.run(None, root)) if is_inverse else kernel.finish(transform.run(root, None), order)
        )

    name = _name(f"{'ordered_' * is_ordered}{'intt' if is_inverse else 'ntt'}", modulus, operand)
    return helpers.call(c, name, root, [operand], body)
