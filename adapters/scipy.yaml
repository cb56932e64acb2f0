# What is known of SciPy's arithmetic and faults. Each example fails on the tested version.
# What the adapter is given. It declines in its code what the library lacks.
supports:
  layout: [NCHW, NHWC, NCHW4, NHWCD4, NCW, NWC, NCDHW, NDHWC]
  edge: [replicate, reflect, reflect_101, wrap, zero]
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

x-conditions:
  - &sampling [warp_perspective, warp_affine, remap]
  - &corners {op: resize, coordinates: align_corners}
  # The step times the last index is exact for any shorter output.
  - &long {from: 8}

known:
  - &last-row
    reason: zoom's default mode zeroes the last row or column where its position rounds past the edge
    when: {<<: *corners, output_height: *long}
    at: {rows_after: 0}
    example: {coordinates: align_corners, input: {shape: 1x1x512x512}, size: [224, 224]}
  - {<<: *last-row, when: {<<: *corners, output_width: *long}, at: {columns_after: 0}}
  - {<<: *last-row, when: {<<: *corners, output_depth: *long}, at: {slices_after: 0}}

  - reason: linear gives NaN, not the border, where a position is not finite
    when: {op: *sampling, mode: linear, border: constant, position: &lost {above: 8e37}}
    at: {position: *lost}
    example: {op: remap, input: {shape: 1x1x9x9}, map: {fill: non_finite}}

  # The harness measures a pixel's position up to 2^52.
  - reason: positions beyond 2^63 overflow its integers, and read the wrong edge or the constant
    when: {op: *sampling, border: [replicate, reflect, reflect_101, wrap], position: {above: 9e18}}
    at: {position: {above: 4e15}}
    example: {op: remap, border: replicate, input: {values: [[10, 20]]}, map: {values: [[[1e19, 0]]]}}
