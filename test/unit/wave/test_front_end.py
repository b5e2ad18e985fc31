"""Kernels in the wrappers of Wave's front end, and the AMD and NVIDIA instructions that the simulator runs."""

import numpy as np
import pytest

from pyopt.cli.kernels import Launch, grid_for
from pyopt.execute.calling import call, find_entry

from support import command
from support.wave_kernels import lowered, normal, refused, simulate, zeros

CHECKED = "memref<?xf32, #amdgpu.address_space<fat_raw_buffer>>"
SHARED = "memref<128xf32, #gpu.address_space<workgroup>>"


def wrapped(body, block=64, lanes=64, element="f32"):
    """A kernel on the flat buffers %in and %out, with a workgroup for each 64 of its last argument, %n."""
    return f"""stream.executable private @all {{
      stream.executable.export public @kernel workgroups(%n: index) -> (index, index, index) {{
        %one = arith.constant 1 : index
        %count = affine.apply affine_map<()[n] -> (n ceildiv 64)>()[%n]
        stream.return %count, %one, %one : index, index, index
      }}
      builtin.module {{
        func.func @kernel(%n: index, %first: !stream.binding, %second: !stream.binding) attributes {{translation_info =
            #iree_codegen.translation_info<pipeline = None workgroup_size = [{block}, 1, 1] subgroup_size = {lanes}>}} {{
          %c0 = arith.constant 0 : index
          %in = stream.binding.subspan %first[%c0] : !stream.binding -> memref<{element}>
          %out = stream.binding.subspan %second[%c0] : !stream.binding -> memref<f32>
          %t = gpu.thread_id x
          %w = gpu.block_id x
          {body}
          return
        }}
      }}
    }}
    func.func @host(%view: !hal.buffer_view) {{
      return
    }}"""


def shaped(name, source, size, element="f32"):
    type = f"memref<{size}x{element}>"
    return f"%{name} = memref.reinterpret_cast %{source} to offset: [0], sizes: [{size}], strides: [1] : memref<{element}> to {type}\n"


def checked(name, source):
    """The workgroup's 64 elements, of which those before %n are valid."""
    return f"""%{name}_tile = memref.reinterpret_cast %{source} to offset: [%start], sizes: [%n], strides: [1]
        : memref<f32> to memref<?xf32, strided<[1], offset: ?>>
      %{name} = amdgpu.fat_raw_buffer_cast %{name}_tile validBytes(%bytes) resetOffset
        : memref<?xf32, strided<[1], offset: ?>> to {CHECKED}\n"""


SHIFT = wrapped(f"""%start = affine.apply affine_map<()[w] -> (w * 64)>()[%w]
    %left = affine.apply affine_map<()[n, w] -> (n * 4 - w * 256)>()[%n, %w]
    %bytes = arith.index_cast %left : index to i64
    {checked("source", "in")} {checked("target", "out")}
    %before = affine.apply affine_map<()[t] -> (t - 1)>()[%t]
    %x = memref.load %source[%before] : {CHECKED}
    %row = vector.broadcast %x : f32 to vector<1xf32>
    vector.store %row, %target[%t] : {CHECKED}, vector<1xf32>""")


def test_a_checked_buffer_reads_zeros_and_drops_writes_outside(tmp_path):
    x = normal(10, 20)
    expected = np.where(np.arange(200) % 64, np.roll(x, 1).ravel(), 0)
    expected[150:] = 7
    (tmp_path / "kernel.mlir").write_text(SHIFT)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", zeros(20, 10) + 7)
    inputs = ["--input=150", "--input=x.npy", "--input=y.npy"]
    done = command("pyopt-run", "kernel.mlir", *inputs, "--save-arg=2=y.npy", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), expected.reshape(20, 10))


def test_valid_bytes_beyond_the_array_do_not_hide_an_overrun():
    with refused(SHIFT, "out of bounds", "memref.load"):
        simulate(SHIFT, 150, normal(100), zeros(200))


def test_a_buffer_of_rank_0_is_the_array_that_is_given():
    text = f"""func.func @kernel(%out: memref<f32>) {{
      {shaped("row", "out", 4)}
      %t = gpu.thread_id x
      %first = memref.load %out[] : memref<f32>
      memref.store %first, %row[%t] : memref<4xf32>
      return
    }}"""
    assert simulate(text, np.array([[5, 1], [2, 3]], "f4"), block=(4, 1, 1)).tolist() == [[5, 5], [5, 5]]


def through_shared(between, put=f"memref.store %x, %shared[%t] : {SHARED}", after=""):
    """Two waves reverse 128 numbers."""
    return wrapped(
        f"""{shaped("source", "in", 128)} {shaped("target", "out", 128)}
        %shared = memref.alloc() : {SHARED}
        %mirror = affine.apply affine_map<()[t] -> (127 - t)>()[%t]
        %c64 = arith.constant 64 : index
        %is_first = arith.cmpi ult, %t, %c64 : index
        %is_second = arith.cmpi uge, %t, %c64 : index
        %x = memref.load %source[%t] : memref<128xf32>
        {put}
        {between}
        %y = memref.load %shared[%mirror] : {SHARED}
        {after}
        memref.store %y, %target[%t] : memref<128xf32>""",
        block=128,
    )


def assert_reverses(text):
    np.testing.assert_array_equal(simulate(text, 1, normal(128), zeros(128)), normal(128)[::-1])


def assert_faults(text, message, at):
    with refused(text, message, at):
        simulate(text, 1, normal(128), zeros(128))


def test_a_split_barrier_orders_only_what_came_before_the_signal():
    signal, wait = "rocdl.s.barrier.signal -1\n", "rocdl.s.barrier.wait -1\n"
    assert_reverses(through_shared(signal + wait))
    assert_faults(through_shared(signal), "is a race", "%y =")
    assert_faults(through_shared(wait, f"{signal} memref.store %x, %shared[%t] : {SHARED}"), "is a race", "%y =")
    assert_faults(through_shared(wait), "nothing has signalled", "barrier.wait")


def test_waves_may_meet_at_different_hardware_barriers():
    first, second = (f"scf.if %is_{which} {{ rocdl.s.barrier }}\n" for which in ("first", "second"))
    assert_reverses(through_shared(first + second))
    assert_faults(through_shared(first, after=second), "is a race", "%y =")
    assert_faults(through_shared(f"rocdl.s.barrier\n{first}"), "different numbers of barriers", "func.func @kernel")


def test_a_wave_gathers_to_the_place_that_its_first_lane_names():
    gather = f"""%word = arith.index_cast %t : index to i32
      %first_word = llvm.call_intrinsic "llvm.amdgcn.readfirstlane"(%word) : (i32) -> i32
      %leader = arith.index_cast %first_word : i32 to index
      amdgpu.gather_to_lds %source[%t], %shared[PLACE] : f32, memref<128xf32>, {SHARED}"""
    for place in ("%t", "%leader"):
        assert_reverses(through_shared("amdgpu.lds_barrier", gather.replace("PLACE", place)))


def on_fragments(instruction, shapes, lanes, element="f16"):
    """Loads %a and then %b for each lane from its row of the input, and adds their product to the output's."""
    a, b, c = (int(np.prod(shape)) for shape in shapes)
    types = [
        f"vector<{'x'.join(map(str, shape))}x{of}>" for shape, of in zip(shapes, (element, element, "f32"), strict=True)
    ]
    source, target = f"memref<{lanes * (a + b)}x{element}>", f"memref<{lanes * c}xf32>"
    body = shaped("source", "in", lanes * (a + b), element) + shaped("target", "out", lanes * c)
    for name, count, start, type in (
        ("a", a, f"t * {a + b}", types[0]),
        ("b", b, f"t * {a + b} + {a}", types[1]),
        ("c", c, f"t * {c}", types[2]),
    ):
        buffer, flat = (
            (f"%target[%c_at] : {target}", f"vector<{c}xf32>")
            if name == "c"
            else (f"%source[%{name}_at] : {source}", f"vector<{count}x{element}>")
        )
        body += f"""%{name}_at = affine.apply affine_map<()[t] -> ({start})>()[%t]
          %{name}_flat = vector.load {buffer}, {flat}
          %{name} = vector.shape_cast %{name}_flat : {flat} to {type}\n"""
    body += f"""%d = {instruction.format(*types)}
      %d_flat = vector.shape_cast %d : {types[2]} to vector<{c}xf32>
      vector.store %d_flat, %target[%c_at] : {target}, vector<{c}xf32>"""
    return wrapped(body, lanes, lanes, element)


WMMA = "amdgpu.wmma 16x16x16 %a * %b + %c : {0}, {1}, {2}"
MMA_SYNC = "nvgpu.mma.sync(%a, %b, %c) {{mmaShape = [16, 8, 16]}} : ({0}, {1}, {2}) -> {2}"
# Where element i of lane t is in A, B and C, as the vendors' manuals put it.
LAYOUTS = {
    "RDNA 3": (WMMA, [(16,), (16,), (8,)], *[lambda t, i: (t % 16, i)] * 2, lambda t, i: (2 * i + t // 16, t % 16)),
    "RDNA 4": (
        WMMA,
        [(8,)] * 3,
        *[lambda t, i: (t % 16, i // 4 * 8 + t // 16 * 4 + i % 4)] * 2,
        lambda t, i: (t // 16 * 8 + i, t % 16),
    ),
    "PTX": (
        MMA_SYNC,
        [(4, 2), (2, 2), (2, 2)],
        lambda t, i: (t // 4 + 8 * np.isin(i, (2, 3, 6, 7)), t % 4 * 2 + i % 2 + 8 * (i >= 4)),
        lambda t, i: (t // 4, t % 4 * 2 + i % 2 + 8 * (i >= 2)),
        lambda t, i: (t // 4 + 8 * (i >= 2), t % 4 * 2 + i % 2),
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_matrix_instruction_follows_its_manual(name):
    instruction, shapes, *layouts = LAYOUTS[name]
    a, b, c = (normal(16, 16, seed=seed).round() for seed in range(3))
    places = [layout(*np.indices((32, np.prod(shape)))) for layout, shape in zip(layouts, shapes, strict=True)]
    factors = np.hstack([a[places[0]], b[places[1]]]).astype("f2")
    actual = simulate(on_fragments(instruction, shapes, 32), 1, factors, c[places[2]])
    np.testing.assert_array_equal(actual, (c + a @ b.T)[places[2]])


@pytest.mark.parametrize(
    ("lanes", "load", "start", "expected"),
    [
        (
            64,
            "amdgpu.transpose_load %tile[%at] : TILE -> vector<4xf16>",
            "t * 4",
            lambda t, i: t // 16 * 64 + i * 16 + t % 16,
        ),
        *(
            (
                32,
                f"nvgpu.ldmatrix %tile[%at] {{numTiles = 2 : i32, transpose = {flag}}} : TILE -> vector<2x2xf16>",
                "t * 8",
                place,
            )
            for flag, place in (
                ("false", lambda t, i: i // 2 * 64 + t * 2 + i % 2),
                ("true", lambda t, i: i // 2 * 64 + (t % 4 * 2 + i % 2) * 8 + t // 4),
            )
        ),
    ],
)
def test_a_wave_loads_a_tile_together(lanes, load, start, expected):
    body = f"""{shaped("source", "in", 256, "f16")} {shaped("target", "out", lanes * 4)}
      %tile = memref.alloc() : TILE
      %all = vector.load %source[%c0] : memref<256xf16>, vector<256xf16>
      vector.store %all, %tile[%c0] : TILE, vector<256xf16>
      %at = affine.apply affine_map<()[t] -> ({start})>()[%t]
      %x = {load}
      %flat = vector.shape_cast %x : {load.rpartition(" ")[2]} to vector<4xf16>
      %wide = arith.extf %flat : vector<4xf16> to vector<4xf32>
      %own = affine.apply affine_map<()[t] -> (t * 4)>()[%t]
      vector.store %wide, %target[%own] : memref<{lanes * 4}xf32>, vector<4xf32>"""
    text = wrapped(body, lanes, lanes, "f16").replace("TILE", "memref<256xf16, 3>")
    actual = simulate(text, 1, np.arange(256, dtype="f2"), zeros(lanes, 4))
    np.testing.assert_array_equal(actual, expected(*np.indices((lanes, 4))))


def test_a_raw_access_is_checked_against_the_whole_buffer():
    body = f"""{shaped("source", "in", 10)} {shaped("target", "out", 20)}
      %i = arith.index_cast %t : index to i32
      %x = amdgpu.raw_buffer_load {{indexOffset = 2 : i32}} %source[%i] : memref<10xf32>, i32 -> f32
      amdgpu.raw_buffer_store %x -> %target[%i] : f32 -> memref<20xf32>, i32"""
    np.testing.assert_array_equal(simulate(wrapped(body), 1, normal(10), zeros(20) + 1), [*normal(10)[2:], *[0] * 12])


@pytest.mark.parametrize(
    ("text", "message", "at"),
    [
        (wrapped("", block=2048), "2048 threads", "func.func @kernel"),
        (wrapped("", 128, 128), "waves of 128", "func.func @kernel"),
        (wrapped("%big = memref.alloc() : memref<100000xf32, 3>"), "400000 bytes", "%big"),
    ],
)
def test_what_no_gpu_can_run_is_refused(text, message, at):
    assert_faults(text, message, at)


def test_each_thread_prints():
    module, printed = lowered(wrapped('gpu.printf "thread %lld\\n", %t : index', block=2), ""), []
    function = find_entry(module)
    call(function, [1, zeros(1), zeros(1)], printed.append, machine=grid_for(module, function, Launch()))
    assert "".join(printed) == "thread 0\nthread 1\n"
