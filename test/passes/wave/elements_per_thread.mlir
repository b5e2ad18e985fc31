// RUN: pyopt %s --split-input-file --water-wave-detect-normal-forms --water-wave-propagate-elements-per-thread --verify-diagnostics | FileCheck %s

!memory = !wave.tensor<[@M] of f32, <global>>
!value = !wave.tensor<[@M] of f32, <register>>
// CHECK: wave.register %arg1 : vector<2xf32>
// CHECK: wave.reshape {{.*}} : vector<2xf32> to vector<6xf32>
// CHECK: wave.sum {{.*}} along @M <warp> : (vector<6xf32>, vector<6xf32>) -> vector<6xf32>
func.func @backward(%out: !memory, %number: f32) attributes {wave.constraints = []} {
  %0 = wave.register %number : !value
  %1 = wave.reshape %0, %0, %0 {target_vector_shape = {M = 6}} : !value to !value
  wave.write %1, %out {elements_per_thread = 6} : !value, !memory
  %init = wave.register %number : !wave.tensor<[] of f32, <register>>
  %2 = wave.sum %1 init(%init) <warp> : (!value, !wave.tensor<[] of f32, <register>>) -> !wave.tensor<[] of f32, <register>>
  return
}

// -----

!memory = !wave.tensor<[@M] of f32, <global>>
!value = !wave.tensor<[@M] of f32, <register>>
func.func @clash(%m: !memory) attributes {wave.constraints = []} {
  %0 = wave.read %m {elements_per_thread = 4} : (!memory) -> !value
  // expected-error @+1 {{needs 8 elements per thread in a value that has 4}}
  wave.write %0, %m {elements_per_thread = 8} : !value, !memory
  return
}

// -----

// expected-error @+1 {{a function cannot take a register tensor}}
func.func @argument(%x: !wave.tensor<[@M] of f32, <register>>) {
  return
}

// -----

func.func @no_constraints(%number: f32) {
  // expected-error @+1 {{needs the attribute wave.constraints}}
  %0 = wave.register %number : vector<1xf32>
  return
}
