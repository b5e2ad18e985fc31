// Encrypts two lists of bytes under ring learning with errors, adds the ciphertexts, and decrypts the sums modulo 256.
// The ring is small and the "random" numbers are a hash of a seed, so this shows the arithmetic and keeps no secret.
//
//   pyopt examples/rlwe.mlir --polynomial-to-standard | pyopt-run - --input '[1,2,3,200]' --input '[10,20,30,100]' --input 7

!coefficient = !mod_arith.int<786433 : i32>
!poly = !polynomial.polynomial<ring = <coefficientType = !coefficient, polynomialModulus = <1 + x**32>>>
// The pair (a * secret + 256 * noise + message, a).
!ciphertext = tensor<2x!poly>

// A polynomial with coefficients that look random, from `low` up to `low + count`.
func.func private @sample(%seed: i32, %stream: i32, %low: i32, %count: i32) -> !poly {
  %multiplier = arith.constant 0x9E3779B1 : i32
  %shift = arith.constant 15 : i32
  %mixed = arith.muli %seed, %multiplier : i32
  %start = arith.xori %mixed, %stream : i32
  %numbers = tensor.generate {
  ^bb0(%degree: index):
    %k = arith.index_cast %degree : index to i32
    %0 = arith.addi %start, %k : i32
    %1 = arith.muli %0, %multiplier : i32
    %2 = arith.shrui %1, %shift : i32
    %3 = arith.xori %1, %2 : i32
    %4 = arith.muli %3, %multiplier : i32
    %scaled:2 = arith.mului_extended %4, %count : i32
    %number = arith.addi %scaled#1, %low : i32
    tensor.yield %number : i32
  } : tensor<32xi32>
  %residues = mod_arith.encapsulate %numbers : tensor<32xi32> -> tensor<32x!coefficient>
  %poly = polynomial.from_tensor %residues : tensor<32x!coefficient> -> !poly
  return %poly : !poly
}

// Coefficients of -1, 0 and 1.
func.func private @small(%seed: i32, %stream: i32) -> !poly {
  %low = arith.constant -1 : i32
  %count = arith.constant 3 : i32
  %poly = call @sample(%seed, %stream, %low, %count) : (i32, i32, i32, i32) -> !poly
  return %poly : !poly
}

func.func private @encrypt(%bytes: tensor<4xi32>, %secret: !poly, %seed: i32, %stream: i32) -> !ciphertext {
  %zero = arith.constant 0 : i32
  %modulus = arith.constant 786433 : i32
  %noise_stream = arith.addi %stream, %modulus : i32
  %a = call @sample(%seed, %stream, %zero, %modulus) : (i32, i32, i32, i32) -> !poly
  %noise = call @small(%seed, %noise_stream) : (i32, i32) -> !poly
  %plain_modulus = mod_arith.constant 256 : !coefficient
  %scaled_noise = polynomial.mul_scalar %noise, %plain_modulus : !poly, !coefficient
  %residues = mod_arith.encapsulate %bytes : tensor<4xi32> -> tensor<4x!coefficient>
  %message = polynomial.from_tensor %residues : tensor<4x!coefficient> -> !poly
  %mask = polynomial.mul %a, %secret : !poly
  %noisy = polynomial.add %message, %scaled_noise : !poly
  %masked = polynomial.add %mask, %noisy : !poly
  %ciphertext = tensor.from_elements %masked, %a : !ciphertext
  return %ciphertext : !ciphertext
}

func.func private @decrypt(%ciphertext: !ciphertext, %secret: !poly) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %masked = tensor.extract %ciphertext[%c0] : !ciphertext
  %a = tensor.extract %ciphertext[%c1] : !ciphertext
  %mask = polynomial.mul %a, %secret : !poly
  %noisy = polynomial.sub %masked, %mask : !poly
  %residues = polynomial.to_tensor %noisy : !poly -> tensor<32x!coefficient>
  %integers = mod_arith.lift centered %residues : tensor<32x!coefficient> -> tensor<32xi32>
  %first = tensor.extract_slice %integers[0] [4] [1] : tensor<32xi32> to tensor<4xi32>
  %low_byte = arith.constant dense<255> : tensor<4xi32>
  %bytes = arith.andi %first, %low_byte : tensor<4xi32>
  return %bytes : tensor<4xi32>
}

func.func @main(%x: tensor<4xi32>, %y: tensor<4xi32>, %seed: i32) -> tensor<4xi32> {
  %key_stream = arith.constant 0x10000000 : i32
  %x_stream = arith.constant 0x20000000 : i32
  %y_stream = arith.constant 0x30000000 : i32
  %secret = call @small(%seed, %key_stream) : (i32, i32) -> !poly
  %hidden_x = call @encrypt(%x, %secret, %seed, %x_stream) : (tensor<4xi32>, !poly, i32, i32) -> !ciphertext
  %hidden_y = call @encrypt(%y, %secret, %seed, %y_stream) : (tensor<4xi32>, !poly, i32, i32) -> !ciphertext
  %hidden_sum = polynomial.add %hidden_x, %hidden_y : !ciphertext
  %sum = call @decrypt(%hidden_sum, %secret) : (!ciphertext, !poly) -> tensor<4xi32>
  return %sum : tensor<4xi32>
}
