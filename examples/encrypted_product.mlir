// Encrypts two vectors under BGV, multiplies the ciphertexts, relinearizes, and decrypts the products modulo 65537.
// Keys and noise come from the operating system's generator, so each run has other ciphertexts.
//
//   pyopt-run --native examples/encrypted_product.mlir --input '[1,2,3,200]' --input '[10,20,30,100]'

!t = !mod_arith.int<65537 : i64>
!q0 = !mod_arith.int<1125899906826241 : i64>
!q1 = !mod_arith.int<1125899906629633 : i64>
!q = !rns.rns<!q0, !q1>
#plain = #polynomial.ring<coefficientType = !t, polynomialModulus = <1 + x**4096>>
!plain = !polynomial.polynomial<ring = #plain>
// A product of plaintexts is the product of their values, so those hold the vectors.
!slots = !polynomial.polynomial<ring = #plain, form = eval>
!poly = !polynomial.polynomial<ring = <coefficientType = !q, polynomialModulus = <1 + x**4096>>>
!low = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!q0>, polynomialModulus = <1 + x**4096>>>
!high = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!q1>, polynomialModulus = <1 + x**4096>>>
// (c0, c1), where c0 + c1 * secret = message + t * noise.
!ciphertext = tensor<2x!poly>
!uniform = !random.distribution<distribution_type = uniform>
!gaussian = !random.distribution<distribution_type = gaussian>

func.func private @encode(%vector: tensor<4xi64>) -> !poly {
  %residues = mod_arith.encapsulate %vector : tensor<4xi64> -> tensor<4x!t>
  %slots = polynomial.from_tensor %residues : tensor<4x!t> -> !slots
  %plain = polynomial.intt %slots : !slots
  %message = polynomial.mod_switch %plain : !plain to !poly
  return %message : !poly
}

func.func private @encrypt(%message: !poly, %secret: !poly) -> !ciphertext {
  %c0 = arith.constant 0 : index
  %generator = random.init_prng %c0 <num_bits = 64 : i32> : (index) -> !random.prng
  %anything = random.discrete_uniform_distribution %generator : (!random.prng) -> !uniform
  %small = random.discrete_gaussian_distribution %generator <mean = 0 : i32, stddev = 3.2> : (!random.prng) -> !gaussian
  %mask = random.sample %anything : (!uniform) -> !poly
  %noise = random.sample %small : (!gaussian) -> !poly
  %t = rns.constant <[#mod_arith.value<65537 : !q0>, #mod_arith.value<65537 : !q1>]> : !q
  %scaled = polynomial.mul_scalar %noise, %t : !poly, !q
  %noisy = polynomial.add %message, %scaled : !poly
  %masked = polynomial.mul %mask, %secret : !poly
  %body = polynomial.sub %noisy, %masked : !poly
  %ciphertext = tensor.from_elements %body, %mask : !ciphertext
  return %ciphertext : !ciphertext
}

// The product has a third part, to be multiplied by the secret's square. Each key encrypts one limb of that square.
func.func private @multiply(%x: !ciphertext, %y: !ciphertext, %key0: !ciphertext, %key1: !ciphertext) -> !ciphertext {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x0 = tensor.extract %x[%c0] : !ciphertext
  %x1 = tensor.extract %x[%c1] : !ciphertext
  %y0 = tensor.extract %y[%c0] : !ciphertext
  %y1 = tensor.extract %y[%c1] : !ciphertext
  %first = polynomial.mul %x0, %y0 : !poly
  %left = polynomial.mul %x0, %y1 : !poly
  %right = polynomial.mul %x1, %y0 : !poly
  %second = polynomial.add %left, %right : !poly
  %third = polynomial.mul %x1, %y1 : !poly

  %low = polynomial.extract_slice %third <start = 0, size = 1> : !poly -> !low
  %high = polynomial.extract_slice %third <start = 1, size = 1> : !poly -> !high
  %digit0 = polynomial.mod_switch %low : !low to !poly
  %digit1 = polynomial.mod_switch %high : !high to !poly
  %digits0 = tensor.splat %digit0 : !ciphertext
  %digits1 = tensor.splat %digit1 : !ciphertext
  %switched0 = polynomial.mul %digits0, %key0 : !ciphertext
  %switched1 = polynomial.mul %digits1, %key1 : !ciphertext
  %switched = polynomial.add %switched0, %switched1 : !ciphertext
  %linear = tensor.from_elements %first, %second : !ciphertext
  %product = polynomial.add %linear, %switched : !ciphertext
  return %product : !ciphertext
}

func.func private @decrypt(%ciphertext: !ciphertext, %secret: !poly) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %body = tensor.extract %ciphertext[%c0] : !ciphertext
  %mask = tensor.extract %ciphertext[%c1] : !ciphertext
  %masked = polynomial.mul %mask, %secret : !poly
  %noisy = polynomial.add %body, %masked : !poly
  %plain = polynomial.mod_switch %noisy : !poly to !plain
  %slots = polynomial.ntt %plain : !plain
  %residues = polynomial.to_tensor %slots : !slots -> tensor<4096x!t>
  %used = tensor.extract_slice %residues[0] [4] [1] : tensor<4096x!t> to tensor<4x!t>
  %vector = mod_arith.lift centered %used : tensor<4x!t> -> tensor<4xi64>
  return %vector : tensor<4xi64>
}

func.func @main(%a: tensor<4xi64>, %b: tensor<4xi64>) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %generator = random.init_prng %c0 <num_bits = 64 : i32> : (index) -> !random.prng
  %ternary = random.discrete_uniform_distribution %generator {range = [-1 : i32, 2 : i32]} : (!random.prng) -> !uniform
  %secret = random.sample %ternary : (!uniform) -> !poly

  %square = polynomial.mul %secret, %secret : !poly
  %limb0 = rns.constant <[#mod_arith.value<1 : !q0>, #mod_arith.value<0 : !q1>]> : !q
  %limb1 = rns.constant <[#mod_arith.value<0 : !q0>, #mod_arith.value<1 : !q1>]> : !q
  %square0 = polynomial.mul_scalar %square, %limb0 : !poly, !q
  %square1 = polynomial.mul_scalar %square, %limb1 : !poly, !q
  %key0 = call @encrypt(%square0, %secret) : (!poly, !poly) -> !ciphertext
  %key1 = call @encrypt(%square1, %secret) : (!poly, !poly) -> !ciphertext

  %message_a = call @encode(%a) : (tensor<4xi64>) -> !poly
  %message_b = call @encode(%b) : (tensor<4xi64>) -> !poly
  %x = call @encrypt(%message_a, %secret) : (!poly, !poly) -> !ciphertext
  %y = call @encrypt(%message_b, %secret) : (!poly, !poly) -> !ciphertext
  %product = call @multiply(%x, %y, %key0, %key1) : (!ciphertext, !ciphertext, !ciphertext, !ciphertext) -> !ciphertext
  %result = call @decrypt(%product, %secret) : (!ciphertext, !poly) -> tensor<4xi64>
  return %result : tensor<4xi64>
}
