// RUN: pyopt %s --keep-names --canonicalize | FileCheck %s --check-prefix=NAMES
// RUN: pyopt %s --mlir-print-local-scope --mlir-elide-elementsattrs-if-larger=2 | FileCheck %s --check-prefix=LOCAL
// RUN: pyopt %s --mlir-print-debuginfo | pyopt --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=LOCATIONS
// RUN: pyopt %s -cse -canonicalize --print-ir-diff -o %t 2>&1 | FileCheck %s --check-prefix=DIFF
// RUN: pyopt %s --canonicalize --trace-patterns -o %t 2>&1 | FileCheck %s --check-prefix=TRACE
// RUN: pyopt %s --cse --canonicalize --mlir-print-ir-before=cse --mlir-print-ir-after-change -o %t 2>&1 | FileCheck %s --check-prefix=DUMP
// RUN: pyopt %s --pass-pipeline='builtin.module(func.func(cse,canonicalize{top-down=0}))' --dump-pass-pipeline --mlir-timing -o %t 2>&1 | FileCheck %s --check-prefix=TIMING
// RUN: pyopt %s --print-op-stats --view-op-graph -o %t 2>&1 | FileCheck %s --check-prefix=STATS

func.func @f(%input: index) -> (index, tensor<3xi8>) {
  %zero = arith.constant 0 : index
  %same = arith.addi %input, %zero : index
  %square = arith.muli %same, %same : index loc("model.py":3:7)
  %third = affine.apply affine_map<(x) -> (x floordiv 3)>(%square)
  %table = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  return %third, %table : index, tensor<3xi8>
}

// NAMES: %square = arith.muli %input, %input : index

// LOCAL-NOT: #map
// LOCAL: affine.apply affine_map<(d0) -> (d0 floordiv 3)>
// LOCAL: dense_resource<__elided__> : tensor<3xi8>

// LOCATIONS: arith.addi {{.*}} loc("{{.*}}printing.mlir":12:11)
// LOCATIONS: arith.muli {{.*}} loc("model.py":3:7)

// DIFF: IR Diff of cse: no change
// DIFF: IR Diff of canonicalize //
// DIFF: - %1 = arith.muli %0, %0 : index
// DIFF: + %1 = arith.muli %arg0, %arg0 : index

// TRACE: printing.mlir:12:11: canonicalize: neutral_or_absorbing on 'arith.addi'

// DUMP: IR Dump Before {{.*}} (cse)
// DUMP-NOT: (cse)
// DUMP: IR Dump After Canonicalize (canonicalize)
// DUMP-NOT: arith.addi

// TIMING: builtin.module(func.func(cse),func.func(canonicalize{top-down=false}))
// TIMING: Parser
// TIMING-NEXT: cse
// TIMING-NEXT: canonicalize
// TIMING-NEXT: Output

// STATS: arith.constant , 2
// STATS: digraph G {
// STATS: [label = "arith.muli\nindex", shape = box];
