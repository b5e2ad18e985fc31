"""What MLIR's runner libraries provide, as LLVM IR that is linked into the program. It needs only the C library."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pyopt.execute.runtime import PRINTED_RANKS, TOLERANCES
from pyopt.memo import cache
from pyopt.pipeline.lowering import C_INTERFACE_PREFIX


def _function(name: str, parameters: str, body: str, result: str = "void", linkage: str = "linkonce") -> dict[str, str]:
    return {name: f"define {linkage} hidden {result} @{name}({parameters}) {{\n{body}\n}}"}


def _plain(name: str, parameters: str, body: str, result: str = "void") -> dict[str, str]:
    """A function of scalars, whose C interface is the same."""
    return _function(name, parameters, body, result) | _function(C_INTERFACE_PREFIX + name, parameters, body, result)


_FORMATS = {
    "signed": "%lld",
    "unsigned": "%llu",
    "float": "%g",
    "complex": "(%g,%g)",
    "string": "%s",
    "Newline": "\n",
    "Open": "( ",
    "Close": " )",
    "Comma": ", ",
    "flops": "%lf GFLOPS\n",
    "unranked": "Unranked ",
    "head": "Memref base@ = 0x0 rank = %lld offset = %lld sizes = [",
    "strides": "] strides = [",
    "data": " data = \n",
    "left": "[",
    "right": "]",
    "item": ",%*s",
    "row": ", \n%*s",
    "empty": "",
}


def _printf(format: str, *arguments: str) -> str:
    return f"call i32 (ptr, ...) @printf({', '.join([f'ptr @pyopt.{format}', *arguments])})\n"


def _loop(count: str, body: str) -> str:
    """Runs `body` for each `%at`, and goes on in `%done`."""
    return f"""
        br label %start
        start: br label %test
        test:
        %at = phi i64 [0, %start], [%after, %latch]
        %more = icmp slt i64 %at, {count}
        br i1 %more, label %body, label %done
        body: {body}
        br label %latch
        latch:
        %after = add i64 %at, 1
        br label %test
        done:
    """


def _unpacked(descriptor: str) -> str:
    """For `%rank` and the descriptor `%x`: `%x.first` (the first element, of `%size` bytes), `%x.sizes` and so on."""
    return """
        %X.pointer = getelementptr i64, ptr %X, i64 1
        %X.place = getelementptr i64, ptr %X, i64 2
        %X.sizes = getelementptr i64, ptr %X, i64 3
        %X.strides = getelementptr i64, ptr %X.sizes, i64 %rank
        %X.aligned = load ptr, ptr %X.pointer
        %X.offset = load i64, ptr %X.place
        %X.bytes = mul i64 %X.offset, %size
        %X.first = getelementptr i8, ptr %X.aligned, i64 %X.bytes
    """.replace("X", descriptor)


def _unranked(name: str) -> str:
    """`%x`, the descriptor in the unranked one at `%x.unranked`."""
    return f"%{name}.field = getelementptr i64, ptr %{name}.unranked, i64 1\n%{name} = load ptr, ptr %{name}.field\n"


def _ranked(name: str, rank: str) -> str:
    """The same, and its rank."""
    return f"{rank} = load i64, ptr %{name}.unranked\n{_unranked(name)}"


def _row(name: str) -> str:
    """From `%x` and `%x.strides`, `%x.row` and `%x.inner`: the same for the part `%at` of the first dimension."""
    return """
        %X.stride = load i64, ptr %X.strides
        %X.step = mul i64 %X.stride, %size
        %X.bytes = mul i64 %X.step, %at
        %X.row = getelementptr i8, ptr %X, i64 %X.bytes
        %X.inner = getelementptr i64, ptr %X.strides, i64 1
    """.replace("X", name)


# Ends the recursion over dimensions with `%element`, and otherwise goes on with the size of the first.
_BY_RANK = """
    %is.element = icmp eq i64 %rank, 0
    br i1 %is.element, label %element, label %rows
    element: {element}
    ret void
    rows:
    %count = load i64, ptr %sizes
    %inner.sizes = getelementptr i64, ptr %sizes, i64 1
    %inner.rank = sub i64 %rank, 1
"""
_MEMCPY = "call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 {}, i1 false)"

_COPYING = _function(
    "pyopt.copy",
    "i64 %size, i64 %rank, ptr %sizes, ptr %from, ptr %from.strides, ptr %to, ptr %to.strides",
    _BY_RANK.format(element=_MEMCPY.format("%size"))
    + f"""
        %read = load i64, ptr %from.strides
        %written = load i64, ptr %to.strides
        %either = or i64 %read, %written
        %both = and i64 %read, %written
        %unit = icmp eq i64 %either, 1
        %same = icmp eq i64 %both, 1
        %last = icmp eq i64 %rank, 1
        %dense = and i1 %unit, %same
        %whole = and i1 %dense, %last
        br i1 %whole, label %at.once, label %apart
        at.once:
        %bytes = mul i64 %count, %size
        {_MEMCPY.format("%bytes")}
        ret void
        apart:
    """
    + _loop(
        "%count",
        f"""{_row("from")}{_row("to")}
        call void @pyopt.copy(i64 %size, i64 %inner.rank, ptr %inner.sizes,
                              ptr %from.row, ptr %from.inner, ptr %to.row, ptr %to.inner)""",
    )
    + "ret void",
) | _function(
    "memrefCopy",
    "i64 %size, ptr %from.unranked, ptr %to.unranked",
    f"""
        %rank = load i64, ptr %from.unranked
        {_unranked("from")}{_unranked("to")}{_unpacked("from")}{_unpacked("to")}
        call void @pyopt.copy(i64 %size, i64 %rank, ptr %from.sizes,
                              ptr %from.first, ptr %from.strides, ptr %to.first, ptr %to.strides)
        ret void
    """,
)


def _between(separator: str) -> str:
    """Runs `separator` in a loop's body, except on the first trip."""
    return f"""
        %is.first = icmp eq i64 %at, 0
        br i1 %is.first, label %next, label %between
        between: {separator}
        br label %next
        next:
    """


_PRINTING_MEMREFS = (
    _function(
        "pyopt.list",
        "i64 %count, ptr %numbers",
        _loop(
            "%count",
            f"""{_between(_printf("Comma"))}
            %place = getelementptr i64, ptr %numbers, i64 %at
            %number = load i64, ptr %place
            {_printf("signed", "i64 %number")}""",
        )
        + "ret void",
    )
    | _function(
        "pyopt.rows",
        "ptr %show, i64 %size, i64 %rank, ptr %sizes, ptr %x, ptr %x.strides, i32 %depth",
        _BY_RANK.format(element="call void %show(ptr %x)")
        + f"""
            %deeper = add i32 %depth, 1
            %last = icmp eq i64 %rank, 1
            %format = select i1 %last, ptr @pyopt.item, ptr @pyopt.row
            %indent = select i1 %last, i32 %deeper, i32 %depth
            {_printf("left")}
        """
        + _loop(
            "%count",
            f"""{_between("call i32 (ptr, ...) @printf(ptr %format, i32 %indent, ptr @pyopt.empty)")}{_row("x")}
            call void @pyopt.rows(ptr %show, i64 %size, i64 %inner.rank, ptr %inner.sizes,
                                  ptr %x.row, ptr %x.inner, i32 %deeper)""",
        )
        + f"{_printf('right')}ret void",
    )
    | _function(
        "pyopt.shape",
        "i64 %size, i64 %rank, ptr %x",
        f"""
            {_unpacked("x")}
            {_printf("head", "i64 %rank", "i64 %x.offset")}
            call void @pyopt.list(i64 %rank, ptr %x.sizes)
            {_printf("strides")}
            call void @pyopt.list(i64 %rank, ptr %x.strides)
            {_printf("right")}
            ret void
        """,
    )
    | _function(
        "pyopt.memref",
        "ptr %show, i64 %size, i64 %rank, ptr %x",
        f"""
            {_unpacked("x")}
            call void @pyopt.shape(i64 %size, i64 %rank, ptr %x)
            {_printf("data")}
            %is.scalar = icmp eq i64 %rank, 0
            %open = select i1 %is.scalar, ptr @pyopt.left, ptr @pyopt.empty
            %close = select i1 %is.scalar, ptr @pyopt.right, ptr @pyopt.empty
            {_printf("string", "ptr %open")}
            call void @pyopt.rows(ptr %show, i64 %size, i64 %rank, ptr %x.sizes, ptr %x.first, ptr %x.strides, i32 1)
            {_printf("string", "ptr %close")}{_printf("Newline")}
            ret void
        """,
    )
)


def _shown(type: str) -> str:
    """Prints `%x`, which has the type."""
    if type.startswith("i"):
        return f"%wide = {'bitcast' if type == 'i64' else 'sext'} {type} %x to i64\n{_printf('signed', 'i64 %wide')}"
    widen = "bitcast" if type.strip("<2 x>") == "double" else "fpext"
    if not type.startswith("<"):
        return f"%wide = {widen} {type} %x to double\n{_printf('float', 'double %wide')}"
    return f"""
        %wide = {widen} {type} %x to <2 x double>
        %real = extractelement <2 x double> %wide, i32 0
        %imaginary = extractelement <2 x double> %wide, i32 1
        {_printf("complex", "double %real", "double %imaginary")}
    """


# The type and the bytes of each kind of element.
_ELEMENTS = {
    **{f"I{width}": (f"i{width}", width // 8) for width in (8, 16, 32, 64)},
    "Ind": ("i64", 8),
    "F16": ("half", 2),
    "BF16": ("bfloat", 2),
    "F32": ("float", 4),
    "F64": ("double", 8),
    "C32": ("<2 x float>", 8),
    "C64": ("<2 x double>", 16),
}


def _memref_printers(kind: str, type: str, size: int) -> dict[str, str]:
    def call(rank: object) -> str:
        return f"call void @pyopt.memref(ptr @pyopt.show{kind}, i64 {size}, i64 {rank}, ptr %x)\nret void"

    shape = f"call void @pyopt.shape(i64 {size}, i64 %rank, ptr %x)\n{_printf('Newline')}ret void"
    found = _function(f"pyopt.show{kind}", "ptr %at", f"%x = load {type}, ptr %at, align 1\n{_shown(type)}ret void")
    for name, rest in ((f"printMemref{kind}", call("%rank")), (f"printMemrefShape{kind}", shape)):
        body = _printf("unranked") + rest
        found |= _function(name, "i64 %rank, ptr %x", body)
        found |= _function(C_INTERFACE_PREFIX + name, "ptr %x.unranked", _ranked("x", "%rank") + body)
    for rank in PRINTED_RANKS:
        found |= _function(f"{C_INTERFACE_PREFIX}printMemref{rank}d{kind}", "ptr %x", call(rank))
    return found


# Both give the number of elements for which `%differs` holds. That of two shapes that differ is -1.
_VERIFYING = _function(
    "pyopt.count",
    "ptr %differs, i64 %size, i64 %rank, ptr %sizes, ptr %x, ptr %x.strides, ptr %y, ptr %y.strides, ptr %total",
    _BY_RANK.format(
        element="""%is.wrong = call i1 %differs(ptr %x, ptr %y)
        %wrong = zext i1 %is.wrong to i64
        %before = load i64, ptr %total
        %sum = add i64 %before, %wrong
        store i64 %sum, ptr %total"""
    )
    + _loop(
        "%count",
        f"""{_row("x")}{_row("y")}
        call void @pyopt.count(ptr %differs, i64 %size, i64 %inner.rank, ptr %inner.sizes,
                               ptr %x.row, ptr %x.inner, ptr %y.row, ptr %y.inner, ptr %total)""",
    )
    + "ret void",
) | _function(
    "pyopt.verify",
    "ptr %differs, i64 %size, i64 %rank, ptr %x, i64 %y.rank, ptr %y",
    f"""
        %total = alloca i64
        store i64 0, ptr %total
        {_unpacked("x")}{_unpacked("y")}
        %ranks.agree = icmp eq i64 %rank, %y.rank
        br i1 %ranks.agree, label %shapes, label %unlike
        shapes:
        %length = mul i64 %rank, 8
        %order = call i32 @memcmp(ptr %x.sizes, ptr %y.sizes, i64 %length)
        %sizes.agree = icmp eq i32 %order, 0
        br i1 %sizes.agree, label %elements, label %unlike
        unlike: ret i64 -1
        elements:
        call void @pyopt.count(ptr %differs, i64 %size, i64 %rank, ptr %x.sizes,
                               ptr %x.first, ptr %x.strides, ptr %y.first, ptr %y.strides, ptr %total)
        %found = load i64, ptr %total
        ret i64 %found
    """,
    "i64",
)


def _differs(kind: str, type: str) -> str:
    """`%differs`, from `%x` and the expected `%y`."""
    if type.startswith("i"):
        return f"%differs = icmp ne {type} %x, %y"
    if type.startswith("<"):
        return f"%parts = fcmp une {type} %x, %y\n%differs = call i1 @llvm.vector.reduce.or(<2 x i1> %parts)"
    if kind not in TOLERANCES:
        return f"%differs = fcmp une {type} %x, %y"
    return f"""
        %error = fsub {type} %x, %y
        %distance = call {type} @llvm.fabs({type} %error)
        %scale = call {type} @llvm.fabs({type} %y)
        %share = {"bitcast" if type == "double" else "fptrunc"} double {TOLERANCES[kind]:.1e} to {type}
        %allowed = fmul {type} %scale, %share
        %excess = fsub {type} %distance, %allowed
        %differs = fcmp ugt {type} %excess, 0.0
    """


def _memref_verifiers(kind: str, type: str, size: int) -> dict[str, str]:
    loads = f"%x = load {type}, ptr %actual, align 1\n%y = load {type}, ptr %expected, align 1\n"
    found = _function(
        f"pyopt.differs{kind}", "ptr %actual, ptr %expected", f"{loads}{_differs(kind, type)}\nret i1 %differs", "i1"
    )
    parameters = "i64 %rank, ptr %x, i64 %y.rank, ptr %y"
    call = f"%found = call i64 @pyopt.verify(ptr @pyopt.differs{kind}, i64 {size}, {parameters})\nret i64 %found"
    unranked = _ranked("x", "%rank") + _ranked("y", "%y.rank") + call
    found |= _function(f"verifyMemRef{kind}", parameters, call, "i64")
    return found | _function(
        f"{C_INTERFACE_PREFIX}verifyMemRef{kind}", "ptr %x.unranked, ptr %y.unranked", unranked, "i64"
    )


_NANOSECONDS = """
    %now = alloca [2 x i64]
    call i32 @timespec_get(ptr %now, i32 1)
    %field = getelementptr i64, ptr %now, i64 1
    %seconds = load i64, ptr %now
    %rest = load i64, ptr %field
    %whole = mul i64 %seconds, 1000000000
    %time = add i64 %whole, %rest
"""
_SECONDS = "%real = sitofp i64 %time to double\n%result = fdiv double %real, 1.0e9\nret double %result"
_ALIGNED_ALLOC = """
    %spare = sub i64 %alignment, 1
    %padded = add i64 %size, %spare
    %mask = sub i64 0, %alignment
    %rounded = and i64 %padded, %mask
    %memory = call ptr @aligned_alloc(i64 %alignment, i64 %rounded)
    ret ptr %memory
"""
_FREE = "call void @free(ptr %memory)\nret void"

# Rounds `%bits`, those of an f32, to the nearest even. A NaN stays one.
_TO_BFLOAT = """
    %high = lshr i32 %bits, 16
    %odd = and i32 %high, 1
    %bias = add i32 %odd, 32767
    %sum = add i32 %bits, %bias
    %nearest = lshr i32 %sum, 16
    %quiet = or i32 %high, 64
    %chosen = select i1 %is.nan, i32 %quiet, i32 %nearest
    %short = trunc i32 %chosen to i16
    %result = bitcast i16 %short to bfloat
    ret bfloat %result
"""
_FROM_FLOAT = "%is.nan = fcmp uno float %x, %x\n%bits = bitcast float %x to i32"
# Rounding to odd on the way keeps the two roundings from differing from one.
_FROM_DOUBLE = """
    %is.nan = fcmp uno double %x, %x
    %single = fptrunc double %x to float
    %back = fpext float %single to double
    %exact.size = call double @llvm.fabs.f64(double %x)
    %rounded.size = call double @llvm.fabs.f64(double %back)
    %grew = fcmp ogt double %rounded.size, %exact.size
    %inexact = fcmp one double %back, %x
    %rounded = bitcast float %single to i32
    %excess = zext i1 %grew to i32
    %sticky = zext i1 %inexact to i32
    %inward = sub i32 %rounded, %excess
    %bits = or i32 %inward, %sticky
"""
# LLVM's instruction selector calls these, and GCC's support library has them only from version 13 on.
BFLOAT_SUPPORT = ("__truncsfbf2", "__truncdfbf2")


@cache
def _definitions() -> dict[str, str]:
    found = {
        "printf": "declare i32 @printf(ptr, ...)",
        "dprintf": "declare i32 @dprintf(i32, ptr, ...)",
        "timespec_get": "declare i32 @timespec_get(ptr, i32)",
        "malloc": "declare ptr @malloc(i64)",
        "aligned_alloc": "declare ptr @aligned_alloc(i64, i64)",
        "free": "declare void @free(ptr)",
        "memcmp": "declare i32 @memcmp(ptr, ptr, i64)",
        **_VERIFYING,
        **_COPYING,
        **_PRINTING_MEMREFS,
        **_plain("printU64", "i64 %x", f"{_printf('unsigned', 'i64 %x')}ret void"),
        **_plain("printString", "ptr %x", f"{_printf('string', 'ptr %x')}ret void"),
        **_plain(
            "printFlops",
            "double %x",
            "%giga = fdiv double %x, 1.0e9\n"
            "call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @pyopt.flops, double %giga)\nret void",
        ),
        **_plain("rtclock", "", _NANOSECONDS + _SECONDS, "double"),
        **_plain("nanoTime", "", f"{_NANOSECONDS}ret i64 %time", "i64"),
        **_plain("mlirAlloc", "i64 %size", "%memory = call ptr @malloc(i64 %size)\nret ptr %memory", "ptr"),
        **_plain("mlirAlignedAlloc", "i64 %alignment, i64 %size", _ALIGNED_ALLOC, "ptr"),
        **_plain("mlirFree", "ptr %memory", _FREE),
        **_plain("mlirAlignedFree", "ptr %memory", _FREE),
        **_function(BFLOAT_SUPPORT[0], "float %x", _FROM_FLOAT + _TO_BFLOAT, "bfloat", "weak"),
        **_function(BFLOAT_SUPPORT[1], "double %x", _FROM_DOUBLE + _TO_BFLOAT, "bfloat", "weak"),
    }
    for name, text in _FORMATS.items():
        found[f"pyopt.{name}"] = f'@pyopt.{name} = private constant [{len(text) + 1} x i8] c"{text}\\00"'
    for name in ("Newline", "Open", "Close", "Comma"):
        found |= _plain(f"print{name}", "", f"{_printf(name)}ret void")
    for kind, (type, size) in _ELEMENTS.items():
        found |= _memref_printers(kind, type, size) | _memref_verifiers(kind, type, size)
        if kind in ("I64", "F32", "F64"):
            found |= _plain(f"print{kind}", f"{type} %x", f"{_shown(type)}ret void")
        elif kind in ("F16", "BF16"):
            found |= _plain(f"print{kind}", "i16 %bits", f"%x = bitcast i16 %bits to {type}\n{_shown(type)}ret void")
    return found


def library_text(wanted: Iterable[str]) -> str:
    """A module with those of the functions that are provided, and all that they need."""
    definitions, chosen, names = _definitions(), dict[str, str](), [*wanted]
    for name in names:
        if name in definitions and name not in chosen:
            chosen[name] = definitions[name]
            names += re.findall(r"@([\w.]+)", chosen[name])
    return "\n".join(chosen.values())
