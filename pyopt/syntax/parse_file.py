"""Reads a whole file: alias definitions, ops and the resources at its end."""

from __future__ import annotations

from pyopt.diagnostics import MAX_NESTING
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


def parse_source(source: Source, allow_unregistered: bool = False, keep_names: bool = False) -> Op:
    """The file's module, not yet verified. Ops that are not in one are put in one."""
    p = Parser(source, allow_unregistered, keep_names)
    if source.bytecode is not None:
        raise p.error("this is MLIR bytecode, and pyopt reads text; convert it with `mlir-opt FILE -o FILE.mlir`")
    top = Block()
    external: dict[str, dict[str, str]] = {}
    expansions: dict[Attribute, tuple[int, int]] = {}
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
    module = registry.builtin_op(TopLevel)
    if top.first is top.last and isinstance(top.first, module):
        root = top.first.detach()
    else:
        root = module.create(regions=[Region([top])], loc=FileLoc(source.name, 0, 0))
    if external and isinstance(root, SymbolTable):
        root.external_resources = external
    for upgrade in registry.legacy_upgrades:
        upgrade(root)
    return root


def _parse_alias(p: Parser, expansions: dict[Attribute, tuple[int, int]]) -> None:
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
    depth, size = _expansion(value, expansions)
    if depth > MAX_NESTING:
        raise p.error(f"the alias is nested more than {MAX_NESTING} deep", at)
    if size > _LARGEST_EXPANSION:
        raise p.error(f"the alias stands for more than {_LARGEST_EXPANSION} attributes and types", at)
    p.define_alias(name, value)


def _expansion(attr: Attribute, known: dict[Attribute, tuple[int, int]]) -> tuple[int, int]:
    """How deep it is, and how many parts it has, once the aliases in it are written out."""
    if attr not in known:
        inner = [_expansion(child, known) for child in attr.children]
        known[attr] = 1 + max([depth for depth, _ in inner], default=0), 1 + sum([size for _, size in inner])
    return known[attr]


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
