# What is known of OpenVINO's arithmetic and faults. Each example fails on the tested version.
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
  pooling: any
  sampling_ratio: any
  spatial_scale: any
  grid_dtype: any
  rois_dtype: any

precision:
  - when: {dtype: float64}
    arithmetic: float32

x-conditions:
  - &sampling [warp_perspective, warp_affine, grid_sample]
  - &mistaken {op: resize, mode: cubic, layout: NHWC, height_ratio: [{below: 1}, {above: 1}]}
  - &adaptive {op: roi_align, coordinates: half_pixel, sampling_ratio: 0}

known:
  - reason: Resize ignores antialias
    when: {op: resize, antialias: true}
    as: {antialias: false}
    example: {antialias: true, input: {values: [[0, 0, 0, 80]]}, size: [1, 1]}

  - reason: Resize ignores exclude_outside
    when: {op: resize, exclude_outside: true}
    as: {exclude_outside: false}
    example: {mode: cubic, exclude_outside: true, input: {values: [[0, 10, 20]]}, size: [1, 5]}

  - &unchanged-axis
    reason: a scale is ignored on an axis whose length does not change
    when: {width_ratio: 1, width_scale_differs: true}
    as: {scale: {w: null}}
    example: {scale: [1, 1.1], input: {values: [[0, 10, 20, 30]]}}
  - {<<: *unchanged-axis, when: {height_ratio: 1, height_scale_differs: true}, as: {scale: {h: null}}}
  - {<<: *unchanged-axis, when: {depth_ratio: 1, depth_scale_differs: true}, as: {scale: {d: null}}}

  - &last-axes
    reason: cubic takes NHWC for NCHW, so its output is undefined when the height changes
    # Some outputs of one column are right, where they take the first column of the input.
    when:
      - {<<: *mistaken, output_width: &several {from: 2}}
      - {<<: *mistaken, input_width: *several, coordinates: half_pixel}
      - {<<: *mistaken, input_width: *several, batch: *several}
      - {<<: *mistaken, dtype: &floats [float64, float32, float16, bfloat16], output_height: *several}
      - {<<: *mistaken, dtype: *floats, coordinates: half_pixel}
      - {<<: *mistaken, dtype: *floats, batch: *several}
      # A scale on the height is enough.
      - &scaled {<<: *mistaken, height_ratio: 1, height_scale_differs: true, output_width: *several, dtype: [uint8, int8, quint8, qint8]}
      - {<<: *scaled, dtype: *floats, input_height: *several}
    max_error: .inf
    example: {mode: cubic, layout: NHWC, input: {shape: 1x3x4x1}, size: [4, 5]}
  - {<<: *last-axes, failure: nondeterministic}

  - reason: bfloat16 results are often cut off instead of rounded
    when: {dtype: bfloat16, mode: [linear, cubic]}
    as: {extra_roundings: 1}
    example: {dtype: bfloat16, input: {shape: 1x1x7x11}, size: [13, 18]}

  # Its declared precision allows for this only where pixels are blended.
  - reason: nearest rounds float64 pixels to float32
    when: {dtype: float64, mode: nearest}
    max_error: 6e-8
    example: {mode: nearest, dtype: float64, input: {values: [[0.1]]}, size: [1, 2]}

  - &cast
    reason: GridSample on 16-bit integers, and cubic on 8-bit volumes, truncate and do not saturate
    when: {op: *sampling, dtype: [uint16, int16], mode: linear}
    as: {rounding: truncate}
    example: {op: grid_sample, dtype: uint16, input: {values: [[0, 1]]}, grid: {values: [[[0.4, 0]]]}}
  # A truncation is within one more rounding, which also allows for a limit that spans the wrap.
  - <<: *cast
    when:
      - {op: *sampling, dtype: [uint16, int16], mode: cubic}
      - {op: resize, dtype: [uint8, int8, quint8, qint8], mode: cubic, layout: [NCDHW, NDHWC]}
    as: {quirk: wraps, extra_roundings: 1}

  - reason: GridSample gives NaN, not the border, where a position is not finite
    when: {op: *sampling, mode: [linear, cubic], border: constant, position: &lost {above: 8e37}}
    at: {position: *lost}
    example: {op: grid_sample, input: {shape: 1x1x9x9}, grid: {fill: non_finite}}

  - reason: RoiAlign's max is the largest of 0 and the samples, not the largest weighted tap
    when: {op: roi_align, pooling: max}
    as: {pooling: max_of_samples, quirk: max_from_zero}
    example: {op: roi_align, pooling: max, input: {values: [[10, 20], [30, 40]]}, rois: {values: [0, 0.5, 0.5, 1.5, 1.5]}, size: [1, 1]}

  - reason: RoiAlign's average of an empty box is undefined, and comes out as NaN
    when: {<<: *adaptive, pooling: avg, shortest_side: 0}
    max_error: .inf
    example: {op: roi_align, input: {shape: 1x1x4x4}, rois: {values: [0, 1, 1, 1, 1]}, size: [1, 1]}

  - reason: RoiAlign reads outside its buffers on an inverted box
    when: {<<: *adaptive, shortest_side: {below: 0}}
    status: crash
    run: false
    example: {op: roi_align, input: {shape: 1x1x8x8}, rois: {values: [0, 5, 1, 2, 4]}, size: [1, 1]}
