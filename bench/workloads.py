"""The generated inputs of the benchmark. Each function gives the text for a size."""

import re
from functools import partial
from pathlib import Path
from random import Random

ROOT = Path(__file__).parents[1]
INTEGER_OPS = ["addi", "subi", "muli", "andi", "ori", "xori"]
FLOAT_OPS = ["addf", "subf", "mulf"]


def _function(name, ops, random, with_memory):
    """Straight-line code in which most values are used, some ops repeat and some fold."""
    pools = {"i32": ["%a", "%b"], "f32": ["%x", "%y"]}
    lines = []
    for at in range(ops - 1):
        type_ = random.choice(["i32", "f32"])
        pool, buffer, kind = pools[type_], f"%{type_[0]}s[%i] : memref<64x{type_}>", random.random()
        if with_memory and kind < 0.1:
            lines.append(f"memref.store {pool[-1]}, {buffer}")
            continue
        if with_memory and kind < 0.2:
            text = f"memref.load {buffer}"
        elif kind > 0.9:
            text = f"arith.constant {random.randrange(16)}{'.5' * (type_ == 'f32')} : {type_}"
        else:
            name_ = random.choice(INTEGER_OPS if type_ == "i32" else FLOAT_OPS)
            text = f"arith.{name_} {pool[-1]}, {random.choice(pool[-8:])} : {type_}"
        lines.append(f"%v{at} = {text}")
        pool.append(f"%v{at}")
    buffers = ", %is: memref<64xi32>, %fs: memref<64xf32>, %i: index" * with_memory
    head = f"func.func @{name}(%a: i32, %b: i32, %x: f32, %y: f32{buffers}) -> (i32, f32) {{"
    return "\n  ".join([head, *lines, f"return {pools['i32'][-1]}, {pools['f32'][-1]} : i32, f32"]) + "\n}\n"


def scalar_ops(count, with_memory=True):
    """Functions of 100 ops each."""
    random = Random(0)
    return "".join(_function(f"f{at}", 100, random, with_memory) for at in range(count // 100))


def network(name, copies):
    """Copies of its function in one module."""
    text = (ROOT / f"test/Inputs/models/{name}.mlir").read_text()
    function = re.search(r"^  func\.func @forward.*?^  }\n", text, re.DOTALL | re.MULTILINE)[0]
    return text.replace(function, "".join(function.replace("@forward", f"@forward{at}") for at in range(copies)))


networks = partial(network, "bert")


def tensor_chain(layers):
    """One function of dense layers, which all start from the same zero tensor."""
    t = "tensor<8x8xf32>"
    lines = [f"func.func @f(%v0: {t}, %w: {t}) -> {t} {{", "%zero = arith.constant 0.0 : f32"]
    lines += [f"%empty = tensor.empty() : {t}", f"%zeros = linalg.fill ins(%zero : f32) outs(%empty : {t}) -> {t}"]
    for at in range(layers):
        lines.append(f"%m{at} = linalg.matmul ins(%v{at}, %w : {t}, {t}) outs(%zeros : {t}) -> {t}")
        lines.append(f"%v{at + 1} = arith.addf %m{at}, %v{at} : {t}")
    return "\n".join([*lines, f"return %v{layers} : {t}", "}\n"])


def weighted_layers(megabytes, inline=False):
    """Dense layers with 4 MB of weights each, as resources at the end or `inline` in their constants."""
    random, t, layers = Random(0), "tensor<1024x1024xf32>", range(megabytes // 4)
    weights = [random.randbytes(4 << 20).hex().upper() for _ in layers]
    lines = [f"func.func @f(%v0: {t}) -> {t} {{"]
    for at in layers:
        literal = f'dense<"0x{weights[at]}">' if inline else f"dense_resource<w{at}>"
        lines.append(f"%w{at} = arith.constant {literal} : {t}")
        lines.append(f"%v{at + 1} = linalg.matmul ins(%v{at}, %w{at} : {t}, {t}) outs(%v0 : {t}) -> {t}")
    lines.append(f"return %v{len(layers)} : {t}\n}}")
    if not inline:
        entries = ",\n".join(f'w{at}: "0x04000000{weights[at]}"' for at in layers)
        lines += ["{-# dialect_resources: { builtin: {", entries, "} } #-}\n"]
    return "\n".join(lines)


def dependent_chain(length):
    """Each op adds a constant to the one before, so the whole chain folds."""
    lines = [f"%v{at + 1} = arith.addi %v{at}, %one : i32" for at in range(length)]
    return "\n".join(
        ["func.func @f(%v0: i32) -> i32 {", "%one = arith.constant 1 : i32", *lines, f"return %v{length} : i32", "}\n"]
    )


def many_uses(uses):
    """One value that folds away, and that every op uses."""
    head = [
        "func.func @f(%x: i32, %v0: i32) -> i32 {",
        "%zero = arith.constant 0 : i32",
        "%y = arith.addi %x, %zero : i32",
    ]
    lines = [f"%v{at + 1} = arith.muli %v{at}, %y : i32" for at in range(uses)]
    return "\n".join([*head, *lines, f"return %v{uses} : i32", "}\n"])


def polynomials(ops):
    """One function of sums and products in a ring with an NTT."""
    head = [
        "!c = !mod_arith.int<786433 : i32>",
        "!p = !polynomial.polynomial<ring = <coefficientType = !c, polynomialModulus = <1 + x**256>>>",
        "func.func @f(%v0: !p, %k: !p) -> !p {",
    ]
    lines = [f"%v{at + 1} = polynomial.{['mul', 'add'][at % 2]} %v{at}, %k : !p" for at in range(ops)]
    return "\n".join([*head, *lines, f"return %v{ops} : !p", "}\n"])


def loop_nests(count):
    """One function of affine nests, each of which reads what the one before wrote."""
    m = "memref<64x64xf32>"
    nests = [
        f"""%m{at + 1} = memref.alloc() : {m}
        affine.for %i = 0 to 64 {{
          affine.for %j = 0 to 64 {{
            %x = affine.load %m{at}[%i, %j] : {m}
            %y = arith.mulf %x, %x : f32
            affine.store %y, %m{at + 1}[%i, %j] : {m}
          }}
        }}"""
        for at in range(count)
    ]
    return "\n".join([f"func.func @f(%m0: {m}) -> {m} {{", *nests, f"return %m{count} : {m}", "}\n"])


def copies_of(path, copies):
    """Of the function `@kernel` in a file."""
    text = (ROOT / path).read_text()
    function = re.search(r"^( *)func\.func @kernel.*?^\1}\n", text, re.DOTALL | re.MULTILINE)[0]
    return text.replace(function, "".join(function.replace("@kernel", f"@kernel{at}") for at in range(copies)))


wave_kernels = partial(copies_of, "bench/wave_copy.mlir")
wave_matmuls = partial(copies_of, "examples/wave_matmul.mlir")
