// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: gpu.module @kernels {
// CHECK: gpu.func @all(%arg0: f32, %arg1: vector<2xi16>) workgroup(%arg2 : memref<4xf32, #gpu.address_space<workgroup>>) private(%arg3 : memref<2xi8, #gpu.address_space<private>>) kernel attributes {known_block_size = array<i32: 64, 2, 1>, known_grid_size = array<i32: 3, 1, 1>} {
// CHECK: %block_id_y = gpu.block_id y upper_bound 4
// CHECK: %shuffleResult, %valid = gpu.shuffle xor %arg1, %c1_i32, %c1_i32 : vector<2xi16>
// CHECK: gpu.subgroup_reduce add %arg0 uniform cluster(size = 4, stride = 2) : (f32) -> f32
// CHECK: gpu.func @helper(%arg0: memref<4xf32, #gpu.address_space<global>>) -> index {
module attributes {gpu.container_module, test.mapping = [#gpu.thread<x>, #gpu.block<linear_dim_2>, #gpu.warp<y>]} {
  gpu.module @kernels {
    gpu.func @all(%f: f32, %v: vector<2xi16>)
        workgroup(%shared : memref<4xf32, #gpu.address_space<workgroup>>)
        private(%own : memref<2xi8, #gpu.address_space<private>>)
        kernel attributes {known_block_size = array<i32: 64, 2, 1>, known_grid_size = array<i32: 3, 1, 1>} {
      %0 = gpu.thread_id x
      %1 = gpu.block_id y upper_bound 4
      %2 = gpu.global_id z
      %3 = gpu.block_dim x
      %4 = gpu.grid_dim y
      %5 = gpu.lane_id upper_bound 64
      %6 = gpu.subgroup_id : index
      %7 = gpu.subgroup_size upper_bound 64 : index
      %8 = gpu.num_subgroups : index
      %one = arith.constant 1 : i32
      %moved, %valid = gpu.shuffle xor %v, %one, %one : vector<2xi16>
      %9 = gpu.subgroup_reduce add %f uniform cluster(size = 4, stride = 2) : (f32) -> f32
      %10 = gpu.subgroup_reduce maxsi %v cluster(size = 8) : (vector<2xi16>) -> vector<2xi16>
      %11 = gpu.all_reduce maximumf %f uniform {} : (f32) -> f32
      %12 = gpu.all_reduce %f {
      ^bb0(%left: f32, %right: f32):
        gpu.yield %left : f32
      } : (f32) -> f32
      gpu.barrier
      gpu.return
    }
    gpu.func @helper(%m: memref<4xf32, #gpu.address_space<global>>) -> index {
      %0 = gpu.lane_id
      gpu.return %0 : index
    }
  }
}

// CHECK: gpu.printf "%d\0A", %arg0 : i32
func.func @prints(%x: i32) {
  gpu.printf "%d\n", %x : i32
  gpu.printf "done"
  return
}
