// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

!pair = !llvm.struct<(i32, array<2 x i32>)>

// CHECK-LABEL: @members
// CHECK-NEXT: %[[ZERO:.*]] = llvm.mlir.zero : i32
// CHECK-NEXT: %[[SUM:.*]] = llvm.sub %arg0, %arg1
// CHECK-NEXT: llvm.add %[[SUM]], %[[ZERO]]
llvm.func @members(%a: i32, %b: i32) -> i32 {
  %0 = llvm.mlir.zero : !pair
  %1 = llvm.insertvalue %a, %0[1, 0] : !pair
  %2 = llvm.insertvalue %b, %1[0] : !pair
  %row = llvm.extractvalue %2[1] : !pair
  %x = llvm.extractvalue %row[0] : !llvm.array<2 x i32>
  %y = llvm.extractvalue %2[0] : !pair
  %z = llvm.extractvalue %2[1, 1] : !pair
  %s = llvm.sub %x, %y : i32
  %t = llvm.add %s, %z : i32
  llvm.return %t : i32
}

// CHECK-LABEL: @constants
// CHECK-NEXT: %[[C:.*]] = llvm.mlir.constant(131 : i32)
// CHECK-NEXT: llvm.return %[[C]]
llvm.func @constants() -> i32 {
  %one = llvm.mlir.constant(1) : i8
  %row = llvm.mlir.constant(dense<[3, 7]> : tensor<2xi8>) : !llvm.array<2 x i8>
  %three = llvm.extractvalue %row[0] : !llvm.array<2 x i8>
  %seven = llvm.extractvalue %row[1] : !llvm.array<2 x i8>
  %0 = llvm.shl %one, %seven : i8
  %1 = llvm.or %0, %three : i8
  %2 = llvm.zext %1 : i8 to i32
  llvm.return %2 : i32
}

// CHECK-LABEL: @addresses
// CHECK: %[[FALSE:.*]] = llvm.mlir.constant(false)
// CHECK: %[[ROOM:.*]] = llvm.alloca
// CHECK-NEXT: %[[AT:.*]] = llvm.getelementptr %[[ROOM]][1]
// CHECK-NEXT: llvm.store %arg0, %[[AT]]
// CHECK: llvm.select %[[FALSE]]
llvm.func @addresses(%x: f32) -> f32 {
  %c0 = llvm.mlir.constant(0) : i64
  %c1 = llvm.mlir.constant(1) : i64
  %c2 = llvm.mlir.constant(2) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %room = llvm.alloca %c2 x f32 : (i64) -> !llvm.ptr
  %0 = llvm.getelementptr %room[%c0] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %1 = llvm.getelementptr %0[%c1] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %bits = llvm.bitcast %x : f32 to i32
  %bytes = llvm.bitcast %bits : i32 to vector<4xi8>
  %same = llvm.bitcast %bytes : vector<4xi8> to f32
  llvm.store %same, %1 : f32, !llvm.ptr
  %y = llvm.load %1 : !llvm.ptr -> f32
  %minus = llvm.fneg %y : f32
  %is_null = llvm.icmp "eq" %null, %room : !llvm.ptr
  %2 = llvm.select %is_null, %minus, %y : i1, f32
  llvm.return %2 : f32
}

// CHECK-LABEL: llvm.func @part_of_a_complex_constant
// CHECK: llvm.extractvalue %{{.*}}[1, 1]
llvm.func @part_of_a_complex_constant() -> f32 {
  %c = llvm.mlir.constant(dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>) : !llvm.array<2 x struct<(f32, f32)>>
  %part = llvm.extractvalue %c[1, 1] : !llvm.array<2 x struct<(f32, f32)>>
  llvm.return %part : f32
}
