// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: nvgpu.ldmatrix %arg0[%arg1, %arg1] {numTiles = 4 : i32, transpose = false}
// CHECK: nvgpu.mma.sync(%0, %arg2, %arg3) {mmaShape = [16, 8, 16]}
func.func @product(%tile: memref<16x16xf16, 3>, %i: index, %b: vector<2x2xf16>, %c: vector<2x2xf32>) {
  %a = nvgpu.ldmatrix %tile[%i, %i] {numTiles = 4 : i32, transpose = false} : memref<16x16xf16, 3> -> vector<4x2xf16>
  %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
  return
}
