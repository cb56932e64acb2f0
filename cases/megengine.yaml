# MegEngine's resize and warp_perspective tests, at their own sizes.
#
# Upstream fills every dtype from N(0, 1), which leaves integers within a few steps of zero.
# Here they cover their whole range, so that overflow and rounding show.
version: 1
defaults: {op: resize, tags: [megengine]}

x-shapes:
  general: &general
    - {layout: NCHW, input: {shape: [2, 2, 3, 4]}, size: [6, 8]}
    - {layout: NCHW, input: {shape: [1, 2, 2, 2]}, size: [4, 3]}
    - {layout: NCHW, input: {shape: [1, 2, 6, 8]}, size: [3, 4]}
    - {layout: NHWC, input: {shape: [2, 2, 3, 4]}, size: [4, 6]}
    - {layout: NHWC, input: {shape: [2, 4, 6, 4]}, size: [2, 3]}
  opencv-style: &opencv-style
    - {mode: linear, input: {shape: [1x6x6x1, 1x4x4x1, 1x4x4x3]}, size: [3, 3]}
    - {mode: linear, input: {shape: [1x4x6x1, 1x4x6x3]}, size: [10, 9]}
    - {mode: nearest, input: {shape: {h: 8, w: 8, c: [3, 6]}}, size: [4, 4]}
    - {mode: nearest, input: {shape: {h: 32, w: 32, c: [3, 6]}}, size: [16, 16]}
    - {mode: nearest, input: {shape: {h: 128, w: 128, c: [3, 6]}}, size: [64, 64]}
    - mode: nearest
      input: {shape: [1x8x8x1, 1x32x32x1, 1x128x128x1, 1x8x8x6, 1x32x32x6, 1x128x128x6]}
      size: [8, 8]
    - mode: [area, cubic, lanczos4]
      input: {shape: [1x8x8x3, 1x32x32x3, 1x128x128x3]}
      size: [8, 8]
    - {mode: [cubic, lanczos4], input: {shape: [1, 3, 3, 1]}, size: [500, 600]}
    - {mode: nearest, input: {shape: [1x3x3x1, 1x3x3x4]}, size: [500, 600]}
  strided: &strided
    - {input: {shape: [2, 3, 4, 4], strides: [256, 32, 8, 1]}, size: [3, 3]}
    - {input: {shape: [1, 3, 4, 3], strides: [105, 35, 7, 2]}, size: [5, 5]}
    - {input: {shape: [1, 3, 40, 40], strides: [25600, 3200, 80, 1]}, size: [30, 30]}
    - input:
        shape: [2, 3, 4, 4]
        strides: [[-256, 32, -8, 1], [256, -32, 8, -1], [-256, -32, -8, -1]]
      size: [3, 3]
  nchw4: &nchw4
    - {input: {shape: [1, 1, 2, 3, 4]}, size: [2, 6]}
    - {input: {shape: [2, 2, 2, 2, 4]}, size: [2, 4]}
    - {input: {shape: [2, 4, 6, 8, 4]}, size: [3, 4]}

cases:
  # Upstream loops over three modes but always runs linear.
  - name: megengine-general
    mode: [nearest, linear, cubic]
    dtype: float32
    tolerance: {epsilon: 1e-3, max_avg_error: 1e-3, max_avg_biased_error: 1e-3}
    variants: *general

  # Upstream wants integers exact, which holds only on its near-zero data: derived limits.
  - name: megengine-general
    mode: [nearest, linear, cubic]
    dtype: [uint8, int8]
    variants: *general

  - name: megengine-opencv-style
    layout: NHWC
    variants:
      - dtype: float32
        tolerance: {epsilon: 1e-3, max_avg_error: 1e-3, max_avg_biased_error: 1e-3}
        variants: *opencv-style
      - dtype: uint8
        tolerance: {epsilon: 1, max_avg_error: 0.4}
        variants: *opencv-style

  - name: megengine-nchw4
    mode: [nearest, linear, cubic]
    layout: NCHW4
    dtype: qint8
    quant: {scale: 0.1}
    tolerance: {epsilon: 1.001}
    variants: *nchw4

  - name: megengine-strided
    mode: [nearest, linear, cubic]
    dtype: [float32, uint8, int8]
    tolerance: {epsilon: 1.001}
    variants: *strided

  # An all-zero float32 output meets epsilon 1.001, so the same again under derived limits.
  - name: megengine-strided-tight
    mode: [nearest, linear, cubic]
    variants: *strided

  - name: megengine-backward
    op: resize_backward
    mode: [nearest, linear, cubic]
    tolerance: {epsilon: 1e-3, max_avg_error: 1e-3, max_avg_biased_error: 1e-3}
    variants:
      - {input: {shape: [2, 3, 4, 5]}, size: [8, 9]}
      - {input: {shape: [2, 5, 8, 9]}, size: [4, 5]}
      - {input: {shape: [2, 5, 8, 5]}, size: [4, 9]}
      - {input: {shape: [2, 5, 4, 9]}, size: [8, 5]}

  - name: megengine-warp-literal
    op: warp_perspective
    dtype: [uint8, quint8]
    quant: {scale: 1.4, zero_point: 127}
    threads: [1, 2]
    border: reflect
    input: {shape: [1, 1, 3, 3], values: [131, 255, 180, 245, 8, 0, 10, 3, 178]}
    matrix: {values: [1.2, 1.2, 0.6, -1.05, -2.0, -0.7, 1.3, 1.5, 3.0]}
    output: {shape: [1, 1, 2, 2], values: [156, 183, 181, 195]}
    tolerance: {epsilon: 0}

  # Upstream's loop stops after wrap, and is exact only because it compares a kernel with its own
  # NCHW form. So: every border, under derived limits.
  - name: megengine-warp-nchw4
    op: warp_perspective
    layout: NCHW4
    dtype: qint8
    quant: {scale: 0.1}
    matrix: {fill: wild}
    border: [wrap, reflect, reflect_101, replicate, constant]
    border_value: 0.3
    threads: [1, 2]
    variants:
      - {input: {shape: [2x1x10x11x4, 20x300x10x11x4, 2200x3x10x11x4]}, size: [11, 12]}
      - {input: {shape: [1, 25, 25, 25, 4]}, size: [[25, 510], [51, 51]]}
      - {input: {shape: [1x25x25x510x4, 1x25x51x51x4]}, size: [25, 25]}

  # Upstream compares its reference kernel with itself, so these take the derived limits.
  # Its one channel block is the same bytes as NHWC, so three blocks run too.
  - name: megengine-warp-nhwcd4
    op: warp_perspective
    layout: NHWCD4
    input: {shape: [2x10x1x11x4, 22x10x1x11x4, 2x10x3x11x4]}
    size: [11, 12]
    matrix: {fill: wild}
    border: [wrap, reflect, reflect_101, replicate, constant]
    border_value: 0.3
    threads: [1, 2]
    variants:
      - {dtype: float32}
      - {dtype: float16, matrix: {dtype: float16}}
      - {dtype: qint8, quant: {scale: 4.3}}
      - {dtype: quint8, quant: {scale: 2.4, zero_point: 10}}

  # Also a comparison with itself upstream, under a float16 tolerance left over: derived limits.
  - name: megengine-warp-degenerate
    op: warp_perspective
    layout: NHWCD4
    input: {shape: [10, 10, 1, 11, 4]}
    size: [12, 13]
    matrix: {fill: [pole, zeros]}
    border_value: 1.737
    threads: [1, 2]
