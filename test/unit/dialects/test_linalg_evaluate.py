"""However a linalg op is run, it gives what its loops give, bit for bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects.linalg.evaluate import boxes, reductions
from pyopt.execute import UndefinedBehaviour

from support import llvm, needs_llvm, seeded
from support.running import outcome, run

LOOPS = ["convert-linalg-to-loops", "convert-linalg-to-affine-loops"]
DTYPES = {"i8": np.int8, "i32": np.int32, "i64": np.int64, "f16": np.float16, "f32": np.float32, "f64": np.float64}


def shaped(kind, shape, element):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


def numbers(shape, element, seed=0):
    random = np.random.default_rng(seed)
    drawn = random.integers(-(2**62), 2**62, shape) if element[0] == "i" else random.normal(0, 3, shape)
    return np.asarray(drawn).astype(DTYPES[element])


def generic(kind, loops, maps, shapes, element, body, outputs=1):
    """A function of one op. Its body calls the operands' elements %e0, %e1 and so on."""
    types, dims = [shaped(kind, shape, element) for shape in shapes], ", ".join(f"d{loop}" for loop in range(loops))
    names, split = [f"%a{at}" for at in range(len(types))], len(types) - outputs
    results = ", ".join(types[split:]) if kind == "tensor" else ""
    returned = ", ".join(f"%r{at}" for at in range(outputs)) if results else ""
    iterators = ['"parallel"' if f"d{loop}" in maps[-1] else '"reduction"' for loop in range(loops)]
    return f"""
        func.func @f({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> ({results}) {{
          {returned and returned + " ="} linalg.generic {{
              indexing_maps = [{", ".join(f"affine_map<({dims}) -> ({', '.join(map)})>" for map in maps)}],
              iterator_types = [{", ".join(iterators)}]}}
              ins({", ".join(names[:split])} : {", ".join(types[:split])})
              outs({", ".join(names[split:])} : {", ".join(types[split:])}) {{
          ^bb0({", ".join(f"%e{at}: {element}" for at in range(len(types)))}):
            {body}
          }} -> ({results})
          return {returned and f"{returned} : {results}"}
        }}"""


@st.composite
def nests(draw):
    """The arguments of `generic` after its first: two inputs, and one or two outputs."""
    sizes = draw(st.lists(st.sampled_from([1, 2, 3, 9]), max_size=3))
    loops, outputs = range(len(sizes)), draw(st.sampled_from([1, 1, 2]))
    plain = [(f"d{loop}", sizes[loop]) for loop in loops]
    computed = [("0", 1), ("1", 2)]
    for a in loops:
        computed += [(f"{sizes[a] - 1} - d{a}", sizes[a]), (f"d{a} floordiv 2", sizes[a] // 2 + 1), plain[a]]
        computed += [(f"d{a} * 2 + d{b}", 2 * sizes[a] + sizes[b]) for b in loops]

    def subscripts():
        kept = draw(st.permutations(plain))[: draw(st.integers(0, len(sizes)))]
        return kept + draw(st.lists(st.sampled_from(computed), max_size=draw(st.sampled_from([0, 0, 2]))))

    operands = [draw(st.permutations(plain)), *(subscripts() for _ in range(1 + outputs))]
    element = draw(st.sampled_from(sorted(DTYPES)))
    ops = "addi addi muli subi xori maxsi minui" if element[0] == "i" else "addf addf mulf subf maximumf minnumf"
    first, second = (draw(st.sampled_from(ops.split())) for _ in range(2))
    lines = [f"%t = arith.{first} %e0, {draw(st.sampled_from(['%e1', '%e1', '%e2', '%n'] if sizes else ['%e1']))}"]
    lines += [f"%u = arith.{second} {draw(st.sampled_from(['%e2, %t', '%t, %e2', '%t, %e1']))}"]
    lines += [f"linalg.yield %u{f', %e2 : {element},' if outputs == 2 else ' :'} {element}"]
    lines[:2] = [f"{line} : {element}" for line in lines[:2]]
    if sizes:
        as_number = (
            f"arith.sitofp %w : i128 to {element}" if element[0] == "f" else f"arith.trunci %w : i128 to {element}"
        )
        counter = f"%i = linalg.index {draw(st.sampled_from(loops))} : index\n%w = arith.index_cast %i : index to i128"
        lines[:0] = [counter, f"%n = {as_number}"] if "%n" in lines[0] else []
    maps, shapes = ([[each[part] for each in operand] for operand in operands] for part in (0, 1))
    return len(sizes), maps, shapes, element, "\n".join(lines), outputs


def assert_runs_as_loops(loops, maps, shapes, element, body, outputs=1, pipeline=LOOPS[0]):
    inputs = [numbers(shape, element, seed) for seed, shape in enumerate(shapes)]
    on_tensors, on_buffers = (
        generic(kind, loops, maps, shapes, element, body, outputs) for kind in ("tensor", "memref")
    )
    expected, buffers = (outcome(on_buffers, *inputs, pipeline=each).buffers for each in (pipeline, ""))
    for at, result in enumerate(outcome(on_tensors, *inputs).results, len(shapes) - outputs):
        np.testing.assert_array_equal(result, expected[at].defined())
        np.testing.assert_array_equal(buffers[at].defined(), expected[at].defined())


@seeded(150)
@given(nests(), st.sampled_from([4, 16, boxes.MAX_POINTS]), st.sampled_from(LOOPS))
def test_random_nests(nest, max_points, pipeline):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes, "MAX_POINTS", max_points)
        assert_runs_as_loops(*nest, pipeline=pipeline)


CONTRACTIONS = {
    "matmul": (3, ["d0 d2", "d2 d1", "d0 d1"], [(3, 5), (5, 4), (3, 4)]),
    "batched and transposed": (4, ["d3 d0 d1", "d2 d3 d0", "d2 d0 d1"], [(5, 2, 3), (4, 5, 2), (4, 2, 3)]),
    "convolution": (4, ["d0*2+d2 d3", "d2 d3 d1", "d1 d0"], [(9, 2), (3, 2, 5), (5, 4)]),
    "broadcast factors": (3, ["d0", "d2", "d0 d1"], [(3,), (5,), (3, 4)]),
    "dot": (1, ["d0", "d0", ""], [(7,), (7,), ()]),
}


@pytest.mark.parametrize("name", CONTRACTIONS)
@pytest.mark.parametrize("element", ["i8", "i64"])
@pytest.mark.parametrize("factor_points", [4, 1000])
def test_contractions_as_matrix_products(name, element, factor_points, monkeypatch):
    monkeypatch.setattr(reductions, "EXACT_POINTS", 0)
    monkeypatch.setattr(reductions, "MAX_FACTOR_POINTS", factor_points)
    loops, maps, shapes = CONTRACTIONS[name]
    body = "%d = arith.subi %e0, %e1 : T\n%p = arith.muli %d, %e1 : T\n%s = arith.addi %p, %e2 : T\nlinalg.yield %s : T"
    for text in (body, body.replace("muli %d", "muli %e0")):
        assert_runs_as_loops(loops, [map.split() for map in maps], shapes, element, text.replace("T", element))


MATMUL = """
    !m = tensor<?x?xf32>
    func.func @f(%a: !m, %b: !m, %c: !m) -> !m {
      %r = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
      return %r : !m
    }"""


def test_large_float_matmul():
    a, b, c = (numbers((300, 300), "f32", seed) for seed in range(3))
    np.testing.assert_allclose(outcome(MATMUL, a, b, c).results[0], a.astype(float) @ b + c, atol=2e-3)


def test_sums_keep_the_order_of_the_loops():
    assert run(MATMUL, [[1e8, 1.0, -1e8, 1.0]], [[1.0]] * 4, [[0.0]]) == [[[1.0]]]


def test_sizes_that_disagree_are_undefined():
    with pytest.raises(UndefinedBehaviour, match="loop d2 has 2 trips, but dimension 0 of operand #1 has 1 elements"):
        run(MATMUL, [[1.0, 2.0]], [[1.0]], [[0.0]])


@pytest.mark.parametrize("exact_points", [0, reductions.EXACT_POINTS])
@pytest.mark.parametrize("row", [0, 1])
def test_an_undefined_element_spoils_only_its_own_sums(exact_points, row, monkeypatch):
    monkeypatch.setattr(reductions, "EXACT_POINTS", exact_points)
    text = """
        func.func @f(%x: tensor<2xf32>, %row: index) -> f32 {
          %empty = tensor.empty() : tensor<2x2xf32>
          %a = tensor.insert_slice %x into %empty[0, 0] [1, 2] [1, 1] : tensor<2xf32> into tensor<2x2xf32>
          %y = linalg.matvec ins(%a, %x : tensor<2x2xf32>, tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
          %e = tensor.extract %y[%row] : tensor<2xf32>
          return %e : f32
        }"""
    if row == 0:
        assert run(text, [2.0, 3.0], row) == [15.0]
    else:
        with pytest.raises(UndefinedBehaviour, match="uninitialised"):
            run(text, [2.0, 3.0], row)


@seeded(60)
@given(*[st.tuples(st.integers(0, 3), st.integers(0, 3))] * 3)
def test_views_of_one_buffer(first, second, target):
    views = "\n".join(
        f"%v{at} = memref.reinterpret_cast %m to offset: [{offset}], sizes: [9], strides: [{stride}]"
        f" : memref<30xi32> to memref<9xi32, strided<[?], offset: ?>>"
        for at, (offset, stride) in enumerate((f"%c{a}", f"%c{b}") for a, b in (first, second, target))
    )
    constants = "\n".join(f"%c{number} = arith.constant {number} : index" for number in range(4))
    text = f"""
        !v = memref<9xi32, strided<[?], offset: ?>>
        func.func @f(%m: memref<30xi32>) {{
          {constants}
          {views}
          linalg.sub ins(%v0, %v1 : !v, !v) outs(%v2 : !v)
          return
        }}"""
    expected = list(range(0, 90, 3))
    for trip in range(9):
        a, b, out = (offset + trip * stride for offset, stride in (first, second, target))
        expected[out] = expected[a] - expected[b]
    assert outcome(text, list(range(0, 90, 3))).buffers[0].defined().tolist() == expected


GATHER = """
    #each = affine_map<(i) -> (i)>
    func.func @f(%table: tensor<3xi32>, %at: tensor<?xindex>, %out: tensor<?xi32>) -> tensor<?xi32> {
      %r = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
          ins(%at : tensor<?xindex>) outs(%out : tensor<?xi32>) {
      ^bb0(%i: index, %o: i32):
        %c0 = arith.constant 0 : index
        %ok = arith.cmpi sge, %i, %c0 : index
        cf.assert %ok, "negative"
        %e = tensor.extract %table[%i] : tensor<3xi32>
        linalg.yield %e : i32
      } -> tensor<?xi32>
      return %r : tensor<?xi32>
    }"""


def test_gather():
    assert run(GATHER, [5, 6, 7], [2, 0, 1, 2], [0] * 4) == [[7, 5, 6, 7]]


@pytest.mark.parametrize(
    ("at", "message"), [(3, r"10:\d+: error: 'tensor.extract' op is out of bounds"), (-1, "negative")]
)
def test_an_error_is_at_the_op_in_the_body(at, message):
    with pytest.raises(UndefinedBehaviour, match=message):
        run(GATHER, [5, 6, 7], [0, at], [0, 0])


def test_an_assertion_leaves_a_body_on_whole_arrays():
    text = """func.func @main(%x: tensor<?xi1>) -> tensor<?xi1> {
      %y = linalg.map ins(%x : tensor<?xi1>) outs(%x : tensor<?xi1>) (%a: i1, %b: i1) {
        cf.assert %a, "all set"
        linalg.yield %a : i1
      }
      return %y : tensor<?xi1>
    }"""
    assert all(run(text, [1] * 6400, max_steps=1000)[0])
    with pytest.raises(UndefinedBehaviour, match="all set"):
        run(text, [1] * 99 + [0])


def test_a_body_with_effects_runs_in_order():
    printed = []
    body = "vector.print %e0 : i32\nlinalg.yield %e0 : i32"
    text = generic("tensor", 2, [["d1", "d0"], ["d0", "d1"]], [(2, 2)] * 2, "i32", body)
    assert run(text, [[1, 2], [3, 4]], [[0, 0]] * 2, write=printed.append) == [[[1, 3], [2, 4]]]
    assert "".join(printed).split() == ["1", "3", "2", "4"]


def test_a_window_past_the_end_is_undefined():
    text = generic("tensor", 1, [["d0 + 1"], ["d0"]], [("?",)] * 2, "i32", "linalg.yield %e0 : i32")
    with pytest.raises(UndefinedBehaviour, match=r"gives index 2 in dimension 0 of the shape \[2\]"):
        run(text, [1, 2], [0, 0])


def test_complex_numbers():
    text = """
        !v = tensor<2xcomplex<f32>>
        func.func @f(%a: !v, %x: tensor<2xi8>, %c: tensor<complex<f32>>) -> (tensor<complex<f32>>, !v) {
          %r = linalg.dot ins(%a, %a : !v, !v) outs(%c : tensor<complex<f32>>) -> tensor<complex<f32>>
          %b = linalg.copy ins(%x : tensor<2xi8>) outs(%a : !v) -> !v
          %d = linalg.sub ins(%b, %a : !v, !v) outs(%a : !v) -> !v
          %q = linalg.div ins(%d, %a : !v, !v) outs(%a : !v) -> !v
          return %r, %q : tensor<complex<f32>>, !v
        }"""
    assert run(text, [1 + 1j, 2j], [2, -4], 1j) == [-4 + 3j, [-1j, -1 + 2j]]


@pytest.mark.parametrize("element", ["f16", "f32"])
@pytest.mark.parametrize("dim", [0, 1])
def test_softmax(element, dim):
    text = f"""
        !m = memref<?x?x{element}>
        func.func @f(%m: !m) {{
          linalg.softmax dimension({dim}) ins(%m : !m) outs(%m : !m)
          return
        }}"""
    data = numbers((3, 5), element) + DTYPES[element](200)
    powers = np.exp(data.astype(float))
    whole, *lowered = (
        outcome(text, data, pipeline=each, check_leaks=True).buffers[0].defined() for each in ("", *LOOPS)
    )
    np.testing.assert_allclose(whole, powers / powers.sum(dim, keepdims=True), atol=2e-3)
    np.testing.assert_array_equal(lowered, [whole, whole])


PACKING = """
    !plain = tensor<?x?xi32>
    !packed = tensor<?x?x2x?xi32>
    func.func @f(%x: !plain, %into: !packed, %n: index, %pad: i32) -> (!packed, !plain) {
      %p = linalg.pack %x padding_value(%pad : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
          inner_tiles = [2, %n] into %into : !plain -> !packed
      %u = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, %n] into %x
          : !packed -> !plain
      return %p, %u : !packed, !plain
    }"""


def test_pack_and_unpack():
    plain = [[1, 2, 3], [4, 5, 6]]
    packed = [[[[1, 4, 9], [2, 5, 9]]], [[[3, 6, 9], [9, 9, 9]]]]
    assert run(PACKING, plain, np.zeros((2, 1, 2, 3), np.int32), 3, 9) == [packed, plain]
    with pytest.raises(UndefinedBehaviour, match=r"give \[2, 1, 2, 3\]"):
        run(PACKING, plain, np.zeros((2, 2, 2, 3), np.int32), 3, 9)


def winograd(m, r, height):
    """The three transforms, around the product of tiles that joins them. A height of 1 is not transformed."""
    rows, tile = (1, m + r - 1)[height > 1], m + r - 1
    shapes = {
        "filter": (2, height, r, 3),
        "image": (1, 2 * m + r - 1 if height > 1 else 2, 2 * m + r - 1, 3),
        "g": (rows, tile, 3, 2),
        "d": (rows, tile, 2, 2, 1, 3),
        "p": (rows, tile, 2, 2, 1, 2),
        "out": (1, 2 * m if height > 1 else 2, 2 * m, 2),
    }
    dims = "(a, b, h, w, n, f, c)"
    return (
        [numbers(shapes[name], "f32") for name in ("filter", "image", "out")],
        f"""
        {"".join(f"!{name} = {shaped('tensor', shape, 'f32')} " for name, shape in shapes.items())}
        func.func @f(%filter: !filter, %image: !image, %out: !out) -> (!out, !g, !d) {{
          %g0 = tensor.empty() : !g
          %d0 = tensor.empty() : !d
          %p0 = arith.constant dense<0.0> : !p
          %g = linalg.winograd_filter_transform fmr(F_{m}_{r}) ins(%filter : !filter) outs(%g0 : !g) -> !g
          %d = linalg.winograd_input_transform fmr(F_{m}_{r}) ins(%image : !image) outs(%d0 : !d) -> !d
          %p = linalg.contract indexing_maps = [affine_map<{dims} -> (a, b, h, w, n, c)>,
              affine_map<{dims} -> (a, b, c, f)>, affine_map<{dims} -> (a, b, h, w, n, f)>]
              ins(%d, %g : !d, !g) outs(%p0 : !p) -> !p
          %r = linalg.winograd_output_transform fmr(F_{m}_{r}) ins(%p : !p) outs(%out : !out) -> !out
          return %r, %g, %d : !out, !g, !d
        }}""",
    )


WINOGRAD = pytest.mark.parametrize(("m", "r", "height"), [(2, 3, 3), (4, 3, 3), (2, 5, 5), (4, 3, 1)])


@WINOGRAD
def test_winograd_transforms_convolve(m, r, height):
    (filter, image, out), text = winograd(m, r, height)
    windows = np.lib.stride_tricks.sliding_window_view(image, (height, r), axis=(1, 2))
    expected = out + np.einsum("nhwcij,fijc->nhwf", windows, filter)
    np.testing.assert_allclose(outcome(text, filter, image, out).results[0], expected, atol=1e-2)


@needs_llvm
@WINOGRAD
def test_winograd_transforms_are_those_of_mlir_opt(m, r, height):
    inputs, text = winograd(m, r, height)
    names = ", ".join(f'"linalg.winograd_{step}_transform"' for step in ("filter", "input", "output"))
    script = f"""
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
            %ops = transform.structured.match ops{{[{names}]}} in %root : (!transform.any_op) -> !transform.any_op
            %new = transform.structured.decompose_winograd_op %ops : (!transform.any_op) -> !transform.any_op
            transform.yield
          }}
        }}"""
    decomposed = (
        llvm("mlir-opt", "--transform-interpreter", stdin=text + script).partition("module attributes")[0] + "}"
    )
    assert "winograd" not in decomposed
    for ours, theirs in zip(outcome(text, *inputs).results, outcome(decomposed, *inputs).results, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-2)
