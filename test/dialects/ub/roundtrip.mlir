// RUN: pyopt %s | pyopt | FileCheck %s

func.func @undefined() {
  // CHECK: ub.poison : i32
  %0 = ub.poison <#ub.poison> : i32
  // CHECK: ub.poison : vector<4xf32>
  %1 = ub.poison : vector<4xf32>
  ub.unreachable
}
