// RUN: pyopt %s --load-plugin %S/tiled_layout.py --flatten-tiles --check-semantics | FileCheck %s
// RUN: pyopt-run %s --load-plugin %S/tiled_layout.py --input 3 --input 5 | FileCheck %s --check-prefix=VALUE
// RUN: sed 's/4x8x/4x6x/' %s | not pyopt --load-plugin %S/tiled_layout.py 2>&1 | FileCheck %s --check-prefix=ERROR

// VALUE: result 0 : index = 35
// ERROR: error: the tiles must divide the shape
// CHECK:       #[[$MAP:[^ ,:]+]] = affine_map<(d0, d1) -> (d0 * 10 + d1)>
// CHECK-NEXT:  #[[$MAP1:[^ ,:]+]] = affine_map<(d0, d1) -> (((d0 floordiv 2) * 2 + d1 floordiv 4) * 8 + (d0 mod 2) * 4 + d1 mod 4)>
!matrix = memref<4x8xindex, #tiled.tiles<2, 4>>
// CHECK-LABEL: func.func @fill_and_read(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: index, %[[ARG1:[^ ,:]+]]: index) -> index {
// CHECK-NEXT:    %[[ALLOCA:[^ ,:]+]] = memref.alloca() : memref<32xindex>
// CHECK-NEXT:    scf.forall (%[[ARG2:[^ ,:]+]], %[[ARG3:[^ ,:]+]]) in (4, 8) {
// CHECK-NEXT:      %[[V2:[^ ,:]+]] = affine.apply #[[$MAP]](%[[ARG2]], %[[ARG3]])
// CHECK-NEXT:      %[[V3:[^ ,:]+]] = affine.apply #[[$MAP1]](%[[ARG2]], %[[ARG3]])
// CHECK-NEXT:      memref.store %[[V2]], %[[ALLOCA]][%[[V3]]] : memref<32xindex>
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = affine.apply #[[$MAP1]](%[[ARG0]], %[[ARG1]])
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = memref.load %[[ALLOCA]][%[[V0]]] : memref<32xindex>
// CHECK-NEXT:    return %[[V1]] : index
// CHECK-NEXT:  }
func.func @fill_and_read(%row: index, %column: index) -> index {
  %matrix = memref.alloca() : !matrix
  scf.forall (%i, %j) in (4, 8) {
    %number = affine.apply affine_map<(i, j) -> (i * 10 + j)>(%i, %j)
    memref.store %number, %matrix[%i, %j] : !matrix
  }
  %read = memref.load %matrix[%row, %column] : !matrix
  return %read : index
}
