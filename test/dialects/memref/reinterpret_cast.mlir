// RUN: pyopt %s --split-input-file --verify-diagnostics

// A run-time offset, with a result type that says the offset is 0.
func.func @main(%pool: memref<64xi16>, %start: index) -> memref<2x3xi16> {
  // expected-error @+1 {{the result type's offset (0) does not match the dynamic offset operand}}
  %v = memref.reinterpret_cast %pool to offset: [%start], sizes: [2, 3], strides: [3, 1] : memref<64xi16> to memref<2x3xi16>
  return %v : memref<2x3xi16>
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{the result type's size (3) does not match the op's size (2)}}
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [1] : memref<8xf32> to memref<3xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{expected result type with stride = dynamic instead of 1 in dim = 0}}
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [%i] : memref<8xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{expected 1 offset values, got 2}}
  %v = memref.reinterpret_cast %m to offset: [0, 0], sizes: [2, 2], strides: [2, 1] : memref<8xf32> to memref<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{different element types}}
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [1] : memref<8xf32> to memref<2xi32>
  return
}
