"""What a conversion rule works with: the new types, the values that have them, and blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pyopt.ir import (
    ArrayAttr,
    Attribute,
    Block,
    Branch,
    Builder,
    FunctionLike,
    FunctionType,
    IRError,
    Op,
    Region,
    Type,
    Value,
    registry,
)
from pyopt.ir.interfaces.traits import ConversionCast
from pyopt.rewrite.rewriter import Rewriter


class TypeConverter:
    """Applies `rule`, also inside shaped and function types.

    It returns None for a type that it leaves alone, and a list for one whose values become several, or none.
    """

    def __init__(self, rule: Callable[[Type], Type | Sequence[Type] | None] = lambda type: None) -> None:
        self._rule = rule
        self._parts: dict[Type, tuple[Type, ...]] = {}

    def parts(self, type: Type) -> tuple[Type, ...]:
        """The types of the values that stand for one of this type."""
        if type not in self._parts:
            found = self._rule(type)
            if found is None and isinstance(type, FunctionType):
                found = FunctionType(self.flat(type.inputs), self.flat(type.results))
            elif found is None:
                found = type.map_children(self.attribute)
            self._parts[type] = (found,) if isinstance(found, Type) else tuple(found)
        return self._parts[type]

    def flat(self, types: Iterable[Type]) -> tuple[Type, ...]:
        return tuple([part for type in types for part in self.parts(type)])

    def __call__(self, type: Type) -> Type:
        """For a place that holds only one type."""
        parts = self.parts(type)
        if len(parts) != 1:
            raise IRError(f"'{type}' becomes {len(parts)} values, where there is room for exactly one")
        return parts[0]

    def attribute(self, attr: Attribute) -> Attribute:
        """The attribute with the types in it converted."""
        return self(attr) if isinstance(attr, Type) else attr.map_children(self.attribute)

    def changes(self, values: Iterable[Value]) -> bool:
        return any(self.parts(value.type) != (value.type,) for value in values)


class Converter(Rewriter):
    """The rewriter of a conversion. A rule's op still has its old operands: `converted` gives the new ones."""

    def __init__(self, types: TypeConverter) -> None:
        super().__init__()
        self.types = types
        self.casts: list[Op] = []
        self.created: list[Op] = []
        # Those whose arguments the driver has yet to convert.
        self.new_blocks: list[Block] = []
        self._cast = registry.builtin_op(ConversionCast)

    def inserted(self, op: Op) -> None:
        self.created.append(op)

    # Values.

    def _new_cast(self, place: Builder, values: Sequence[Value], types: Sequence[Type]) -> Sequence[Value]:
        self.casts.append(place.insert(self._cast.create(values, types)))
        return self.casts[-1].results

    def _cast_to(self, value: Value, types: Sequence[Type]) -> Sequence[Value]:
        sources: Sequence[Value] = [value]
        while [source.type for source in sources] != [*types]:
            cast = sources[0].op if len(sources) == 1 else None
            if not isinstance(cast, self._cast) or len(cast.results) != 1:
                return self._new_cast(Builder(self.loc).after(value), [value], types) if types else ()
            sources = cast.operands
        return sources

    def cast(self, value: Value, type: Type) -> Value[Any]:
        """`value` as another type: what it was cast from, or else a new cast, just where it is defined."""
        return value if value.type is type else self._cast_to(value, [type])[0]

    def converted(self, value: Value) -> Value[Any]:
        return self.cast(value, self.types(value.type))

    def parts(self, value: Value) -> list[Value[Any]]:
        """The values that stand for one, however many."""
        types = self.types.parts(value.type)
        return [self.cast(value, types[0])] if len(types) == 1 else [*self._cast_to(value, types)]

    def all_converted(self, values: Iterable[Value]) -> list[Value]:
        """The parts of each, in one list."""
        return [part for value in values for part in self.parts(value)]

    def joined(self, parts: Sequence[Value], type: Type) -> Value[Any]:
        """The reverse of `parts`: what a rule returns for a result that has become several values."""
        assert self.block is not None
        place = Builder(self.loc).before(self.anchor) if self.anchor else Builder(self.loc).at_end(self.block)
        return self._new_cast(place, parts, [type])[0]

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
            value.replace_uses(self._new_cast(Builder(self.loc).after(value), [value], [old])[0], users.__contains__)

    # Signatures.

    def retype_block(self, block: Block) -> None:
        for arg in reversed(block.args.copy()):
            types = self.types.parts(arg.type)
            if len(types) == 1:
                self.retype_value(arg, types[0])
            else:
                self.expand_argument(arg, types, lambda parts, arg=arg: self.joined(parts, arg.type))  # type: ignore[misc]

    def expand_argument(self, arg: Value, types: Sequence[Type], join: Callable[[list[Value]], Value]) -> None:
        """Replaces a block's argument by several. `join` builds its value from them, at the start of the block."""
        block = arg.block
        parts = [block.add_arg(type, arg.loc, arg.index) for type in types]
        with self.excursion():
            self.at_start(block)
            if arg.users:
                self.replace_uses(arg, join(parts))
        block.erase_args([arg.index])

    def retype(self, op: Op) -> bool:
        """The rule for an op that only passes values along: the same op, on the converted types."""
        self._repeat_signature_attrs(op)
        self._retype_operands(op)
        self._retype_results(op)
        for name, attr in op.attrs.items():
            if isinstance(attr, Type):
                op.attrs[name] = self.types(attr)
        for region in op.regions:
            for block in region.blocks:
                self.retype_block(block)
        return True

    def _repeat_signature_attrs(self, op: Op) -> None:
        """Each part of an argument or result has the attributes of the whole."""
        for name, side in (("arg_attrs", "inputs"), ("res_attrs", "results")):
            if isinstance(dictionaries := op.attrs.get(name), ArrayAttr):
                own = op.operand_types[-len(dictionaries.elements) :] if side == "inputs" else op.result_types
                types = getattr(op.function_type, side) if isinstance(op, FunctionLike) else own
                pairs = zip(dictionaries.elements, types, strict=False)
                op.attrs[name] = ArrayAttr(tuple([each for each, type in pairs for _ in self.types.parts(type)]))

    def _retype_operands(self, op: Op) -> None:
        parts = [*map(self.parts, op.operands)]
        several = {operand: each for operand, each in zip(op.operands, parts, strict=True) if len(each) != 1}
        op.set_operands([each[0] if len(each) == 1 else old for old, each in zip(op.operands, parts, strict=True)])
        if not several:
            return

        def expanded(values: Iterable[Value]) -> list[Value]:
            return [part for value in values for part in several.get(value, [value])]

        if isinstance(op, Branch):
            for at in range(len(op.successors)):
                op.set_successor_operands(at, expanded(op.successor_operands(at)))
        for field in op.spec.operands:
            if field.arity == "many" and field not in op.spec.mixed:
                setattr(op, field.name, expanded(getattr(op, field.name)))
        for operand in several.keys() & op.operands:
            self.types(operand.type)  # raises

    def _retype_results(self, op: Op) -> None:
        old = op.results
        if [field.arity for field in op.spec.results] != ["many"] or all(
            len(self.types.parts(each.type)) == 1 for each in old
        ):
            for result in reversed(old):
                self.retype_value(result, self.types(result.type))
            return
        op.set_results(self.types.flat(each.type for each in old))
        remaining = iter(op.results)
        with self.excursion():
            self.after(op)
            for result in old:
                parts = [next(remaining) for _ in self.types.parts(result.type)]
                self.replace_uses(result, parts[0] if len(parts) == 1 else self.joined(parts, result.type))

    def has_old_types(self, op: Op) -> bool:
        in_attributes = any(isinstance(attr, Type) and self.types.parts(attr) != (attr,) for attr in op.attrs.values())
        return in_attributes or self.types.changes([*op.operands, *op.results, *op.block_args])

    # Blocks. The driver converts the arguments of those that are added here, so they may have the old types.

    def split_block(self, types: Sequence[Type] = ()) -> Block:
        """Ends the block at the insertion point, and returns a block with the rest, whose arguments have `types`.

        Building goes on in the first part, which needs a terminator.
        """
        rest = self.block
        assert rest is not None
        self.at_end(rest.split_off_head(self.anchor))
        for type in types:
            rest.add_arg(type, self.loc)
        self.new_blocks.append(rest)
        return rest

    def add_block(self, before: Block, types: Sequence[Type] = ()) -> Block:
        return self.move_blocks(Region([Block(types, self.loc)]), before)

    def move_blocks(self, region: Region, before: Block) -> Block:
        """Takes all the blocks out of a region, and returns what was its entry."""
        target, blocks = before.parent, region.take().blocks
        assert target is not None
        at = target.position(before)
        target.blocks[at:at] = blocks
        for block in blocks:
            block.parent = target
        self.new_blocks += blocks
        return blocks[0]
