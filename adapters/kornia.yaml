# What is known of Kornia's arithmetic and faults. Each example fails on the tested version.
# What the adapter is given. It declines in its code what the library lacks.
supports:
  coordinates: any
  nearest_rounding: any
  cubic_a: any
  antialias: any
  exclude_outside: any
  scale: any
  rounding: any
  border: any
  border_values: any
  matrix_dtype: any
  map_dtype: any

precision:
  # These round to the tensor's type between the two passes, and the short floats their weights too.
  - when: {op: resize, dtype: uint8, mode: [linear, cubic]}
    between_passes: nearest
  - when: {op: resize, dtype: [float16, bfloat16], mode: [linear, cubic]}
    extra_roundings: 2

x-conditions:
  - &doubles {op: resize, dtype: float64, mode: [linear, cubic]}
  - &warps [warp_perspective, warp_affine]
  - &filled {op: *warps, mode: [linear, cubic], border: constant}

known:
  - &inverted
    reason: warps invert their matrix in the image's type, which costs a position some bits
    when: {op: *warps, dtype: &single [float32, float16, bfloat16]}
    as: {position_bits: 11}
    example: {op: warp_affine, border: replicate, input: {shape: 1x1x7x9}, matrix: {values: [1, 0.999, 0, 1, 1, 0]}}
  - {<<: *inverted, when: {dtype: *single, condition: {above: 1e3}}, as: {position_bits: 8}}
  - {<<: *inverted, when: {dtype: *single, condition: {above: 1e6}}, as: {position_bits: 4}}
  - {<<: *inverted, when: {op: *warps, dtype: float64}, as: {position_bits: 40}}
  - {<<: *inverted, when: {dtype: float64, condition: {above: 1e3}}, as: {position_bits: 30}}

  - reason: a warp that reaches beyond 2^24 loses its positions near the image
    when:
      - {op: warp_affine, dtype: float32, position: &huge {above: 1.6e7}, condition: *huge}
      - {op: warp_perspective, dtype: float32, pole: false, position: *huge, condition: *huge}
    at: {overshoot: {below: 1e4}}
    example: {op: warp_affine, input: {shape: 1x1x7x9}, matrix: {values: [3e9, 0, 2, 0, 1, 0]}}

  - &fill
    reason: a warp's fill_value leaks into the image, by the rounding of the weights
    when:
      - {<<: *filled, dtype: float32, border_value: &nonzero [{below: 0}, {above: 0}]}
      - {<<: *filled, dtype: float32, border_values: true}
    at: {overshoot: 0}
    max_error: 5e-4
    example: {op: warp_affine, mode: cubic, border_value: 255, input: {shape: 1x1x17x19, fill: constant}}
  - {<<: *fill, when: {<<: *filled, dtype: float32, border_value: {above: 300}}, max_error: 8e-3}
  - <<: *fill
    when:
      - {<<: *filled, dtype: float64, border_value: *nonzero}
      - {<<: *filled, dtype: float64, border_values: true}
    max_error: 2e-11

  - &lost
    reason: warps and remap give NaN, not the border, where a position is not finite
    when: {op: remap, mode: [linear, cubic], border: constant, position: &infinite {above: 8e37}}
    at: {position: *infinite}
    example: {op: remap, input: {shape: 1x1x9x9}, map: {fill: non_finite}}
  - {<<: *lost, when: {op: warp_perspective, mode: [linear, cubic], position: *huge}, at: {pole_distance: {below: 1e-4}}}

  # The rest are torch's.
  - reason: float64 finds a position's pixel in float32, so one just below a pixel snaps to it
    when:
      - {<<: *doubles, input_height: &long {above: 2048}}
      - {<<: *doubles, input_width: *long}
      - {<<: *doubles, output_height: *long}
      - {<<: *doubles, output_width: *long}
    as: {arithmetic: float32}
    example: {dtype: float64, input: {shape: [1, 1, 1, 8639]}, size: [1, 2160]}

  - reason: uint8 cubic saturates between its two passes
    when: {op: resize, dtype: uint8, mode: [cubic]}
    as: {quirk: saturates_after_width}
    example: {mode: cubic, dtype: uint8, input: {values: [[0, 0], [0, 255]]}, size: [1, 3]}

  # Its declared precision allows for this, but a stated tolerance need not.
  - reason: uint8 linear rounds halves up in both passes, so it is up to half a step too bright
    when: {op: resize, dtype: uint8, mode: linear, stated_tolerance: true}
    max_error: 1
    example: {dtype: uint8, input: {values: [[0, 1], [0, 0]]}, size: [1, 1], tolerance: {max_avg_error: 0.4}}

  - reason: uint8 NCHW with 3 channels fails an internal assertion when resized to 1x1
    when: {op: resize, dtype: uint8, mode: [linear, cubic], layout: NCHW, channels: 3, output_height: 1, output_width: 1}
    status: error
    run: false
    example: {dtype: uint8, input: {shape: [1, 3, 2, 2]}, size: [1, 1]}

  - reason: uint8 filters repeat the first row when the output is 1 wide
    when: &narrow {op: resize, dtype: uint8, mode: [linear, cubic], output_width: 1, height_ratio: [{below: 1}, {above: 1}]}
    at: {row: {from: 1}}
    example: {dtype: uint8, input: {shape: 1x5x5x1}, size: [9, 1]}

  - reason: the same filters can read past the input when the output is 1 wide
    when: *narrow
    status: crash
    example: {mode: cubic, dtype: uint8, input: {shape: [2, 3, 30, 1], strides: [90, 30, 1, 30]}, size: [10, 1]}

  - reason: uint8 filters step through rows by the column stride when the input is 1 wide, so what they read is undefined
    when: {op: resize, dtype: uint8, mode: [linear, cubic], layout: NHWC, input_width: 1, input_height: {from: 2}, strides: [rows, positive, any]}
    max_error: 255
    example: {dtype: uint8, layout: NHWC, input: {shape: [1, 10, 1, 2], strides: [20, 2, 0, 1]}, size: [3, 2]}

  - reason: a quantized 1x1 image with several channels comes out interleaved
    when: {dtype: [quint8, qint8], input_height: 1, input_width: 1, channels: {from: 2}}
    at: [{row: {from: 1}}, {column: {from: 1}}, {channel: {from: 1}}]
    example: {dtype: quint8, input: {shape: [1, 2, 1, 1], values: [10, 20]}, size: [1, 2]}
