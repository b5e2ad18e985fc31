"""What the generic form and bytecode share: finding an op's class by name, and the attributes that they spell out."""

from __future__ import annotations

from pyopt.diagnostics import IRError, did_you_mean, require
from pyopt.ir import registry
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import DictAttr
from pyopt.ir.core import Op
from pyopt.ir.declaration.spec import SEGMENT_SIZES
from pyopt.ir.unregistered import UnregisteredOp, unregistered_op
from pyopt.ir.verifier import has_valid_types
from pyopt.syntax.attr_parser import unregistered_hint


def generic_class(name: str, allow_unregistered: bool) -> type[Op]:
    require(name, "empty operation name is invalid")
    require("\0" not in name, "null character not allowed in operation name")
    prefix = name.partition(".")[0]
    found, owner = registry.find_op(name), registry.find_dialect(prefix)
    if found is None and owner is not None and not owner.partial:
        problem = f"unregistered operation '{name}' found in dialect ('{owner.name}')"
        raise IRError(f"{problem} that does not allow unknown operations{did_you_mean(name, owner.ops)}")
    if found is None and not allow_unregistered:
        raise IRError(f"operation being parsed with an unregistered dialect: '{name}'; {unregistered_hint(prefix)}")
    return found or unregistered_op(name)


def finish_generic(op: Op, properties: Attribute | None) -> None:
    """For an op that has just been read, with its operands and regions."""
    if isinstance(op, UnregisteredOp):
        op.properties = properties
        return
    if properties is not None:
        if not isinstance(properties, DictAttr):
            raise IRError(f"invalid properties {properties} for op {op.name}: expected a dictionary")
        op.attrs.update({name: value for name, value in properties.entries if name in op.spec.inherent})
    if op.spec.is_segmented and "operand_segment_sizes" in op.attrs:
        op.attrs.setdefault(SEGMENT_SIZES, op.attrs.pop("operand_segment_sizes"))
    op.drop_implied_attrs()


def generic_attrs(op: Op, may_be_invalid: bool = False) -> dict[str, Attribute]:
    """With those that are at their default, and those that the op derives."""
    defaults = {key: field.default for key, field in op.spec.attributes.items() if field.shown and field.default}
    implied = {} if may_be_invalid and not has_valid_types(op) else op.implied_attrs()
    return {**defaults, **implied, **op.attrs}
