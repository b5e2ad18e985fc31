// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

// CHECK-LABEL: func.func @only_the_neutral_zero(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: f32) -> (f32, f32, f32, f32) {
// CHECK-NEXT:    %[[CST:[^ ,:]+]] = arith.constant -0.000000e+00 : f32
// CHECK-NEXT:    %[[CST_0:[^ ,:]+]] = arith.constant 0.000000e+00 : f32
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = arith.addf %[[ARG0]], %[[CST_0]] : f32
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = arith.mulf %[[ARG0]], %[[CST_0]] : f32
// CHECK-NEXT:    return %[[ARG0]], %[[V0]], %[[V1]], %[[CST]] : f32, f32, f32, f32
// CHECK-NEXT:  }
func.func @only_the_neutral_zero(%x: f32) -> (f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %0 = arith.addf %x, %minus_zero : f32
  %1 = arith.addf %x, %zero : f32
  %2 = arith.mulf %x, %zero : f32
  %3 = arith.minimumf %zero, %minus_zero : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}

// CHECK-LABEL: func.func @undefined_stays(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: i1) -> (i8, i8, i8) {
// CHECK-NEXT:    %[[C_56_I8:[^ ,:]+]] = arith.constant -56 : i8
// CHECK-NEXT:    %[[C0_I8:[^ ,:]+]] = arith.constant 0 : i8
// CHECK-NEXT:    %[[C100_I8:[^ ,:]+]] = arith.constant 100 : i8
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = scf.if %[[ARG0]] -> (i8) {
// CHECK-NEXT:      %[[V2:[^ ,:]+]] = arith.divsi %[[C100_I8]], %[[C0_I8]] : i8
// CHECK-NEXT:      scf.yield %[[V2]] : i8
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %[[C100_I8]] : i8
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = arith.addi %[[C100_I8]], %[[C100_I8]] overflow<nsw> : i8
// CHECK-NEXT:    return %[[V0]], %[[V1]], %[[C_56_I8]] : i8, i8, i8
// CHECK-NEXT:  }
func.func @undefined_stays(%c: i1) -> (i8, i8, i8) {
  %zero = arith.constant 0 : i8
  %big = arith.constant 100 : i8
  %0 = scf.if %c -> i8 {
    %quotient = arith.divsi %big, %zero : i8
    scf.yield %quotient : i8
  } else {
    scf.yield %big : i8
  }
  %1 = arith.addi %big, %big overflow<nsw> : i8
  %2 = arith.addi %big, %big : i8
  return %0, %1, %2 : i8, i8, i8
}

// CHECK-LABEL: func.func @narrow_index_round_trip(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: index) -> index {
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = arith.index_cast %[[ARG0]] : index to i8
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = arith.index_cast %[[V0]] : i8 to index
// CHECK-NEXT:    return %[[V1]] : index
// CHECK-NEXT:  }
func.func @narrow_index_round_trip(%i: index) -> index {
  %0 = arith.index_cast %i : index to i8
  %1 = arith.index_cast %0 : i8 to index
  return %1 : index
}

// CHECK-LABEL: func.func @exact_at_any_width(
// CHECK-SAME:    ) -> (i200, f16, vector<2xi1>) {
// CHECK-NEXT:    %[[C_2535301200456458802993406410751_I200:[^ ,:]+]] = arith.constant -2535301200456458802993406410751 : i200
// CHECK-NEXT:    %[[CST:[^ ,:]+]] = arith.constant 1.414060e+00 : f16
// CHECK-NEXT:    %[[CST_0:[^ ,:]+]] = arith.constant dense<[false, true]> : vector<2xi1>
// CHECK-NEXT:    return %[[C_2535301200456458802993406410751_I200]], %[[CST]], %[[CST_0]] : i200, f16, vector<2xi1>
// CHECK-NEXT:  }
func.func @exact_at_any_width() -> (i200, f16, vector<2xi1>) {
  %a = arith.constant 0xFFFFFFFFFFFFFFFFFFFFFFFFF : i200
  %0 = arith.muli %a, %a : i200
  %two = arith.constant 2.0 : f16
  %1 = math.sqrt %two : f16
  %v = arith.constant dense<[-1, 1]> : vector<2xi3>
  %w = arith.constant dense<2> : vector<2xi3>
  %2 = arith.cmpi ult, %v, %w : vector<2xi3>
  return %0, %1, %2 : i200, f16, vector<2xi1>
}
