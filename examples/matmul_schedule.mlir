// pyopt examples/matmul_schedule.mlir --transform-interpreter
!matrix = tensor<512x512xf32>
!op = !transform.any_op

func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) -> !matrix {
  %0 = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix) -> !matrix
  return %0 : !matrix
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // A strip of B stays in the cache while all the rows of A pass it.
    %strip, %outer:2 = transform.structured.tile_using_for %product tile_sizes [0, 16, 128] : (!op) -> (!op, !op, !op)
    // A tile of C stays in registers.
    %tile, %inner:2 = transform.structured.tile_using_for %strip tile_sizes [4, 0, 8] : (!op) -> (!op, !op, !op)
    transform.structured.vectorize %tile {create_named_contraction} : !op
    transform.yield
  }
}
