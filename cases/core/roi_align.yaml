# Pooling boxes. Ids are kept for good, so add cases under new names.
version: 1
defaults:
  op: roi_align
  input: {shape: {n: 2, h: 11, w: 14}}
  size: [3, 4]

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
    - {input: {shape: {h: 5, w: 301}}, size: [3, 27]}
    - {input: {shape: {h: 301, w: 5}}, size: [27, 3]}
    - {input: {shape: {h: 37, w: 35}}, size: [[7, 7], [14, 14]]}

x-types:
  each-type: &each-type
    - {dtype: [float32, float64, float16, bfloat16, uint8, int8, uint16, int16]}
    - {dtype: quint8, quant: {scale: 0.37, zero_point: 113}}
    - {dtype: qint8, quant: {scale: 2.5, zero_point: -19}}

cases:
  - name: boxes
    rois: {shape: [12, 5], fill: [uniform, inside, whole, edges, ties, small, inverted, far]}
    coordinates: &coordinates [half_pixel, asymmetric]
    sampling_ratio: [0, 2]
    pooling: &poolings [avg, max]
    pairwise:
      - spatial_scale: [1, 0.25, 0.3]
      - variants: *everyday

  - name: sampling
    sampling_ratio: [0, 1, 2, 3, 8]
    pooling: [avg, max, max_of_samples]
    coordinates: *coordinates
    spatial_scale: [1, 0.0625]

  # A maximum that starts from 0 is right on any other data.
  - name: negative-data
    pooling: [max, max_of_samples]
    input: {low: -3, high: -1}
    rois: {fill: [inside, uniform]}
    sampling_ratio: [0, 2]

  - name: types
    pooling: *poolings
    sampling_ratio: [0, 2]
    pairwise:
      - variants: *each-type
      - variants: *each-layout

  - name: sizes
    pairwise:
      - variants: *awkward
      - rois: {shape: [[1, 5], [7, 5], [67, 5]]}
      - sampling_ratio: [0, 2]
      - coordinates: *coordinates
      - dtype: [float32, uint8]
      - variants: *everyday

  - name: box-types
    rois: {dtype: [float64, float16, bfloat16]}
    dtype: [float32, float64, float16, bfloat16]

  - name: threads
    threads: [2, 4, 17]
    layout: [NCHW, NHWC]
    input: {shape: {c: 3}}

  - name: state
    variants: [{refilled: true}, {dirty: true}]

  - name: strides
    dtype: [float32, uint8]
    layout: [NCHW, NHWC]
    input: {shape: {n: 2, c: 3}}
    variants:
      - input: {strides: &patterns [padded_rows, padded_channels, padded_batch, skipped_columns, sparse, transposed, flipped_rows, flipped_columns, flipped_channels, flipped]}
      - output: {strides: *patterns}
      - input: {strides: [broadcast_rows, broadcast_channels, broadcast_batch]}
      - rois: {strides: [sparse, skipped_columns, flipped_batch, flipped]}
