// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @two_results(%x: index) {
  // expected-error @+1 {{mapping must produce one value}}
  %0 = affine.apply affine_map<(x) -> (x, x)>(%x)
  return
}

// -----

func.func @counter_as_symbol() {
  affine.for %i = 0 to 4 {
    // expected-error @+1 {{dimensional operand cannot be used as a symbol}}
    %0 = affine.apply affine_map<()[n] -> (n + 1)>()[%i]
  }
  return
}

// -----

func.func @loaded_subscript(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    %j = affine.load %m[%i] : memref<4xindex>
    // expected-error @+1 {{operand cannot be used as a dimension id}}
    %k = affine.load %m[%j] : memref<4xindex>
  }
  return
}

// -----

func.func @carried_bound(%n: index) {
  %r = affine.for %i = 0 to 4 iter_args(%bound = %n) -> index {
    // expected-error @+1 {{operand cannot be used as a symbol}}
    affine.for %j = 0 to %bound {
    }
    affine.yield %i : index
  }
  return
}

// -----

func.func @size_that_varies() {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    %m = memref.alloc(%i) : memref<?xf32>
    %size = memref.dim %m, %c0 : memref<?xf32>
    // expected-error @+1 {{operand cannot be used as a symbol}}
    affine.for %j = 0 to %size {
    }
  }
  return
}

// -----

func.func @missing_min(%n: index) {
  // expected-error @+1 {{upper loop bound affine map with multiple results requires 'min' prefix}}
  affine.for %i = 0 to affine_map<()[n] -> (n, 4)>()[%n] {
  }
  return
}

// -----

func.func @no_step() {
  // expected-error @+1 {{expected step to be a positive integer}}
  affine.for %i = 0 to 4 step 0 {
  }
  return
}

// -----

func.func @wrong_rank(%m: memref<4x4xf32>) {
  // expected-error @+1 {{affine map num results must equal memref rank}}
  %0 = affine.load %m[0] : memref<4x4xf32>
  return
}

// -----

func.func @wrong_element(%m: memref<4xf32>) {
  // expected-error @+1 {{requires memref and vector types of the same elemental type}}
  %0 = affine.vector_load %m[0] : memref<4xf32>, vector<4xi32>
  return
}

// -----

func.func @wrong_yield(%x: f32, %y: i32) {
  %0 = affine.for %i = 0 to 4 iter_args(%a = %x) -> f32 {
    // expected-error @+1 {{types mismatch between yield op and its parent}}
    affine.yield %y : i32
  }
  return
}

// -----

func.func @wrong_reduction(%x: f32) {
  // expected-error @+1 {{result type cannot match reduction attribute}}
  %0 = affine.parallel (%i) = (0) to (4) reduce ("addi") -> f32 {
    affine.yield %x : f32
  }
  return
}

// -----

func.func @too_few_bounds() {
  // expected-error @+1 {{must all match}}
  affine.parallel (%i, %j) = (0) to (4, 4) {
  }
  return
}

// -----

func.func @too_many_digits(%x: index) {
  // expected-error @+1 {{should return an index for each basis element and up to one extra index}}
  %0:3 = affine.delinearize_index %x into (4) : index, index, index
  return
}

// -----

func.func @no_tag_map(%tag: memref<i32>, %n: index) {
  // expected-error @+1 {{requires the affine map attribute 'tag_map'}}
  "affine.dma_wait"(%tag, %n) : (memref<i32>, index) -> ()
  return
}

// -----

func.func @size_of_a_cycle_of_casts() {
  scf.execute_region {
    scf.yield
  ^unreachable:
    %m = memref.cast %m : memref<?xf32> to memref<?xf32>
    %c0 = arith.constant 0 : index
    %size = memref.dim %m, %c0 : memref<?xf32>
    // expected-error @+1 {{operand cannot be used as a symbol}}
    affine.for %i = 0 to %size {}
    scf.yield
  }
  return
}
