// RUN: pyopt %s | FileCheck %s
// RUN: pyopt %s --polynomial-to-standard | FileCheck %s --check-prefix=LOWERED

// CHECK: #bgv.scheme_param<logN = 2, Q = [41], P = [], plaintextModulus = 17, encryptionTechnique = extended>
// CHECK-SAME: #ckks.scheme_param<logN = 3, Q = [97, 113], P = [193], logDefaultScale = 4, encryptionType = sk>
// LOWERED: module {
module attributes {
  bgv.schemeParam = #bgv.scheme_param<Q = [41], logN = 2, P = [], plaintextModulus = 17, encryptionType = pk, encryptionTechnique = extended>,
  ckks.schemeParam = #ckks.scheme_param<logN = 3, Q = [97, 113], P = [193], logDefaultScale = 4, encryptionType = sk>
} {}
