# What is known of OpenCV's arithmetic and faults. Each example fails on the tested versions.
precision:
  # 8-bit resize keeps 11-bit weights and shortens its sums between the passes.
  - when: {op: resize, dtype: [uint8, quint8], mode: [linear, cubic, lanczos4]}
    extra_roundings: 1
  # INTER_AREA enlarges with the same code.
  - when: {op: resize, dtype: [uint8, quint8], mode: area, height_ratio: {from: 1}, width_ratio: {from: 1}}
    extra_roundings: 1
  - when: {dtype: float64}
    arithmetic: float32

x-conditions:
  - &bytes [uint8, int8, quint8, qint8]
  - &words [uint16, int16]
  - &periodic [reflect, reflect_101, wrap]
  - &linear-warp {op: warp_perspective, mode: linear}
  - &odd-channels {layout: NHWC, channels: [2, {from: 5}]}

known:
  - reason: a scale is ignored when the size does not change
    when:
      - {op: resize, height_ratio: 1, width_ratio: 1, height_scale_differs: true}
      - {op: resize, height_ratio: 1, width_ratio: 1, width_scale_differs: true}
    max_error: 65535
    example: {scale: [1, 1.1], input: {values: [[0, 10, 20, 30]]}}

  - reason: INTER_NEAREST_EXACT ignores a scale, and steps by the ratio of the sizes
    when:
      - {op: resize, mode: nearest, nearest_rounding: round_prefer_ceil, height_scale_differs: true}
      - {op: resize, mode: nearest, nearest_rounding: round_prefer_ceil, width_scale_differs: true}
    max_error: 65535
    example: {mode: nearest, coordinates: half_pixel, scale: [1, 0.6], input: {values: [[0, 1, 2, 3, 4, 5, 6]]}}

  - reason: INTER_NEAREST reads 2 bytes before the image when it widens 2-byte pixels over 8 times
    when:
      - &wide {op: resize, mode: nearest, coordinates: asymmetric, width_ratio: {above: 8}, dtype: [float16, uint16, int16], layout: NCHW}
      - {<<: *wide, layout: NHWC, channels: 1}
      - {<<: *wide, layout: NHWC, channels: 2, dtype: *bytes}
    status: crash
    example: {mode: nearest, dtype: uint16, input: {values: [[1, 2]]}, size: [1, 32]}

  - reason: INTER_AREA does not average when one axis shrinks and the other grows
    when:
      - {op: resize, mode: area, height_ratio: {above: 1}, width_ratio: {below: 1}}
      - {op: resize, mode: area, height_ratio: {below: 1}, width_ratio: {above: 1}}
    max_error: 65535
    example: {mode: area, input: {values: [[0, 0, 9]]}, size: [2, 1]}

  - &snapping
    reason: linear warps of float64, int16, or 2 or over 4 channels snap to 1/32 pixel
    versions: ">=5"
    when:
      - {<<: *linear-warp, dtype: float64, magnitude: {to: 1}}
      - {<<: [*linear-warp, *odd-channels], dtype: float32, magnitude: {to: 1}}
    max_error: 0.0625
    example: {op: warp_perspective, dtype: float64, border: replicate, input: {values: [[0, 1]]}, matrix: {values: [1, 0, 0.01, 0, 1, 0, 0, 0, 1]}}
  # The same fault has a ceiling for each range of data.
  - <<: *snapping
    when:
      - {<<: *linear-warp, dtype: float64, magnitude: {above: 1}}
      - {<<: [*linear-warp, *odd-channels], dtype: float32, magnitude: {above: 1}}
    max_error: 2
  - {<<: *snapping, when: {<<: [*linear-warp, *odd-channels], dtype: *bytes}, max_error: 8}
  - <<: *snapping
    when: [{<<: *linear-warp, dtype: int16}, {<<: [*linear-warp, *odd-channels], dtype: uint16}]
    max_error: 2048

  - reason: cubic warps stop reflecting or wrapping far outside the image
    versions: ">=5"
    when: {op: warp_perspective, mode: cubic, border: *periodic, overshoot: {above: 12}}
    max_error: 65535
    example: {op: warp_perspective, mode: cubic, border: wrap, input: {values: [[10, 20]]}, matrix: {values: [1, 0, -17, 0, 1, 0, 0, 0, 1]}}

  - reason: warps overflow on positions beyond the range of their integers
    when:
      - {<<: *linear-warp, border: *periodic, overshoot: {above: 2e9}}
      - {<<: [*linear-warp, *odd-channels], border: *periodic, overshoot: {above: 30000}}
      - {<<: *linear-warp, dtype: [float64, int16], border: *periodic, overshoot: {above: 30000}}
      - {op: warp_perspective, mode: [nearest, linear], overshoot: {from: 2e9, below: 1e300}}
    max_error: .inf
    example: {op: warp_perspective, border: wrap, input: {values: [[10, 20, 30, 40, 50]]}, matrix: {values: [1, 0, 3e9, 0, 1, 0, 0, 0, 1]}}
