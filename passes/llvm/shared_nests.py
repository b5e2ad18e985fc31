"""Moves the loop nests of a long function into functions of their own, which equal nests share.

LLVM's time grows with the square of the loops in a function, and a network has the same few nests in every layer.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from pyopt.analysis.aliases import buffers, may_alias
from pyopt.dialects import func, llvm, scf
from pyopt.ir import UNIT, Builder, DictAttr, Op, SymbolTables, Value
from pyopt.ir.blocks import inputs_of
from pyopt.ir.equivalence import nested_key
from pyopt.passes.llvm.convert_func_to_llvm import is_fixed

# A function with fewer nests is left whole, so that LLVM can optimize across them.
_FEWEST_NESTS = 32
# Each pair of a nest's buffers is compared.
_MOST_BUFFERS = 64


def _arguments(nest: Op, used: list[Value]) -> dict[Value, DictAttr] | None:
    """With what LLVM could otherwise have seen of aliases. None unless all its memory can be passed as pointers."""
    passed = [value for value in used if not (value.op and value.op.is_constant)]
    memory, effects = buffers(passed), nest.effects()
    if effects is None or len(memory) > _MOST_BUFFERS or not all(is_fixed(each.type) for each in memory):
        return None
    accesses = {(each.kind, each.value) for each in effects if each.is_on_memory}
    if any(kind not in ("read", "write") or value not in memory for kind, value in accesses):
        return None
    written = [value for value in memory if ("write", value) in accesses]
    overlapping = {x for one in written for y in memory if y is not one and may_alias(one, y) for x in (one, y)}
    return {x: DictAttr((("llvm.noalias", UNIT),) * (x in memory and x not in overlapping)) for x in passed}


def _function_for(nest: Op, used: list[Value], arguments: Mapping[Value, DictAttr]) -> func.Func:
    attrs = {"llvm.bareptr": UNIT, "llvm.linkage": llvm.LINKAGE.wrap("internal")}
    types, hints = [value.type for value in arguments], [*arguments.values()]
    function = func.Func.define("nest", types, [], sym_visibility="private", arg_attrs=hints, attrs=attrs, loc=nest.loc)
    b, mapping = Builder(nest.loc).at_end(function.body.block), dict(zip(arguments, function.body.args, strict=True))
    constants = {value: b.clone(value.op).result for value in used if value.op and value not in arguments}
    b.clone(nest, {**mapping, **constants})
    b.insert(func.Return([]))
    return function


def share_nests(module: Op) -> None:
    symbols, shared = SymbolTables(), dict[Hashable, func.Func]()
    for owner in [op for op in module.child_ops if isinstance(op, func.Func)]:
        nests = [op for op in owner.child_ops if isinstance(op, scf.For) and not op.results]
        for nest in nests if len(nests) >= _FEWEST_NESTS else ():
            used = inputs_of(nest)
            if (arguments := _arguments(nest, used)) is None:
                continue
            roles: dict[Value, Hashable] = {x: (at, x.type, hints) for at, (x, hints) in enumerate(arguments.items())}
            roles |= {x: (x.op.name, x.type, *x.op.attrs.items()) for x in used if x.op and x not in arguments}
            if (key := nested_key(nest, roles)) not in shared:
                shared[key] = symbols.insert(module, _function_for(nest, used, arguments), owner)
            Builder(nest.loc).before(nest).insert(func.Call.to(shared[key], [*arguments])).no_inline = True
            nest.erase()
