"""Builds tensors of random 64-bit words, from the operating system or from a seed.

A lowered generator is a buffer of two words: the seeded generator's state, and whether it is seeded at all.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from pyopt.dialects import arith, bufferization, build, cf, func, memref
from pyopt.dialects.random.draws import ENTROPY_FUNCTION, ENTROPY_LIMIT, MIXING, STEP
from pyopt.ir import (
    Builder,
    FunctionType,
    IRError,
    MemRefType,
    Op,
    Region,
    SymbolTable,
    SymbolTables,
    TensorType,
    Value,
    i32,
    i64,
    index,
)
from pyopt.passes.polynomial.loops import counting, fill_elements, position
from pyopt.passes.polynomial.terms import Term

GENERATOR = MemRefType((2,), i64)
_STATE, _IS_SEEDED = range(2)
_ENTROPY_TYPE = FunctionType((index, index), (i32,))


def new_generator(b: Builder, seed: Value | None) -> Value:
    generator: Value = build.empty(b, GENERATOR)
    build.store(b, build.convert(b, seed, i64) if seed else build.constant(b, 0, i64), generator, [_STATE])
    return build.store(b, build.constant(b, int(seed is not None), i64), generator, [_IS_SEEDED])


def random_words(b: Builder, generator: Value, shape: Sequence[int], may_be_seeded: Collection[bool]) -> Value:
    """The generator's next words in row-major order. `may_be_seeded` has what is possible for this generator."""
    type = TensorType(tuple(shape), i64)
    if len(may_be_seeded) == 1:
        return _seeded_words(b, generator, type) if True in may_be_seeded else _secure_words(b, type)
    is_seeded = Term(b, build.load(b, generator, [_IS_SEEDED])).compare("ne", 0).value
    return build.if_else(b, is_seeded, lambda: [_seeded_words(b, generator, type)], lambda: [_secure_words(b, type)])[0]


def _seeded_words(b: Builder, generator: Value, type: TensorType) -> Value:
    shape, state = type.static_shape, Term(b, build.load(b, generator, [_STATE]))
    build.store(b, (state + i64.wrap(math.prod(shape) * STEP)).value, generator, [_STATE])

    def word() -> list[Term]:
        number = Term.constant(b, 1)
        for dim in range(len(shape)):
            number += position(b, dim) * math.prod(shape[dim + 1 :])
        x = state + Term(b, build.convert(b, number.value, i64)) * i64.wrap(STEP)
        for shift, factor in MIXING:
            x = x.apply(arith.XOrI, x >> shift) * i64.wrap(factor)
        return [x]

    return fill_elements(b, [build.empty(b, type)], [], word)[0]


def _secure_words(b: Builder, type: TensorType) -> Value:
    buffer, size = build.empty(b, MemRefType(type.shape, i64)), 8 * math.prod(type.static_shape)
    address = b.insert(memref.ExtractAlignedPointerAsIndex(buffer))
    start = Term(b, address.results[0])
    with counting(b, size, ENTROPY_LIMIT) as done:
        length = (done.like(size) - done).apply(arith.MinUI, ENTROPY_LIMIT)
        call = b.insert(func.Call.to(_entropy_function(address), [(start + done).value, length.value]))
        succeeded = Term(b, call.results[0]).compare("eq", 0).value
        b.insert(cf.Assert(succeeded, message="the operating system gave no random bytes"))
    return b(bufferization.ToTensor(buffer, restrict=True, writable=True, result=type))


def _entropy_function(user: Op) -> func.Func:
    table = user.enclosing(SymbolTable)
    assert table
    found = table.find_symbol(ENTROPY_FUNCTION)
    if found is None:
        new = func.Func(sym_name=ENTROPY_FUNCTION, function_type=_ENTROPY_TYPE, sym_visibility="private", body=Region())
        new.loc = user.loc
        return SymbolTables().insert(table, new)
    if not (isinstance(found, func.Func) and found.is_declaration and found.function_type is _ENTROPY_TYPE):
        problem = f"random bits come from C's {ENTROPY_FUNCTION}, but the module has another symbol of that name"
        raise IRError(problem).note("it is here", found.loc)
    return found
