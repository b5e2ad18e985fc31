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
