"""Fits a module's symbols into machine code's one set of names, which it shares with the C library."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from pyopt.ir import Attribute, IRError, Op, StringAttr, Symbol, SymbolRefAttr, SymbolTable, SymbolTables
from pyopt.ir.interfaces.symbols import symbol_name

_MATH = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs floor fma fmax
    fmin fmod frexp ldexp log log10 log1p log2 modf nearbyint pow rint round roundeven sin sincos sinh sqrt tan tanh
    trunc
"""
_OTHERS = """
    abort aligned_alloc atoi bcmp calloc dprintf free getenv getpid malloc memcmp memcpy memmove memset printf putchar
    puts strlen timespec_get pthread_create pthread_join sched_getaffinity sched_yield sem_init sem_post sem_wait
    memrefCopy printI64 printU64 printF16 printBF16 printF32 printF64 printString printNewline printOpen printClose
    printComma
"""
# The functions that a lowering, or LLVM after it, may come to call.
_C_NAMES = frozenset([*_OTHERS.split(), *(name + suffix for name in _MATH.split() for suffix in ("", "f", "l"))])


def rename_symbols(table: Op, names: Mapping[str, str]) -> None:
    def renamed(attr: Attribute) -> Attribute:
        if isinstance(attr, SymbolRefAttr) and attr.root in names:
            return SymbolRefAttr(names[attr.root], attr.nested)
        return attr.map_children(renamed)

    for symbol in table.child_ops if names else ():
        if (name := symbol_name(symbol) or "") in names:
            symbol.attrs["sym_name"] = StringAttr(names[name])
        for op in () if isinstance(symbol, SymbolTable) else symbol.walk():
            op.attrs.update({key: renamed(attr) for key, attr in op.attrs.items()})


def _unused(name: str, *tables: Mapping[str, Op]) -> str:
    while any(name in each for each in tables):
        name += "_"
    return name


def avoid_c_names(module: Op, may_rename: Callable[[Symbol], bool]) -> dict[str, str]:
    """Renames what is defined under a name of C's, and gives the new names. In `llvm`, such a name is meant as C's."""
    symbols = SymbolTables().symbols_in(module)
    names = {
        name: _unused(name, symbols)
        for name, op in symbols.items()
        if name in _C_NAMES and isinstance(op, Symbol) and op.dialect != "llvm" and not op.is_declaration
        if may_rename(op)
    }
    rename_symbols(module, names)
    return names


def inner_modules(module: Op) -> list[Op]:
    return [op for op in module.child_ops if type(op) is type(module)]


def _is_local(op: Op) -> bool:
    linkage = getattr(op, "linkage", None)
    return isinstance(op, Symbol) and (linkage in ("private", "internal") or op.visibility != "public")


def _is_declared(op: Op) -> bool:
    return isinstance(op, Symbol) and op.is_declaration


def merge_inner_modules(module: Op) -> None:
    """As a linker does: private symbols are kept apart, and a declaration meets the public definition of its name."""
    for inner in inner_modules(module):
        merge_inner_modules(inner)
        inner.detach()
        outer_symbols, inner_symbols = (SymbolTables().symbols_in(each) for each in (module, inner))
        taken = outer_symbols | inner_symbols
        new_names: dict[Op, dict[str, str]] = {module: {}, inner: {}}
        for name in [name for name in inner_symbols if name in outer_symbols]:
            pair = {inner: inner_symbols[name], module: outer_symbols[name]}
            declared = [op for op in pair.values() if _is_declared(op)]
            if owner := next((table for table, op in pair.items() if _is_local(op) and op not in declared), None):
                new_names[owner][name] = _unused(name, taken)
                taken[new_names[owner][name]] = pair[owner]
            elif declared and len({(op.name, op.attrs.get("function_type")) for op in pair.values()}) == 1:
                declared[0].erase()
            else:
                problem = f"@{name} is in two modules, but machine code has one set of names"
                raise IRError(problem, pair[inner].loc).note("here is the other", pair[module].loc)
        for table, names in new_names.items():
            rename_symbols(table, names)
        for op in inner.child_ops:
            module.regions[0].block.insert(op.detach())
