// RUN: pyopt %s | pyopt | FileCheck %s

#scope = #llvm.alias_scope<id = "inner", domain = <id = "all">>

llvm.comdat @groups {
  llvm.comdat_selector @one largest
}
llvm.func @personality(...) -> i32
llvm.func @resolve() -> !llvm.ptr {
  %0 = llvm.mlir.addressof @start : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}
llvm.func @start() {
  llvm.return
}
llvm.func @image(!llvm.target<"gpu.image", f32, 2, 1>, !llvm.ptr {llvm.workgroup_attribution = #llvm.mlir.workgroup_attribution<64 : i64, f16>})
// CHECK: llvm.mlir.global external @count(1 : i32) comdat(@groups::@one)
llvm.mlir.global @count(1 : i32) comdat(@groups::@one) : i32
llvm.mlir.alias private thread_local unnamed_addr @tally {dso_local} : i32 {
  %0 = llvm.mlir.addressof @count : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}
llvm.mlir.ifunc external @chosen : !llvm.func<void ()>, !llvm.ptr @resolve
llvm.mlir.global_ctors ctors = [@start], priorities = [7 : i32], data = [#llvm.zero]
llvm.mlir.global_dtors dtors = [@start], priorities = [9 : i32], data = [@count]
llvm.module_flags [#llvm.mlir.module_flag<max, "level", 2 : i32>]
llvm.linker_options ["-lm", "-lc"]

llvm.func @unwinding(%a: i32, %p: !llvm.ptr) vscale_range(1, 2) comdat(@groups::@one) attributes {personality = @personality, frame_pointer = #llvm.framePointerKind<"non-leaf">, target_features = #llvm.target_features<["+sve"]>, uwtable_kind = #llvm.uwtableKind<sync>, vec_type_hint = #llvm.vec_type_hint<hint = i32, is_signed = true>} {
  %null = llvm.mlir.zero : !llvm.ptr
  %none = llvm.mlir.zero : !llvm.array<1 x ptr>
  // CHECK: llvm.invoke fastcc @personality(%arg0) to ^bb2(%arg0 : i32) unwind ^bb1 vararg
  %r = llvm.invoke fastcc @personality(%a) to ^next(%a : i32) unwind ^pad vararg(!llvm.func<i32 (...)>) ["state"(%a : i32)] {note} : (i32) -> i32
^pad:
  %thrown = llvm.landingpad cleanup (catch %null : !llvm.ptr) (filter %none : !llvm.array<1 x ptr>) : !llvm.struct<(ptr, i32)>
  llvm.resume %thrown : !llvm.struct<(ptr, i32)>
^next(%b: i32):
  llvm.call @start() ["a"(), "b"(%a, %p : i32, !llvm.ptr)] : () -> ()
  %named = llvm.call_intrinsic "llvm.riscv.clmul"(%a) ["c"()] : (i32 {llvm.noundef}) -> i32
  %asm = llvm.inline_asm has_side_effects tail_call_kind = <tail> asm_dialect = intel "mov $0, $1", "=r,r" %a : (i32) -> i32
  llvm.inline_asm "nop", "" : () -> ()
  %loaded = llvm.load %p dereferenceable<bytes = 4, mayBeNull = true> : !llvm.ptr -> !llvm.ptr
  %made = llvm.inttoptr %a dereferenceable<bytes = 4> : i32 to !llvm.ptr
  %local = llvm.dso_local_equivalent @start : !llvm.ptr
  %place = llvm.blockaddress <function = @unwinding, tag = <id = 1>> : !llvm.ptr
  llvm.indirectbr %place : !llvm.ptr, [^tagged(%a : i32), ^last]
^tagged(%c: i32):
  llvm.blocktag <id = 1>
  llvm.return
^last:
  llvm.return
}

llvm.func @intrinsics(%a: i32, %x: f32, %p: !llvm.ptr, %q: !llvm.ptr<1>, %flag: i1, %byte: i8, %n: i64, ...) {
  llvm.intr.vastart %p : !llvm.ptr
  llvm.intr.vacopy %p to %q : !llvm.ptr<1>, !llvm.ptr
  %next = llvm.va_arg %p : (!llvm.ptr) -> f64
  llvm.intr.vaend %p : !llvm.ptr
  %0 = llvm.intr.launder.invariant.group %q : !llvm.ptr<1>
  %1 = llvm.intr.strip.invariant.group %p : !llvm.ptr
  %2 = llvm.intr.ssa.copy %x : f32
  %3 = llvm.intr.invariant.start 8, %q : !llvm.ptr<1>
  llvm.intr.invariant.end %3, 8, %q : !llvm.ptr<1>
  llvm.intr.experimental.noalias.scope.decl #scope
  %4 = llvm.intr.experimental.constrained.fpext %x strict : f32 to f64
  %5 = llvm.intr.experimental.constrained.fptrunc %x downward maytrap : f32 to f16
  %6 = llvm.intr.experimental.constrained.sitofp %a dynamic ignore : i32 to f16
  %7 = llvm.intr.experimental.constrained.uitofp %a tonearestaway ignore : i32 to f16
  %8 = llvm.intr.lround(%x) : (f32) -> i32
  %9 = llvm.intr.llround(%x) : (f32) -> i64
  %10 = llvm.intr.lrint(%x) : (f32) -> i32
  %11 = llvm.intr.llrint(%x) : (f32) -> i64
  %12 = llvm.intr.ldexp(%x, %a) : (f32, i32) -> f32
  %13 = llvm.intr.frexp(%x) : (f32) -> !llvm.struct<(f32, i32)>
  %14 = llvm.intr.fshl(%a, %a, %a) : (i32, i32, i32) -> i32
  %15 = llvm.intr.fshr(%a, %a, %a) : (i32, i32, i32) -> i32
  %16 = llvm.intr.scmp(%a, %a) : (i32, i32) -> i2
  %17 = llvm.intr.ucmp(%a, %a) : (i32, i32) -> i8
  %18 = llvm.intr.expect %a, %a : i32
  %19 = llvm.intr.get.active.lane.mask %a, %a : i32, i32 to vector<4xi1>
  %20 = llvm.intr.ptrmask %p, %n : (!llvm.ptr, i64) -> !llvm.ptr
  %21 = llvm.intr.eh.typeid.for %p : (!llvm.ptr) -> i32
  "llvm.intr.memcpy.inline"(%p, %q) <{isVolatile = false, len = 4 : i32}> : (!llvm.ptr, !llvm.ptr<1>) -> ()
  "llvm.intr.memset.inline"(%p, %byte) <{isVolatile = true, len = 4 : i64}> : (!llvm.ptr, i8) -> ()
  %id = llvm.intr.coro.id %a, %p, %p, %p : (i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.token
  %size = llvm.intr.coro.size : i64
  %align = llvm.intr.coro.align : i32
  %handle = llvm.intr.coro.begin %id, %p : (!llvm.token, !llvm.ptr) -> !llvm.ptr
  %saved = llvm.intr.coro.save %handle : (!llvm.ptr) -> !llvm.token
  %how = llvm.intr.coro.suspend %saved, %flag : i8
  %promise = llvm.intr.coro.promise %handle, %a, %flag : (!llvm.ptr, i32, i1) -> !llvm.ptr
  llvm.intr.coro.resume %handle : !llvm.ptr
  %frame = llvm.intr.coro.free %id, %handle : (!llvm.token, !llvm.ptr) -> !llvm.ptr
  %nothing = llvm.mlir.none : !llvm.token
  %ended = llvm.intr.coro.end %handle, %flag, %nothing : (!llvm.ptr, i1, !llvm.token) -> i1
  llvm.return
}
