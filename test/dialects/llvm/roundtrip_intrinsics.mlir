// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: llvm.intr.sqrt(%arg0) : (f32) -> f32
// CHECK: llvm.intr.assume %{{.*}} ["align"(%arg5, %arg1 : !llvm.ptr, i32)] : i1
llvm.func @intrinsics(%x: f32, %n: i32, %v: vector<4xf32>, %w: vector<4xi32>, %m: vector<4xi1>, %p: !llvm.ptr, %ps: vector<4x!llvm.ptr>, %b: i8, %s: vector<[4]xf32>) {
  %0 = "llvm.intr.acos"(%x) : (f32) -> f32
  %1 = "llvm.intr.asin"(%x) : (f32) -> f32
  %2 = "llvm.intr.atan"(%x) : (f32) -> f32
  %4 = "llvm.intr.ceil"(%x) : (f32) -> f32
  %5 = "llvm.intr.cos"(%x) : (f32) -> f32
  %6 = "llvm.intr.cosh"(%x) : (f32) -> f32
  %7 = "llvm.intr.exp"(%x) : (f32) -> f32
  %8 = "llvm.intr.exp10"(%x) : (f32) -> f32
  %9 = "llvm.intr.exp2"(%x) : (f32) -> f32
  %10 = "llvm.intr.fabs"(%x) : (f32) -> f32
  %11 = "llvm.intr.floor"(%x) : (f32) -> f32
  %12 = "llvm.intr.log"(%x) : (f32) -> f32
  %13 = "llvm.intr.log10"(%x) : (f32) -> f32
  %14 = "llvm.intr.log2"(%x) : (f32) -> f32
  %15 = "llvm.intr.nearbyint"(%x) : (f32) -> f32
  %16 = "llvm.intr.rint"(%x) : (f32) -> f32
  %17 = "llvm.intr.round"(%x) : (f32) -> f32
  %18 = "llvm.intr.roundeven"(%x) : (f32) -> f32
  %19 = "llvm.intr.sin"(%x) : (f32) -> f32
  %20 = "llvm.intr.sinh"(%x) : (f32) -> f32
  %21 = "llvm.intr.sqrt"(%x) : (f32) -> f32
  %22 = "llvm.intr.tan"(%x) : (f32) -> f32
  %23 = "llvm.intr.tanh"(%x) : (f32) -> f32
  %24 = "llvm.intr.trunc"(%x) : (f32) -> f32
  %25 = "llvm.intr.atan2"(%x, %x) : (f32, f32) -> f32
  %26 = "llvm.intr.copysign"(%x, %x) : (f32, f32) -> f32
  %27 = "llvm.intr.maximum"(%x, %x) : (f32, f32) -> f32
  %28 = "llvm.intr.maxnum"(%x, %x) : (f32, f32) -> f32
  %29 = "llvm.intr.minimum"(%x, %x) : (f32, f32) -> f32
  %30 = "llvm.intr.minnum"(%x, %x) : (f32, f32) -> f32
  %31 = "llvm.intr.pow"(%x, %x) : (f32, f32) -> f32
  %32 = "llvm.intr.fma"(%v, %v, %v) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %33 = "llvm.intr.fmuladd"(%v, %v, %v) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %34 = "llvm.intr.powi"(%x, %n) : (f32, i32) -> f32
  %35 = "llvm.intr.is.fpclass"(%x) <{bit = 3 : i32}> : (f32) -> i1
  %36 = "llvm.intr.sincos"(%x) : (f32) -> !llvm.struct<(f32, f32)>
  %37 = "llvm.intr.bitreverse"(%n) : (i32) -> i32
  %38 = "llvm.intr.bswap"(%n) : (i32) -> i32
  %39 = "llvm.intr.ctpop"(%n) : (i32) -> i32
  %40 = "llvm.intr.ctlz"(%n) <{is_zero_poison = false}> : (i32) -> i32
  %41 = "llvm.intr.cttz"(%n) <{is_zero_poison = false}> : (i32) -> i32
  %42 = "llvm.intr.abs"(%n) <{is_int_min_poison = true}> : (i32) -> i32
  %43 = "llvm.intr.smax"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %44 = "llvm.intr.smin"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %45 = "llvm.intr.umax"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %46 = "llvm.intr.umin"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %47 = "llvm.intr.sadd.sat"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %48 = "llvm.intr.uadd.sat"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %49 = "llvm.intr.ssub.sat"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %50 = "llvm.intr.usub.sat"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %51 = "llvm.intr.sshl.sat"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %52 = "llvm.intr.ushl.sat"(%w, %w) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %53 = "llvm.intr.sadd.with.overflow"(%n, %n) : (i32, i32) -> !llvm.struct<(i32, i1)>
  %54 = "llvm.intr.ssub.with.overflow"(%n, %n) : (i32, i32) -> !llvm.struct<(i32, i1)>
  %55 = "llvm.intr.smul.with.overflow"(%n, %n) : (i32, i32) -> !llvm.struct<(i32, i1)>
  %56 = "llvm.intr.uadd.with.overflow"(%n, %n) : (i32, i32) -> !llvm.struct<(i32, i1)>
  %57 = "llvm.intr.usub.with.overflow"(%n, %n) : (i32, i32) -> !llvm.struct<(i32, i1)>
  %58 = "llvm.intr.umul.with.overflow"(%n, %n) : (i32, i32) -> !llvm.struct<(i32, i1)>
  %59 = "llvm.intr.vector.reduce.add"(%w) : (vector<4xi32>) -> i32
  %60 = "llvm.intr.vector.reduce.and"(%w) : (vector<4xi32>) -> i32
  %61 = "llvm.intr.vector.reduce.mul"(%w) : (vector<4xi32>) -> i32
  %62 = "llvm.intr.vector.reduce.or"(%w) : (vector<4xi32>) -> i32
  %63 = "llvm.intr.vector.reduce.smax"(%w) : (vector<4xi32>) -> i32
  %64 = "llvm.intr.vector.reduce.smin"(%w) : (vector<4xi32>) -> i32
  %65 = "llvm.intr.vector.reduce.umax"(%w) : (vector<4xi32>) -> i32
  %66 = "llvm.intr.vector.reduce.umin"(%w) : (vector<4xi32>) -> i32
  %67 = "llvm.intr.vector.reduce.xor"(%w) : (vector<4xi32>) -> i32
  %68 = "llvm.intr.vector.reduce.fmax"(%v) : (vector<4xf32>) -> f32
  %69 = "llvm.intr.vector.reduce.fmin"(%v) : (vector<4xf32>) -> f32
  %70 = "llvm.intr.vector.reduce.fmaximum"(%v) : (vector<4xf32>) -> f32
  %71 = "llvm.intr.vector.reduce.fminimum"(%v) : (vector<4xf32>) -> f32
  %72 = "llvm.intr.vector.reduce.fadd"(%x, %v) : (f32, vector<4xf32>) -> f32
  %73 = "llvm.intr.vector.reduce.fmul"(%x, %v) : (f32, vector<4xf32>) -> f32
  %74 = "llvm.intr.vp.reduce.add"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %75 = "llvm.intr.vp.reduce.and"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %76 = "llvm.intr.vp.reduce.mul"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %77 = "llvm.intr.vp.reduce.or"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %78 = "llvm.intr.vp.reduce.smax"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %79 = "llvm.intr.vp.reduce.smin"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %80 = "llvm.intr.vp.reduce.umax"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %81 = "llvm.intr.vp.reduce.umin"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %82 = "llvm.intr.vp.reduce.xor"(%n, %w, %m, %n) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  %83 = "llvm.intr.vp.reduce.fadd"(%x, %v, %m, %n) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
  %84 = "llvm.intr.vp.reduce.fmul"(%x, %v, %m, %n) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
  %85 = "llvm.intr.vp.reduce.fmax"(%x, %v, %m, %n) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
  %86 = "llvm.intr.vp.reduce.fmin"(%x, %v, %m, %n) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
  %87 = "llvm.intr.vector.interleave2"(%v, %v) : (vector<4xf32>, vector<4xf32>) -> vector<8xf32>
  %88 = "llvm.intr.vector.deinterleave2"(%v) : (vector<4xf32>) -> !llvm.struct<(vector<2xf32>, vector<2xf32>)>
  %89 = "llvm.intr.stepvector"() : () -> vector<4xi32>
  %90 = "llvm.intr.vscale"() : () -> i64
  %91 = "llvm.intr.vector.extract"(%s) <{pos = 0 : i64}> : (vector<[4]xf32>) -> vector<4xf32>
  %92 = "llvm.intr.vector.insert"(%s, %v) <{pos = 0 : i64}> : (vector<[4]xf32>, vector<4xf32>) -> vector<[4]xf32>
  %93 = "llvm.intr.masked.load"(%p, %m, %v) <{alignment = 4 : i32}> : (!llvm.ptr, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
  %94 = "llvm.intr.masked.gather"(%ps, %m) <{alignment = 4 : i32}> : (vector<4x!llvm.ptr>, vector<4xi1>) -> vector<4xf32>
  "llvm.intr.masked.store"(%v, %p, %m) <{alignment = 4 : i32}> : (vector<4xf32>, !llvm.ptr, vector<4xi1>) -> ()
  "llvm.intr.masked.scatter"(%v, %ps, %m) <{alignment = 4 : i32}> : (vector<4xf32>, vector<4x!llvm.ptr>, vector<4xi1>) -> ()
  %97 = "llvm.intr.masked.expandload"(%p, %m, %v) : (!llvm.ptr, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
  "llvm.intr.masked.compressstore"(%v, %p, %m) : (vector<4xf32>, !llvm.ptr, vector<4xi1>) -> ()
  "llvm.intr.memcpy"(%p, %p, %n) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  "llvm.intr.memmove"(%p, %p, %n) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  "llvm.intr.memset"(%p, %b, %n) <{isVolatile = false}> : (!llvm.ptr, i8, i32) -> ()
  "llvm.intr.prefetch"(%p) <{rw = 0 : i32, hint = 3 : i32, cache = 1 : i32}> : (!llvm.ptr) -> ()
  %103 = "llvm.intr.stacksave"() : () -> !llvm.ptr
  "llvm.intr.stackrestore"(%p) : (!llvm.ptr) -> ()
  "llvm.intr.lifetime.start"(%p) : (!llvm.ptr) -> ()
  "llvm.intr.lifetime.end"(%p) : (!llvm.ptr) -> ()
  "llvm.intr.trap"() : () -> ()
  "llvm.intr.debugtrap"() : () -> ()
  %true = llvm.mlir.constant(true) : i1
  llvm.intr.assume %true : i1
  llvm.intr.assume %true ["align"(%p, %n : !llvm.ptr, i32)] : i1
  llvm.return
}
