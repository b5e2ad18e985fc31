from __future__ import annotations

from pyopt.dialects import wave
from pyopt.ir import Op
from pyopt.passes.wave.stages import require_constraints
from pyopt.pipeline import Pass


class PropagateDefaults(Pass, name="water-wave-propagate-defaults-from-constraints"):
    """Gives each MMA that has no `kind` the `mma_type` of the hardware constraint."""

    example = """
    func.func @f(%a: vector<4xf16>, %c: vector<4xf32>) -> vector<4xf32> attributes {
        wave.constraints = [#wave.hardware_constraint<threads_per_wave = 64, mma_type = <f32_16x16x16_f16>>]} {
      %0 = wave.mma %a, %a, %c : (vector<4xf16>, vector<4xf16>, vector<4xf32>) -> vector<4xf32>
      return %0 : vector<4xf32>
    }
    """

    def run(self, op: Op) -> None:
        require_constraints(op)
        for mma in op.find(wave.MmaOp):
            hardware = wave.required_constraints(mma).hardware
            mma.kind = mma.kind or (hardware.mma_type if hardware else None)
            mma.check(mma.kind, "has no 'kind', and the hardware constraint has no mma_type")
            mma.verify_types()
