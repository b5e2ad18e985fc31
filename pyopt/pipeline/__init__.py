"""Declaring passes, and running them."""

from pyopt.pipeline.options import Option, PipelineError
from pyopt.pipeline.passes import Nested, Pass, Pipeline, create_pass

__all__ = ["Nested", "Option", "Pass", "Pipeline", "PipelineError", "create_pass"]
