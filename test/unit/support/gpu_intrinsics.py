"""Runs the LLVM IR of a GPU kernel on the CPU. Each of its threads is one of ours, and numpy plays the intrinsics."""

import ctypes
import itertools
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pyopt.dialects import gpu
from pyopt.pipeline.lowering import exporter
from pyopt.pipeline.runner import run_pass

from support import llvm
from support.wave_kernels import lowered

# A call has this many slots of this many bytes: its operands, and last its result.
_SLOTS, _BYTES = 16, 64
_INTRINSIC = r'@"?llvm\.((?:nvvm|amdgcn)[\w.]*)"?'
_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p)


class _Call:
    """One intrinsic, which all the threads of a workgroup have reached."""

    def __init__(self, slots, block, workgroup):
        self._slots, self._block, self._workgroup, self._thread = slots, block, workgroup, np.arange(len(slots))

    def _operand(self, at, dtype, count=1):
        return self._slots[:, at].view(dtype)[:, :count]

    def result(self, name):
        thread, (first, second, third) = self._thread, (self._operand(at, "i4")[:, 0] for at in range(3))
        if "mfma" in name:
            return self._mfma(name)
        if "nvvm.mma" in name:
            return self._mma_sync(name)
        rules = {
            "barrier": lambda: thread,
            "tid|workitem": lambda: np.unravel_index(thread, self._block, order="F")["xyz".index(name[-1])],
            "ctaid|workgroup": lambda: np.full_like(thread, self._workgroup["xyz".index(name[-1])]),
            "laneid": lambda: thread % 32,
            "mbcnt.lo": lambda: np.minimum(thread % 64, 32) + second,
            "mbcnt.hi": lambda: np.maximum(thread % 64 - 32, 0) + second,
            "bpermute": lambda: second[thread // 64 * 64 + first // 4 % 64],
            "shfl.sync.bfly": lambda: second[thread ^ third % 32],
            "shfl.sync.idx": lambda: second[thread // 32 * 32 + third % 32],
        }
        (rule,) = [rule for words, rule in rules.items() if re.search(rf"\.({words})\b", name)]
        return rule().astype("i4")

    def _mfma(self, name):
        size, depth, element = re.search(r"(\d+)x\d+x(\d+)\.?(\w+)", name).groups()
        size, depth, (dtype, sums) = int(size), int(depth), {"f16": ("f2", "f4"), "i8": ("i1", "i4")}[element]
        held = (self._operand(at, dtype, size * depth // 64).astype("f8") for at in (0, 1))
        a, b = (
            each.reshape(-1, 64 // size, size, size * depth // 64).swapaxes(1, 2).reshape(-1, size, depth)
            for each in held
        )
        (wave, lane), at = np.divmod(self._thread[:, None], 64), np.arange(size * size // 64)
        rows = at // 4 * (256 // size) + lane // size * 4 + at % 4
        return ((a @ b.swapaxes(1, 2))[wave, rows, lane % size] + self._operand(2, sums, len(at))).astype(sums)

    def _mma_sync(self, name):
        dtype, length, sums = ("i1", 4, "i4") if "s8" in name else ("f2", 2, "f4")
        count = int(re.search(r"k(\d+)", name)[1]) // (4 * length)
        tiles = [self._operand(at, dtype, length).astype("f8").reshape(-1, 8, 4 * length) for at in range(3 * count)]
        a, b = np.block([tiles[half : 2 * count : 2] for half in (0, 1)]), np.block(tiles[2 * count :])
        (warp, lane), at = np.divmod(self._thread[:, None], 32), np.arange(4)
        addend = np.hstack([self._operand(3 * count + each, sums) for each in at])
        return ((a @ b.swapaxes(1, 2))[warp, lane // 4 + at // 2 * 8, lane % 4 * 2 + at % 2] + addend).astype(sums)


def _for_this_machine(text, arrays):
    """The IR with `@start`, which calls the kernel, and the names of the intrinsics by the numbers that `@handler` gets."""
    names = []

    def definition(declared):
        result, name, listed = (re.sub(r"noundef ?|immarg ?|range\(.*?\) ", "", each) for each in declared.groups())
        arguments = [f"{type} %a{at}" for at, type in enumerate(filter(None, listed.split(",")))]
        names.append(name)
        lines = [
            f'define {result} @"played.{name}"({", ".join(arguments)}) {{',
            f"%slots = alloca [{_SLOTS * _BYTES} x i8], align 64",
        ]
        lines += [f"%p{at} = getelementptr i8, ptr %slots, i32 {at * _BYTES}" for at in range(_SLOTS)]
        lines += [f"store {each}, ptr %p{at}" for at, each in enumerate(arguments)]
        lines += ["%handler = load ptr, ptr @handler", f"call void %handler(i32 {len(names) - 1}, ptr %slots)"]
        lines += ["ret void"] if result == "void" else [f"%r = load {result}, ptr %p{_SLOTS - 1}", f"ret {result} %r"]
        return "\n".join([*lines, "}"])

    text = re.sub(
        r'target (triple|datalayout).*|(ptx|amdgpu)_kernel|syncscope\("\w+"\)|"target-features"="[^"]*"', "", text
    )
    text = re.sub(_INTRINSIC, r'@"played.\1"', re.sub(rf"declare (.*?) {_INTRINSIC}\((.*?)\).*", definition, text))
    operands = []
    for array in arrays:
        operands += [f"ptr addrspace(1) inttoptr (i64 {array.ctypes.data} to ptr addrspace(1))"] * 2
        operands += [f"i64 {each}" for each in (0, *array.shape, *np.divide(array.strides, array.itemsize).astype(int))]
    start = f"define void @start() {{\ncall void @kernel({', '.join(operands)})\nret void\n}}"
    return f"{text}\n@handler = global ptr null\n{start}\n", names


def run_as_llvm(text, arrays, chip, folder):
    """What the last array holds after a Wave kernel of static sizes has been lowered for the chip and run."""
    module = lowered(text, f"wave-to-gpu-module{{target={'nvidia' if chip.startswith('sm') else 'amd'} chip={chip}}}")
    block, grid = (
        gpu.known_size(module.find(gpu.Func)[0], each) for each in (gpu.KNOWN_BLOCK_SIZE, gpu.KNOWN_GRID_SIZE)
    )
    run_pass(module, "lower-gpu-to-llvm")
    arrays = [np.array(each, order="C") for each in arrays]
    code, names = _for_this_machine(llvm("opt", "-S", stdin=exporter().module_text(module)), arrays)
    llvm("llc", "-O0", "-mcpu=native", "-relocation-model=pic", "-filetype=obj", "-o", str(folder / "k.o"), stdin=code)
    subprocess.run(["cc", "-shared", folder / "k.o", "-lm", "-o", folder / "k.so"], check=True)
    library, count, own = ctypes.CDLL(str(folder / "k.so")), int(np.prod(block)), threading.local()
    slots, reached, faults = np.zeros((count, _SLOTS, _BYTES), "u1"), [None] * count, []

    def play():
        # An exception cannot pass through the kernel, so it is kept.
        try:
            (name,) = set(reached)
            result = np.ascontiguousarray(_Call(slots, block, own.workgroup).result(name)).reshape(count, -1).view("u1")
            slots[:, -1, : result.shape[1]] = result
        except Exception as fault:
            faults.append(fault)

    together = threading.Barrier(count, play, timeout=120)

    @_HANDLER
    def handler(number, address):
        mine = np.ctypeslib.as_array((ctypes.c_uint8 * _BYTES * _SLOTS).from_address(address))
        slots[own.thread], reached[own.thread] = mine, names[number]
        together.wait()
        mine[-1] = slots[own.thread, -1]

    def start(thread, workgroup):
        own.thread, own.workgroup = thread, workgroup
        library.start()

    ctypes.c_void_p.in_dll(library, "handler").value = ctypes.cast(handler, ctypes.c_void_p).value
    for workgroup in itertools.product(*map(range, grid)):
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(start, range(count), [workgroup] * count))
    assert not faults and not together.broken
    return arrays[-1]
