from __future__ import annotations

import math

from pyopt.dialects import builtin, func, gpu, llvm, memref, wave
from pyopt.ir import (
    UNIT,
    ArrayAttr,
    Attribute,
    Builder,
    IntegerAttr,
    IRError,
    MemRefType,
    Op,
    StringAttr,
    SymbolTables,
)
from pyopt.passes.wave import chips
from pyopt.passes.wave.gpu_rewrites import expand_reductions, rewrite_for_gpu
from pyopt.passes.wave.intrinsics import call_intrinsics
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.runner import run_pass

_SPACES = {gpu.GLOBAL: IntegerAttr(gpu.GLOBAL_SPACE), gpu.WORKGROUP: IntegerAttr(gpu.SHARED_SPACE)}


class LowerGpuToLLVM(Pass, name="lower-gpu-to-llvm"):
    """Replaces the module's contents by those of its `gpu.module`s, in the `llvm` dialect with one GPU's intrinsics.

    Wave kernels go through `wave-to-gpu-module` first. A kernel takes each memref as the members of its descriptor, as
    it does after mlir-opt's lowering.
    """

    chip = Option("", "The GPU, such as gfx942 or sm_80; by default the one that the kernels name, or else gfx942.")
    triple = Option("", "The system, which chooses between sm_80 and gfx942 where nothing names the chip.")
    anchor = "builtin.module"
    example = """
    gpu.module @kernels {
      gpu.func @number(%out: memref<64xindex>) kernel {
        %id = gpu.thread_id x
        memref.store %id, %out[%id] : memref<64xindex>
        gpu.return
      }
    }
    """

    def run(self, op: Op) -> None:
        if not any(each.dialect in ("gpu", "wave") for each in op.walk()):
            return
        chip, symbols = chips.chip_named(self.chip or _chip_of(op, self.triple)), SymbolTables()
        if self.triple and not self.triple.startswith(chip.triple.partition("-")[0]):
            raise IRError(f"the triple '{self.triple}' is not that of {chip.name}, which is {chip.triple}")
        if any(wave.CONSTRAINTS in each.attrs for each in op.walk()):
            run_pass(op, "wave-to-gpu-module", target="nvidia" if chip.is_nvidia else "amd", chip=chip.name)
        if not (modules := op.find(gpu.Module)):
            raise IRError("code for a GPU must be in a gpu.module; --wave-to-gpu-module makes one of Wave kernels")
        contents = [each.detach() for module in modules for each in module.child_ops]
        for each in op.child_ops:
            each.erase()
        op.attrs.pop(gpu.CONTAINER_MODULE, None)
        kernels = {}
        for each in contents:
            op.regions[0].block.insert(each)
        for function in op.find(gpu.Func):
            if gpu.KERNEL in function.attrs:
                kernels[function.sym_name] = _kernel_attributes(function, chip)
            _as_plain_function(function, chip, symbols)
        chips.check_math(op, chip)
        _number_spaces(op)
        run_pass(op, "lower-to-llvm")
        for lowered in op.find(llvm.Func):
            lowered.check(
                not lowered.is_declaration, f"@{lowered.sym_name} is needed, but a GPU has no library to link"
            )
            lowered.attrs["convergent"] = UNIT
            if lowered.sym_name in kernels:
                lowered.convention = "ptx_kernelcc" if chip.is_nvidia else "amdgpu_kernelcc"
                lowered.passthrough = kernels[lowered.sym_name]
        op.attrs["llvm.target_triple"], op.attrs[gpu.CHIP] = StringAttr(chip.triple), StringAttr(chip.name)


def _chip_of(module: Op, triple: str) -> str:
    named = {each.value for op in module.find(gpu.Func) if isinstance(each := op.attrs.get(gpu.CHIP), StringAttr)}
    if len(named) > 1:
        raise IRError(f"the kernels are for different GPUs: {' and '.join(sorted(named))}")
    is_nvidia = triple.startswith("nvptx") or any(op.dialect == "nvgpu" for op in module.walk())
    return named.pop() if named else chips.DEFAULT_CHIPS["nvidia" if is_nvidia else "amd"]


def _lanes(function: gpu.Func, chip: chips.Chip) -> int:
    return gpu.known_wave_size(function) or chip.wave_sizes[0]


def _kernel_attributes(function: gpu.Func, chip: chips.Chip) -> Attribute:
    pairs = {}
    if (block := gpu.known_size(function, gpu.KNOWN_BLOCK_SIZE)) and chip.is_nvidia:
        pairs["nvvm.maxntid"] = ",".join(map(str, block))
    elif block:
        pairs["amdgpu-flat-work-group-size"] = f"{math.prod(block)},{math.prod(block)}"
    if len(chip.wave_sizes) > 1:
        pairs["target-features"] = f"+wavefrontsize{_lanes(function, chip)}"
    return ArrayAttr(tuple(ArrayAttr(tuple(map(StringAttr, pair))) for pair in pairs.items()))


def _as_plain_function(function: gpu.Func, chip: chips.Chip, symbols: SymbolTables) -> None:
    module, lanes, block = function.parent_op, _lanes(function, chip), gpu.known_size(function, gpu.KNOWN_BLOCK_SIZE)
    assert isinstance(module, builtin.Module)
    # Half of a wave of 64 can be a wave of 32.
    chips.check_wave_size(function, chip, (32, *chip.wave_sizes))
    chips.check_launch(function, chip)
    made_for = function.attrs.get(gpu.CHIP)
    if chip.is_nvidia and gpu.WAVE_SIZE in function.attrs:
        # One for AMD may lack the barriers that only threads in lockstep can do without.
        is_own = isinstance(made_for, StringAttr) and chips.chip_named(made_for.value).is_nvidia
        function.check(is_own, f"was made for an AMD GPU; for {chip.name}, use --wave-to-gpu-module=target=nvidia")
    for reduction in function.find(gpu.AllReduce):
        reduction.check(block, "needs known_block_size on its function")
    expand_reductions(function, block or (1, 1, 1), lanes)
    chips.check_shuffles(function, chip, lanes)
    rewrite_for_gpu(function, by_words=True)
    chips.check_instructions(function, chip)
    call_intrinsics(function, chip, lanes)
    allocations = function.find(memref.AllocLikeOp)
    shared = [*function.workgroup_buffers, *(each.result for each in allocations if gpu.is_shared(each.result.type))]
    for private in [
        each for each in (*function.private_buffers, *(op.result for op in allocations)) if each not in shared
    ]:
        raise IRError("a buffer in a thread's private memory is not supported", private.loc)
    chips.check_shared_memory(shared, chip)
    b = Builder(function.loc).at_start(function.body.block)
    for buffer in shared:
        type = buffer.type.expect(MemRefType)
        function.check(gpu.is_shared(type), f"expects '{type}' to be in {gpu.WORKGROUP}")
        variable = memref.Global(
            sym_name="workgroup_memory",
            sym_visibility="private",
            type=type,
            initial_value=UNIT,
            alignment=16,
            loc=buffer.loc,
        )
        name = symbols.insert(module, variable, before=function).sym_name
        buffer.replace_uses(b(memref.GetGlobal(symbol=name, result=type)))
    for each in allocations:
        each.erase()
    function.body.block.erase_args(range(len(function.function_type.inputs), len(function.body.args)))
    for end in function.returns:
        end.block.insert(func.Return(end.operands, loc=end.loc))
        end.erase()
    fields = {"sym_name": function.sym_name, "function_type": function.function_type, "arg_attrs": function.arg_attrs}
    module.body.block.insert(func.Func(**fields, body=function.body.take(), loc=function.loc), function)  # type: ignore[arg-type]
    function.erase()


def _number_spaces(module: Op) -> None:
    def numbered(attr: Attribute) -> Attribute:
        return _SPACES.get(attr) or attr.map_children(numbered)

    for op in module.walk():
        op.attrs.update({name: numbered(attr) for name, attr in op.attrs.items()})
        for value in (*op.results, *op.block_args):
            value.type = numbered(value.type).expect(type(value.type))
