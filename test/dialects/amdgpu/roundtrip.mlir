// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: amdgpu.mfma 16x16x16 %arg0 * %arg0 + %arg1 blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
// CHECK: amdgpu.mfma 4x4x4 %arg0 * %arg0 + %arg1 {abid = 1 : i32, blocks = 16 : i32, cbsz = 1 : i32} blgp = bcast_first_16
// CHECK: amdgpu.scaled_mfma 16x16x128 (%arg3[0] * %arg2) * (%arg4[3] * %arg2) + %arg1
// CHECK: amdgpu.lds_barrier
func.func @all(%h: vector<4xf16>, %c: vector<4xf32>, %q: vector<32xf4E2M1FN>, %s: f8E8M0FNU, %ss: vector<4xf8E8M0FNU>) {
  %0 = amdgpu.mfma 16x16x16 %h * %h + %c blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
  %1 = amdgpu.mfma 4x4x4 %h * %h + %c {blocks = 16 : i32, cbsz = 1 : i32, abid = 1 : i32} blgp = bcast_first_16
    : vector<4xf16>, vector<4xf16>, vector<4xf32>
  %2 = amdgpu.scaled_mfma 16x16x128 (%s[0] * %q) * (%ss[3] * %q) + %c
    : f8E8M0FNU, vector<32xf4E2M1FN>, vector<4xf8E8M0FNU>, vector<32xf4E2M1FN>, vector<4xf32>
  amdgpu.lds_barrier
  return
}

!checked = memref<8xf16, #amdgpu.address_space<fat_raw_buffer>>
!shared = memref<64x4xf16, #gpu.address_space<workgroup>>

// CHECK: amdgpu.fat_raw_buffer_cast %arg0 validBytes(%arg4) cacheSwizzleStride(%arg5) boundsCheck(false) resetOffset
func.func @memory(%row: memref<8xf16>, %tile: !shared, %i: index, %j: i32, %bytes: i64, %stride: i14, %a: vector<8xf16>, %c: vector<8xf32>) {
  %0 = amdgpu.fat_raw_buffer_cast %row : memref<8xf16> to !checked
  %1 = amdgpu.fat_raw_buffer_cast %row validBytes(%bytes) cacheSwizzleStride(%stride) boundsCheck(false) resetOffset : memref<8xf16> to !checked
  %2 = amdgpu.raw_buffer_load {indexOffset = 1 : i32} %row[%j] sgprOffset %j : memref<8xf16>, i32 -> vector<2xf16>
  amdgpu.raw_buffer_store %2 -> %row[%j] : vector<2xf16> -> memref<8xf16>, i32
  amdgpu.gather_to_lds %0[%i], %tile[%i, %i] : vector<2xf16>, !checked, !shared
  amdgpu.memory_counter_wait load(0) ds(1)
  %3 = amdgpu.transpose_load %tile[%i, %i] : !shared -> vector<4xf16>
  %4 = amdgpu.wmma 16x16x16 %a * %a + %c : vector<8xf16>, vector<8xf16>, vector<8xf32>
  return
}
