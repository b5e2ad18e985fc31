"""Writes globals and functions, and the callers through which Python reaches a function."""

from __future__ import annotations

from pyopt.dialects import llvm
from pyopt.dialects.llvm.export.constants import as_dense, attribute_text, bytes_text, initializer_text, leaves
from pyopt.dialects.llvm.export.instructions import hints_text
from pyopt.dialects.llvm.export.names import Names, convention_text
from pyopt.dialects.llvm.export.writer import BodyWriter, export, unwritable
from pyopt.integers import ceil_div
from pyopt.ir import ArrayAttr, Attribute, DenseAttr, IRError, NumberType, Op, StringAttr, Symbol, Type, VectorType, i1
from pyopt.ir.builtin.attributes import quote
from pyopt.ir.builtin.elements import number_part
from pyopt.pipeline.lowering import FINALIZER, Build, Caller

# A global of more numbers than the first is written as bytes, and one of more bytes than the second is held back.
_MOST_LISTED, _MOST_WRITTEN = 64, 4096
# Leaving one of these out would change what the code does.
_UNSUPPORTED = ("personality", "garbageCollector", "comdat")
# With those that start with "no", the attributes of a function that are LLVM's own words.
_KEYWORDS = {
    *("alignstack", "alwaysinline", "cold", "convergent", "hot", "inlinehint", "minsize", "mustprogress", "naked"),
    *("optnone", "optsize", "returns_twice", "speculatable", "ssp", "sspreq", "sspstrong", "strictfp", "uwtable"),
    "willreturn",
}


def _linkage_text(op: llvm.Linked, linkage: str, is_local: bool) -> str:
    is_visible = linkage not in ("private", "internal")
    words = [linkage, "dso_local" * (is_visible and (op.dso_local or is_local)), op.link_visibility * is_visible]
    return "".join([f"{word} " for word in words if word not in ("", "external", "default")])


def _placement(op: llvm.Linked, alignment: int | None) -> list[str]:
    return [f"section {quote(op.section or '')}"] * bool(op.section) + [f"align {alignment}"] * bool(alignment)


def _has_padding(type: Type) -> bool:
    while isinstance(type, llvm.ArrayType):
        type = type.element
    return isinstance(type, VectorType)


def _as_bytes(value: Attribute | None, type: Type) -> bytes | None:
    """The memory of a large global, where the attribute's bytes are just that."""
    if not isinstance(value, DenseAttr) or _has_padding(type) or len(found := leaves(type)) != 1:
        return None
    ((leaf, count),), part = found.items(), number_part(value.type.element)
    is_same = isinstance(leaf, NumberType) and leaf.width == part.width and leaf.width in (1, 8, 16, 32, 64, 128)
    size = count * ceil_div(part.width, 8)
    if not is_same or count <= _MOST_LISTED or (value.is_splat and not any(value.data)):
        return None
    data = value.data * (size // len(value.data)) if value.is_splat else value.data
    return data if len(data) == size else None


def _global_text(names: Names, op: llvm.Global, build: Build | None) -> str:
    value, alignment, is_held = op.value and as_dense(op.value), op.alignment, False
    if (data := _as_bytes(value, op.type)) is not None:
        alignment = max(alignment or 0, 16)
        if build and build.hold and len(data) > _MOST_WRITTEN:
            mark, is_held = build.hold(data), True
            head, rest = f"[{len(mark)} x i8]", f"[{len(data) - len(mark)} x i8]"
            contents = f"<{{ {head}, {rest} }}> <{{ {head} {bytes_text(mark)}, {rest} zeroinitializer }}>"
        else:
            contents = f"[{len(data)} x i8] {bytes_text(data)}"
    elif op.initializer.blocks:
        contents = f"{names.type(op.type)} {initializer_text(names, op.initializer.block)}"
    elif value is not None:
        contents = f"{names.type(op.type)} {attribute_text(names, value, op.type)}"
    else:
        contents = names.type(op.type) + " undef" * (op.linkage not in ("external", "extern_weak"))
    is_declared = value is None and not op.initializer.blocks and op.linkage == "external"
    words = [
        "thread_local" * op.thread_local,
        op.unnamed_address * (op.unnamed_address != "none"),
        f"addrspace({op.space})" * bool(op.space),
        # This keeps the optimizer from reading the bytes that stand in for those held back.
        "externally_initialized" * (op.externally_initialized or is_held),
        "constant" if op.constant else "global",
        contents,
    ]
    head = f"{names.symbol(op.sym_name)} = {'external ' * is_declared}{_linkage_text(op, op.linkage, False)}"
    return ", ".join([head + " ".join(filter(None, words)), *_placement(op, alignment)])


def _passed_through(entry: Attribute) -> str:
    parts = entry.elements if isinstance(entry, ArrayAttr) else [entry]
    if not 1 <= len(parts) <= 2 or not all(isinstance(each, StringAttr) for each in parts):
        raise IRError("expects each 'passthrough' entry to be a string or a pair of them")
    key, *values = [each.expect(StringAttr).value for each in parts]
    if key.replace("_", "").isalpha() and (key in _KEYWORDS or key.startswith(("no", "sanitize_"))):
        return f" {key}" + "".join([f"({each})" for each in values])
    return f" {'='.join(map(quote, [key, *values]))}"


def _function_text(names: Names, op: llvm.Func, build: Build | None) -> str:
    signature, is_built = op.signature, build is not None and not op.is_declaration
    body = None if op.is_declaration else BodyWriter(names, op.body)
    parameters = [
        f"{names.type(type)} {names.attributes(op.arg_attrs[at] if op.arg_attrs else None)}"
        f"{body.value(op.body.args[at]) if body else ''}".rstrip()
        for at, type in enumerate(signature.inputs)
    ]
    result = names.attributes(op.res_attrs[0] if op.res_attrs else None)
    if is_built and signature.result is i1 and "ext " not in result:
        result += "zeroext "  # as C reads a bool
    linkage = _linkage_text(op, "internal" if op.sym_name in names.renamed else op.linkage, is_built)
    text = f"{'define' if body else 'declare'} {linkage}{convention_text(op.convention)}{result}"
    text += f"{names.type(signature.result)} {names.symbol(op.sym_name)}"
    text += f"({', '.join(parameters + ['...'] * signature.is_variadic)})"
    text += f" {op.unnamed_address}" * (op.unnamed_address != "none") + hints_text(op) + " nobuiltin" * is_built
    text += "".join(map(_passed_through, op.passthrough or ()))
    text = " ".join([text, *_placement(op, op.alignment)])
    return "\n".join([f"{text} {{", *body.lines(), "}"]) if body else text


def _caller_text(names: Names, function: llvm.Func, caller: Caller) -> str:
    signature = function.signature
    function.check(len(signature.inputs) == len(caller.reads), "does not take its arguments in the usual way")
    lines, arguments = [f"define void {names.symbol(caller.name)}(ptr %frame) {{"], []
    for at, (type, offset) in enumerate(zip(map(names.type, signature.inputs), caller.reads, strict=True)):
        lines.append(f"%from{at} = getelementptr i8, ptr %frame, i64 {offset}")
        lines.append(f"%argument{at} = load {type}, ptr %from{at}, align 1")
        arguments.append(f"{type} %argument{at}")
    target = f"{convention_text(function.convention)}{names.type(signature)} {names.symbol(function.sym_name)}"
    lines.append(f"{'%results = ' * bool(caller.writes)}call {target}({', '.join(arguments)})")
    for at, offset in enumerate(caller.writes):
        value = f"{names.type(signature.result)} %results"
        if len(caller.writes) > 1:
            lines.append(f"%result{at} = extractvalue {value}, {at}")
            value = f"{names.type(llvm.member_type(signature.result, [at]))} %result{at}"
        lines += [f"%to{at} = getelementptr i8, ptr %frame, i64 {offset}", f"store {value}, ptr %to{at}, align 1"]
    return "\n  ".join([*lines, "ret void\n}"])


def _local_names(functions: dict[str, llvm.Func], build: Build | None) -> dict[str, str]:
    """A function that nothing outside calls must not be taken for the C library's of the same name."""
    return {
        name: f"{name}.local"
        for name, function in functions.items()
        if build and not function.is_declaration and (build.callers or function.visibility != "public")
    }


def _finalizers_text(names: Names, build: Build | None) -> list[str]:
    """The system's loader calls them for a library, and Python for the code that it has callers for."""
    symbols = [*map(names.symbol, sorted(names.finalizers))]
    if build and build.callers:
        calls = "".join([f"  call void {each}()\n" for each in symbols])
        return [f"define void @{FINALIZER}() {{\n{calls}  ret void\n}}"]
    entries = ", ".join([f"{{ i32, ptr, ptr }} {{ i32 65535, ptr {each}, ptr null }}" for each in symbols])
    return [f"@llvm.global_dtors = appending global [{len(symbols)} x {{ i32, ptr, ptr }}] [{entries}]"] * bool(symbols)


def _target_lines(module: Op) -> list[str]:
    found = {"datalayout": module.attrs.get("llvm.data_layout"), "triple": module.attrs.get("llvm.target_triple")}
    return [f"target {key} = {quote(attr.value)}" for key, attr in found.items() if isinstance(attr, StringAttr)]


def module_text(module: Op, build: Build | None = None) -> str:
    """With a `build`, for pyopt's own compiler."""
    functions = {op.sym_name: op for op in module.child_ops if isinstance(op, llvm.Func)}
    names, variables, bodies = Names(_local_names(functions, build)), [], []
    for op in module.child_ops:
        try:
            if unsupported := [key for key in _UNSUPPORTED if key in op.attrs]:
                raise IRError(f"has the attribute '{unsupported[0]}', which cannot be written as LLVM IR")
            if isinstance(op, llvm.Global):
                variables.append(_global_text(names, op, build))
            elif isinstance(op, llvm.Func):
                bodies.append(_function_text(names, op, build))
            elif not (isinstance(op, Symbol) and export.get(type(op))):
                raise unwritable(op)
        except IRError as error:
            raise error.locate(op.loc, f"'{op.name}' op ") from None
    bodies += [_caller_text(names, functions[each.function], each) for each in (build.callers if build else ())]
    bodies += [*names.definitions, *_finalizers_text(names, build)]
    taken = functions.keys() - names.renamed.keys()
    declarations = [text for name, text in names.declarations.items() if name not in taken]
    groups = [[build.target] if build else _target_lines(module), names.structs, variables]
    groups += [*([body] for body in bodies), declarations, names.metadata]
    return "\n\n".join(["\n".join(group) for group in groups if group]) + "\n"
