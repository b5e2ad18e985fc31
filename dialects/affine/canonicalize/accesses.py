"""Loads, stores and the other ops on buffers."""

from __future__ import annotations

from pyopt.dialects import memref
from pyopt.dialects.affine import AccessOp, DmaOp, Load, Prefetch, Store
from pyopt.dialects.affine.canonicalize.maps import simplest
from pyopt.dialects.memref.canonicalize import fold_memref_casts
from pyopt.ir import DenseAttr, NumberType, SymbolTable
from pyopt.ir.builtin.layouts import row_major_position
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern


@fold(Load, Store, Prefetch, DmaOp)
@fed_by(memref.Cast)
def access_before_cast(op: AccessOp | DmaOp) -> Folded:
    """cast(m)[i] -> m[i]"""
    return fold_memref_casts(op, lambda source, cast: not isinstance(op, Store) or cast is not op.value)


@fold(Load)
@fed_by(memref.GetGlobal)
def load_from_constant(op: Load) -> Folded:
    """An element of a constant global is known, if its place is or if all are equal."""
    source = op.memref.defined_by(memref.GetGlobal)
    table = op.enclosing(SymbolTable)
    definition = table.find_symbol(source.symbol) if source and table else None
    value = definition.initial_value if isinstance(definition, memref.Global) and definition.constant else None
    if not isinstance(value, DenseAttr) or not isinstance(value.type.element, NumberType):
        return None
    position = 0 if value.is_splat else row_major_position([expr.constant for expr in op.map.results], value.type.shape)
    return None if position is None else value.element(position)


@pattern(AccessOp)
def compose_subscripts(op: AccessOp, rewriter: Rewriter) -> bool:
    """m[f(g(x))] -> m[(f . g)(x)], in its simplest form."""
    subscripts = simplest(op.subscripts)
    if subscripts is None:
        return False
    operands = [*op.leading_operands, *subscripts.operands]
    return rewriter.replace(op, op.create(operands, op.result_types, {**op.attrs, "map": subscripts.map}))
