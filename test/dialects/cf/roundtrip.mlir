// RUN: pyopt %s | pyopt | FileCheck %s

func.func @branches(%flag: i8, %ok: i1, %x: f32) {
  cf.assert %ok, "must \"hold\""
  // CHECK: cf.cond_br %arg1 weights([3, 1]), ^bb1(%arg2 : f32), ^bb2
  cf.cond_br %ok weights([3, 1]), ^one(%x : f32), ^pick
^one(%y: f32):
  cf.switch %flag : i8, [default: ^done]
^pick:
  // CHECK: 255: ^bb1(%arg2 : f32),
  cf.switch %flag : i8, [default: ^one(%x : f32), -1: ^one(%x : f32), 7: ^done] {tag}
^unreached:
  cf.br ^one(%x : f32)
^done:
  return
}
