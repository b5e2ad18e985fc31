from __future__ import annotations

from pyopt.dialects import builtin, func, gpu, memref, wave
from pyopt.ir import UNIT, Block, CallLike, IntegerAttr, IRError, Op, Region, SymbolTables
from pyopt.passes.wave.examples import copy_kernel
from pyopt.passes.wave.gpu_rewrites import rewrite_for_gpu
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.passes import create_pass
from pyopt.pipeline.runner import flatten, run_steps

_MAX_BLOCK_THREADS = 1024


class WaveToGpuModule(Pass, name="wave-to-gpu-module"):
    """Lowers each Wave kernel, and makes it a `gpu.func` in a `gpu.module` that mlir-opt can compile to assembly.

    The function has the kernel's block and grid sizes, and its shared memory as workgroup attributions.
    """

    target = Option("amd", "Whose GPUs the code is for.", choices=("amd", "nvidia"))
    anchor = "builtin.module"
    example = copy_kernel()

    def run(self, op: Op) -> None:
        kernels = {each: _launch_of(each) for each in op.find(func.Func) if _is_kernel(each)}
        if not kernels:
            raise IRError(f"{self.name} takes kernels before they are lowered, but no function has {wave.CONSTRAINTS}")
        run_steps(op, list(flatten([create_pass("wave-compile")])))
        containers: dict[Block, gpu.Module] = {}
        for function, launch in kernels.items():
            rewrite_for_gpu(function, launch, self.target)
            if function.block not in containers:
                containers[function.block] = _container_before(function)
            containers[function.block].body.block.insert(_as_gpu_func(function, launch))
            function.erase()


def _is_kernel(function: func.Func) -> bool:
    return not function.is_declaration and wave.constraints_of(function) is not None


def _launch_of(function: func.Func) -> wave.LaunchShape:
    function.check(not function.function_type.results, "is a kernel, so it cannot return values")
    for call in function.find(CallLike):
        raise call.error("cannot be in a GPU kernel; inline the function first")
    try:
        launch = wave.required_constraints(function).launch
    except IRError as error:
        raise error.locate(function.loc) from None
    threads = launch.block[0] * launch.block[1] * launch.block[2]
    function.check(threads <= _MAX_BLOCK_THREADS, f"has {threads} threads in a workgroup, above {_MAX_BLOCK_THREADS}")
    function.check(max(launch.grid) < 1 << 31, f"has too large a grid, {launch.grid}")
    return launch


def _container_before(function: func.Func) -> gpu.Module:
    module = function.parent_op
    assert isinstance(module, builtin.Module)
    module.attrs[gpu.CONTAINER_MODULE] = UNIT
    container = gpu.Module(sym_name="kernels", body=Region.of(), loc=function.loc)
    return SymbolTables().insert(module, container, before=function)


def _as_gpu_func(function: func.Func, launch: wave.LaunchShape) -> gpu.Func:
    buffers = [each for each in function.find(memref.Alloc) if gpu.is_shared(each.result.type)]
    for each in buffers:
        each.check(each.result.type.is_static, "needs a static shape to be a workgroup attribution")
        each.result.replace_uses(function.body.block.add_arg(each.result.type, each.loc))
        each.erase()
    for end in function.returns:
        end.block.insert(gpu.Return(loc=end.loc))
        end.erase()
    attrs = {**function.discardable_attrs, gpu.KERNEL: UNIT, gpu.WORKGROUP_ATTRIBUTIONS: IntegerAttr(len(buffers))}
    return gpu.Func(
        sym_name=function.sym_name,
        function_type=function.function_type,
        arg_attrs=function.arg_attrs,
        known_block_size=launch.block,
        known_grid_size=launch.grid,
        body=function.body.take(),
        attrs=attrs,
        loc=function.loc,
    )
