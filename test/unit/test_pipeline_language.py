import pytest

from pyopt import PipelineError
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.grammar import parse_pipeline


class Configured(Pass):
    switch = Option(False, "")
    text = Option("", "")
    sizes = Option((), "", item=int)
    names = Option((), "")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("  switch\n\ttext=a ", {"switch": True, "text": "a"}),
        ("text= switch=", {"switch": True}),
        ("text='a } b' switch=FALSE", {"text": "a } b"}),
        ("text=it's", {"text": "it's"}),
        ("text=a(b,c{d=1 e})", {"text": "a(b,c{d=1 e})"}),
        ("text={a{b={c{d=1 e=2}}}}", {"text": "a{b={c{d=1 e=2}}}"}),
        ("sizes=1,-2", {"sizes": (1, -2)}),
        ("sizes={ 1, 2 } names={}", {"sizes": (1, 2)}),
        ('names="a, b"', {"names": ("a", "b")}),
        ("names={a,b},'c d',e", {"names": ("a,b", "c d", "e")}),
        ("names={a{x=1,2},b}", {"names": ("a{x=1,2}", "b")}),
    ],
)
def test_options(text, values):
    assert vars(Configured.with_options(text)) == vars(Configured(**values))


def test_options_nest_to_any_depth_and_space_is_free():
    inner = "inline{default-pipeline={canonicalize{top-down=false test-convergence}}}"
    (nested, last) = parse_pipeline(
        f" builtin.module (\n func.func( cse , any() ) ,inline {{ default-pipeline={inner} }} ) "
    )
    assert (nested.anchor, str(nested.steps[0]), nested.steps[1]) == ("func.func", "cse", ("any", []))
    assert last.default_pipeline == inner


@pytest.mark.parametrize(
    ("text", "problem", "column"),
    [
        ("cse canonicalize", "unexpected 'canonicalize'", 4),
        ("cse,", "ends too early", 4),
        ("cse}", "unexpected '}'", 3),
        ("any(inline{op-pipelines={cse})", "missing closing '}'", 10),
        ('inline{op-pipelines="cse}', "unexpected '\"'", 20),
        ("cse,inline{ =1}", "unexpected '='", 12),
        ("cse,\ninline{max-iterations=1 nope}", "has no option 'nope'", 29),
        ("cse,nope{a=1}", "does not refer to a registered pass", 4),
    ],
)
def test_a_mistake_is_pointed_at(text, problem, column):
    with pytest.raises(PipelineError, match=problem) as caught:
        parse_pipeline(text)
    assert (caught.value.text, caught.value.column) == (text, column)
