// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: %0 = hal.buffer_view.dim<%arg0 : !hal.buffer_view>[1] : index
// CHECK: %1 = hal.tensor.import wait(%arg1) => %arg0 : !hal.buffer_view -> tensor<3x?xi8>{%0}
// CHECK: %2 = hal.tensor.import %arg0 : !hal.buffer_view -> tensor<3xi8>
// CHECK: %3:2 = hal.tensor.barrier join(%1, %2 : tensor<3x?xi8>, tensor<3xi8>) => %arg1 : !hal.fence
// CHECK: %4 = hal.tensor.export %3#0 : tensor<3x?xi8>{%0} -> !hal.buffer_view
func.func @pass_on(%view: !hal.buffer_view, %fence: !hal.fence) -> !hal.buffer_view {
  %n = hal.buffer_view.dim<%view : !hal.buffer_view>[1] : index
  %wide = hal.tensor.import wait(%fence) => %view : !hal.buffer_view -> tensor<3x?xi8>{%n}
  %narrow = hal.tensor.import %view : !hal.buffer_view -> tensor<3xi8>
  %done:2 = hal.tensor.barrier join(%wide, %narrow : tensor<3x?xi8>, tensor<3xi8>) => %fence : !hal.fence
  %out = hal.tensor.export %done#0 : tensor<3x?xi8>{%n} -> !hal.buffer_view
  return %out : !hal.buffer_view
}
