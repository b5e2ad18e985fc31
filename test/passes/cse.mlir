// RUN: pyopt %s --cse --check-semantics | FileCheck %s

// CHECK-LABEL: func.func @commuted_and_dead(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: i32, %[[ARG1:[^ ,:]+]]: i32) -> (i32, i32, i32, i32) {
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = arith.addi %[[ARG0]], %[[ARG1]] : i32
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = arith.addi %[[ARG0]], %[[ARG1]] overflow<nsw> : i32
// CHECK-NEXT:    %[[V2:[^ ,:]+]] = arith.subi %[[ARG1]], %[[ARG0]] : i32
// CHECK-NEXT:    return %[[V0]], %[[V0]], %[[V1]], %[[V2]] : i32, i32, i32, i32
// CHECK-NEXT:  }
func.func @commuted_and_dead(%a: i32, %b: i32) -> (i32, i32, i32, i32) {
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %b, %a : i32
  %2 = arith.addi %a, %b overflow<nsw> : i32
  %3 = arith.subi %b, %a : i32
  %unused = arith.subi %a, %b : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: func.func @reads_stop_at_a_write(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: memref<i32>, %[[ARG1:[^ ,:]+]]: i32) -> (i32, i32, i32) {
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = memref.load %[[ARG0]][] : memref<i32>
// CHECK-NEXT:    memref.store %[[ARG1]], %[[ARG0]][] : memref<i32>
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = memref.load %[[ARG0]][] : memref<i32>
// CHECK-NEXT:    return %[[V0]], %[[V0]], %[[V1]] : i32, i32, i32
// CHECK-NEXT:  }
func.func @reads_stop_at_a_write(%m: memref<i32>, %x: i32) -> (i32, i32, i32) {
  %0 = memref.load %m[] : memref<i32>
  %1 = memref.load %m[] : memref<i32>
  memref.store %x, %m[] : memref<i32>
  %2 = memref.load %m[] : memref<i32>
  return %0, %1, %2 : i32, i32, i32
}

// CHECK-LABEL: func.func @only_what_dominates(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: i1, %[[ARG1:[^ ,:]+]]: i32) -> i32 {
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = arith.muli %[[ARG1]], %[[ARG1]] : i32
// CHECK-NEXT:    cf.cond_br %[[ARG0]], ^[[BB1:[^ ,:]+]], ^[[BB2:[^ ,:]+]]
// CHECK-NEXT:  ^[[BB1]]:
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = arith.xori %[[V0]], %[[ARG1]] : i32
// CHECK-NEXT:    return %[[V1]] : i32
// CHECK-NEXT:  ^[[BB2]]:
// CHECK-NEXT:    %[[V2:[^ ,:]+]] = arith.xori %[[V0]], %[[ARG1]] : i32
// CHECK-NEXT:    return %[[V2]] : i32
// CHECK-NEXT:  }
func.func @only_what_dominates(%c: i1, %x: i32) -> i32 {
  %square = arith.muli %x, %x : i32
  cf.cond_br %c, ^left, ^right
^left:
  %0 = arith.muli %x, %x : i32
  %1 = arith.xori %0, %x : i32
  return %1 : i32
^right:
  %2 = arith.xori %square, %x : i32
  return %2 : i32
}

// CHECK-LABEL: func.func @equal_regions(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: i1, %[[ARG1:[^ ,:]+]]: i32, %[[ARG2:[^ ,:]+]]: i32) -> (i32, i32, i32) {
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = scf.if %[[ARG0]] -> (i32) {
// CHECK-NEXT:      scf.yield %[[ARG1]] : i32
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %[[ARG2]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = scf.if %[[ARG0]] -> (i32) {
// CHECK-NEXT:      scf.yield %[[ARG2]] : i32
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %[[ARG1]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:    return %[[V0]], %[[V0]], %[[V1]] : i32, i32, i32
// CHECK-NEXT:  }
func.func @equal_regions(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32) {
  %0 = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %y : i32 }
  %1 = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %y : i32 }
  %2 = scf.if %c -> i32 { scf.yield %y : i32 } else { scf.yield %x : i32 }
  return %0, %1, %2 : i32, i32, i32
}
