from __future__ import annotations

from pyopt.dialects import amdgpu, builtin, func, gpu, memref, nvgpu, wave
from pyopt.ir import (
    DENSE_I32S,
    UNIT,
    ArrayAttr,
    Block,
    CallLike,
    DictAttr,
    IntegerAttr,
    IRError,
    Op,
    Region,
    StringAttr,
    SymbolTables,
    i8,
)
from pyopt.ir.interfaces.functions import dictionaries_or_none
from pyopt.passes.llvm.emulated_floats import emulate_floats
from pyopt.passes.wave import chips
from pyopt.passes.wave.barriers import insert_barriers
from pyopt.passes.wave.examples import copy_kernel
from pyopt.passes.wave.gpu_rewrites import expand_reductions, rewrite_for_gpu
from pyopt.passes.wave.lane_pairs import pair_lanes
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.passes import create_pass
from pyopt.pipeline.runner import flatten, run_pass, run_steps

# For each type of factor, an MMA kind that needs no shuffles on NVIDIA's GPUs.
_KINDS_OF_16 = {
    "f16": "f32_16x16x16_f16",
    "bf16": "f32_16x16x16_f16",
    "i8": "i32_16x16x16_i8",
    "f8": "f32_16x16x32_f8",
    "f8f6f4": "f32_16x16x128_f8f6f4",
}
# What views of any type can be taken from.
_ALIGNED = DictAttr.of({"llvm.align": IntegerAttr(16)})


class WaveToGpuModule(Pass, name="wave-to-gpu-module"):
    """Lowers each Wave kernel, and makes it a `gpu.func` in a `gpu.module` that can be compiled to assembly.

    The function has the kernel's block and grid sizes, and its shared memory as workgroup attributions. What the target
    cannot run is refused. For NVIDIA, an MMA becomes `nvgpu.mma.sync`.
    """

    target = Option("amd", "Whose GPUs the code is for.", choices=("amd", "nvidia"))
    chip = Option("", "The GPU whose limits apply, such as gfx950 or sm_90.")
    anchor = "builtin.module"
    example = copy_kernel()

    def run(self, op: Op) -> None:
        is_nvidia = self.target == "nvidia"
        name = self.chip or (chips.DEFAULT_CHIPS["nvidia"] if is_nvidia else "")
        chip = chips.chip_named(name) if name else chips.ANY_AMD
        if chip.is_nvidia != is_nvidia:
            raise IRError(f"the chip {chip.name} does not go with target={self.target}")
        kernels = [each for each in op.find(func.Func) if not each.is_declaration and wave.constraints_of(each)]
        if not kernels:
            raise IRError(f"{self.name} takes kernels before they are lowered, but no function has {wave.CONSTRAINTS}")
        for function in kernels:
            _check_kernel(function)
            if is_nvidia:
                _prepare_for_nvidia(function)
        run_pass(op, "wave-record-launch")
        for function in kernels:
            chips.check_wave_size(function, chip, (nvgpu.WARP_SIZE, amdgpu.WAVE_SIZE) if is_nvidia else chip.wave_sizes)
        run_steps(op, list(flatten([create_pass("wave-compile")])))
        containers: dict[Block, gpu.Module] = {}
        for function in kernels:
            _fit_to(function, chip)
            if function.block not in containers:
                containers[function.block] = _container_before(function)
            containers[function.block].body.block.insert(_as_gpu_func(function, chip))
            function.erase()


def _check_kernel(function: func.Func) -> None:
    function.check(not function.function_type.results, "is a kernel, so it cannot return values")
    function.check(wave.required_constraints(function).hardware, "needs a #wave.hardware_constraint to be launched")
    for call in function.find(CallLike):
        raise call.error("cannot be in a GPU kernel; inline the function first")


def _prepare_for_nvidia(function: func.Func) -> None:
    hardware, mmas = wave.required_constraints(function).hardware, function.find(wave.Mma)
    assert hardware is not None
    if not wave.is_on_whole_tensors(function):
        # The threads of a warp do not run in lockstep.
        insert_barriers(function)
        return
    for op in mmas:
        if (kind := op.kind or hardware.mma_type) and wave.MmaKind.named(kind).size != 16:
            op.kind = _KINDS_OF_16[wave.MmaKind.named(kind).inputs]
    if mmas and hardware.threads_per_wave == nvgpu.WARP_SIZE:
        # Other kernels under the same constraints keep their wave size.
        carrier = wave.carrier_of(function, wave.CONSTRAINTS) or function
        listed = carrier.attrs.pop(wave.CONSTRAINTS).expect(ArrayAttr)
        for kernel in carrier.find(func.Func):
            kernel.attrs[wave.CONSTRAINTS] = listed
        paired = wave.HardwareConstraint(amdgpu.WAVE_SIZE, *hardware.params[1:])
        function.attrs[wave.CONSTRAINTS] = ArrayAttr(
            tuple(paired if each is hardware else each for each in listed.elements)
        )


def _fit_to(function: func.Func, chip: chips.Chip) -> None:
    block, lanes = gpu.known_size(function, gpu.KNOWN_BLOCK_SIZE), gpu.known_wave_size(function)
    assert block and lanes
    of_waves = gpu.Shuffle | gpu.SubgroupReduce | gpu.IdOp | amdgpu.MatrixOp
    uses_lanes = any(isinstance(op, of_waves) and not isinstance(op, gpu.AxisOp) for op in function.walk())
    is_paired = chip.is_nvidia and lanes != nvgpu.WARP_SIZE and uses_lanes
    expand_reductions(function, block, nvgpu.WARP_SIZE if chip.is_nvidia and not is_paired else lanes)
    chips.check_shuffles(function, chip, lanes)
    if chip.is_nvidia:
        function.attrs[gpu.WAVE_SIZE] = IntegerAttr(nvgpu.WARP_SIZE)
        for op in function.find(amdgpu.LdsBarrier):
            op.block.insert(gpu.Barrier(loc=op.loc), op)
            op.erase()
    if is_paired:
        pair_lanes(function)
        function.attrs[gpu.KNOWN_BLOCK_SIZE] = DENSE_I32S.wrap((block[0] // 2, *block[1:]))
    chips.check_launch(function, chip)
    emulate_floats(function)
    rewrite_for_gpu(function, by_words=chip.is_nvidia)
    if is_paired:
        run_pass(function, "cse")
    chips.check_instructions(function, chip)


def _container_before(function: func.Func) -> gpu.Module:
    module = function.parent_op
    assert isinstance(module, builtin.Module)
    module.attrs[gpu.CONTAINER_MODULE] = UNIT
    container = gpu.Module(sym_name="kernels", body=Region.of(), loc=function.loc)
    return SymbolTables().insert(module, container, before=function)


def _as_gpu_func(function: func.Func, chip: chips.Chip) -> gpu.Func:
    buffers = [each.result for each in function.find(memref.Alloc) if gpu.is_shared(each.result.type)]
    chips.check_shared_memory(buffers, chip)
    for each in filter(None, [buffer.op for buffer in buffers]):
        each.result.replace_uses(function.body.block.add_arg(each.result.type, each.loc))
        each.erase()
    for end in function.returns:
        end.block.insert(gpu.Return(loc=end.loc))
        end.erase()
    attrs = {**function.discardable_attrs, gpu.KERNEL: UNIT, gpu.WORKGROUP_ATTRIBUTIONS: IntegerAttr(len(buffers))}
    if chip is not chips.ANY_AMD:
        attrs[gpu.CHIP] = StringAttr(chip.name)
    return gpu.Func(
        sym_name=function.sym_name,
        function_type=function.function_type,
        arg_attrs=function.arg_attrs,
        known_block_size=attrs.pop(gpu.KNOWN_BLOCK_SIZE),
        known_grid_size=attrs.pop(gpu.KNOWN_GRID_SIZE, None),
        workgroup_attrib_attrs=dictionaries_or_none(
            _ALIGNED if each.type.scalar is i8 else DictAttr(()) for each in buffers
        ),
        body=function.body.take(),
        attrs=attrs,
        loc=function.loc,
    )
