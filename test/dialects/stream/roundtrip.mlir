// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: #translation = #iree_codegen.translation_info<pipeline = None workgroup_size = [32, 2, 1] subgroup_size = 32, {hint}>
// CHECK: stream.executable private @kernels {
// CHECK-NEXT: stream.executable.export public @fill as("start") workgroups(%arg0: index) -> (index, index, index) {
// CHECK-NEXT: stream.return %arg0, %arg0, %arg0 : index, index, index
// CHECK: stream.executable.export public @other
// CHECK: stream.binding.subspan %arg0[%arg1] : !stream.binding -> memref<?xf32>{%arg1}
stream.executable private @kernels {
  stream.executable.export public @fill as("start") workgroups(%n: index) -> (index, index, index) {
    stream.return %n, %n, %n : index, index, index
  }
  stream.executable.export @other
  builtin.module {
    func.func @fill(%out: !stream.binding, %n: index) attributes {
        translation_info = #iree_codegen.translation_info<pipeline = None workgroup_size = [32, 2, 1] subgroup_size = 32, {hint}>} {
      %0 = stream.binding.subspan %out[%n] : !stream.binding -> memref<f32>
      %1 = stream.binding.subspan %out[%n] : !stream.binding -> memref<?xf32>{%n}
      return
    }
  }
}
