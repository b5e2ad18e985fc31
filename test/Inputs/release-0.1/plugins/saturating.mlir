// RUN: pyopt %s --load-plugin %S/saturating.py --sat-to-arith --check-semantics | FileCheck %s
// RUN: pyopt-run %s --load-plugin %S/saturating.py --input [100,-100,3] --input [2,2,2] --json | FileCheck %s --check-prefix=VALUE

// VALUE: [127, -128, 9]
// CHECK-LABEL: func.func @scale_and_add(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: vector<3xi8>, %[[ARG1:[^ ,:]+]]: vector<3xi8>) -> vector<3xi8> {
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = arith.extsi %[[ARG0]] : vector<3xi8> to vector<3xi16>
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = arith.extsi %[[ARG1]] : vector<3xi8> to vector<3xi16>
// CHECK-NEXT:    %[[CST:[^ ,:]+]] = arith.constant dense<-128> : vector<3xi16>
// CHECK-NEXT:    %[[CST_0:[^ ,:]+]] = arith.constant dense<127> : vector<3xi16>
// CHECK-NEXT:    %[[V2:[^ ,:]+]] = arith.muli %[[V0]], %[[V1]] : vector<3xi16>
// CHECK-NEXT:    %[[V3:[^ ,:]+]] = arith.maxsi %[[V2]], %[[CST]] : vector<3xi16>
// CHECK-NEXT:    %[[V4:[^ ,:]+]] = arith.minsi %[[V3]], %[[CST_0]] : vector<3xi16>
// CHECK-NEXT:    %[[V5:[^ ,:]+]] = arith.trunci %[[V4]] : vector<3xi16> to vector<3xi8>
// CHECK-NEXT:    %[[V6:[^ ,:]+]] = arith.extsi %[[V5]] : vector<3xi8> to vector<3xi16>
// CHECK-NEXT:    %[[V7:[^ ,:]+]] = arith.extsi %[[ARG0]] : vector<3xi8> to vector<3xi16>
// CHECK-NEXT:    %[[CST_1:[^ ,:]+]] = arith.constant dense<-128> : vector<3xi16>
// CHECK-NEXT:    %[[CST_2:[^ ,:]+]] = arith.constant dense<127> : vector<3xi16>
// CHECK-NEXT:    %[[V8:[^ ,:]+]] = arith.addi %[[V6]], %[[V7]] : vector<3xi16>
// CHECK-NEXT:    %[[V9:[^ ,:]+]] = arith.maxsi %[[V8]], %[[CST_1]] : vector<3xi16>
// CHECK-NEXT:    %[[V10:[^ ,:]+]] = arith.minsi %[[V9]], %[[CST_2]] : vector<3xi16>
// CHECK-NEXT:    %[[V11:[^ ,:]+]] = arith.trunci %[[V10]] : vector<3xi16> to vector<3xi8>
// CHECK-NEXT:    return %[[V11]] : vector<3xi8>
// CHECK-NEXT:  }
func.func @scale_and_add(%x: vector<3xi8>, %y: vector<3xi8>) -> vector<3xi8> {
  %product = sat.mul %x, %y : vector<3xi8>
  %sum = sat.add %product, %x : vector<3xi8>
  return %sum : vector<3xi8>
}
