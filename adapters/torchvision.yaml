# What is known of torchvision's arithmetic and faults. Each example fails on the tested version.
# What the adapter is given. It declines in its code what the library lacks.
supports:
  coordinates: any
  nearest_rounding: any
  cubic_a: any
  antialias: any
  exclude_outside: any
  scale: any
  rounding: any
  pooling: any
  sampling_ratio: any
  spatial_scale: any
  rois_dtype: any

x-conditions:
  - &bytes [uint8, quint8]
  - &doubles {op: resize, dtype: float64, mode: [linear, cubic], antialias: false}

precision:
  # torch's uint8 filters round between their two passes.
  - when: {op: resize, dtype: *bytes, mode: [linear, cubic, lanczos3]}
    between_passes: nearest

known:
  - reason: cubic and lanczos do not saturate int8, int16 or uint16, so overshoot wraps round
    when: {op: resize, dtype: [int8, qint8, int16, uint16], mode: [cubic, lanczos3]}
    as: {quirk: wraps}
    example: {mode: cubic, dtype: int8, input: {values: [[-128, -128, 127, 127]]}, size: [1, 9]}

  - reason: uint16 is truncated instead of rounded
    when: {op: resize, dtype: uint16, mode: [linear, cubic, lanczos3]}
    as: {rounding: truncate}
    example: {dtype: uint16, input: {values: [[0, 1]]}, size: [1, 4]}

  - reason: roi_align fails on an inverted box, whose adaptive count of samples is negative
    features: cpu
    when: {op: roi_align, coordinates: half_pixel, sampling_ratio: 0, shortest_side: {below: 0}}
    status: error
    example: {op: roi_align, input: {shape: 1x1x4x4}, rois: {values: [0, 3, 0, 0, 3]}, size: [1, 1]}

  - reason: roi_align finds positions and sums in float16
    when: {op: roi_align, dtype: float16}
    as: {position_dtype: float16, extra_roundings: 16}
    example: {op: roi_align, dtype: float16, input: {shape: 1x1x11x14}, rois: {dtype: float16}, size: [3, 4]}

  # The rest are torch's.
  - reason: float64 finds a position's pixel in float32, so one just below a pixel snaps to it
    features: cpu
    when:
      - {<<: *doubles, input_height: &long {above: 2048}}
      - {<<: *doubles, input_width: *long}
      - {<<: *doubles, output_height: *long}
      - {<<: *doubles, output_width: *long}
    as: {arithmetic: float32}
    example: {dtype: float64, input: {shape: [1, 1, 1, 8639]}, size: [1, 2160]}

  - reason: uint8 cubic and lanczos saturate between their two passes
    features: cpu
    when: {op: resize, dtype: *bytes, mode: [cubic, lanczos3]}
    as: {quirk: saturates_after_width}
    example: {mode: cubic, dtype: uint8, input: {values: [[0, 0], [0, 255]]}, size: [1, 3]}

  # Its declared precision allows for this, but a stated tolerance need not.
  - reason: uint8 linear rounds halves up in both passes, so it is up to half a step too bright
    features: cpu
    when: {op: resize, dtype: *bytes, mode: linear, stated_tolerance: true}
    max_error: 1
    example: {dtype: uint8, input: {values: [[0, 1], [0, 0]]}, size: [1, 1], tolerance: {max_avg_error: 0.4}}

  - reason: uint8 NCHW with 3 channels fails an internal assertion when resized to 1x1
    features: cpu
    when: {op: resize, dtype: *bytes, mode: [linear, cubic, lanczos3], layout: NCHW, channels: 3, output_height: 1, output_width: 1}
    status: error
    run: false
    example: {dtype: uint8, input: {shape: [1, 3, 2, 2]}, size: [1, 1]}

  - reason: antialias, and uint8 filters, repeat the first row when the output is 1 wide
    features: cpu
    when: &narrow
      - {op: resize, antialias: true, output_width: 1, height_ratio: &changed [{below: 1}, {above: 1}]}
      - {op: resize, dtype: *bytes, mode: [linear, cubic], output_width: 1, height_ratio: *changed}
    at: {row: {from: 1}}
    example: {antialias: true, exclude_outside: true, input: {values: [[0], [10]]}, size: [3, 1]}

  - reason: the same filters can read past the input when the output is 1 wide
    features: cpu
    when: *narrow
    status: crash
    example: {mode: cubic, dtype: uint8, input: {shape: [2, 3, 30, 1], strides: [90, 30, 1, 30]}, size: [10, 1]}

  - reason: uint8 filters step through rows by the column stride when the input is 1 wide, so what they read is undefined
    features: cpu
    when: {op: resize, dtype: *bytes, mode: [linear, cubic, lanczos3], layout: NHWC, input_width: 1, input_height: {from: 2}, strides: [rows, positive, any]}
    max_error: 255
    example: {dtype: uint8, layout: NHWC, input: {shape: [1, 10, 1, 2], strides: [20, 2, 0, 1]}, size: [3, 2]}
