// RUN: pyopt %s --split-input-file --verify-diagnostics --lower-random -o /dev/null

func.func @generators(%seed: index) {
  // expected-warning@below {{a seeded generator is not secure}}
  %0 = random.init_prng %seed <num_bits = 32> {insecure_seeded} : (index) -> !random.prng
  // expected-warning@below {{the seed is ignored}}
  %1 = random.init_prng %seed <num_bits = 32> : (index) -> !random.prng
  return
}

// -----

func.func @empty_range(%g: !random.prng) {
  // expected-error@below {{found min = 3 and max = 3}}
  %d = random.discrete_uniform_distribution %g {range = [3, 3]} : (!random.prng) -> <distribution_type = uniform>
  return
}

// -----

func.func @no_size(%g: !random.prng) {
  %d = random.discrete_uniform_distribution %g : (!random.prng) -> <distribution_type = uniform>
  // expected-error@below {{a single value or a tensor of static shape}}
  %x = random.sample %d : (!random.distribution<distribution_type = uniform>) -> tensor<?xi8>
  return
}

// -----

func.func @any_float(%g: !random.prng) {
  %d = random.discrete_uniform_distribution %g : (!random.prng) -> <distribution_type = uniform>
  // expected-error@below {{a uniform sample of 'f32' needs a range}}
  %x = random.sample %d : (!random.distribution<distribution_type = uniform>) -> f32
  return
}

// -----

// expected-error@below {{cannot share a distribution with other modules}}
func.func private @elsewhere() -> !random.distribution<distribution_type = uniform>

// -----

// expected-note@below {{it is here}}
func.func private @getentropy(%address: index, %length: index) -> i32 {
  %done = arith.constant 0 : i32
  return %done : i32
}
func.func @name_is_taken(%g: !random.prng) {
  %d = random.discrete_uniform_distribution %g : (!random.prng) -> <distribution_type = uniform>
  // expected-error@below {{another symbol of that name}}
  %x = random.sample %d : (!random.distribution<distribution_type = uniform>) -> i8
  return
}
