// RUN: pyopt %s --buffer-deallocation-pipeline --allow-unregistered-dialect --split-input-file --verify-diagnostics

func.func @unknown_region() {
  %r = "some.region"() ({
    %a = memref.alloc() : memref<i32>
    // expected-error @+1 {{its control flow is unknown}}
    "some.yield"(%a) : (memref<i32>) -> ()
  }) : () -> memref<i32>
  return
}

// -----

#tiles = affine_map<(i)[n] -> (i floordiv n, i mod n)>
func.func @unknown_layout(%m: memref<8xi32, #tiles>) -> memref<8xi32, #tiles> {
  // expected-error @+1 {{must be copied here}}
  return %m : memref<8xi32, #tiles>
}

// -----

func.func @shifted_address(%c: i1, %i: index, %other: memref<i8>) -> memref<i8> {
  %a = memref.alloc() : memref<8xi8>
  // expected-error @+1 {{'memref.view' changes a buffer's address}}
  %v = memref.view %a[%i][] : memref<8xi8> to memref<i8>
  %r = arith.select %c, %v, %other : memref<i8>
  return %r : memref<i8>
}

// -----

// expected-warning @+1 {{make the function private to keep the sharing}}
func.func @same(%m: memref<i32>) -> memref<i32> {
  return %m : memref<i32>
}

func.func @caller(%m: memref<i32>) {
  %r = call @same(%m) : (memref<i32>) -> memref<i32>
  return
}
