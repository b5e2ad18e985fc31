"""Lowers illegal ops, and the types that they use, in one walk with no rollback."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from pyopt.diagnostics import IRError
from pyopt.ir import registry
from pyopt.ir.blocks import Block
from pyopt.ir.builder import Builder
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.core import Op
from pyopt.ir.interfaces.control import Branch, RegionBranch
from pyopt.ir.interfaces.functions import CallLike, FunctionLike
from pyopt.ir.interfaces.traits import ConversionCast
from pyopt.ir.values import Value
from pyopt.rewrite.casts import reconcile_casts
from pyopt.rewrite.folding import rewrite_observer, rule_name
from pyopt.rewrite.rewriter import Replacement, Rewriter
from pyopt.rewrite.rule_index import RuleTable

# A rule's new ops may need rules of their own, but only through this many stages.
_MAX_STAGES = 100


class TypeConverter:
    """Applies `rule`, which returns None for a type that it leaves alone, also inside shaped and function types."""

    def __init__(self, rule: Callable[[Type], Type | None] = lambda type: None) -> None:
        self._rule = rule
        self._converted: dict[Attribute, Attribute] = {}

    def __call__(self, type: Type) -> Type:
        return self.attribute(type).expect(Type)

    def attribute(self, attr: Attribute) -> Attribute:
        """The attribute with the types in it converted."""
        if attr not in self._converted:
            whole = self._rule(attr) if isinstance(attr, Type) else None
            self._converted[attr] = whole or attr.map_children(self.attribute)
        return self._converted[attr]

    def changes(self, values: Iterable[Value]) -> bool:
        return any(self.attribute(value.type) is not value.type for value in values)


class Converter(Rewriter):
    """The rewriter of a conversion. A rule's op still has its old operands: `converted` gives the new ones."""

    def __init__(self, types: TypeConverter) -> None:
        super().__init__()
        self.types = types
        self.casts: list[Op] = []
        self.created: list[Op] = []
        self._cast = registry.builtin_op(ConversionCast)

    def cast(self, value: Value, type: Type) -> Value[Any]:
        """`value` as another type: what it was cast from, or else a new cast, just where it is defined."""
        source = value
        while source.type is not type and isinstance(source.op, self._cast) and len(source.op.operands) == 1:
            source = source.op.operands[0]
        if source.type is type:
            return source
        self.casts.append(self._cast.create([value], [type]))
        return Builder(self.loc).after(value)(self.casts[-1])

    def converted(self, value: Value) -> Value[Any]:
        return self.cast(value, self.types(value.type))

    def all_converted(self, values: Iterable[Value]) -> list[Value]:
        return [self.converted(value) for value in values]

    def replace_uses(self, old: Value, new: Value, where: Callable[[Op], bool] | None = None) -> None:
        """Users that are not converted yet see a cast back to the old type."""
        if old.users:
            new.name = new.name or old.name
            super().replace_uses(old, self.cast(new, old.type), where)

    def retype_value(self, value: Value, type: Type) -> None:
        """Changes the type of a result or block argument, with a cast back for its users."""
        old, users = value.type, set(value.users)
        value.type = type
        if old is not type and users:
            self.casts.append(self._cast.create([value], [old]))
            value.replace_uses(Builder(self.loc).after(value)(self.casts[-1]), users.__contains__)

    def retype_block(self, block: Block) -> None:
        for arg in reversed(block.args):
            self.retype_value(arg, self.types(arg.type))

    def retype(self, op: Op) -> bool:
        """The rule for an op that only passes values along: the same op, on the converted types."""
        op.set_operands(self.all_converted(op.operands))
        for result in reversed(op.results):
            self.retype_value(result, self.types(result.type))
        for name, attr in op.attrs.items():
            if isinstance(attr, Type):
                op.attrs[name] = self.types(attr)
        for region in op.regions:
            for block in region.blocks:
                self.retype_block(block)
        return True

    def has_old_types(self, op: Op) -> bool:
        arguments = [arg for region in op.regions for block in region.blocks for arg in block.args]
        in_attributes = any(isinstance(attr, Type) and self.types(attr) is not attr for attr in op.attrs.values())
        return in_attributes or self.types.changes([*op.operands, *op.results, *arguments])

    def inserted(self, op: Op) -> None:
        self.created.append(op)


class Lowerings(RuleTable[[Converter], Replacement | bool | None]):
    """The rules of a conversion: `@lowerings(SomeOp)` adds one.

    A rule gets an illegal op, and a converter placed before it. It returns what replaces the op's results (an empty
    list for none), True if it has dealt with the op itself, or None to decline before changing anything.
    """


def is_structural(op: Op) -> bool:
    """Whether the op only passes values along, so that it means the same on any types."""
    return op.is_terminator or isinstance(op, FunctionLike | CallLike | Branch | RegionBranch) or op.is_type_agnostic


def convert(
    root: Op,
    lowerings: Lowerings,
    is_illegal: Callable[[Op], bool],
    types: TypeConverter | None = None,
    keep_casts: bool = False,
) -> None:
    """Lowers each op in `root` that `is_illegal` or that uses a type which `types` changes.

    One that no rule takes is retyped if it is structural. Otherwise it is an error, as is a cast that is still
    needed at the end; with `keep_casts` both stay, and only the ops that are illegal by name have to go.
    """
    converter = Converter(types or TypeConverter())
    observer = rewrite_observer.get()
    pending = [(op, 0) for op in reversed(root.walk())]
    # An op that a rule only moves into its new op is no further stage.
    original = {op for op, _ in pending}
    while pending:
        op, stage = pending.pop()
        if op.parent is None and op is not root:
            continue
        if isinstance(op, ConversionCast):
            converter.casts.append(op)
            continue
        try:
            illegal = is_illegal(op)
            if not illegal and not (types and converter.has_old_types(op)):
                continue
            rule = _apply_first(lowerings, op, converter) if stage < _MAX_STAGES else None
            if rule is None and not illegal and is_structural(op):
                converter.at(op)
                converter.retype(op)
            elif rule is None and (illegal or not keep_casts):
                raise IRError(
                    f"failed to legalize operation '{op.name}'{' that was explicitly marked illegal' * illegal}", op.loc
                )
        except IRError as error:
            raise error.locate(op.loc, f"failed to legalize operation '{op.name}': ") from None
        if observer and rule:
            observer(rule, op)
        created = {each: None for new in converter.created if new.parent for each in new.walk()}
        pending += [(each, 0 if each in original else stage + 1) for each in reversed(created)]
        converter.created.clear()
    for cast in reconcile_casts(dict.fromkeys(converter.casts)):
        if not keep_casts and converter.types.changes([*cast.operands, *cast.results]):
            raise _live_cast(cast)


def _apply_first(lowerings: Lowerings, op: Op, converter: Converter) -> str | None:
    """The name of the rule that took the op."""
    for rule in lowerings.all_for(type(op)):
        converter.at(op)
        outcome = rule(op, converter)
        if outcome is not None and outcome is not False:
            if outcome is not True:
                converter.replace(op, outcome)
            return rule_name(rule)
    return None


def _live_cast(cast: Op) -> IRError:
    types = f"from ({', '.join(map(str, cast.operand_types))}) to ({', '.join(map(str, cast.result_types))})"
    error = IRError(
        f"failed to legalize unresolved materialization {types} that remained live after conversion", cast.loc
    )
    user = next(user for result in cast.results for user in result.users)
    return error.note(f"see existing live user here: '{user.name}'", user.loc)
