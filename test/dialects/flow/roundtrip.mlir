// RUN: pyopt %s | pyopt | FileCheck %s

stream.executable private @kernels {
  stream.executable.export public @fill
}

// CHECK: flow.dispatch @kernels::@fill[%arg2](%arg0, %arg2) : (tensor<?xi8>{%arg2}, index) -> %arg0{%arg2}
// CHECK: flow.dispatch @kernels::@fill(%arg1) : (tensor<4xi8>) -> (%arg1 as tensor<1xi32>, tensor<?xi8>{%arg2})
func.func @launch(%row: tensor<?xi8>, %word: tensor<4xi8>, %n: index) {
  %0 = flow.dispatch @kernels::@fill[%n](%row, %n) : (tensor<?xi8>{%n}, index) -> %row{%n}
  %1:2 = flow.dispatch @kernels::@fill(%word) : (tensor<4xi8>) -> (%word as tensor<1xi32>, tensor<?xi8>{%n})
  return
}
