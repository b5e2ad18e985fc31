"""Running IR in pyopt's interpreter."""

from pyopt.check.compare import compare_modules
from pyopt.execute.calling import call, find_entry
from pyopt.process import tuned_process

from support import module_of


def outcome(text, *inputs, pipeline="", entry=None, **options):
    """The `results` and `buffers` of the entry function after the pipeline. `text` may be a module already."""
    module = module_of(text, pipeline) if isinstance(text, str) else text
    with tuned_process():
        return call(find_entry(module, entry), inputs, **options)


def run(text, *inputs, **options):
    """The results as nested lists. Options: pipeline, entry, check_leaks, max_steps, write."""
    return [result.tolist() for result in outcome(text, *inputs, **options).results]


def assert_same_meaning(text, pipeline):
    """Some function can be run, and each that can does the same after the pipeline. Returns the new module."""
    before, after = module_of(text), module_of(text, pipeline)
    with tuned_process():
        report = compare_modules(before, after)
    assert report.checked, report.skipped
    return after
