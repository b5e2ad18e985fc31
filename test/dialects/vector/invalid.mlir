// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%x: vector<3xf32>) {
  // expected-error @+1 {{dimension mismatch (3 vs. 4)}}
  vector.broadcast %x : vector<3xf32> to vector<2x4xf32>
  return
}

// -----

func.func @f(%x: vector<2xf32>) {
  // expected-error @+1 {{mask index #2 out of range}}
  vector.shuffle %x, %x [0, 4] : vector<2xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%x: vector<6xf32>) {
  // expected-error @+1 {{different number of elements at source (6) and result (8)}}
  vector.shape_cast %x : vector<6xf32> to vector<2x4xf32>
  return
}

// -----

func.func @f(%x: vector<3xi8>) {
  // expected-error @+1 {{bitwidth of the minor 1-D vectors must be equal}}
  vector.bitcast %x : vector<3xi8> to vector<1xi32>
  return
}

// -----

func.func @f(%x: vector<2x2xf32>) {
  // expected-error @+1 {{duplicate position index: 1}}
  vector.transpose %x, [1, 1] : vector<2x2xf32> to vector<2x2xf32>
  return
}

// -----

func.func @f(%x: vector<3xf32>) {
  // expected-error @+1 {{even number of elements}}
  vector.deinterleave %x : vector<3xf32> -> vector<1xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expected 2 elements, but got 1}}
  vector.from_elements %x : vector<2xf32>
  return
}

// -----

func.func @f(%x: vector<2x3xf32>) {
  // expected-error @+1 {{expected position attribute #2}}
  vector.extract %x[1, 3] : f32 from vector<2x3xf32>
  return
}

// -----

func.func @f(%x: vector<2x3xf32>) {
  // expected-error @+1 {{are incompatible with return type}}
  vector.extract %x[1] : vector<2xf32> from vector<2x3xf32>
  return
}

// -----

func.func @f(%x: f32, %v: vector<2x3xf32>) {
  // expected-error @+1 {{to match the dest vector rank}}
  vector.insert %x, %v[1] : f32 into vector<2x3xf32>
  return
}

// -----

func.func @f(%x: vector<4xf32>) {
  // expected-error @+1 {{expected sum(offsets, sizes) dimension 0}}
  vector.extract_strided_slice %x {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%x: vector<4xf32>) {
  // expected-error @+1 {{unsupported reduction type 'f32' for kind 'xor'}}
  vector.reduction <xor>, %x : vector<4xf32> into f32
  return
}

// -----

func.func @f(%x: vector<2x3xf32>, %a: vector<2xf32>) {
  // expected-error @+1 {{is incompatible with source type}}
  vector.multi_reduction <add>, %x, %a [0] : vector<2x3xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%x: vector<2xf32>, %y: vector<3xf32>, %a: f32) {
  // expected-error @+1 {{invalid contracting dimension map}}
  vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
    iterator_types = ["reduction"]} %x, %y, %a : vector<2xf32>, vector<3xf32> into f32
  return
}

// -----

func.func @f(%m: memref<8xf32, strided<[2]>>, %i: index) {
  // expected-error @+1 {{most minor memref dim must have unit stride}}
  vector.load %m[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<8x8xf32>, %i: index, %v: vector<4xf32>) {
  // expected-error @+1 {{requires 2 indices}}
  vector.store %v, %m[%i] : memref<8x8xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{requires a projected permutation_map}}
  vector.transfer_read %m[%i], %x {permutation_map = affine_map<(i) -> (i + 1)>} : memref<8xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index, %v: vector<4xf32>) {
  // expected-error @+1 {{should not have broadcast dimensions}}
  vector.transfer_write %v, %m[%i] {permutation_map = affine_map<(i) -> (0)>} : vector<4xf32>, memref<8xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected all mask dim sizes to be zeros}}
  vector.constant_mask [0, 2] : vector<2x2xi1>
  return
}

// -----

func.func @f(%on: vector<2xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{expects a 'vector<4xi1>' mask}}
  vector.mask %on { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<2xi1> -> f32
  return
}

// -----

func.func @f(%on: vector<4xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{expects a MaskableOpInterface}}
  vector.mask %on { arith.addf %v, %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}
