from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pyopt.ir import BaseMemRefType, BaseTensorType, FunctionLike, IRError, Op, StringAttr, SymbolTable, Type
from pyopt.ir.interfaces.traits import ConversionCast
from pyopt.passes.llvm.base import LLVMTypes, ToLLVM, is_emulated
from pyopt.passes.llvm.emulated_floats import emulate_floats
from pyopt.passes.llvm.memrefs.preparing import prepare_buffers
from pyopt.passes.llvm.shared_nests import share_nests
from pyopt.pipeline import Pass
from pyopt.pipeline.linking import avoid_c_names, inner_modules
from pyopt.pipeline.lowering import C_INTERFACE_PREFIX, KEEPS_SCRATCH, functions_in, mark_tensor_arguments
from pyopt.pipeline.runner import run_pass


class LowerToLLVM(Pass, name="lower-to-llvm"):
    """Takes tensors, linalg, vectors, loops and polynomials all the way to the `llvm` dialect, and frees its buffers.

    Functions get the signatures that `tensors-to-loops` gives them, and then those of `convert-func-to-llvm`. Put
    `llvm-request-c-wrappers` first for `_mlir_ciface_NAME`. `omp` ops stay, as in upstream's lowering. Any other
    op that cannot be lowered is an error.
    """

    example = """
        func.func @f(%x: tensor<f32>) -> f32 {
          %element = tensor.extract %x[] : tensor<f32>
          %sum = arith.addf %element, %element : f32
          return %sum : f32
        }
    """

    def run(self, op: Op) -> None:
        for inner in inner_modules(op):
            self.run(inner)
        avoid_c_names(op, lambda symbol: symbol.visibility != "public")
        ops = op.walk()
        types, names = _kinds_of_types(ops), _kinds_of_ops(ops)
        for stage in _STAGES:
            if (types | names) & set(stage.needed_for.split()):
                stage.run(op)
                names = _kinds_of_ops(ops := op.walk())
        left = [each for each in ops if each.dialect not in ("llvm", "omp") and not isinstance(each, SymbolTable)]
        if left:
            raise _refusal(next((each for each in left if not isinstance(each, ConversionCast)), left[0]))


def _kinds_of_ops(ops: list[Op]) -> set[str]:
    return {name for kind in {type(op) for op in ops} for name in (kind.name, kind.dialect)}


def _kinds_of_types(ops: list[Op]) -> set[str]:
    """Their dialects, "shaped" for tensors and buffers, and "emulated" for floats that LLVM lacks."""
    types = {value.type for op in ops for value in (*op.results, *op.block_args)}
    signatures = {attr for op in ops if op.is_isolated for attr in op.attrs.values()}
    parts = {part for each in (*types, *signatures) for part in each.walk()}
    kinds = {part.mnemonic.partition(".")[0] for part in parts}
    kinds.update("emulated" for part in parts if isinstance(part, Type) and is_emulated(part))
    return kinds | {"shaped" for part in parts if isinstance(part, BaseTensorType | BaseMemRefType)}


class _Stage(NamedTuple):
    # It is skipped unless the program has one of these kinds.
    needed_for: str
    run: Callable[[Op], None]


def _pass(name: str, **options: object) -> Callable[[Op], None]:
    return lambda root: run_pass(root, name, **options)


_ONLY_READING = ("printMemref", "verifyMemRef")


def _mark_runner_inputs(root: Op) -> None:
    """A function with no body may write to a tensor, which would then be copied. The runner's only read."""
    for name, function in functions_in(root).items():
        if function.is_declaration and name.removeprefix(C_INTERFACE_PREFIX).startswith(_ONLY_READING):
            mark_tensor_arguments(function, "bufferization.access", StringAttr("read"))


def _keep_scratch(root: Op) -> None:
    if any(KEEPS_SCRATCH in function.attrs for function in functions_in(root).values()):
        run_pass(root, "plan-buffers", only_marked=True)


def _erase_schedules(root: Op) -> None:
    for function in root.find(FunctionLike):
        if function.is_schedule:
            function.erase()


_STAGES = (
    _Stage("transform", _erase_schedules),
    _Stage("polynomial mod_arith rns random", _pass("polynomial-to-standard")),
    _Stage("shaped", _mark_runner_inputs),
    _Stage("shaped polynomial mod_arith rns random", _pass("tensors-to-loops")),
    _Stage("memref.dealloc", _keep_scratch),
    _Stage("affine", _pass("lower-affine")),
    _Stage("vector", _pass("decompose-vector-ops")),
    _Stage("memref vector.type_cast", prepare_buffers),
    _Stage("scf.for", share_nests),
    _Stage("memref.subview memref.expand_shape memref.collapse_shape", _pass("expand-strided-metadata")),
    _Stage("affine", _pass("lower-affine")),
    _Stage("memref.reshape", _pass("memref-expand")),
    _Stage("scf", _pass("convert-scf-to-cf")),
    _Stage("complex", _pass("convert-complex-to-standard")),
    _Stage("arith.scaling_extf arith.scaling_truncf", _pass("arith-expand")),
    _Stage("emulated arith.truncf arith.sitofp arith.uitofp vector.fma", emulate_floats),
    _Stage(
        "math", _pass("convert-math-to-llvm", approximate_log1p=False, approximate_expm1=False, approximate_fpowi=False)
    ),
    _Stage("math", _pass("convert-math-to-libm")),
    _Stage(
        "arith cf complex func index memref omp ub vector",
        _pass("convert-to-llvm", negative_strides=True, compact=True),
    ),
    _Stage("builtin.unrealized_conversion_cast", _pass("reconcile-unrealized-casts")),
)


def _refusal(op: Op) -> IRError:
    types = [value.type for value in (*op.operands, *op.results, *op.block_args)]
    types += [*op.function_type.inputs, *op.function_type.results] if isinstance(op, FunctionLike) else []
    if op.dialect in ("wave", "gpu", "amdgpu", "nvgpu", "rocdl"):
        why = "it is for a GPU, which --wave-to-gpu-module compiles for"
    elif emulated := next(filter(is_emulated, types), None):
        why = f"LLVM has no arithmetic on '{emulated.scalar}', and pyopt has no formula for this op"
    elif any(isinstance(type, BaseTensorType) for type in types):
        why = "it is still on tensors, since --one-shot-bufferize has no rule for it"
    elif layout := next((each for each in types if isinstance(each, BaseMemRefType) and _is_unusual(each)), None):
        why = f"--finalize-memref-to-llvm does not take it on '{layout}'; give that a plain layout and memory space"
    elif lacking := [type for type in types if not LLVMTypes(ToLLVM()).holds(type)]:
        why = f"LLVM has no type for '{str(lacking[0])[:80]}'"
    elif op.dialect in ("arith", "math", "memref", "vector", "func", "builtin"):
        why = "--convert-to-llvm has no rule for it with these types and attributes"
    else:
        why = f"run the pass that lowers the '{op.dialect}' dialect first"
    return op.error(f"cannot be lowered to llvm: {why}")


def _is_unusual(type: BaseMemRefType) -> bool:
    return type.memory_space is not None or not getattr(type, "has_identity_layout", True)
