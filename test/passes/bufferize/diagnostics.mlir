// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries explain-copies" --split-input-file --verify-diagnostics --allow-unregistered-dialect

func.func @conflict(%t: tensor<4xi32>, %x: i32, %i: index) -> (tensor<4xi32>, i32) {
  // expected-remark @+1 {{operand #1 of 'tensor.insert' is copied: the write by 'tensor.insert' at 5:10 would overwrite what 'tensor.extract' at 6:10 is yet to read}}
  %new = tensor.insert %x into %t[%i] : tensor<4xi32>
  %old = tensor.extract %t[%i] : tensor<4xi32>
  return %new, %old : tensor<4xi32>, i32
}

func.func @constant(%x: i32, %i: index) -> tensor<2xi32> {
  %c = arith.constant dense<1> : tensor<4xi32>
  // expected-remark @+1 {{the result of 'tensor.extract_slice' is copied: 'tensor.insert' at 14:10 would write to a read-only buffer}}
  %part = tensor.extract_slice %c[1] [2] [1] : tensor<4xi32> to tensor<2xi32>
  %new = tensor.insert %x into %part[%i] : tensor<2xi32>
  return %new : tensor<2xi32>
}

func.func private @reads(tensor<4xi32> {bufferization.access = "read"})
func.func private @may_write(tensor<4xi32>)

func.func @declarations(%t: tensor<4xi32>) -> tensor<4xi32> {
  call @reads(%t) : (tensor<4xi32>) -> ()
  // expected-remark @+1 {{operand #0 of 'func.call' is copied}}
  call @may_write(%t) : (tensor<4xi32>) -> ()
  return %t : tensor<4xi32>
}

func.func @layout(%t: tensor<2x2xi32>) -> tensor<4xi32> {
  // expected-remark @+1 {{is copied, because a 'memref<2x2xi32>' is needed here}}
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  return %flat : tensor<4xi32>
}

// -----

func.func @unknown(%t: tensor<4xi32>) {
  // expected-error @+1 {{op was not bufferized: nothing says how 'other.use' works on buffers; the option 'allow-unknown-ops'}}
  "other.use"(%t) : (tensor<4xi32>) -> ()
  return
}

// -----

func.func @new_buffer_each_trip(%t: tensor<4xi32>) -> tensor<4xi32> {
  %r = affine.for %i = 0 to 3 iter_args(%u = %t) -> tensor<4xi32> {
    %twice = arith.addi %u, %u : tensor<4xi32>
    // expected-error @+1 {{Yield operand #0 is not equivalent to the corresponding iter bbArg; the option 'allow-return-allocs-from-loops'}}
    affine.yield %twice : tensor<4xi32>
  }
  return %r : tensor<4xi32>
}

// -----

func.func @destination_is_needed(%t: tensor<4xi32>, %d: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  // expected-error @+1 {{not bufferizable under the given constraints: the write by}}
  %r = bufferization.materialize_in_destination %t in %d : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r, %d : tensor<4xi32>, tensor<4xi32>
}

// -----

func.func private @may_write(tensor<*xi32>)

func.func @unranked(%t: tensor<*xi32>) -> tensor<*xi32> {
  // expected-error @+1 {{copying of unranked tensors is not implemented}}
  call @may_write(%t) : (tensor<*xi32>) -> ()
  return %t : tensor<*xi32>
}

// -----

func.func @two_spaces(%c: i1) -> tensor<4xi32> {
  %a = bufferization.alloc_tensor() {memory_space = 1} : tensor<4xi32>
  %b = bufferization.alloc_tensor() : tensor<4xi32>
  // expected-error @+1 {{inconsistent memory spaces}}
  %r = arith.select %c, %a, %b : tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

func.func private @callee(tensor<4xi32>)

func.func @address() {
  // expected-error @+1 {{leave out the option 'bufferize-function-boundaries'}}
  %f = func.constant @callee : (tensor<4xi32>) -> ()
  return
}
