"""Builders infer valid result types, and each op's sizes can be computed without its result."""

import numpy as np

from pyopt.dialects import func, tensor
from pyopt.ir import Builder, index, verify
from pyopt.ir.interfaces.slices import Slice

from support import module_of
from support.running import run


def test_inferred_types_and_sizes_agree_with_a_run():
    module = module_of(
        "func.func @main(%t: tensor<?x6xindex>, %n: index) -> tensor<?xindex> {"
        "%0 = ub.poison : tensor<?xindex> return %0 : tensor<?xindex> }"
    )
    (end,) = module.find(func.Return)
    (source, n), builder = end.block.args, Builder().before(end)
    generate = tensor.Generate.of([n, 2], index)
    generate.body.block.insert(tensor.Yield(n))
    made = {
        "?x2": generate,
        "3x?": tensor.Splat.of(n, [3, n]),
        "?x4": tensor.Empty.of([n, 4], index),
        "?": tensor.ExtractSlice.of(source, Slice.of([1, n]), dropped=[0]),
        "?x6": tensor.Concat.of([source, source], 0),
        "?x9": tensor.Pad.of(source, [n, 1], [3, 2], n),
        "?x2x3": tensor.ExpandShape.of(source, [[0], [1, 2]], [tensor.mixed_size(builder, source, 0), 2, 3]),
    }
    assert [str(op.result.type) for op in made.values()] == [f"tensor<{shape}xindex>" for shape in made]
    results = [*map(builder, [*made.values(), tensor.CollapseShape.of(source, [[0, 1]])])]
    sizes = [tensor.size_from_operands(builder, each, each.type.dynamic_dims[0]) for each in results]
    for each in results:
        each.op.erase()
    end.set_operands([tensor.cast_to(builder, builder(tensor.FromElements.of(sizes)), end.operands[0].type)])
    verify(module)
    assert run(module, np.zeros((5, 6), int), 2) == [[2, 2, 2, 2, 10, 10, 5, 30]]
