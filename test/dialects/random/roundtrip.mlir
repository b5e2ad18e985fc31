// RUN: pyopt %s | FileCheck %s

func.func @ops(%seed: index, %narrow: i32) {
  // CHECK: random.init_prng %arg0 <num_bits = 32 : i32> : (index) -> !random.prng
  %secure = random.init_prng %seed <num_bits = 32 : i32> : (index) -> !random.prng
  // CHECK: random.init_prng %arg1 <num_bits = 8 : i64> {insecure_seeded} : (i32) -> !random.prng
  %seeded = random.init_prng %narrow {num_bits = 8, insecure_seeded} : (i32) -> !random.prng
  // CHECK: random.discrete_uniform_distribution %0{range = [-3 : i64, 4 : i8]} : (!random.prng) -> <distribution_type = uniform>
  %small = random.discrete_uniform_distribution %secure {range = [-3, 4 : i8]} : (!random.prng) -> !random.distribution<distribution_type = uniform>
  // CHECK: random.discrete_uniform_distribution %0 {note} : (!random.prng) -> <distribution_type = uniform>
  %whole = random.discrete_uniform_distribution %secure {note} : (!random.prng) -> <distribution_type = uniform>
  // CHECK: random.discrete_gaussian_distribution %1 <mean = 1 : i64, stddev = 3.200000e+00 : f64> : (!random.prng) -> !random.distribution<distribution_type = gaussian>
  %noise = random.discrete_gaussian_distribution %seeded {mean = 1, stddev = 3.2} : (!random.prng) -> !random.distribution<distribution_type = gaussian>
  // CHECK: random.sample %4 : (!random.distribution<distribution_type = gaussian>) -> tensor<2xi16>
  %two = random.sample %noise : (!random.distribution<distribution_type = gaussian>) -> tensor<2xi16>
  return
}
