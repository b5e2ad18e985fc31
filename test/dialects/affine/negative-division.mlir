// RUN: pyopt-run %s --json | FileCheck %s
// RUN: pyopt %s --canonicalize --check-semantics | pyopt-run - --json | FileCheck %s
// RUN: pyopt %s --lower-affine --check-semantics | pyopt-run - --json | FileCheck %s
// RUN: pyopt %s --canonicalize --lower-affine --canonicalize | pyopt-run - --json | FileCheck %s

// Remainders and quotients of negative numbers, and sums that only resemble x - (x floordiv c) * c.
// CHECK: [4, -1, -1, -25, 9, 1]
func.func private @f(%d: index, %e: index) -> (index, index, index, index, index, index) {
  %0 = affine.apply affine_map<(x) -> (((x - (x + 3)) floordiv 5) mod 5)>(%d)
  %1 = affine.apply affine_map<(x) -> (x - (x floordiv 4) * 3)>(%d)
  %2 = affine.apply affine_map<(x) -> (x + (x ceildiv 4) * -4)>(%d)
  %3 = affine.apply affine_map<(x) -> (x - (x mod 4) * 4)>(%d)
  %4 = affine.apply affine_map<(x, y) -> (y + x - (x floordiv 4) * 4)>(%d, %e)
  %5 = affine.apply affine_map<(x) -> ((x mod 6) mod 4)>(%d)
  return %0, %1, %2, %3, %4, %5 : index, index, index, index, index, index
}
func.func @main() -> (index, index, index, index, index, index) {
  %d = arith.constant -13 : index
  %e = arith.constant 6 : index
  %r:6 = call @f(%d, %e) : (index, index) -> (index, index, index, index, index, index)
  return %r#0, %r#1, %r#2, %r#3, %r#4, %r#5 : index, index, index, index, index, index
}
