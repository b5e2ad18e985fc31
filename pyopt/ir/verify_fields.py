"""Checks an op against the fields that it declares."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.attributes import DenseArrayAttr
from pyopt.ir.builtin.types import i32
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import DYNAMIC, Field, ValueField
from pyopt.ir.declaration.spec import SEGMENT_SIZES
from pyopt.ir.interfaces.control import types_text


def verify_signature(op: Op) -> None:
    """Attributes, and the number and types of operands and results."""
    spec = op.spec
    for key, field in spec.attributes.items():
        attr = op.attrs.get(key)
        if attr is None:
            if field.is_required:
                raise op.error(f"requires attribute '{key}'")
        elif not field.kind.accepts(attr):
            raise op.error(f"attribute '{key}' failed to satisfy constraint: {field.kind.description}")
    if spec.is_segmented:
        _verify_segments(op)
    else:
        _verify_count(op, "operand", spec.operands, len(op.operands))
    _verify_count(op, "result", spec.results, len(op.results))
    for mixed in spec.mixed:
        expected = op.attrs[mixed.static.key].expect(DenseArrayAttr).values.count(DYNAMIC)
        op.check(expected == len(spec.entries(op, mixed)), f"expected {expected} dynamic values in '{mixed.name}'")
    fields = (*spec.operands, *spec.results)
    for value_field in fields:
        _verify_constraint(op, value_field)
    for value_field in fields:
        if value_field.derived:
            _verify_derivation(op, value_field)


def verify_regions_and_successors(op: Op) -> None:
    spec = op.spec
    _verify_count(op, "region", spec.regions, len(op.regions))
    _verify_count(op, "successor", spec.groups["successors"], len(op.successors))
    for field in spec.regions:
        for region in spec.entries(op, field):
            blocks = len(region.blocks)
            if field.blocks != "any" and (blocks > 1 or (blocks == 0 and field.blocks == "one")):
                wanted = "1 block" if field.blocks == "one" else "0 or 1 blocks"
                raise op.error(f"expects region #{op.regions.index(region)} ('{field.name}') to have {wanted}")
            for block in region.blocks if field.terminator else ():
                op.check(block.last, "expects a non-empty block")
                if block.last.name != field.terminator and not block.last.successors:
                    raise op.error(f"expects regions to end with '{field.terminator}', found '{block.last.name}'")


def _verify_count(op: Op, what: str, fields: Sequence[Field], found: int) -> None:
    if found == len(fields):
        return
    arities = [field.arity for field in fields]
    least = arities.count("one")
    if "many" in arities:
        if found < least:
            raise op.error(f"expected {least} or more {what}s, but found {found}")
    elif not least <= found <= len(fields):
        wanted = str(least) if least == len(fields) else f"{least} or {len(fields)}"
        raise op.error(f"expected {wanted} {what}{'' if wanted == '1' else 's'}, but found {found}")


def _verify_segments(op: Op) -> None:
    sizes, fields = op.attrs.get(SEGMENT_SIZES), op.spec.operands
    if not isinstance(sizes, DenseArrayAttr) or sizes.element is not i32 or len(sizes.values) != len(fields):
        raise op.error(f"requires '{SEGMENT_SIZES}', a dense i32 array of {len(fields)} elements")
    op.check(min(sizes.values) >= 0, f"'{SEGMENT_SIZES}' attribute cannot have negative elements")
    if sum(sizes.values) != len(op.operands):
        raise op.error(
            f"operand count ({len(op.operands)}) does not match with the total size ({sum(sizes.values)}) "
            f"specified in attribute '{SEGMENT_SIZES}'"
        )
    for field, size in zip(fields, sizes.values, strict=True):
        _verify_count(op, f"'{field.name}' operand", [field], size)


def _verify_constraint(op: Op, field: ValueField) -> None:
    if field.exact is None and field.constraint is None:
        return
    start, stop = op.spec.span(op, field)
    for at, value in enumerate(getattr(op, field.group)[start:stop], start):
        if not (field.constraint.accepts(value.type) if field.constraint else value.type is field.exact):
            wanted = field.constraint.description if field.constraint else field.exact
            variadic = "variadic of " if field.arity == "many" else ""
            raise op.error(f"{field.group[:-1]} #{at} must be {variadic}{wanted}, but got '{value.type}'")


def _verify_derivation(op: Op, field: ValueField) -> None:
    actual = [value.type for value in op.spec.entries(op, field)]
    if not actual and field.arity == "optional":
        return
    derived = op.spec.derive(op, field)
    expected = [derived] * len(actual) if isinstance(derived, Type) else list(derived or ())
    if actual != expected:
        assert field.derived is not None
        sources = " and ".join(f"'{name}'" for name in field.derived.sources)
        raise op.error(
            f"requires '{field.name}' to have the type {types_text(expected)} that follows from {sources}, "
            f"but it has {types_text(actual)}"
        )
