// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: rocdl.s.barrier.signal id = -1
// CHECK: rocdl.s.waitcnt 112
func.func @instructions(%factor: vector<16xf16>, %sum: vector<8xf32>) {
  rocdl.barrier
  rocdl.s.barrier
  rocdl.s.barrier.signal id = -1
  rocdl.s.barrier.wait id = -1
  rocdl.s.waitcnt 112
  rocdl.s.wait.dscnt 0
  rocdl.s.wait.loadcnt 1
  rocdl.s.wait.storecnt 2
  rocdl.s.setprio 3
  rocdl.sched.barrier 0
  rocdl.sched.group.barrier 8, 2, 0
  %0 = rocdl.wmma.f32.16x16x32.f16 %factor, %factor, %sum : (vector<16xf16>, vector<16xf16>, vector<8xf32>) -> vector<8xf32>
  return
}
