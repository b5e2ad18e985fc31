"""Reads a whole file: alias definitions, ops and the resources at its end."""

from __future__ import annotations

from pyopt.diagnostics import MAX_NESTING, IRError
from pyopt.ir import registry
from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import quote
from pyopt.ir.builtin.blobs import as_blob
from pyopt.ir.builtin.locations import FileLoc
from pyopt.ir.core import Op
from pyopt.ir.interfaces.symbols import SymbolTable
from pyopt.ir.interfaces.traits import TopLevel
from pyopt.syntax.parse_elements import parse_hex_data
from pyopt.syntax.parser import Parser
from pyopt.syntax.source import END, Source

# Aliases that each use the one before twice would otherwise let a few lines fill all memory.
_LARGEST_EXPANSION = 10_000_000


def parse_source(
    source: Source, allow_unregistered: bool = False, keep_names: bool = False, implicit_module: bool = True
) -> Op:
    """The file's module, not yet verified. Ops that are not in one are put in one, if `implicit_module`."""
    p = Parser(source, allow_unregistered, keep_names)
    if source.bytecode is not None:
        raise p.error("expected text, but this is MLIR bytecode")
    top = Block()
    external: dict[str, dict[str, str]] = {}
    expansions = Expansions()
    while p.token != END:
        if p.token == "{-#":
            _parse_metadata(p, external)
        elif p.token[0] in "#!":
            _parse_alias(p, expansions)
        elif p.token[0] == "{":
            raise p.expected("operation name")
        else:
            p.parse_ops(top, stops="#!{\0")
    p.finish()
    return root_of(top, source.name, external, implicit_module)


def root_of(top: Block, file: str, external: dict[str, dict[str, str]], implicit_module: bool) -> Op:
    """The op that stands for a file, from the ops at its top level."""
    module, start = registry.builtin_op(TopLevel), FileLoc(file, 0, 0)
    if top.first is not None and top.first is top.last and (isinstance(top.first, module) or not implicit_module):
        root = top.first.detach()
    elif implicit_module:
        root = module.create(regions=[Region([top])], loc=start)
    else:
        raise IRError(f"source must contain a single top-level operation, found: {len(top.ops)}", start)
    if external and isinstance(root, SymbolTable):
        root.external_resources = external
    for upgrade in registry.legacy_upgrades:
        upgrade(root)
    return root


def _parse_alias(p: Parser, expansions: Expansions) -> None:
    name = p.token
    what = "type" if name[0] == "!" else "attribute"
    if name in p.aliases:
        raise p.error(f"redefinition of {what} alias id '{name[1:]}'")
    if "." in name or len(name) < 2:
        raise p.error(
            f"{what} names with a '.' are reserved for dialect-defined names"
            if "." in name
            else "expected an alias name"
        )
    at = p.pos
    p.expect(name, "=")
    value = p.parse_type() if what == "type" else p.parse_attribute()
    try:
        expansions.check(value, "alias")
    except IRError as error:
        raise error.locate(p.location(at)) from None
    p.define_alias(name, value)


class Expansions(dict[Attribute, tuple[int, int]]):
    """How deep each attribute is, and how many parts it has, once what it shares is written out."""

    def __missing__(self, attr: Attribute) -> tuple[int, int]:
        inner = [self[child] for child in attr.children]
        self[attr] = 1 + max([depth for depth, _ in inner], default=0), 1 + sum([size for _, size in inner])
        return self[attr]

    def check(self, attr: Attribute, what: str) -> None:
        depth, size = self[attr]
        if depth > MAX_NESTING:
            raise IRError(f"the {what} is nested more than {MAX_NESTING} deep")
        if size > _LARGEST_EXPANSION:
            raise IRError(f"the {what} stands for more than {_LARGEST_EXPANSION} attributes and types")


def _parse_metadata(p: Parser, external: dict[str, dict[str, str]]) -> None:
    def key() -> str:
        name = p.parse_name()
        p.expect(":")
        return name

    def blob() -> None:
        resource, data = p.resource(key()), parse_hex_data(p)
        alignment = int.from_bytes(data[:4], "little")
        if len(data) < 4 or alignment & (alignment - 1):
            raise p.error("expected the blob to start with its alignment, a power of two in 4 bytes", p.pos - 1)
        resource.blob, resource.alignment = as_blob(data).after(4), alignment

    def dialect_group() -> None:
        if key() != "builtin":
            raise p.error("only the builtin dialect has resources", p.pos - 2)
        p.parse_list("{", "}", blob)

    def external_entry() -> tuple[str, str]:
        return key(), p.parse_keyword() if p.token in ("true", "false") else quote(p.parse_string())

    def external_group() -> None:
        external.setdefault(key(), {}).update(p.parse_list("{", "}", external_entry))

    def section() -> None:
        groups = {"dialect_resources": dialect_group, "external_resources": external_group}
        group = groups[p.parse_choice(groups)]
        p.expect(":")
        p.parse_list("{", "}", group)

    p.parse_list("{-#", "#-}", section)
