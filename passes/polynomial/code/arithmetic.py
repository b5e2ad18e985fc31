"""What every kind of vector arithmetic modulo q offers. Each reduces a number only when its lane could overflow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from pyopt.passes.polynomial.code.kernel import Kernel
from pyopt.passes.polynomial.terms import Term


class Bounded(NamedTuple):
    """Numbers whose size is known to be below `bound` times the modulus."""

    term: Term
    bound: float


# A known factor, with whatever else makes multiplying by it quick.
Factor = Sequence[Term]
Pair = tuple[Bounded, Bounded]


def of_modulus(like: Term, formula: Callable[[int], int]) -> Term:
    """A number that depends on the modulus of the step that is running, in each lane."""
    assert isinstance(like.builder, Kernel)
    return like.builder.of_modulus(formula, like.value.type)


@dataclass(frozen=True)
class Arithmetic:
    """Serves all the moduli of which a lane of `word` bits holds `limit` times as much.

    In memory a number is a word: a residue in [0, q), or packed, which is a lane's bits at no more than `resting`.
    """

    word: int
    limit: int

    suffix: ClassVar[str] = "i"
    # The words of a factor.
    factor_size: ClassVar[int] = 1

    @property
    def name(self) -> str:
        return f"{self.suffix}{self.word}"

    @property
    def resting(self) -> float:
        return 1

    @property
    def integer_bits(self) -> int:
        """The widest integers that `times` takes."""
        return self.word

    @property
    def product_cost(self) -> float:
        """About how many instructions `times` takes."""
        raise NotImplementedError

    # Numbers that are known when compiling.

    def radix(self, modulus: int) -> int:
        """What `dot` divides by."""
        return 1

    def packed_words(self, modulus: int, residues: Sequence[int]) -> Sequence[int]:
        return residues

    def factor_words(self, modulus: int, residues: Sequence[int]) -> Sequence[int]:
        """The first word of each factor, then the second of each."""
        return self.packed_words(modulus, residues)

    # Between words and lanes.

    def from_integer(self, word: Term, bound: float) -> Bounded:
        return Bounded(word, bound)

    def to_residue(self, x: Bounded) -> Term:
        return self.fit(x, 1).term

    def unpacked(self, word: Term) -> Term:
        return word

    def packed(self, x: Term) -> Term:
        return x

    # Computing.

    def fit(self, x: Bounded, bound: float) -> Bounded:
        """The same residues, below `bound` times the modulus."""
        raise NotImplementedError

    def times(self, x: Bounded, factor: Factor) -> Bounded:
        raise NotImplementedError

    def dot(self, pairs: Sequence[Pair]) -> Bounded:
        """The sum of the products, over the radix, for numbers of which none is known beforehand."""
        raise NotImplementedError

    def _sum(self, x: Bounded, y: Bounded) -> Term:
        return x.term + y.term

    def _difference(self, x: Bounded, y: Bounded) -> Term:
        return x.term - y.term

    def _with_room(self, x: Bounded, y: Bounded) -> Pair:
        y = self.fit(y, self.limit // 2)
        return self.fit(x, self.limit - y.bound), y

    def add(self, x: Bounded, y: Bounded) -> Bounded:
        x, y = self._with_room(x, y)
        return Bounded(self._sum(x, y), x.bound + y.bound)

    def subtract(self, x: Bounded, y: Bounded) -> Bounded:
        x, y = self._with_room(x, y)
        return Bounded(self._difference(x, y), x.bound + y.bound)

    def sum_and_difference(self, x: Bounded, y: Bounded) -> Pair:
        x, y = self._with_room(x, y)
        return self.add(x, y), self.subtract(x, y)
