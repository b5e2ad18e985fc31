"""Ids, barriers, shuffles and matrix instructions as calls of LLVM's intrinsics for one GPU."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import amdgpu, arith, build, gpu, llvm, nvgpu, vector
from pyopt.ir import (
    FunctionLike,
    IntegerType,
    IRError,
    Op,
    Type,
    Value,
    VectorType,
    bf16,
    f16,
    f32,
    i16,
    i32,
    index,
    require,
)
from pyopt.passes.wave.chips import Chip
from pyopt.passes.wave.gpu_rewrites import source_lane
from pyopt.rewrite import Converter, Lowerings, convert

_NVIDIA_IDS: dict[type[Op], str] = {
    gpu.ThreadId: "tid",
    gpu.BlockId: "ctaid",
    gpu.BlockDim: "ntid",
    gpu.GridDim: "nctaid",
}
_AMD_IDS: dict[type[Op], str] = {gpu.ThreadId: "workitem", gpu.BlockId: "workgroup"}
_KNOWN_SIZES: dict[type[Op], str] = {gpu.BlockDim: gpu.KNOWN_BLOCK_SIZE, gpu.GridDim: gpu.KNOWN_GRID_SIZE}
# How the f8f6f4 instructions number their formats.
_FORMATS = ("f8E4M3FN", "f8E5M2", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN")
_SCALE_OF_ONE = 127
# By the types of the factors and the sum, the end of the intrinsic's name.
_MMA_SYNCS = {
    ("f16", "f32"): "f32.f32",
    ("bf16", "f32"): "bf16",
    ("f32", "f32"): "tf32",
    ("i8", "i32"): "satfinite.s8",
}


def _call(c: Converter, name: str, operands: Sequence[Value | int] = (), result: Type | None = i32) -> Value:
    """A number is an i32."""
    arguments = [build.constant(c, each, i32) if isinstance(each, int) else each for each in operands]
    call = c.insert(llvm.CallIntrinsic(arguments, intrin=f"llvm.{name}", output=result))
    return call.output  # type: ignore[return-value]


def _in_words(c: Converter, value: Value, word: IntegerType = i32) -> Value:
    """A scalar, if it is one word."""
    count = amdgpu.bit_size(value.type) // word.width
    words = c(vector.Bitcast(value, result=VectorType((count,), word)))
    return c(vector.Extract(words, [0])) if count == 1 else words


class _Intrinsics:
    def __init__(self, function: FunctionLike, chip: Chip, lanes: int) -> None:
        self._function, self._is_nvidia, self._lanes = function, chip.is_nvidia, lanes

    def _along_axis(self, c: Converter, kind: type[Op], axis: str) -> Value:
        if kind is gpu.GlobalId:
            block, size, thread = (
                self._along_axis(c, each, axis) for each in (gpu.BlockId, gpu.BlockDim, gpu.ThreadId)
            )
            return c(arith.AddI(c(arith.MulI(block, size)), thread))
        if kind in _KNOWN_SIZES and (known := gpu.known_size(self._function, _KNOWN_SIZES[kind])):
            return build.constant(c, known[gpu.AXES.index(axis)])
        require(self._is_nvidia or kind in _AMD_IDS, "on an AMD GPU it needs known_block_size or known_grid_size")
        name = f"nvvm.read.ptx.sreg.{_NVIDIA_IDS[kind]}" if self._is_nvidia else f"amdgcn.{_AMD_IDS[kind]}.id"
        return build.convert(c, _call(c, f"{name}.{axis}"), index, unsigned=True)

    def _hardware_lane(self, c: Converter) -> Value:
        if self._is_nvidia:
            return _call(c, "nvvm.read.ptx.sreg.laneid")
        return _call(c, "amdgcn.mbcnt.hi", [-1, _call(c, "amdgcn.mbcnt.lo", [-1, 0])])

    def _within_wave(self, c: Converter, lane: Value) -> Value:
        return c(arith.AndI(lane, build.constant(c, self._lanes - 1, i32)))

    def id(self, op: gpu.IdOp, c: Converter) -> Value:
        if isinstance(op, gpu.AxisOp):
            return self._along_axis(c, type(op), op.dimension)
        if isinstance(op, gpu.LaneId):
            return build.convert(c, self._within_wave(c, self._hardware_lane(c)), index, unsigned=True)
        lanes, (x, y, z) = (
            build.constant(c, self._lanes),
            (self._along_axis(c, gpu.ThreadId, axis) for axis in gpu.AXES),
        )
        if isinstance(op, gpu.SubgroupSize):
            return lanes
        width, height, depth = (self._along_axis(c, gpu.BlockDim, axis) for axis in gpu.AXES)
        if isinstance(op, gpu.NumSubgroups):
            return c(arith.CeilDivUI(c(arith.MulI(c(arith.MulI(width, height)), depth)), lanes))
        row = c(arith.AddI(c(arith.MulI(z, height)), y))
        return c(arith.DivUI(c(arith.AddI(c(arith.MulI(row, width)), x)), lanes))

    def barrier(self, op: Op, c: Converter) -> Sequence[Value]:
        if self._is_nvidia:
            _call(c, "nvvm.barrier.cta.sync.aligned.all", [0], None)
            return []
        c.insert(llvm.Fence(ordering="release", scope="workgroup"))
        _call(c, "amdgcn.s.barrier", (), None)
        c.insert(llvm.Fence(ordering="acquire", scope="workgroup"))
        return []

    def shuffle(self, op: gpu.Shuffle, c: Converter) -> Sequence[Value]:
        hardware = self._hardware_lane(c)
        own = self._within_wave(c, hardware)
        source = source_lane(c, op, own, op.offset)
        valid = c(arith.CmpI(source, op.width, predicate="ult"))
        if self._is_nvidia:
            how, amount = ("bfly", op.offset) if op.mode == "xor" else ("idx", source)
            return _call(c, f"nvvm.shfl.sync.{how}.i32", [-1, op.value, amount, nvgpu.WARP_SIZE - 1]), valid
        lane = c(arith.AddI(c(arith.SubI(hardware, own)), self._within_wave(c, source)))
        return _call(c, "amdgcn.ds.bpermute", [c(arith.MulI(lane, build.constant(c, 4, i32))), op.value]), valid

    def mfma(self, op: amdgpu.MatrixOp, c: Converter) -> Value:
        require(op.is_plain, "only one square block, with no lane modifiers, is supported")
        require(self._lanes == amdgpu.WAVE_SIZE, f"it needs waves of {amdgpu.WAVE_SIZE} threads")
        factors, element, count = [op.a, op.b], op.a.type.scalar, op.m * op.k // amdgpu.WAVE_SIZE
        shape = f"{op.c.type.scalar}.{op.m}x{op.n}x{op.k}"
        if count == amdgpu.SCALE_RUN:
            formats = [_FORMATS.index(str(each.type.scalar)) for each in factors]
            operands = [*(_in_words(c, each) for each in factors), op.c, *formats, *_scales(op, c)]
            return _call(c, f"amdgcn.mfma.scale.{shape}.f8f6f4", operands, op.c.type)
        # The instructions that came first, with 4 elements in a lane, have no dot before the type.
        suffix = f"{'.' * (count > 4)}{element}"
        if element is bf16 and count == 4:
            suffix, factors = "bf16.1k", [_in_words(c, each, i16) for each in factors]
        elif element not in (f16, bf16):
            if str(element) != "i8":
                suffix = "".join(".bf8" if "E5M2" in str(each.type) else ".fp8" for each in factors)
            factors = [_in_words(c, each, IntegerType(8 * count)) for each in factors]
        return _call(c, f"amdgcn.mfma.{shape}{suffix}", [*factors, op.c, 0, 0, 0], op.c.type)


def _scales(op: amdgpu.MatrixOp, c: Converter) -> list[Value | int]:
    """For each factor, which byte of a word is its scale, and that word."""
    if not isinstance(op, amdgpu.ScaledMfma):
        return [0, _SCALE_OF_ONE] * 2
    found: list[Value | int] = []
    for scales, at in ((op.scales_a, op.scale_index_a), (op.scales_b, op.scale_index_b)):
        if isinstance(scales.type, VectorType):
            found += [at, _in_words(c, scales)]
        else:
            found += [0, build.convert(c, c(arith.Bitcast(scales, result=IntegerType(8))), i32, unsigned=True)]
    return found


def _mma_sync(op: nvgpu.MmaSync, c: Converter) -> Value:
    element, sums, (m, n, k) = op.a.type.element, op.c.type, op.shape
    suffix, registers = _MMA_SYNCS.get((str(element), str(sums.element))), op.b.type.shape[0]
    if suffix is None or (m, n) != (16, 8) or registers not in (1, 2) or (element is f32 and not op.is_tf32):
        raise IRError(f"no instruction is known for {m}x{n}x{k} from '{element}' into '{sums.element}'")
    rows = [c(vector.Extract(each, [at])) for each in (op.a, op.b) for at in range(each.type.static_shape[0])]
    places = [(row, column) for row in range(2) for column in range(2)]
    operands = [each if element is f16 else _in_words(c, each) for each in rows]
    operands += [c(vector.Extract(op.c, place)) for place in places]
    found = _call(
        c, f"nvvm.mma.m{m}n{n}k{k}.row.col.{suffix}", operands, llvm.StructType((sums.element,) * len(places))
    )
    return c(
        vector.FromElements([c(llvm.ExtractValue(found, position=[at])) for at in range(len(places))], result=sums)
    )


def call_intrinsics(function: FunctionLike, chip: Chip, lanes: int) -> None:
    """Its reductions must be shuffles already, and its shuffles must be of words."""
    intrinsics, rules = _Intrinsics(function, chip, lanes), Lowerings()
    rules.add(gpu.IdOp, intrinsics.id)
    rules.add(gpu.Barrier, intrinsics.barrier)
    rules.add(amdgpu.LdsBarrier, intrinsics.barrier)
    rules.add(gpu.Shuffle, intrinsics.shuffle)
    rules.add(amdgpu.MatrixOp, intrinsics.mfma)
    rules.add(nvgpu.MmaSync, _mma_sync)
    dialects = "gpu", "amdgpu", "nvgpu", "rocdl"
    convert(function, rules, lambda op: op.dialect in dialects and not isinstance(op, gpu.Func | gpu.Return))
