# Lines, volumes and crops, which reach only a kernel whose `supports` names them.
# Ids are kept for good, so add cases under new names.
version: 1

x-sizes:
  lines: &lines
    - {input: {shape: {w: [1, 2, 9, 40]}}, size: [[1], [7], [33]]}
    - {input: {shape: {w: 16}}, size: [[8], [16], [32]]}
    - {input: {shape: {w: 3001}}, size: [[1777]]}
  volumes: &volumes
    - {input: {shape: {d: [1, 3, 11], h: 5, w: 7}}, size: [[7, 8, 3], [2, 3, 17], [1, 1, 1]]}
    - {input: {shape: {d: 4, h: 6, w: 8}}, size: [[2, 3, 4], [8, 12, 16], [9, 6, 8], [4, 9, 5]]}

x-conventions:
  filters: &filters
    - {mode: [nearest, linear, cubic], coordinates: [half_pixel, align_corners, asymmetric]}
    - {mode: [area, lanczos3]}
    - {mode: linear, antialias: true, exclude_outside: [false, true]}
  strides: &strides
    - {}
    - input: {strides: [sparse, transposed, flipped]}
    - output: {strides: [sparse, flipped]}

cases:
  - name: lines
    op: &both [resize, resize_backward]
    input: {shape: {n: 2, c: 3}}
    pairwise:
      - variants: *lines
      - variants: *filters
      - layout: [NCW, NWC]
      - dtype: &types [float32, uint8, float16]
      - variants: *strides

  - name: volumes
    op: *both
    input: {shape: {n: 2, c: 3}}
    pairwise:
      - variants: *volumes
      - variants: *filters
      - layout: [NCDHW, NDHWC]
      - dtype: *types
      - variants: *strides

  - name: scaled
    mode: [nearest, linear]
    variants:
      - {layout: [NCW, NWC], input: {shape: {c: 2, w: 9}}, scale: 1.7}
      - {layout: [NCDHW, NDHWC], input: {shape: {c: 2, d: 5, h: 6, w: 7}}, scale: [1.7, 0.6, 2.2]}

  - name: crops
    coordinates: tf_crop_and_resize
    input: {shape: {c: 2, h: 7, w: 9}}
    mode: [nearest, linear, cubic]
    roi: [[0, 0, 1, 1], [0.25, 0.5, 0.75, 1], [0.4, 0.6, 0.6, 0.8], [-0.3, 0.6, 0.7, 1.7], [0.9, 0.8, 0.1, 0.3]]
    pairwise:
      - size: [[8, 12], [3, 4], [1, 5], [7, 9]]
      - extrapolation_value: [0, 77]
      - dtype: [float32, uint8]
      - layout: [NCHW, NHWC]

  - name: crops
    coordinates: tf_crop_and_resize
    mode: [nearest, linear]
    extrapolation_value: 77
    variants:
      - {layout: NCW, input: {shape: {c: 2, w: 9}}, size: [12], roi: [0.3, 1.2]}
      - {layout: NCDHW, input: {shape: {c: 2, d: 5, h: 6, w: 7}}, size: [6, 4, 5], roi: [-0.2, 0.1, 0.3, 0.7, 0.8, 1.1]}
