/* Calls a network from C: reads a batch of 4 x 16 numbers from standard input, and prints 4 x 10 scores.
 *
 *   pyopt-translate test/Inputs/models/mlp.mlir --emit=object -o mlp.o
 *   pyopt-translate test/Inputs/models/mlp.mlir --emit=header -o mlp.h
 *   cc -I. examples/call_network.c mlp.o -lm -o call_network
 *   seq 64 | ./call_network
 */
#include <stdio.h>
#include <stdlib.h>

#include "mlp.h"

enum { BATCH = 4, FEATURES = 16 };

int main(void) {
  float features[BATCH * FEATURES];
  for (int at = 0; at < BATCH * FEATURES; at++) {
    if (scanf("%f", &features[at]) != 1) {
      fprintf(stderr, "expected %d numbers on standard input\n", BATCH * FEATURES);
      return 1;
    }
  }

  pyopt_memref_2d_f32 input = {features, features, 0, {BATCH, FEATURES}, {FEATURES, 1}};
  pyopt_memref_2d_f32 scores;
  _mlir_ciface_forward(&scores, &input);

  for (int64_t row = 0; row < scores.sizes[0]; row++) {
    for (int64_t column = 0; column < scores.sizes[1]; column++)
      printf(" %.6f", scores.aligned[scores.offset + row * scores.strides[0] + column * scores.strides[1]]);
    printf("\n");
  }
  free(scores.allocated);
  return 0;
}
