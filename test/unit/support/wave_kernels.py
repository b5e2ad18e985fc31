"""Writing Wave kernels briefly, and running them on the simulator.

In a kernel's text, `G[M,N]f32`, `S[M,N]f32` and `R[M,N]f32` are global, shared and register tensors;
`AT{M: T0 * 4, 4; N: WG0}` is an `index` (the step and the stride are 1 unless given); `EXPR(M + 1)` is an expr_list.
"""

import re
from contextlib import contextmanager

import ml_dtypes
import numpy as np
import pytest

from pyopt.cli.kernels import Launch, run_kernel
from pyopt.diagnostics import handling_diagnostics
from pyopt.dialects.wave import MmaKind
from pyopt.execute import Machine
from pyopt.execute.calling import find_entry, prepare_arguments
from pyopt.execute.grid.kernels import kernel_of_function
from pyopt.ir import IRError
from pyopt.process import tuned_process

from support import module_of

NVIDIA = "wave-to-gpu-module{target=nvidia}"
# The way of water, which infers an index for each op.
WATER = (
    "water-wave-detect-normal-forms,water-wave-infer-types,water-wave-propagate-defaults-from-constraints,"
    "water-wave-infer-index-exprs,water-middle-end-lowering"
)
_SPACES = {"G": "global", "S": "shared", "R": "register"}


def _symbol(name):
    if re.fullmatch(r"T\d|WG\d|DD\d|GPR_NUM", name):
        return f"#wave.index_symbol<{name}>"
    if name.startswith("_Iter_"):
        return f'#wave.iter<"{name[6:]}">'
    return f"#wave.operand<{name[9:]}>" if name.startswith("_Operand_") else f'#wave.symbol<"{name}">'


def _expressions(text):
    names = dict.fromkeys(re.findall(r"\b[A-Z_]\w*", text))
    return f"<[{', '.join(map(_symbol, names))}] -> ({text})>"


def _index(match):
    entries = [entry.split(":") for entry in match[1].split(";") if entry]
    mappings = [
        f"@{dim.strip()} = #wave.index_mapping{_expressions(parts + ', 1' * (2 - parts.count(',')))}"
        for dim, parts in entries
    ]
    return f"index [#wave.symbol_mapping<{', '.join(mappings)}>]"


def _tensor(match):
    dims = ", ".join(f"@{dim}" for dim in match[2].split(",") if dim)
    return f"!wave.tensor<[{dims}] of {match[3]}, <{_SPACES[match[1]]}>>"


def expand(text):
    text = re.sub(r"\b([GSR])\[([\w,]*)\](\w+)", _tensor, text)
    text = re.sub(r"AT\{([^}]*)\}", _index, text)
    return re.sub(r"EXPR\(([^)]*)\)", lambda match: f"#wave.expr_list{_expressions(match[1])}", text)


def kernel(arguments, body, sizes, lanes=64, waves=(1, 1, 1), hardware="", x=None, y=None, split=(), loops=()):
    """`x` and `y` are a dimension and its workgroup tile; `split` and `loops` map dimensions to wave and loop tiles."""

    def tiled(level, dim, tile, more=""):
        return f'#wave.{level}_constraint<dim = <"{dim}">, tile_size = <[] -> ({tile})>{more}>'

    constraints = [
        f"#wave.hardware_constraint<threads_per_wave = {lanes}, waves_per_block = {list(waves)}{hardware}>",
        *(
            tiled("workgroup", *given, f", workgroup_dim = <{axis}>")
            for axis, given in zip("xy", (x, y), strict=True)
            if given
        ),
        *(tiled("wave", *each) for each in dict(split).items()),
        *(tiled("tiling", *each) for each in dict(loops).items()),
    ]
    hyperparameters = ", ".join(f"@{name} = {size}" for name, size in sizes.items())
    return expand(f"""func.func @kernel({arguments}) attributes {{
      wave.hyperparameters = #wave.hyperparameters<{hyperparameters}>,
      wave.constraints = [{", ".join(constraints)}]}} {{
      {body}
      return
    }}""")


def lowered(text, pipeline="wave-compile", warnings=None):
    with handling_diagnostics(lambda each: warnings is None or warnings.append(each.message)):
        return module_of(text, pipeline)


def as_whole_tensors(text, *inputs):
    """What the kernel's last argument holds by its own meaning, with no lowering."""
    function = find_entry(lowered(text, ""))
    kernel = kernel_of_function(function, function)
    arguments = prepare_arguments(function, inputs, kernel.signature.inputs)
    with tuned_process():
        kernel.run(Machine(), arguments, 1)
    return arguments[-1].read().defined()


def simulate(text, *inputs, pipeline="", **launch):
    """What the kernel's last argument holds afterwards."""
    module = lowered(text, pipeline)
    with tuned_process(), handling_diagnostics(lambda warning: None):
        return run_kernel(module, find_entry(module), inputs, Launch(**launch)).buffers[len(inputs) - 1].defined()


@contextmanager
def refused(text, message, at):
    """The block raises an error that matches `message`, on a line of `text` that contains `at`."""
    with pytest.raises(IRError, match=message) as caught:
        yield
    assert at in text.splitlines()[caught.value.diagnostics[0].loc.position().line - 1]


def assert_refused(text, message, at, pipeline="wave-compile"):
    with refused(text, message, at):
        lowered(text, pipeline)


def normal(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def matmul(kind, element="f16", size=16, k=16, sizes=None, sums="f32", **constraints):
    """C = A * transpose(B) with no indexes, one instruction for each workgroup and trip unless told otherwise."""
    body = f"""%zero = arith.constant {"0.0" if sums == "f32" else "0"} : {sums}
      %zeros = wave.register %zero : R[M,N]{sums}
      %product = wave.iterate @K iter_args(%zeros) {{
      ^bb0(%sum: R[M,N]{sums}):
        %lhs = wave.read %a : (G[M,K]{element}) -> R[M,K]{element}
        %rhs = wave.read %b : (G[N,K]{element}) -> R[N,K]{element}
        %next = wave.mma %lhs, %rhs, %sum : (R[M,K]{element}, R[N,K]{element}, R[M,N]{sums}) -> R[M,N]{sums}
        wave.yield %next : R[M,N]{sums}
      }} : (R[M,N]{sums}) -> R[M,N]{sums}
      wave.write %product, %c : R[M,N]{sums}, G[M,N]{sums}"""
    return kernel(
        f"%a: G[M,K]{element}, %b: G[N,K]{element}, %c: G[M,N]{sums}",
        body,
        sizes or {"M": 2 * size, "N": size, "K": 2 * k},
        hardware=f", mma_type = <{kind}>",
        **{"x": ("M", size), "y": ("N", size), "loops": {"K": k}, **constraints},
    )


DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i8": np.int8,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
}


def small_numbers(*shape, element="f16", seed=0):
    """Their products add up exactly."""
    return np.clip(normal(*shape, seed=seed) * 2, -3, 3).round().astype(DTYPES[element])


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64).T


def scaled_matmul(name, element, is_packed=False, sizes=(), **constraints):
    kind, stored = MmaKind.named(name), "G[{},HALF]i8" if is_packed else f"G[{{}},K]{element}"

    def reading(side, dim):
        memory, scales, held = stored.format(dim), f"[{dim},RUNS]f8E8M0FNU", f"R[{dim},K]{element}"
        return f"""%{side}_stored = wave.read %{side} : ({memory}) -> R{memory[1:]}
          %{side}_held = wave.bitcast %{side}_stored : R{memory[1:]} to {held}
          %{side}_scale = wave.read %{side}_scales : (G{scales}) -> R{scales}"""

    body = f"""{reading("a", "M")}
      {reading("b", "N")}
      %sum = wave.read %c : (G[M,N]f32) -> R[M,N]f32
      %next = wave.scaled_mma %a_held, %a_scale, %b_held, %b_scale, %sum
        : (R[M,K]{element}, R[M,RUNS]f8E8M0FNU, R[N,K]{element}, R[N,RUNS]f8E8M0FNU, R[M,N]f32) -> R[M,N]f32
      wave.write %next, %c : R[M,N]f32, G[M,N]f32"""
    arguments = [f"%{side}: {stored.format(dim)}, %{side}_scales: G[{dim},RUNS]f8E8M0FNU" for side, dim in ("aM", "bN")]
    sizes = {
        "M": kind.size,
        "N": kind.size,
        "K": kind.k,
        "HALF": "EXPR(K ceildiv 2)",
        "RUNS": "EXPR(K ceildiv 32)",
    } | dict(sizes)
    return kernel(
        f"{', '.join(arguments)}, %c: G[M,N]f32", body, sizes, hardware=f", mma_type = <{name}>", **constraints
    )
