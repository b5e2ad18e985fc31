"""What the lowerings share: taking a vector apart along its leading dimensions, and putting one together."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial, update_wrapper
from itertools import product
from typing import Any

from pyopt.dialects import arith, build, ub, vector
from pyopt.ir import Builder, Mixed, Op, Type, Value, VectorType
from pyopt.rewrite import Patterns, Rewriter

Position = tuple[int, ...]


def patterns_of(op_type: type[Op], rule: Callable[..., bool | None], **choices: object) -> Patterns:
    """A set of one rule, with its keyword arguments."""
    patterns = Patterns()
    patterns.add(op_type, update_wrapper(partial(rule, **choices), rule))
    return patterns


def positions(shape: Sequence[int]) -> Iterator[Position]:
    """In row-major order."""
    return product(*map(range, shape))


def can_unroll(type: VectorType, depth: int = 1) -> bool:
    """Whether it has rows at that depth, and a known number of them."""
    return 0 < depth < type.rank and not any(type.scalable[:depth])


def extract(b: Builder, value: Value, *position: Mixed) -> Value[Any]:
    return b(vector.Extract(value, position))


def insert(b: Builder, part: Value, whole: Value, *position: Mixed) -> Value[Any]:
    return b(vector.Insert(part, whole, position))


def broadcast(b: Builder, value: Value, type: Type) -> Value[Any]:
    return b(vector.Broadcast(value, result=type))


def reshaped(b: Builder, value: Value[Any], shape: Sequence[int]) -> Value[Any]:
    if value.type.shape == tuple(shape):
        return value
    return b(vector.ShapeCast(value, result=VectorType(tuple(shape), value.type.element)))


def transposed(b: Builder, value: Value, permutation: Sequence[int]) -> Value[Any]:
    return value if [*permutation] == sorted(permutation) else b(vector.Transpose(value, permutation))


def poison(b: Builder, type: Type) -> Value[Any]:
    return b(ub.Poison(result=type))


def zeros(b: Builder, type: Type) -> Value[Any]:
    return build.constant(b, 0, type)


def filled(b: Builder, whole: Value[Any], make_part: Callable[..., Value], depth: int = 1) -> Value[Any]:
    """`whole`, with the part at each position of `depth` indices replaced by `make_part(*position)`."""
    for position in positions(whole.type.shape[:depth]):
        whole = insert(b, make_part(*position), whole, *position)
    return whole


def lift_mask(op: vector.Maskable, b: Rewriter) -> tuple[Op, Value[Any] | None]:
    """The op to replace, which is the `vector.mask` around `op` if there is one, and its mask. Builds before that."""
    masking = op.parent_op
    if not isinstance(masking, vector.Mask):
        return op, None
    b.at(masking)
    return masking, masking.mask


def under_mask(b: Builder, op: vector.Maskable, mask: Value | None) -> Value[Any]:
    """Inserts an op of one result, in a `vector.mask` if there is a mask."""
    return b.insert(op if mask is None else vector.Mask.around(op, mask)).results[0]


def where(b: Builder, mask: Value | None, value: Value, otherwise: Value) -> Value[Any]:
    return value if mask is None else b(arith.Select(mask, value, otherwise))


def both(b: Builder, first: Value | None, second: Value | None) -> Value[Any] | None:
    """The conjunction of two masks or conditions; None is true."""
    return b(arith.AndI(first, second)) if first and second else first or second


def guarded(
    b: Builder, condition: Value | None, then: Callable[[], Sequence[Value]], otherwise: Callable[[], Sequence[Value]]
) -> Sequence[Value]:
    """As `build.if_else`, with no branch where there is no condition."""
    return then() if condition is None else build.if_else(b, condition, then, otherwise)
