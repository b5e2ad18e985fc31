// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK-LABEL: @integers
func.func @integers(%a: i32, %v: vector<4xi8>, %t: tensor<?xindex>, %c: vector<4xi1>, %b: i1) {
  %0 = arith.addi %a, %a : i32
  %1 = arith.subi %v, %v : vector<4xi8>
  %2 = arith.muli %t, %t : tensor<?xindex>
  %3 = arith.divui %a, %a : i32
  %4 = arith.divsi %v, %v : vector<4xi8>
  %5 = arith.ceildivui %t, %t : tensor<?xindex>
  %6 = arith.ceildivsi %a, %a : i32
  %7 = arith.floordivsi %v, %v : vector<4xi8>
  %8 = arith.remui %t, %t : tensor<?xindex>
  %9 = arith.remsi %a, %a : i32
  %10 = arith.andi %v, %v : vector<4xi8>
  %11 = arith.ori %t, %t : tensor<?xindex>
  %12 = arith.xori %a, %a : i32
  %13 = arith.shli %v, %v : vector<4xi8>
  %14 = arith.shrui %t, %t : tensor<?xindex>
  %15 = arith.shrsi %a, %a : i32
  %16 = arith.maxsi %v, %v : vector<4xi8>
  %17 = arith.maxui %t, %t : tensor<?xindex>
  %18 = arith.minsi %a, %a : i32
  %19 = arith.minui %v, %v : vector<4xi8>
  // CHECK: overflow<nsw, nuw> {tag} : i32
  %20 = arith.addi %a, %a overflow<nuw, nsw> {tag} : i32
  %21 = arith.shrsi %a, %a exact : i32
  // CHECK: %sum, %overflow = arith.addui_extended
  %22:2 = arith.addui_extended %v, %v : vector<4xi8>, vector<4xi1>
  %23:2 = arith.mulsi_extended %a, %a : i32
  // CHECK: %low_0, %high_1 = arith.mului_extended
  %24:2 = arith.mului_extended %a, %a : i32
  %25 = arith.cmpi ule, %t, %t : tensor<?xindex>
  %26 = arith.select %c, %v, %v : vector<4xi1>, vector<4xi8>
  %27 = arith.select %b, %t, %t : tensor<?xindex>
  %28 = arith.extui %a : i32 to i33
  %29 = arith.extsi %v : vector<4xi8> to vector<4xi16>
  %30 = arith.trunci %a overflow<nsw> : i32 to i1
  %31 = arith.uitofp %a : i32 to f16
  %32 = arith.sitofp %a : i32 to f64
  %33 = arith.index_cast %a : i32 to index
  %34 = arith.index_castui %t : tensor<?xindex> to tensor<?xi8>
  %35 = arith.bitcast %a : i32 to f32
  return
}

// CHECK-LABEL: @floats
func.func @floats(%x: f32, %s: f8E8M0FNU, %n: f4E2M1FN) {
  %0 = arith.addf %x, %x : f32
  %1 = arith.subf %x, %x : f32
  %2 = arith.mulf %x, %x : f32
  %3 = arith.divf %x, %x : f32
  %4 = arith.remf %x, %x : f32
  %5 = arith.maximumf %x, %x : f32
  %6 = arith.minimumf %x, %x : f32
  %7 = arith.maxnumf %x, %x : f32
  %8 = arith.minnumf %x, %x : f32
  // CHECK: fastmath<nnan,ninf>
  %9 = arith.negf %x fastmath<ninf,nnan> : f32
  // CHECK: fastmath<fast>
  %10 = arith.cmpf une, %x, %x fastmath<fast> : f32
  %11 = arith.extf %x fastmath<contract> : f32 to f64
  %12 = arith.truncf %x : f32 to bf16
  %13 = arith.truncf %x toward_zero : f32 to f16
  %14 = arith.scaling_extf %n, %s : f4E2M1FN, f8E8M0FNU to f32
  %15 = arith.scaling_truncf %x, %s upward : f32, f8E8M0FNU to f4E2M1FN
  %16 = arith.fptoui %x : f32 to i8
  %17 = arith.fptosi %x : f32 to i64
  return
}

// CHECK-LABEL: @constants
func.func @constants() {
  // CHECK: %c-1_i8 = arith.constant -1 : i8
  %0 = arith.constant 255 : i8
  // CHECK: %c7 =
  %1 = arith.constant 7 : index
  // CHECK: %c7_0 =
  %2 = arith.constant 7 : index
  // CHECK: %true = arith.constant true
  %3 = arith.constant 1 : i1
  %4 = arith.constant {tag} 0.1 : f32
  // CHECK: dense<1>
  %5 = arith.constant dense<[1, 1]> : vector<2xi32>
  return
}
