"""Checks every invariant of the IR in one walk: declarations, terminators, dominance, isolation and symbols."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from pyopt.diagnostics import IRError
from pyopt.ir import registry
from pyopt.ir.blocks import Block, Region
from pyopt.ir.core import Op
from pyopt.ir.dominance import DominatorTree, is_graph_region
from pyopt.ir.interfaces.symbols import SymbolTables
from pyopt.ir.interfaces.traits import NoTerminator
from pyopt.ir.values import Value
from pyopt.ir.verify_fields import verify_regions_and_successors, verify_signature
from pyopt.memo import cache

Check = Callable[..., None]


class _Checks(NamedTuple):
    on_types: tuple[Check, ...]
    on_op: tuple[Check, ...]
    on_regions: tuple[Check, ...]
    on_symbols: tuple[Check, ...]


@cache
def _checks_of(cls: type[Op]) -> _Checks:
    def methods(name: str) -> list[Check]:
        return [vars(base)[name] for base in reversed(cls.__mro__) if name in vars(base) and base is not Op]

    if not cls.is_registered:
        return _Checks((), (), (), ())
    placement: list[Check] = [_verify_parent] if cls.parents else []
    if cls.is_terminator:
        placement.append(_verify_is_last)
    return _Checks(
        (verify_signature, *methods("verify_types")),
        (*placement, *methods("verify")),
        tuple(methods("verify_regions")),
        tuple(methods("verify_symbol_uses")),
    )


def _verify_parent(op: Op) -> None:
    parent = op.parent_op
    if parent is None or parent.name not in op.parents:
        names = ", ".join(op.parents)
        raise op.error(f"expects parent op {'to be one of ' if len(op.parents) > 1 else ''}'{names}'")


def _verify_is_last(op: Op) -> None:
    if op.next is not None:
        raise op.error("must be the last operation in the parent block")


def verify(root: Op) -> None:
    """Raises IRError at the first op in `root` that is invalid."""
    Verifier().verify(root)


def _passes(op: Op, checks: tuple[Check, ...], *context: object) -> bool:
    try:
        for check in checks:
            check(op, *context)
    except IRError:
        return False
    return True


def has_valid_types(op: Op) -> bool:
    """Whether the op's types and attributes are valid. Its regions and its place do not matter."""
    return _passes(op, _checks_of(type(op)).on_types)


def fits_its_place(op: Op, symbols: SymbolTables) -> bool:
    """Whether an op with valid types passes the checks that look around it."""
    checks = _checks_of(type(op))
    return _passes(op, checks.on_op) and _passes(op, checks.on_symbols, symbols)


def _signature(op: Op) -> tuple[Any, ...]:
    """All that `verify_types` may look at."""
    operands, results = op.operands, op.results
    if len(operands) == 2 and len(results) == 1 and not op.attrs:  # most ops
        return type(op), operands[0].type, operands[1].type, results[0].type
    signature: list[Any] = [type(op), len(operands)]
    for value in operands:
        signature.append(value.type)
    for value in results:
        signature.append(value.type)
    return (*signature, *op.attrs.items()) if op.attrs else tuple(signature)


class Verifier:
    """Remembers the types and attributes that it has found valid, so it is quicker on IR that a pass has changed."""

    def __init__(self) -> None:
        self._symbol_users: list[Op] = []
        # The kinds of op seen to have valid types and attributes, each with the checks that are left to make.
        self._signatures: dict[tuple[Any, ...], _Checks] = {}
        # Those that have none left.
        self._settled: set[tuple[Any, ...]] = set()

    def verify(self, root: Op) -> None:
        is_open = root.parent is not None and not root.is_isolated
        self._symbol_users = []
        self.verify_op(
            root, _signature(root), {value for region in root.regions if is_open for value in region.captured_values()}
        )
        symbols = SymbolTables()
        for op in self._symbol_users:
            for check in _checks_of(type(op)).on_symbols:
                check(op, symbols)

    def verify_op(self, op: Op, signature: tuple[Any, ...], visible: set[Value]) -> None:
        checks = self._signatures.get(signature)
        try:
            if checks is None:
                checks = self._signatures[signature] = self._verify_signature(op)
            if op.is_registered and (op.regions or op.successors or op.spec.regions or op.spec.groups["successors"]):
                verify_regions_and_successors(op)
            elif op.is_registered and not any(checks[1:]):
                self._settled.add(signature)
            if op.successors:
                _verify_successors(op)
            for check in checks.on_op:
                check(op)
            for region in op.regions:
                self._verify_region(region, set() if op.is_isolated else visible)
            for check in checks.on_regions:
                check(op)
        except IRError as error:
            error.locate(op.loc, f"'{op.name}' op ")
            raise
        if checks.on_symbols:
            self._symbol_users.append(op)

    def _verify_signature(self, op: Op) -> _Checks:
        checks = _checks_of(type(op))
        for check in checks.on_types:
            check(op)
        if any("." in name for name in op.attrs):
            return checks._replace(on_op=(*checks.on_op, _verify_dialect_attributes))
        return checks

    def _verify_region(self, region: Region, visible: set[Value]) -> None:
        blocks = region.blocks
        if not blocks:
            return
        if blocks[0].users:
            raise IRError("entry block of region may not have predecessors")
        if len(blocks) == 1:
            early = _defined_in(blocks[0]) if is_graph_region(region) else []
            visible.update(early)
            visible.difference_update(self._verify_block(blocks[0], visible))
            return
        tree = DominatorTree(region)
        defined: dict[Block, list[Value]] = {}
        for block, entering in tree.tour:
            if entering:
                defined[block] = self._verify_block(block, visible)
            else:
                visible.difference_update(defined[block])
        unreachable = [block for block in blocks if block not in defined]
        if unreachable:
            # Everything dominates a block that is never reached.
            everything = [value for block in blocks for value in _defined_in(block)]
            visible.update(everything)
            for block in unreachable:
                self._verify_block(block, visible)
            visible.difference_update(everything)

    def _verify_block(self, block: Block, visible: set[Value]) -> list[Value]:
        """Adds the values that the block defines to `visible`, and returns them."""
        defined = [*block.args]
        visible.update(defined)
        op, settled = block.first, self._settled
        while op is not None:
            if not visible.issuperset(op.operands):
                raise _invisible_operand(op, visible)
            signature = _signature(op)
            if op.regions or op.successors or signature not in settled:
                self.verify_op(op, signature, visible)
            for result in op.results:
                visible.add(result)
                defined.append(result)
            op = op.next
        _verify_terminated(block)
        return defined


def _defined_in(block: Block) -> list[Value]:
    return [*block.args, *(result for op in block.ops for result in op.results)]


def _verify_dialect_attributes(op: Op) -> None:
    for name, value in op.attrs.items():
        owner = registry.find_dialect(name.partition(".")[0]) if "." in name else None
        if owner and owner.verify_attribute:
            owner.verify_attribute(op, name, value)


def _verify_successors(op: Op) -> None:
    if op.next is not None:
        raise IRError("operation with block successors must terminate its parent block", op.loc)
    region = op.parent.parent if op.parent else None
    op.check(all(block.parent is region for block in op.successors), "branching to block of a different region")


def _verify_terminated(block: Block) -> None:
    last, region = block.last, block.parent
    if last is not None and (last.is_terminator or not last.is_registered):
        return
    assert region is not None and region.parent is not None
    owner = region.parent
    if len(region.blocks) == 1 and (isinstance(owner, NoTerminator) or not owner.is_registered):
        return
    if last is None:
        raise IRError("empty block: expect at least a terminator", owner.loc)
    raise IRError(f"block with no terminator, has '{last.name}'", last.loc)


def _invisible_operand(op: Op, visible: set[Value]) -> IRError:
    at, value = next(pair for pair in enumerate(op.operands) if pair[1] not in visible)
    if value.op is not None and value.op.parent is None:
        return op.error(f"operand #{at} is the result of an erased '{value.op.name}'")
    isolated = next((each for each in op.ancestors() if each.is_isolated), None)
    if isolated is not None and not isolated.contains(value):
        error = op.error("using value defined outside the region")
        return error.note("required by region isolation constraints", isolated.loc)
    error = IRError(f"operand #{at} does not dominate this use", op.loc)
    return error.note("operand defined here" if value.op else "operand defined as a block argument", value.loc)
