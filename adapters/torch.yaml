# What is known of torch's arithmetic and faults. Each example fails on the tested version.
# What the adapter is given. It declines in its code what the library lacks.
supports:
  layout: [NCHW, NHWC, NCHW4, NHWCD4, NCW, NWC, NCDHW, NDHWC]
  coordinates: any
  nearest_rounding: any
  cubic_a: any
  antialias: any
  exclude_outside: any
  scale: any
  rounding: any
  border: any
  matrix_dtype: any
  grid_dtype: any

precision:
  # These round to the tensor's type between the two passes, and the short floats their weights too.
  - when: {op: resize, dtype: uint8, mode: [linear, cubic, lanczos3]}
    between_passes: nearest
  - when: {op: resize, dtype: [float16, bfloat16], mode: [linear, cubic]}
    extra_roundings: 2

x-conditions:
  - &short-area {op: resize_backward, mode: area, dtype: [float16, bfloat16]}
  - &doubles {op: [resize, resize_backward], dtype: float64, mode: [linear, cubic], antialias: false}
  - &sampling [warp_perspective, warp_affine, grid_sample, grid_sample_backward]
  - &short-warp {op: *sampling, dtype: [float16, bfloat16]}

known:
  - &unchanged-axis
    reason: a scale is ignored on an axis whose length does not change
    when: {width_ratio: 1, width_scale_differs: true}
    as: {scale: {w: null}}
    example: {scale: [1, 1.1], input: {values: [[0, 10, 20, 30]]}}
  - {<<: *unchanged-axis, when: {height_ratio: 1, height_scale_differs: true}, as: {scale: {h: null}}}
  - {<<: *unchanged-axis, when: {depth_ratio: 1, depth_scale_differs: true}, as: {scale: {d: null}}}

  - &doubled-axis
    reason: nearest ignores a scale on an axis whose length exactly doubles
    when: {mode: nearest, width_ratio: 2, width_scale_differs: true}
    as: {scale: {w: null}}
    example: {mode: nearest, scale: [1, 2.05], input: {values: [[0, 1, 2, 3]]}}
  - {<<: *doubled-axis, when: {mode: nearest, height_ratio: 2, height_scale_differs: true}, as: {scale: {h: null}}}
  - {<<: *doubled-axis, when: {mode: nearest, depth_ratio: 2, depth_scale_differs: true}, as: {scale: {d: null}}}

  - reason: float64 finds a position's pixel in float32, so one just below a pixel snaps to it
    features: cpu
    when:
      - {<<: *doubles, scale: true}
      - {<<: *doubles, input_height: &long {above: 2048}}
      - {<<: *doubles, input_width: *long}
      - {<<: *doubles, output_height: *long}
      - {<<: *doubles, output_width: *long}
    as: {arithmetic: float32}
    example: {dtype: float64, input: {shape: [1, 1, 1, 8639]}, size: [1, 2160]}

  - reason: uint8 cubic and lanczos saturate between their two passes
    features: cpu
    when: {op: resize, dtype: uint8, mode: [cubic, lanczos3]}
    as: {quirk: saturates_after_width}
    example: {mode: cubic, dtype: uint8, input: {values: [[0, 0], [0, 255]]}, size: [1, 3]}

  # Its declared precision allows for this, but a stated tolerance need not.
  - reason: uint8 linear rounds halves up in both passes, so it is up to half a step too bright
    features: cpu
    when: {op: resize, dtype: uint8, mode: linear, stated_tolerance: true}
    max_error: 1
    example: {dtype: uint8, input: {values: [[0, 1], [0, 0]]}, size: [1, 1], tolerance: {max_avg_error: 0.4}}

  - reason: uint8 NCHW with 3 channels fails an internal assertion when resized to 1x1
    features: cpu
    when: {op: resize, dtype: uint8, mode: [linear, cubic, lanczos3], layout: NCHW, channels: 3, output_height: 1, output_width: 1}
    status: error
    run: false
    example: {dtype: uint8, input: {shape: [1, 3, 2, 2]}, size: [1, 1]}

  - reason: antialias, and uint8 filters, repeat the first row when the output is 1 wide
    features: cpu
    when: &narrow
      - {op: resize, antialias: true, output_width: 1, height_ratio: &changed [{below: 1}, {above: 1}]}
      - {op: resize, dtype: uint8, mode: [linear, cubic], output_width: 1, height_ratio: *changed}
    at: {row: {from: 1}}
    example: {antialias: true, exclude_outside: true, input: {values: [[0], [10]]}, size: [3, 1]}

  - reason: the same filters can read past the input when the output is 1 wide
    features: cpu
    when: *narrow
    status: crash
    example: {mode: cubic, dtype: uint8, input: {shape: [2, 3, 30, 1], strides: [90, 30, 1, 30]}, scale: [0.3562, 1.3]}

  - reason: uint8 filters step through rows by the column stride when the input is 1 wide, so what they read is undefined
    features: cpu
    when: {op: resize, dtype: uint8, mode: [linear, cubic, lanczos3], layout: NHWC, input_width: 1, input_height: {from: 2}, strides: [rows, positive, any]}
    max_error: 255
    example: {dtype: uint8, layout: NHWC, input: {shape: [1, 10, 1, 2], strides: [20, 2, 0, 1]}, size: [3, 2]}

  - &short-sums
    reason: the backward of area adds up in 16 bits, and stops growing
    features: cpu
    when:
      - {<<: *short-area, depth_ratio: {above: 1}}
      - {<<: *short-area, height_ratio: {above: 1}}
      - {<<: *short-area, width_ratio: {above: 1}}
    as: {extra_roundings: 64}
    example: {op: resize_backward, mode: area, dtype: bfloat16, input: {shape: [1, 1, 32, 32], fill: constant}, size: [1, 1]}
  # With so many terms, 64 roundings no longer cover it.
  - <<: *short-sums
    when:
      - {<<: *short-area, height_ratio: {above: 8}, width_ratio: {above: 1}}
      - {<<: *short-area, height_ratio: {above: 1}, width_ratio: {above: 8}}
      - {<<: *short-area, height_ratio: {above: 64}}
      - {<<: *short-area, width_ratio: {above: 64}}
      - {<<: *short-area, depth_ratio: {above: 16}}
      - {<<: *short-area, depth_ratio: {above: 1}, height_ratio: {above: 8}}
      - {<<: *short-area, depth_ratio: {above: 1}, width_ratio: {above: 8}}
    as: null
    max_error: 1

  - reason: antialias with align_corners keeps the half-pixel offset
    when: {antialias: true, coordinates: align_corners}
    as: {quirk: half_pixel_offset}
    example: {antialias: true, exclude_outside: true, coordinates: align_corners, input: {values: [[0, 10]]}, size: [1, 3]}

  - reason: a quantized 1x1 image with several channels comes out interleaved
    features: cpu
    when: {dtype: [quint8, qint8], input_height: 1, input_width: 1, channels: {from: 2}}
    at: [{row: {from: 1}}, {column: {from: 1}}, {channel: {from: 1}}]
    example: {dtype: quint8, input: {shape: [1, 2, 1, 1], values: [10, 20]}, size: [1, 2]}

  - reason: grid_sample gives NaN, not the border, where a position is not finite
    when: {op: warp_perspective, mode: [linear, cubic], border: constant, pole: true}
    at: {pole_distance: 0}
    example: {op: warp_perspective, input: {values: [[10, 20], [30, 40]]}, matrix: {fill: zeros}}

  - reason: grid_sample gives NaN, not the border, where a position is not finite
    when: {op: [warp_affine, grid_sample], mode: [linear, cubic], border: constant, position: &lost {above: 8e37}}
    at: {position: *lost}
    example: {op: grid_sample, input: {shape: 1x1x9x9}, grid: {fill: non_finite}}

  - reason: the backward of grid_sample reads outside the image where a position is NaN
    features: cpu
    when: {op: grid_sample_backward, border: [replicate, reflect, reflect_101], position: *lost}
    status: crash
    example: {op: grid_sample_backward, border: replicate, src: {shape: 1x1x9x9}, grid: {fill: non_finite}}

  - reason: grid_sample of a volume counts its reflections in 32 bits
    features: cpu
    when: {op: grid_sample, layout: [NCDHW, NDHWC], border: [reflect, reflect_101], grid_dtype: float64, position: &uncounted {above: 2.1e9}}
    at: {position: *uncounted}
    example: {op: grid_sample, dtype: float64, layout: NCDHW, border: reflect_101, coordinates: align_corners, input: {shape: 1x1x1x1x5, fill: ramp}, grid: {dtype: float64, shape: 1x1x1x1x3, values: [5000000001.5, 0, 0]}}

  - &short-grid
    reason: grid_sample needs its grid in the image's type, and 16 bits cannot hold a position
    when: {op: *sampling, dtype: float16}
    as: {position_dtype: float16, extra_roundings: 16}
    example: {op: warp_perspective, dtype: float16, input: {shape: [1, 1, 7, 9]}}
  - <<: *short-grid
    when: {op: *sampling, dtype: bfloat16}
    as: {position_dtype: bfloat16, extra_roundings: 16}

  - <<: *short-grid
    when: {op: *sampling, dtype: float16, overshoot: {above: 3e4}}
    as: null
    at: {overshoot: {above: 3e4}}
  # An index wraps back into the image at 2^16.
  - <<: *short-grid
    when: {op: *sampling, dtype: bfloat16, overshoot: {above: 6e4}}
    as: null
    at: {overshoot: {above: 6e4}}

  - reason: grid_sample's output is undefined once 16 bits cannot hold the image's indices
    when:
      - {op: *sampling, dtype: float16, input_height: {above: 2048}}
      - {op: *sampling, dtype: float16, input_width: {above: 2048}}
      - {op: *sampling, dtype: bfloat16, input_height: {above: 256}}
      - {op: *sampling, dtype: bfloat16, input_width: {above: 256}}
    max_error: .inf
    example: {op: warp_perspective, dtype: float16, input: {shape: [1, 1, 1, 70001]}, size: [1, 3], matrix: {fill: identity}}

  - &short-offsets
    reason: grid_sample in 16-bit floats reads outside a large image
    features: cpu
    when:
      - {<<: *short-warp, input_height: {above: 64}}
      - {<<: *short-warp, input_width: {above: 64}}
      - {<<: *short-warp, layout: NHWC, channels: {above: 8}}
    status: crash
    example: {op: warp_perspective, dtype: float16, input: {shape: [1, 1, 300, 331]}, size: [19, 23]}
  # What lies there need not be the same in two calls.
  - {<<: *short-offsets, status: fail, failure: nondeterministic}
