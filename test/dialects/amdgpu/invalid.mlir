// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @too_few_sources(%h: vector<4xf16>, %c: vector<4xf32>) {
  // expected-error @+1 {{expected 8 source values for this operation but got 4}}
  %0 = amdgpu.mfma 16x16x32 %h * %h + %c blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
  return
}

// -----

func.func @mixed_sources(%h: vector<4xf16>, %b: vector<4xbf16>, %c: vector<4xf32>) {
  // expected-error @+1 {{expected both non-small-float source operand types to match exactly}}
  %0 = amdgpu.mfma 16x16x16 %h * %b + %c blgp = none : vector<4xf16>, vector<4xbf16>, vector<4xf32>
  return
}
