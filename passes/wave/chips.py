"""What each GPU can run, and the checks that refuse the rest."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import amdgpu, gpu, llvm, nvgpu, vector
from pyopt.integers import ceil_div
from pyopt.ir import FunctionLike, IRError, MemRefType, Op, Value, constant_int, f64
from pyopt.ir.builtin.elements import storage_size

_MOST_THREADS = 1024
_SHARED_ALIGNMENT = 16
_HALF_WAVE = 32


class Chip(NamedTuple):
    name: str
    is_nvidia: bool
    wave_sizes: tuple[int, ...]
    shared_bytes: int

    @property
    def triple(self) -> str:
        return "nvptx64-nvidia-cuda" if self.is_nvidia else "amdgcn-amd-amdhsa"


# A pattern of names, the wave sizes, and the KiB of shared memory that a workgroup can have without asking at launch.
_FAMILIES = (
    (r"sm_([7-9]\d|1\d\d)[af]?", (32,), 48),
    ("gfx9(08|0a|42)", (64,), 64),
    ("gfx950", (64,), 160),
    (r"gfx1(03|10|15|20)\d", (32, 64), 64),
    ("gfx1250", (32,), 320),
)
# Code that names no AMD chip may use any matrix instruction.
ANY_AMD = Chip("an AMD GPU", False, (32, 64), 64 << 10)
DEFAULT_CHIPS = {"amd": "gfx942", "nvidia": "sm_80"}

_CDNA = "gfx908", "gfx90a", "gfx942", "gfx950"
# By the element type and how many elements a lane holds of a factor, the chips that have a square MFMA.
_MFMAS = {
    ("f16", 4): _CDNA,
    ("bf16", 4): _CDNA[1:],
    ("i8", 4): _CDNA[:2],
    ("i8", 8): _CDNA[2:],
    **{(element, 8): _CDNA[2:3] for element in ("f8E4M3FNUZ", "f8E5M2FNUZ")},
    **{(element, 8): _CDNA[3:] for element in ("f16", "bf16", "f8E4M3FN", "f8E5M2")},
    **{(element, 32): _CDNA[3:] for element in amdgpu.NARROW_FLOATS},
}
# The ops of `math` that need no library: on any GPU, and on AMD's for f32 and narrower.
_PLAIN_MATH = "absf absi ceil copysign ctlz ctpop cttz floor fma isfinite isinf isnan round roundeven rsqrt sqrt trunc"
_AMD_MATH = "exp log log10 log2"


def chip_named(name: str) -> Chip:
    for pattern, wave_sizes, kibibytes in _FAMILIES:
        if re.fullmatch(pattern, name):
            return Chip(name, name.startswith("sm_"), wave_sizes, kibibytes << 10)
    raise IRError(f"the GPU '{name}' is not known; some that are: sm_80, sm_90, gfx90a, gfx942, gfx950, gfx1201")


def check_wave_size(function: FunctionLike, chip: Chip, wave_sizes: Sequence[int]) -> None:
    """`wave_sizes` are those that can be made to work on the chip."""
    lanes, has = gpu.known_wave_size(function), " or ".join(map(str, chip.wave_sizes))
    function.check(lanes in (None, *wave_sizes), f"has waves of {lanes} threads, but those of {chip.name} have {has}")


def check_launch(function: FunctionLike, chip: Chip) -> None:
    block, grid = (gpu.known_size(function, name) or (1, 1, 1) for name in (gpu.KNOWN_BLOCK_SIZE, gpu.KNOWN_GRID_SIZE))
    threads = math.prod(block)
    function.check(threads <= _MOST_THREADS, f"has {threads} threads in a workgroup, above {_MOST_THREADS}")
    if chip.is_nvidia:
        function.check(max(grid[1:]) < 1 << 16, f"has the grid {grid}, but {chip.name} allows 65535 along y and z")


def check_shuffles(function: Op, chip: Chip, lanes: int) -> None:
    """Its reductions must be shuffles already."""
    # On RDNA 1 to 3, each half of a wave of 64 permutes on its own.
    reach = _HALF_WAVE if re.match("gfx1[01]", chip.name) else lanes
    for op in function.find(gpu.Shuffle):
        width, offset = constant_int(op.width) or 0, constant_int(op.offset)
        op.check(width <= lanes, f"has the width {width}, but a wave has {lanes} threads")
        is_near = lanes <= reach or (op.mode == "xor" and offset is not None and 0 <= offset < reach)
        op.check(is_near, f"may cross the halves of a wave of {lanes}, which {chip.name} cannot; use waves of {reach}")


def check_shared_memory(buffers: Sequence[Value], chip: Chip) -> None:
    total = 0
    for buffer in buffers:
        type = buffer.type.expect(MemRefType)
        if not type.is_static:
            raise IRError("a buffer in shared memory needs a static shape", buffer.loc)
        total = ceil_div(total, _SHARED_ALIGNMENT) * _SHARED_ALIGNMENT
        total += type.element_count * storage_size(type.element)
        if total > chip.shared_bytes:
            problem = f"this brings the shared memory of a workgroup to {total} bytes"
            raise IRError(f"{problem}, but {chip.name} allows {chip.shared_bytes}", buffer.loc)


def check_instructions(function: Op, chip: Chip) -> None:
    for op in function.walk():
        if op.dialect in (("amdgpu", "rocdl") if chip.is_nvidia else ("nvgpu",)):
            raise op.error(f"is for another vendor's GPUs, not for {chip.name}")
        if isinstance(op, nvgpu.MmaSync):
            op.check(not chip.name.startswith("sm_7"), f"needs sm_80 or later, not {chip.name}")
        elif isinstance(op, amdgpu.MatrixOp) and chip is not ANY_AMD:
            for element in (op.a.type.scalar, op.b.type.scalar):
                chips = _MFMAS.get((str(element), op.m * op.k // amdgpu.WAVE_SIZE))
                what = f"{op.m}x{op.n}x{op.k} on {element}"
                if chips is None:
                    raise op.error(f"{what} is not supported")
                op.check(chip.name in chips, f"{what} is not on {chip.name}; it is on {', '.join(chips)}")
        elif isinstance(op, vector.AccessOp) and not vector.is_stored_unpacked(element := op.base.type.scalar):
            raise op.error(f"cannot address '{element}' elements on a GPU; pass them as bytes, and use wave.bitcast")


def check_math(root: Op, chip: Chip) -> None:
    """LLVM would stop on these, with no location. `math.exp2` must be the intrinsic already."""
    for op in root.walk():
        is_wide = any(type.scalar is f64 for type in op.result_types)
        allowed = f"{_PLAIN_MATH} {_AMD_MATH * (not chip.is_nvidia and not is_wide)}".split()
        is_missing = op.dialect == "math" and op.name.partition(".")[2] not in allowed
        if is_missing or (is_wide and isinstance(op, llvm.CallIntrinsic) and op.intrin == "llvm.exp2"):
            raise IRError(f"this needs a math library on {chip.name}, and pyopt links none", op.loc)
