// One of each form that is written as LLVM IR. Nothing here is folded while mlir-translate builds it.
llvm.mlir.global private unnamed_addr constant @text("a\22b\0A\00")
llvm.mlir.global external @elsewhere() : i32
llvm.mlir.global internal thread_local @"odd name"() {alignment = 8 : i64, section = "own"} : i64
llvm.mlir.global weak hidden @floats(dense<[[0.1, -0.0], [0x7FC00001, 0xFF800000]]> : tensor<2x2xf32>) : !llvm.array<2 x array<2 x f32>>
llvm.mlir.global @lanes(dense<3> : vector<2x4xi7>) {addr_space = 1 : i32} : !llvm.array<2 x vector<4xi7>>
llvm.mlir.global @half(1.5 : f16) : f16
llvm.mlir.global @brain(-3.0 : bf16) : bf16
llvm.mlir.global @long(0.5 : f80) : f80
llvm.mlir.global @quad(3.0 : f128) : f128
llvm.mlir.global @zeros(dense<0.0> : tensor<1000xf64>) : !llvm.array<1000 x f64>
llvm.mlir.global @built() : !llvm.struct<"pair", packed (ptr, array<2 x i64>)> {
  %0 = llvm.mlir.zero : !llvm.struct<"pair", packed (ptr, array<2 x i64>)>
  %1 = llvm.mlir.addressof @text : !llvm.ptr
  %far = llvm.mlir.constant(1) : i64
  %2 = llvm.getelementptr inbounds|nuw %1[%far] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %3 = llvm.ptrtoint %1 : !llvm.ptr to i64
  %4 = llvm.insertvalue %2, %0[0] : !llvm.struct<"pair", packed (ptr, array<2 x i64>)>
  %5 = llvm.insertvalue %3, %4[1, 1] : !llvm.struct<"pair", packed (ptr, array<2 x i64>)>
  llvm.return %5 : !llvm.struct<"pair", packed (ptr, array<2 x i64>)>
}
llvm.func @printf(!llvm.ptr, ...) -> i32

llvm.func internal fastcc @scalars(%i: i32 {llvm.signext}, %x: f32, %c: i1) -> (f32 {llvm.noundef}) attributes {no_inline} {
  %k = llvm.mlir.constant(-5 : index) : i32
  %0 = llvm.add %i, %k overflow<nsw, nuw> : i32
  %1 = llvm.sdiv exact %0, %i : i32
  %2 = llvm.or disjoint %0, %1 : i32
  %3 = llvm.icmp "ule" %2, %i : i32
  %4 = llvm.fcmp "uno" %x, %x {fastmathFlags = #llvm.fastmath<nsz>} : f32
  %5 = llvm.fmul %x, %x {fastmathFlags = #llvm.fastmath<fast>} : f32
  %6 = llvm.select %c, %x, %5 {fastmathFlags = #llvm.fastmath<nnan, contract>} : i1, f32
  %7 = llvm.zext nneg %i : i32 to i64
  %8 = llvm.trunc %7 overflow<nuw> : i64 to i8
  %9 = llvm.bitcast %i : i32 to f32
  %10 = llvm.fneg %9 : f32
  %11 = llvm.freeze %10 : f32
  %12 = llvm.intr.powi(%11, %i) : (f32, i32) -> f32
  %13 = "llvm.intr.ctlz"(%i) <{is_zero_poison = false}> : (i32) -> i32
  %14 = "llvm.intr.is.fpclass"(%x) <{bit = 3 : i32}> : (f32) -> i1
  %15 = "llvm.intr.umul.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
  %16 = llvm.extractvalue %15[1] : !llvm.struct<(i32, i1)>
  %17 = llvm.call_intrinsic "llvm.fshl"(%i, %i, %13) : (i32, i32, i32) -> i32
  llvm.switch %i : i32, ^end(%x : f32) [-1: ^never]
^never:
  llvm.unreachable
^end(%result: f32):
  llvm.return %result : f32
}

llvm.func @memory(%p: !llvm.ptr {llvm.noalias, llvm.align = 16 : i64}, %n: i64, %i: i32, %c: i1) {
  %0 = llvm.alloca %n x f32 {alignment = 32 : i64} : (i64) -> !llvm.ptr
  %1 = llvm.getelementptr inbounds|nuw %p[%n, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i8, f32)>
  %2 = llvm.load volatile %1 {nontemporal} : !llvm.ptr -> f32
  llvm.store %2, %0 atomic syncscope("singlethread") release {alignment = 4 : i64} : f32, !llvm.ptr
  %3 = llvm.atomicrmw _xor %p, %i acq_rel : !llvm.ptr, i32
  %4 = llvm.cmpxchg weak %p, %i, %3 seq_cst monotonic : !llvm.ptr, i32
  llvm.fence acquire
  "llvm.intr.memcpy"(%0, %p, %n) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  "llvm.intr.prefetch"(%p) <{cache = 1 : i32, hint = 3 : i32, rw = 0 : i32}> : (!llvm.ptr) -> ()
  %5 = llvm.intr.stacksave : !llvm.ptr
  llvm.intr.stackrestore %5 : !llvm.ptr
  %true = llvm.mlir.constant(true) : i1
  llvm.intr.assume %true ["align"(%p, %n : !llvm.ptr, i64)] : i1
  %6 = llvm.call @printf(%p, %i) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  %7 = llvm.call fastcc tail @scalars(%i, %2, %c) : (i32, f32, i1) -> f32
  llvm.call %p(%7) : !llvm.ptr, (f32) -> ()
  llvm.return
}

llvm.func @vectors(%v: vector<4xf32>, %m: vector<4xi1>, %p: !llvm.ptr, %ps: vector<4x!llvm.ptr>, %i: i32, %s: vector<[4]xf32>) {
  %k = llvm.mlir.constant(dense<[1.0, 2.0, 0.3, 4.0]> : vector<4xf32>) : vector<4xf32>
  %0 = llvm.shufflevector %v, %k [7, -1, 0] : vector<4xf32>
  %1 = llvm.extractelement %v[%i : i32] : vector<4xf32>
  %2 = llvm.insertelement %1, %v[%i : i32] : vector<4xf32>
  %3 = "llvm.intr.vector.reduce.fadd"(%1, %2) <{fastmathFlags = #llvm.fastmath<reassoc>}> : (f32, vector<4xf32>) -> f32
  %4 = "llvm.intr.vp.reduce.fmul"(%3, %v, %m, %i) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
  %5 = llvm.intr.masked.load %p, %m {alignment = 4 : i32} : (!llvm.ptr, vector<4xi1>) -> vector<4xf32>
  llvm.intr.masked.scatter %5, %ps, %m {alignment = 2 : i32} : vector<4xf32>, vector<4xi1> into vector<4x!llvm.ptr>
  %6 = "llvm.intr.masked.expandload"(%p, %m, %v) : (!llvm.ptr, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
  %7 = llvm.intr.vector.insert %v, %s[0] : vector<4xf32> into vector<[4]xf32>
  %8 = llvm.shufflevector %s, %7 [0, 0, 0, 0] : vector<[4]xf32>
  %9 = "llvm.intr.vector.interleave2"(%v, %6) : (vector<4xf32>, vector<4xf32>) -> vector<8xf32>
  llvm.return
}
