from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects import arith
from pyopt.ir import Block

from support import seeded


@seeded(30)
@given(st.randoms(use_true_random=True))
def test_is_before_follows_any_insertions_and_moves(random):
    block, ops = Block(), []
    for _ in range(300):
        op = ops.pop(random.randrange(len(ops))).detach() if ops and random.random() < 0.2 else arith.Constant.of(0)
        # Mostly at one place, which uses up the gap there.
        at = random.choice([min(1, len(ops))] * 3 + [random.randint(0, len(ops))])
        block.insert(op, ops[at] if at < len(ops) else None)
        ops.insert(at, op)
        for other in random.choices(range(len(ops)), k=random.randrange(3)):
            assert op.is_before(ops[other]) == (at < other)
    assert block.ops == ops
    assert all(map(arith.Constant.is_before, ops, ops[1:]))
