// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @float_kind_on_integers(%x: i32) {
  // expected-error @+1 {{`maximumf` reduction operation is not compatible with type 'i32'}}
  %0 = gpu.subgroup_reduce maximumf %x : (i32) -> i32
  return
}

// -----

func.func @uneven_cluster(%x: i32) {
  // expected-error @+1 {{cluster size 3 is not a power of two}}
  %0 = gpu.subgroup_reduce add %x cluster(size = 3) : (i32) -> i32
  return
}

// -----

func.func @no_way_to_combine(%x: i32) {
  // expected-error @+1 {{expected either an op attribute or a non-empty body}}
  %0 = gpu.all_reduce %x {} : (i32) -> i32
  return
}

// -----

gpu.module @m {
  // expected-error @+1 {{expected void return type for kernel}}
  gpu.func @returns(%x: i32) -> i32 kernel {
    gpu.return %x : i32
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{expected memory space #gpu.address_space<workgroup> in attribution}}
  gpu.func @wrong_space() workgroup(%m : memref<4xf32, #gpu.address_space<private>>) {
    gpu.return
  }
}
