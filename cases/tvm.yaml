# TVM's upsampling tests. Its bilinear is asymmetric: neither half-pixel nor align-corners.
version: 1
defaults:
  op: resize
  tags: [tvm]
  layout: [NCHW, NHWC]
  coordinates: asymmetric
  input: {low: 0, high: 1}
  tolerance: {atol: 1e-5, rtol: 1e-5}

cases:
  - name: tvm-nearest
    mode: nearest
    variants:
      - {input: {shape: {n: 8, c: 16, h: 32, w: 32}}, scale: 2}
      - {input: {shape: {n: 12, c: 32, h: 64, w: 64}}, scale: 3}

  - name: tvm-bilinear
    mode: linear
    input: {shape: {n: 2, c: 2, h: 32, w: 32}}
    scale: [[2, 2], [3, 3]]
