"""The conversion driver: one value to several, block signatures, and split blocks."""

import pytest

import pyopt
from pyopt.dialects import arith, cf, func, scf
from pyopt.dialects import complex as complex_ops
from pyopt.ir import ComplexType, IRError, TupleType, i8, i32
from pyopt.rewrite import Lowerings, TypeConverter, convert

from support import python_calls
from support.running import run

C = "complex<f32>"
lowerings, without_branches = Lowerings(), Lowerings()


def parts_of(type):
    return [type.element] * 2 if isinstance(type, ComplexType) else [] if type is TupleType(()) else None


@lowerings(complex_ops.Create)
@without_branches(complex_ops.Create)
def create(op, b):
    return b.joined(op.operands, op.result.type)


@lowerings(complex_ops.Re, complex_ops.Im)
@without_branches(complex_ops.Re, complex_ops.Im)
def part(op, b):
    return b.parts(op.number)[isinstance(op, complex_ops.Im)]


@lowerings(complex_ops.Add)
@without_branches(complex_ops.Add)
def add(op, b):
    return b.joined(
        [b(arith.AddF(*pair)) for pair in zip(b.parts(op.lhs), b.parts(op.rhs), strict=True)], op.result.type
    )


@lowerings(scf.If)
def branch(op, b):
    rest = b.split_block(op.result_types)
    ends = [region.blocks[-1].terminator for region in op.regions]
    then, otherwise = (b.move_blocks(region, rest) for region in op.regions)
    b.insert(cf.CondBr(op.condition, true_target=then, false_target=otherwise))
    for end in ends:
        b.at(end).replace(end, cf.Br(end.operands, target=rest))
    return rest.args


def lowered(text, branches=False):
    module = pyopt.parse(text)
    convert(module, lowerings if branches else without_branches, lambda op: False, TypeConverter(parts_of))
    pyopt.verify(module)
    assert "complex" not in str(module) and "cast" not in str(module)
    return module


def program(body):
    return f"""func.func private @twice(%n: i32 {{t.n}}, %z: {C} {{t.z}}) -> ({C} {{t.r}}, i32) {{
      %sum = complex.add %z, %z : {C}
      return %sum, %n : {C}, i32 }}
    func.func @main(%n: i32, %a: f32, %b: f32) -> (f32, f32) {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %odd = arith.trunci %n : i32 to i1
      %x = complex.create %a, %b : {C}
      {body}
      %re = complex.re %y : {C}
      %im = complex.im %y : {C}
      return %re, %im : f32, f32 }}"""


def choice(result, source):
    return f"""{result} = scf.if %odd -> {C} {{
      %z, %m = func.call @twice(%n, {source}) : (i32, {C}) -> ({C}, i32)
      scf.yield %z : {C} }} else {{ scf.yield {source} : {C} }}\n"""


BODIES = {
    "call and choice": choice("%y", "%x"),
    "loop": f"""%k, %y = scf.for %i = %zero to %n step %one iter_args(%c = %n, %s = %x) -> (i32, {C}) : i32 {{
      %t = complex.add %s, %x : {C}
      scf.yield %c, %t : i32, {C} }}""",
    "switch": f"""%d = complex.add %x, %x : {C}
      cf.switch %n : i32, [default: ^end(%x, %n : {C}, i32), 2: ^end(%d, %one : {C}, i32), 3: ^other]
    ^other:
      %e = complex.add %d, %x : {C}
      cf.cond_br %odd, ^end(%e, %n : {C}, i32), ^end(%x, %n : {C}, i32)
    ^end(%y: {C}, %unused: i32):""",
    "use above its definition": f"""cf.br ^define
    ^use:
      %sum = complex.add %d, %x : {C}
      cf.br ^end(%sum : {C})
    ^define:
      %d, %m = func.call @twice(%n, %x) : (i32, {C}) -> ({C}, i32)
      cf.br ^use
    ^end(%y: {C}):""",
    "choice in a loop of branches": f"""cf.br ^trip(%x, %zero : {C}, i32)
    ^trip(%s: {C}, %i: i32):
      {choice("%y", "%s")}
      %next = arith.addi %i, %one : i32
      %again = arith.cmpi slt, %next, %n : i32
      cf.cond_br %again, ^trip(%y, %next : {C}, i32), ^end
    ^end:""",
}


@pytest.mark.parametrize("branches", [False, True])
@pytest.mark.parametrize("name", BODIES)
def test_a_value_becomes_two(name, branches):
    text = program(BODIES[name])
    module = lowered(text, branches)
    assert bool(module.find(scf.If)) == ("scf.if" in text and not branches)
    for n in range(5):
        assert run(module, n, 1.5, -2.0) == run(text, n, 1.5, -2.0)


def test_each_part_keeps_the_attributes():
    signature = "(%arg0: i32 {t.n}, %arg1: f32 {t.z}, %arg2: f32 {t.z}) -> (f32 {t.r}, f32 {t.r}, i32)"
    assert signature in str(lowered(program(choice("%y", "%x"))))


def test_a_value_becomes_none():
    module = lowered("func.func @f(%t: tuple<>, %x: i8) -> (i8, tuple<>) { return %x, %t : i8, tuple<> }")
    assert str(module.find(func.Func)[0].function_type) == "(i8) -> i8"


@pytest.mark.parametrize(
    "text", [program(f"%y = arith.select %odd, %x, %x : {C}"), f"func.func private @f(tensor<2x{C}>)"]
)
def test_a_place_for_one_value_is_a_located_error(text):
    with pytest.raises(IRError, match=r"<string>:\d+:\d+: error: failed to legalize .*'complex<f32>' becomes 2 values"):
        lowered(text)


def test_a_rule_chooses_a_signature():
    rules = Lowerings()

    @rules(func.Func)
    def pass_bytes(op, b):
        def join(parts):
            low, high = (b(arith.ExtUI(part, result=i32)) for part in parts)
            return b(arith.OrI(low, b(arith.ShLI(high, b(arith.Constant.of(8, i32))))))

        b.expand_argument(op.body.args[0], [i8, i8], join)
        op.set_signature(op.body.block.arg_types)
        return True

    module = pyopt.parse("func.func @main(%x: i32, %y: i32) -> i32 { %0 = arith.subi %x, %y : i32 return %0 : i32 }")
    convert(module, rules, lambda op: isinstance(op, func.Func))
    pyopt.verify(module)
    assert run(module, 1, 2, 13) == [500]


def test_splitting_is_linear():
    def calls(count):
        chain = "".join(choice(f"%x{at + 1}", f"%x{at}") for at in range(count)).replace("%x0", "%x")
        module = pyopt.parse(program(chain + f"%y = complex.add %x{count}, %x : {C}"))
        return python_calls(lambda: convert(module, lowerings, lambda op: False, TypeConverter(parts_of)))

    assert calls(400) < 2.1 * calls(200)
