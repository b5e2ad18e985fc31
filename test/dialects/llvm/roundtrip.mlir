// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: llvm.call_intrinsic "llvm.exp2"(%arg0) {fastmathFlags = #llvm.fastmath<nnan, ninf>} : (f32) -> f32
// CHECK: llvm.call_intrinsic "llvm.trap"() : () -> ()
func.func @intrinsics(%x: f32) {
  %0 = llvm.call_intrinsic "llvm.exp2"(%x) {fastmathFlags = #llvm.fastmath<ninf, nnan>} : (f32) -> f32
  llvm.call_intrinsic "llvm.trap"() : () -> ()
  return
}

llvm.mlir.global private unnamed_addr constant @table(dense<1.0> : tensor<2xf32>) {alignment = 64 : i64} : !llvm.array<2 x f32>
llvm.mlir.global @text("abc\0A")
llvm.mlir.global extern_weak hidden thread_local @elsewhere() {addr_space = 1 : i32} : !llvm.struct<"pair", packed (i8, ptr<1>)>
llvm.mlir.global internal @computed() : i32 {
  %0 = llvm.mlir.undef : i32
  llvm.return %0 : i32
}
llvm.func @printf(!llvm.ptr {llvm.noundef}, ...) -> i32

// CHECK: llvm.func internal fastcc @integers(%arg0: i32, %arg1: vector<2xi32>) -> i32 {
llvm.func internal fastcc @integers(%a: i32, %v: vector<2xi32>) -> i32 {
  %0 = llvm.add %a, %a overflow<nuw, nsw> : i32
  %1 = llvm.sub %v, %v : vector<2xi32>
  %2 = llvm.mul %a, %a overflow<nsw> : i32
  %3 = llvm.shl %a, %a : i32
  %4 = llvm.lshr exact %a, %a : i32
  %5 = llvm.ashr %a, %a : i32
  %6 = llvm.udiv %a, %a : i32
  %7 = llvm.sdiv exact %a, %a : i32
  %8 = llvm.urem %a, %a : i32
  %9 = llvm.srem %a, %a : i32
  %10 = llvm.and %a, %a : i32
  %11 = llvm.or disjoint %a, %a : i32
  %12 = llvm.xor %a, %a : i32
  %13 = llvm.icmp "ult" %v, %v : vector<2xi32>
  %14 = llvm.select %13, %v, %v : vector<2xi1>, vector<2xi32>
  %15 = llvm.freeze %a : i32
  %16 = llvm.sext %a : i32 to i64
  %17 = llvm.zext nneg %a : i32 to i64
  %18 = llvm.trunc %a overflow<nsw> : i32 to i1
  %19 = llvm.bitcast %v : vector<2xi32> to f64
  llvm.cond_br %18 weights([1, 9]), ^cases, ^end(%a : i32)
^cases:
  llvm.switch %a : i32, ^none [-1: ^end(%0 : i32), 7: ^never]
^none:
  llvm.switch %a : i32, ^on []
^on:
  llvm.br ^end(%2 : i32)
^never:
  llvm.unreachable
^end(%r: i32):
  llvm.return %r : i32
}

llvm.func @floats(%x: f32, %v: vector<2xf32>) {
  %0 = llvm.fadd %x, %x {fastmathFlags = #llvm.fastmath<fast>} : f32
  %1 = llvm.fsub %x, %x : f32
  %2 = llvm.fmul %x, %x : f32
  %3 = llvm.fdiv %x, %x : f32
  %4 = llvm.frem %x, %x : f32
  %5 = llvm.fneg %x : f32
  %6 = llvm.fcmp "_true" %x, %x : f32
  %7 = llvm.fptosi %x : f32 to i8
  %8 = llvm.fptoui %x : f32 to i8
  %9 = llvm.sitofp %7 : i8 to f16
  %10 = llvm.uitofp %7 : i8 to f16
  %11 = llvm.fpext %x : f32 to f64
  %12 = llvm.fptrunc %x : f32 to bf16
  %13 = llvm.extractelement %v[%7 : i8] : vector<2xf32>
  %14 = llvm.insertelement %x, %v[%7 : i8] : vector<2xf32>
  %15 = llvm.shufflevector %v, %v [3, -1, 0] : vector<2xf32>
  %16 = llvm.mlir.poison : !llvm.struct<(i32, array<2 x f32>)>
  %17 = llvm.insertvalue %x, %16[1, 0] : !llvm.struct<(i32, array<2 x f32>)>
  %18 = llvm.extractvalue %17[1] : !llvm.struct<(i32, array<2 x f32>)>
  llvm.return
}

llvm.func @memory(%p: !llvm.ptr, %a: i32) attributes {no_inline, sym_visibility = "private"} {
  %0 = llvm.mlir.constant(4 : index) : i64
  %1 = llvm.alloca %0 x !llvm.ptr {alignment = 16 : i64} : (i64) -> !llvm.ptr
  %2 = llvm.getelementptr inbounds|nuw %p[%a, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32, array<2 x ptr<1>>)>
  %3 = llvm.load volatile %p invariant : !llvm.ptr -> i32
  llvm.store %a, %p atomic syncscope("agent") release {alignment = 4 : i64} : i32, !llvm.ptr
  %4 = llvm.atomicrmw _and %p, %a acq_rel : !llvm.ptr, i32
  %5 = llvm.cmpxchg weak %p, %a, %a acq_rel monotonic : !llvm.ptr, i32
  llvm.fence seq_cst
  %6 = llvm.mlir.addressof @text : !llvm.ptr
  %7 = llvm.call @printf(%6, %a) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr {llvm.noundef}, i32) -> i32
  llvm.call fastcc tail %p(%a) : !llvm.ptr, (i32) -> ()
  %8 = llvm.mlir.zero : !llvm.ptr
  %9 = llvm.ptrtoint %8 : !llvm.ptr to i64
  %10 = llvm.inttoptr %9 : i64 to !llvm.ptr<1>
  %11 = llvm.addrspacecast %10 : !llvm.ptr<1> to !llvm.ptr
  llvm.return
}
