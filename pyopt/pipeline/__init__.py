"""Declaring passes, and running them."""

from pyopt.pipeline.options import Option
from pyopt.pipeline.passes import Nested, Pass, Pipeline, create_pass
from pyopt.pipeline.reading import PipelineError

__all__ = ["Nested", "Option", "Pass", "Pipeline", "PipelineError", "create_pass"]
