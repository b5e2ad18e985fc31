// RUN: pyopt %s | pyopt | FileCheck %s

#domain = #llvm.alias_scope_domain<description = "rows", id = distinct[3]<>>
#scope = #llvm.alias_scope<id = "first", domain = #domain>
#group = #llvm.access_group<id = distinct[5]<>>
#other = #llvm.access_group<id = distinct[6]<>>
#root = #llvm.tbaa_root<id = "C">
#int = #llvm.tbaa_type_desc<id = "int", members = {<#root, 0>}>
#pair = #llvm.tbaa_type_desc<id = "pair", members = {<#int, 0>, <#int, 4>}>
#tag = #llvm.tbaa_tag<access_type = #int, base_type = #pair, offset = 4>
#hints = #llvm.loop_annotation<mustProgress = true, unroll = <count = 4 : i32>, vectorize = <disable = true>, parallelAccesses = #group, #other>

// CHECK: #alias_scope_domain = #llvm.alias_scope_domain<id = distinct[{{.}}]<>, description = "rows">
// CHECK: memory_effects<other = none, argMem = read,
llvm.func @reads(!llvm.ptr) attributes {memory_effects = #llvm.memory_effects<argMem = read, other = none, inaccessibleMem = none, errnoMem = write, targetMem0 = none, targetMem1 = readwrite>}

llvm.func @hinted(%p: !llvm.ptr) {
  %0 = llvm.load %p {access_groups = [#group], alias_scopes = [#scope], tbaa = [#tag]} : !llvm.ptr -> i32
  llvm.br ^next {loop_annotation = #hints}
^next:
  llvm.return
}
