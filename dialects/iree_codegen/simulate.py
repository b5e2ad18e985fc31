"""The workgroup and wave size that a kernel is marked with."""

from __future__ import annotations

from pyopt.dialects.iree_codegen import TRANSLATION_INFO, TranslationInfo
from pyopt.execute.grid import Launch, declared_launch
from pyopt.ir import FunctionLike


@declared_launch(FunctionLike)
def _from_translation_info(function: FunctionLike) -> Launch:
    info = function.attrs.get(TRANSLATION_INFO)
    if not isinstance(info, TranslationInfo):
        return Launch()
    x, y, z, *_ = *info.workgroup_size, 1, 1, 1
    return Launch(block=(x, y, z) if info.workgroup_size else None, wave_size=info.subgroup_size)
