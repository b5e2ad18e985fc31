"""The kernel that the passes' examples are variations of."""

from __future__ import annotations

from collections.abc import Sequence

_INDEX = " index [#wave.symbol_mapping<@M = #wave.index_mapping<[#wave.index_symbol<T0>] -> (T0, 1, 1)>>]"


def copy_kernel(
    forms: Sequence[object] | None = None, value: str = "!wave.tensor<[@M] of f32, <register>>", indexed: bool = True
) -> str:
    """Copies 64 numbers. With `forms` it is in a `normalform.module`; `value` is the type of what a thread holds."""
    module = "module" if forms is None else f"normalform.module [{', '.join(map(str, forms))}]"
    return f"""!memory = !wave.tensor<[@M] of f32, <global>>
{module} {{
  func.func @copy(%in: !memory, %out: !memory) attributes {{
      wave.hyperparameters = #wave.hyperparameters<@M = 64>,
      wave.constraints = [
        #wave.hardware_constraint<threads_per_wave = 64, waves_per_block = [1, 1, 1], vector_shapes = <@M = 1>>,
        #wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (64)>, workgroup_dim = <x>>]}} {{
    %0 = wave.read %in{_INDEX * indexed}
      : (!memory) -> {value}
    wave.write %0, %out{_INDEX * indexed}
      : {value}, !memory
    return
  }}
}}
"""
