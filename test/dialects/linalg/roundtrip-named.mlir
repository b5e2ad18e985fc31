// RUN: pyopt %s | pyopt | FileCheck %s
// Every op that is a row of the table.

!m0 = memref<f32>
!m1 = memref<?xf32>
!m2 = memref<?x?xf32>
!m3 = memref<?x?x?xf32>
!m4 = memref<?x?x?x?xf32>
!m5 = memref<?x?x?x?x?xf32>
!m6 = memref<?x?x?x?x?x?xf32>
!i3 = memref<?x?x?xi8>
!i4 = memref<?x?x?x?xi8>

// CHECK-LABEL: func.func @named
func.func @named(%z: i32, %x: f64, %c: memref<?xi1>, %i: memref<?xi8>, %i3: !i3, %i4: !i4,
                 %m0: !m0, %m1: !m1, %m2: !m2, %m3: !m3, %m4: !m4, %m5: !m5, %m6: !m6) {
  linalg.exp ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.log ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.abs ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.ceil ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.floor ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.negf ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.reciprocal ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.round ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.sqrt ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.rsqrt ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.square ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.tanh ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.erf ins(%m1 : !m1) outs(%m1 : !m1)
  linalg.add ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
  linalg.sub ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
  linalg.mul ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
  linalg.div ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
  linalg.div_unsigned ins(%i, %i : memref<?xi8>, memref<?xi8>) outs(%i : memref<?xi8>)
  linalg.powf ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
  linalg.select ins(%c, %m1, %m1 : memref<?xi1>, !m1, !m1) outs(%m1 : !m1)
  linalg.max ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
  linalg.min ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
  linalg.dot ins(%m1, %m1 : !m1, !m1) outs(%m0 : !m0)
  linalg.matvec ins(%m2, %m1 : !m2, !m1) outs(%m1 : !m1)
  linalg.vecmat ins(%m1, %m2 : !m1, !m2) outs(%m1 : !m1)
  linalg.batch_matvec ins(%m3, %m2 : !m3, !m2) outs(%m2 : !m2)
  linalg.batch_vecmat ins(%m2, %m3 : !m2, !m3) outs(%m2 : !m2)
  linalg.mmt4d ins(%m4, %m4 : !m4, !m4) outs(%m4 : !m4)
  linalg.batch_mmt4d ins(%m5, %m5 : !m5, !m5) outs(%m5 : !m5)
  linalg.quantized_matmul ins(%m2, %m2, %z, %z : !m2, !m2, i32, i32) outs(%m2 : !m2)
  linalg.quantized_batch_matmul ins(%m3, %m3, %z, %z : !m3, !m3, i32, i32) outs(%m3 : !m3)
  linalg.conv_1d ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
  linalg.conv_2d ins(%m2, %m2 : !m2, !m2) outs(%m2 : !m2)
  linalg.conv_3d ins(%m3, %m3 : !m3, !m3) outs(%m3 : !m3)
  // CHECK: linalg.conv_1d_nwc_wcf {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(
  linalg.conv_1d_nwc_wcf {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : tensor<1xi64>}
    ins(%m3, %m3 : !m3, !m3) outs(%m3 : !m3)
  linalg.conv_1d_ncw_fcw {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : tensor<1xi64>}
    ins(%m3, %m3 : !m3, !m3) outs(%m3 : !m3)
  linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m4 : !m4, !m4) outs(%m4 : !m4)
  linalg.conv_2d_nhwc_hwcf_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m4, %z, %z : !m4, !m4, i32, i32) outs(%m4 : !m4)
  linalg.conv_2d_nhwc_fhwc {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m4 : !m4, !m4) outs(%m4 : !m4)
  linalg.conv_2d_nhwc_fhwc_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m4, %z, %z : !m4, !m4, i32, i32) outs(%m4 : !m4)
  linalg.conv_2d_nchw_fchw {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m4 : !m4, !m4) outs(%m4 : !m4)
  linalg.conv_2d_nchw_fchw_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m4, %z, %z : !m4, !m4, i32, i32) outs(%m4 : !m4)
  linalg.conv_2d_ngchw_fgchw {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m5, %m5 : !m5, !m5) outs(%m5 : !m5)
  linalg.conv_2d_ngchw_gfchw {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m5, %m5 : !m5, !m5) outs(%m5 : !m5)
  linalg.conv_2d_ngchw_gfchw_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m5, %m5, %z, %z : !m5, !m5, i32, i32) outs(%m5 : !m5)
  linalg.conv_2d_nhwgc_gfhwc {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m5, %m5 : !m5, !m5) outs(%m5 : !m5)
  linalg.conv_2d_nhwgc_gfhwc_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m5, %m5, %z, %z : !m5, !m5, i32, i32) outs(%m5 : !m5)
  linalg.conv_3d_ndhwc_dhwcf {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : tensor<3xi64>}
    ins(%m5, %m5 : !m5, !m5) outs(%m5 : !m5)
  linalg.conv_3d_ndhwc_dhwcf_q {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : tensor<3xi64>}
    ins(%m5, %m5, %z, %z : !m5, !m5, i32, i32) outs(%m5 : !m5)
  linalg.conv_3d_ncdhw_fcdhw {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : tensor<3xi64>}
    ins(%m5, %m5 : !m5, !m5) outs(%m5 : !m5)
  linalg.depthwise_conv_1d_nwc_wc {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : tensor<1xi64>}
    ins(%m3, %m2 : !m3, !m2) outs(%m3 : !m3)
  linalg.depthwise_conv_1d_ncw_cw {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : tensor<1xi64>}
    ins(%m3, %m2 : !m3, !m2) outs(%m3 : !m3)
  linalg.depthwise_conv_1d_nwc_wcm {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : tensor<1xi64>}
    ins(%m3, %m3 : !m3, !m3) outs(%m4 : !m4)
  linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m3 : !m4, !m3) outs(%m4 : !m4)
  linalg.depthwise_conv_2d_nhwc_hwc_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m3, %z, %z : !m4, !m3, i32, i32) outs(%m4 : !m4)
  linalg.depthwise_conv_2d_nchw_chw {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m3 : !m4, !m3) outs(%m4 : !m4)
  linalg.depthwise_conv_2d_nhwc_hwcm {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m4 : !m4, !m4) outs(%m5 : !m5)
  linalg.depthwise_conv_2d_nhwc_hwcm_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m4, %z, %z : !m4, !m4, i32, i32) outs(%m5 : !m5)
  linalg.depthwise_conv_3d_ndhwc_dhwc {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : tensor<3xi64>}
    ins(%m5, %m4 : !m5, !m4) outs(%m5 : !m5)
  linalg.depthwise_conv_3d_ncdhw_cdhw {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : tensor<3xi64>}
    ins(%m5, %m4 : !m5, !m4) outs(%m5 : !m5)
  linalg.depthwise_conv_3d_ndhwc_dhwcm {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : tensor<3xi64>}
    ins(%m5, %m5 : !m5, !m5) outs(%m6 : !m6)
  linalg.pooling_nwc_sum {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : tensor<1xi64>}
    ins(%m3, %m1 : !m3, !m1) outs(%m3 : !m3)
  linalg.pooling_nwc_max ins(%m3, %m1 : !m3, !m1) outs(%m3 : !m3)
  linalg.pooling_nwc_min ins(%m3, %m1 : !m3, !m1) outs(%m3 : !m3)
  linalg.pooling_nwc_max_unsigned ins(%i3, %m1 : !i3, !m1) outs(%i3 : !i3)
  linalg.pooling_nwc_min_unsigned ins(%i3, %m1 : !i3, !m1) outs(%i3 : !i3)
  linalg.pooling_ncw_sum {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : tensor<1xi64>}
    ins(%m3, %m1 : !m3, !m1) outs(%m3 : !m3)
  linalg.pooling_ncw_max ins(%m3, %m1 : !m3, !m1) outs(%m3 : !m3)
  linalg.pooling_nhwc_sum {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m2 : !m4, !m2) outs(%m4 : !m4)
  linalg.pooling_nhwc_max ins(%m4, %m2 : !m4, !m2) outs(%m4 : !m4)
  linalg.pooling_nhwc_min ins(%m4, %m2 : !m4, !m2) outs(%m4 : !m4)
  linalg.pooling_nhwc_max_unsigned ins(%i4, %m2 : !i4, !m2) outs(%i4 : !i4)
  linalg.pooling_nhwc_min_unsigned ins(%i4, %m2 : !i4, !m2) outs(%i4 : !i4)
  linalg.pooling_nchw_sum {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : tensor<2xi64>}
    ins(%m4, %m2 : !m4, !m2) outs(%m4 : !m4)
  linalg.pooling_nchw_max ins(%m4, %m2 : !m4, !m2) outs(%m4 : !m4)
  linalg.pooling_ndhwc_sum {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : tensor<3xi64>}
    ins(%m5, %m3 : !m5, !m3) outs(%m5 : !m5)
  linalg.pooling_ndhwc_max ins(%m5, %m3 : !m5, !m3) outs(%m5 : !m5)
  linalg.pooling_ndhwc_min ins(%m5, %m3 : !m5, !m3) outs(%m5 : !m5)
  linalg.fill_rng_2d ins(%x, %x, %z : f64, f64, i32) outs(%m2 : !m2)
  return
}
