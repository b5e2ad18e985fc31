// RUN: pyopt %s --lower-random --check-semantics 2>&1 | FileCheck %s

!uniform = !random.distribution<distribution_type = uniform>

// CHECK: check-semantics: 1 checked
// CHECK: func.func private @draw(%{{.*}}: memref<2xi64>, %{{.*}}: index) -> i32
func.func private @draw(%from: !uniform) -> i32 {
  %x = random.sample %from : (!uniform) -> i32
  return %x : i32
}

func.func private @die(%prng: !random.prng) -> !uniform {
  %die = random.discrete_uniform_distribution %prng {range = [1, 7]} : (!random.prng) -> !uniform
  return %die : !uniform
}

func.func @main() -> (i32, i32, i32) {
  %seed = arith.constant 5 : index
  %secure = random.init_prng %seed <num_bits = 32> : (index) -> !random.prng
  %seeded = random.init_prng %seed <num_bits = 32> {insecure_seeded} : (index) -> !random.prng
  %any = random.discrete_uniform_distribution %seeded : (!random.prng) -> !uniform
  %fair = call @die(%secure) : (!random.prng) -> !uniform
  %loaded = call @die(%seeded) : (!random.prng) -> !uniform
  %0 = call @draw(%any) : (!uniform) -> i32
  %1 = call @draw(%fair) : (!uniform) -> i32
  %2 = call @draw(%loaded) : (!uniform) -> i32
  return %0, %1, %2 : i32, i32, i32
}
