# Remap. Ids are kept for good, so add cases under new names.
version: 1
defaults:
  op: remap
  input: {shape: {h: 7, w: 9}}
  size: [10, 13]

x-images:
  everyday: &everyday
    - {layout: NCHW, input: {shape: {c: 2}}}
    - {layout: NHWC, input: {shape: {c: [1, 3, 4]}}}
  each-layout: &each-layout
    - {layout: [NCHW, NHWC], input: {shape: {n: 2, c: 3}}}
    - {layout: [NHWC, NCHW4, NHWCD4], input: {shape: {n: 3, c: 8}}}

x-sizes:
  awkward: &awkward
    - {input: {shape: {h: [1, 6], w: [1, 2]}}, size: [5, 6]}
    - {input: {shape: {h: 1, w: 7}}, size: [5, 6]}
    - {size: [[1, 9], [9, 1], [1, 1], [4, 8], [3, 16], [3, 33]]}
    - {input: {shape: {h: 5, w: 301}}, size: [3, 277]}
    - {input: {shape: {h: 301, w: 5}}, size: [277, 3]}
    - {input: {shape: {h: 37, w: 35}}, size: [35, 67]}

x-types:
  each-type: &each-type
    - {dtype: [float32, float64, float16, bfloat16, uint8, int8, uint16, int16]}
    - {dtype: quint8, quant: {scale: 0.37, zero_point: 113}}
    - {dtype: qint8, quant: {scale: 2.5, zero_point: -19}}

cases:
  - name: borders
    border: &borders [constant, replicate, reflect, reflect_101, wrap]
    mode: &modes [nearest, linear, cubic, lanczos4]
    map: {fill: &fills [uniform, inside, stray, smooth, identity, edges, ties, far, non_finite, constant]}
    variants:
      - {input: {shape: {c: 2}}}
      - {dtype: uint8, layout: NHWC, input: {shape: {c: 3}}}

  - name: images
    pairwise:
      - variants: *everyday
      - dtype: [float32, uint8]
      - mode: *modes
      - border: *borders
      - map: {fill: *fills}

  - name: types
    pairwise:
      - mode: *modes
      - variants: *each-type
      - variants: *each-layout
      - border: *borders

  - name: sizes
    pairwise:
      - variants: *awkward
      - mode: *modes
      - border: *borders
      - dtype: [float32, uint8]
      - variants: *everyday

  - name: border-values
    mode: *modes
    dtype: [float32, uint8]
    variants:
      - {border_value: 77, variants: *everyday}
      - {border_values: [9, 120, 64], layout: [NCHW, NHWC], input: {shape: {c: 3}}}
      - {border_values: [9, 120, 64, 3, 50, 99, 17, 81], layout: [NHWC, NCHW4], input: {shape: {c: 8}}}

  - name: position-types
    map: {dtype: [float64, float16, bfloat16]}
    dtype: [float32, float64, float16, bfloat16]
    mode: [nearest, linear]

  - name: long-rows
    input: {shape: {h: 2, w: 3001}}
    size: [2, 67]
    dtype: [float32, uint8, float16]
    mode: [nearest, linear]

  - name: threads
    threads: [2, 3, 17]
    dtype: [float32, uint8]
    input: {shape: {n: 2, c: 3}}
    layout: [NCHW, NHWC]

  - name: state
    dtype: [float32, uint8]
    variants: [{refilled: true}, {dirty: true}]

  - name: strides
    dtype: [float32, uint8]
    layout: [NCHW, NHWC]
    input: {shape: {n: 2, c: 3}}
    variants:
      - input: {strides: &patterns [padded_rows, padded_channels, padded_batch, skipped_columns, sparse, transposed, flipped_rows, flipped_columns, flipped_channels, flipped]}
      - output: {strides: *patterns}
      - map: {strides: *patterns}
      - input: {strides: [broadcast_rows, broadcast_channels, broadcast_batch]}
      - map: {strides: broadcast_batch}
