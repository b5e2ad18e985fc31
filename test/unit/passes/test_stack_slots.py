"""`sroa` and `mem2reg` keep the results of random graphs of blocks, and leave no stack buffer."""

from random import Random

import pytest

from support.running import assert_same_meaning


def program(random, blocks=6):
    def step(name):
        source, target = random.choices(range(3), k=2)
        return f"""%old{name} = memref.load %m[%c{source}] : memref<3xi32>
          %new{name} = arith.{random.choice(["addi", "muli", "xori"])} %old{name}, %x : i32
          memref.store %new{name}, %m[%c{target}] : memref<3xi32>\n"""

    def ending(at):
        """A branch back uses up fuel."""
        return f"""%fuel{at} = memref.load %fuel[] : memref<i32>
          %less{at} = arith.shrui %fuel{at}, %one : i32
          memref.store %less{at}, %fuel[] : memref<i32>
          %odd{at} = arith.trunci %fuel{at} : i32 to i1
          cf.cond_br %odd{at}, ^b{random.randint(0, blocks)}, ^b{random.randint(at + 1, blocks)}\n"""

    body = "".join(
        f"^b{at}:\n{''.join(step(f'{at}_{each}') for each in range(random.randint(0, 2)))}{ending(at)}"
        for at in range(blocks)
    )
    fills = "".join(
        f"%c{at} = arith.constant {at} : index memref.store %x, %m[%c{at}] : memref<3xi32>\n" for at in range(3)
    )
    return f"""func.func @f(%x: i32, %path: i32) -> i32 {{
      %one = arith.constant 1 : i32
      %m = memref.alloca() : memref<3xi32>
      %fuel = memref.alloca() : memref<i32>
      memref.store %path, %fuel[] : memref<i32>
      {fills} cf.br ^b0
      {body}
    ^b{blocks}:
      %r = memref.load %m[%c0] : memref<3xi32>
      return %r : i32
    }}"""


@pytest.mark.parametrize("seed", range(20))
def test_promotion(seed):
    assert "memref" not in str(assert_same_meaning(program(Random(seed)), "sroa,mem2reg,remove-dead-values"))
