// RUN: pyopt %S/../../../examples/wave_transpose.mlir --wave-to-gpu-module | FileCheck %s --check-prefixes=CHECK,AMD
// RUN: pyopt %S/../../../examples/wave_transpose.mlir --wave-to-gpu-module=target=nvidia | FileCheck %s --check-prefixes=CHECK,NVIDIA
// RUN: not pyopt %s --wave-to-gpu-module 2>&1 | FileCheck %s --check-prefix=LOWERED

// CHECK: module attributes {gpu.container_module} {
// CHECK-NEXT: gpu.module @kernels {
// CHECK-NEXT: gpu.func @kernel({{.*}}) workgroup(%arg2 : memref<32x33xf32, #gpu.address_space<workgroup>>) kernel
// CHECK-SAME: known_block_size = array<i32: 128, 1, 1>, known_grid_size = array<i32: 2, 3, 1>
// CHECK-NOT: memref.alloc
// AMD: amdgpu.lds_barrier
// NVIDIA: gpu.barrier
// CHECK: gpu.return

// LOWERED: takes kernels before they are lowered
func.func @lowered() {
  return
}
