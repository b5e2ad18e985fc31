"""Which values may be the dimensions and symbols of a map, and how a map's operands are written."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from pyopt.affine.expressions import AffineVariable
from pyopt.ir import (
    AffineDim,
    AffineExpr,
    AffineMap,
    AffineScope,
    AffineSymbol,
    Block,
    IntegerSet,
    MemRefType,
    Op,
    Region,
    SymbolTables,
    Value,
    constant_int,
    index,
    is_effect_free,
)
from pyopt.ir.interfaces.slices import DimOp
from pyopt.syntax.parse_affine import parse_affine_expr

if TYPE_CHECKING:
    from pyopt.syntax import Parser, Printer
    from pyopt.syntax.parser import OperandRef


class Applied(NamedTuple):
    """A map with the values of its dimensions, then those of its symbols."""

    map: AffineMap
    operands: Sequence[Value] = ()

    @property
    def constant(self) -> int | None:
        """The value of a map that is one number."""
        return self.map.results[0].constant if len(self.map.results) == 1 else None

    def operand(self, leaf: AffineVariable) -> Value:
        return self.operands[leaf.position + self.map.dims * leaf.is_symbolic]


class AffineLoop(Op):
    """The induction variables of such a loop are valid dimensions."""

    def is_induction_variable(self, arg: Value) -> bool:
        return True


class IndexArithmetic(Op):
    """Its results are valid dimensions if all its operands are."""


class Role(IntEnum):
    """What a value may be in a map. A symbol may also be a dimension."""

    NONE = 0
    DIMENSION = 1
    SYMBOL = 2


class Roles:
    """Finds the roles of values, and remembers them; valid while the IR does not change.

    With a `depth`, a value that is computed through a longer chain than that has no role.
    """

    def __init__(self, depth: int | None = None) -> None:
        self._depth = depth
        self._scopes: dict[Block, Region | None] = {}
        self._top_levels: dict[Region | None, set[Region | None]] = {None: set()}
        self._roles: dict[Region | None, dict[Value, Role]] = {}

    def scope(self, block: Block | None) -> Region | None:
        """The region of the nearest affine scope around a block."""
        path = []
        while block is not None and block not in self._scopes:
            path.append(block)
            owner = block.parent_op
            if owner is None or isinstance(owner, AffineScope):
                self._scopes[block] = block.parent if owner else None
            else:
                block = owner.parent
        found = None if block is None else self._scopes[block]
        self._scopes.update(dict.fromkeys(path, found))
        return found

    def _top_level(self, scope: Region | None) -> set[Region | None]:
        """The regions whose values do not change within `scope`."""
        if scope not in self._top_levels:
            regions = self._top_levels[scope] = {scope}
            owner = scope.parent if scope else None
            while owner is not None and owner.parent is not None and not owner.is_isolated:
                regions.add(owner.parent.parent)
                owner = owner.parent_op
        return self._top_levels[scope]

    def of(self, value: Value, block: Block | None) -> Role:
        """The role that `value` may have for an op in `block`."""
        if value.block is block and (value.op is None or isinstance(block.parent_op, AffineScope)):
            return _role(value, {block.parent} if isinstance(block.parent_op, AffineScope) else set(), [])
        scope = self.scope(block)
        known, top_level = self._roles.setdefault(scope, {}), self._top_level(scope)
        path = [value]
        while path:
            current = path[-1]
            # In a graph region the search may come back to where it began.
            known.setdefault(current, Role.NONE)
            inputs = _deciding_values(current, top_level)
            waiting = next((each for each in inputs if each not in known), None)
            if waiting is None:
                known[path.pop()] = _role(current, top_level, [known[each] for each in inputs])
            elif len(path) == self._depth:
                return Role.NONE
            else:
                path.append(waiting)
        return known[value]


def _is_pure(op: Op) -> bool:
    """As upstream has it, where an affine division by a value counts as harmless."""
    return is_effect_free(op) and (op.can_speculate() or (op.dialect == "affine" and not op.regions))


def _deciding_values(value: Value, top_level: set[Region | None]) -> Sequence[Value]:
    op = value.op
    if op is None or value.type is not index or value.block.parent in top_level:
        return ()
    if isinstance(op, DimOp):
        return _size_operands(op) or ()
    return op.operands if _is_pure(op) else ()


def _role(value: Value, top_level: set[Region | None], inputs: list[Role]) -> Role:
    op = value.op
    if value.type is not index:
        return Role.NONE
    if value.block.parent in top_level:
        return Role.SYMBOL
    if op is None:
        loop = value.block.parent_op
        return Role.DIMENSION if isinstance(loop, AffineLoop) and loop.is_induction_variable(value) else Role.NONE
    weakest = min(inputs, default=Role.SYMBOL)
    if isinstance(op, IndexArithmetic):
        return weakest
    traced = _size_operands(op) is not None if isinstance(op, DimOp) else _is_pure(op)
    return Role.SYMBOL if traced and weakest is Role.SYMBOL else Role.NONE


def _size_operands(dim: DimOp) -> list[Value] | None:
    """The values that the size read by a `dim` op depends on within its scope; None if they cannot be found."""
    shaped, position = dim.operands[0], constant_int(dim.operands[1])
    if isinstance(shaped.block.parent_op, AffineScope):
        return []
    seen = set()  # in an unreachable block, casts may form a cycle
    while shaped.op and shaped.op.name == "memref.cast" and isinstance(shaped.type, MemRefType) and shaped not in seen:
        seen.add(shaped)
        shaped = shaped.op.operands[0]
    source, type = shaped.op, shaped.type
    if source is None or position is None or not isinstance(type, MemRefType) or not 0 <= position < type.rank:
        return None
    # Which of the op's operand fields holds the dynamic sizes.
    field = {"memref.alloc": 0, "memref.view": 2, "memref.subview": 2}.get(source.name)
    if field is None:
        return None
    if type.shape[position] is not None:
        return []
    return source.spec.entries(source, source.spec.operands[field])[type.dynamic_dims.index(position) :][:1]


# One search for each run of the verifier, so that a long chain of values is followed only once.
_verifier_roles: WeakKeyDictionary[SymbolTables, Roles] = WeakKeyDictionary()


def verified_roles(op: Op, values: Sequence[Value], run: SymbolTables) -> list[Role]:
    roles = _verifier_roles.get(run) or _verifier_roles.setdefault(run, Roles())
    return [roles.of(value, op.parent) for value in values]


def verify_roles(op: Op, values: Sequence[Value], dims: int, run: SymbolTables) -> None:
    """The first `dims` values must be valid dimensions, and the others valid symbols."""
    roles = verified_roles(op, values, run)
    op.check(Role.NONE not in roles[:dims], "operand cannot be used as a dimension id")
    op.check(all(role is Role.SYMBOL for role in roles[dims:]), "operand cannot be used as a symbol")


def parse_inputs(p: Parser, structure: AffineMap | IntegerSet, strict: bool = True) -> list[Value]:
    """`(%dims)[%symbols]`; if `strict`, as many of each as the map or set has."""
    start, dims = p.pos, p.parse_operands("()")
    symbols = p.parse_operands("[]") if p.token == "[" else []
    if strict and (len(dims), len(symbols)) != (structure.dims, structure.symbols):
        kind = "affine map" if isinstance(structure, AffineMap) else "integer set"
        part = "dim" if len(dims) != structure.dims else "symbol"
        raise p.error(f"{part} operand count and {kind} {part} count must match", start)
    return p.resolve_all([*dims, *symbols], index)


def inputs_text(p: Printer, structure: AffineMap | IntegerSet, operands: Sequence[Value]) -> str:
    """`#map(%dims)[%symbols]`"""
    symbols = f"[{p.values(operands[structure.dims :])}]" if structure.symbols else ""
    return f"{p.attr(structure)}({p.values(operands[: structure.dims])}){symbols}"


class InlineMap:
    """Reads expressions that name their operands, such as `%i + symbol(%n)`."""

    def __init__(self, p: Parser) -> None:
        self._p = p
        self._leaves: dict[str, AffineExpr] = {}
        self._dims: list[OperandRef] = []
        self._symbols: list[OperandRef] = []

    def expression(self) -> AffineExpr:
        return parse_affine_expr(self._p, self._leaf)

    def _leaf(self) -> AffineExpr:
        p = self._p
        is_symbol = p.accept("symbol")
        if is_symbol:
            p.expect("(")
        operand = p.parse_operand()
        if is_symbol:
            p.expect(")")
        name = p.operand_name(operand)
        if name not in self._leaves:
            self._leaves[name] = AffineSymbol(len(self._symbols)) if is_symbol else AffineDim(len(self._dims))
            (self._symbols if is_symbol else self._dims).append(operand)
        return self._leaves[name]

    def applied(self, results: Sequence[AffineExpr]) -> Applied:
        operands = self._p.resolve_all([*self._dims, *self._symbols], index)
        return Applied(AffineMap.of(len(self._dims), results, len(self._symbols)), operands)


def parse_inline_map(p: Parser, brackets: str = "[]") -> Applied:
    reader = InlineMap(p)
    return reader.applied(p.parse_list(brackets[0], brackets[1], reader.expression))


def inline_texts(p: Printer, applied: Applied) -> list[str]:
    """Each result, with operands in place of the dimensions and symbols."""

    def name(leaf: AffineVariable) -> str:
        text = p.value(applied.operand(leaf))
        return f"symbol({text})" if leaf.is_symbolic else text

    return [expr.format(name) for expr in applied.map.results]
