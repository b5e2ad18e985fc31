// REQUIRES: llvm
// RUN: pyopt %S/dimension_order.mlir --wave-lowering | mlir-opt | FileCheck %s
// RUN: pyopt %S/../../../examples/wave_masked_copy.mlir --wave-lowering | mlir-opt | FileCheck %s
// RUN: pyopt %S/../../../examples/wave_softmax.mlir --wave-lowering | mlir-opt | FileCheck %s
// RUN: pyopt %S/../../../examples/wave_transpose.mlir --wave-lowering | mlir-opt | FileCheck %s
// RUN: pyopt %S/../../../examples/wave_matmul.mlir --wave-compile | mlir-opt | FileCheck %s

// CHECK: func.func @kernel(%arg0: memref<
