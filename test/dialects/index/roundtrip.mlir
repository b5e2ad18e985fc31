// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK-LABEL: func.func @everything
func.func @everything(%a: index, %b: index, %n: si16) {
  // CHECK: %idx-3 = index.constant {tag} -3
  %k = index.constant {tag} -3
  // CHECK: %false = index.bool.constant false
  %no = index.bool.constant false
  // CHECK: index.cmp ule(%arg0, %idx-3)
  %less = index.cmp ule(%a, %k)
  // CHECK: index.cmp ne(%arg0, %arg1)
  %generic = "index.cmp"(%a, %b) {pred = #index<cmp_predicate ne>} : (index, index) -> i1
  %bits = index.sizeof
  %wide = index.casts %n : si16 to index
  %narrow = index.castu %a {tag} : index to i8
  %add = index.add %a, %b
  %sub = index.sub %a, %b
  %mul = index.mul %a, %b
  %divs = index.divs %a, %b
  %divu = index.divu %a, %b
  %ceildivs = index.ceildivs %a, %b
  %ceildivu = index.ceildivu %a, %b
  %floordivs = index.floordivs %a, %b
  %rems = index.rems %a, %b
  %remu = index.remu %a, %b
  %maxs = index.maxs %a, %b
  %maxu = index.maxu %a, %b
  %mins = index.mins %a, %b
  %minu = index.minu %a, %b
  %shl = index.shl %a, %b
  %shrs = index.shrs %a, %b
  %shru = index.shru %a, %b
  %and = index.and %a, %b
  %or = index.or %a, %b
  %xor = index.xor %a, %b
  return
}
