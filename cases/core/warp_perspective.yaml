# Perspective warp. Ids are kept for good, so add cases under new names.
version: 1
defaults:
  op: warp_perspective
  input: {shape: {h: 7, w: 9}}
  size: [10, 13]

x-matrices:
  generated: &generated
    - {matrix: {fill: [perspective, affine, wild, pole, identity]}}
  # Forms that kernels give a path of their own, and ones that only look like them.
  special: &special
    - matrix: {values: [1, 0, -2, 0, 1, 3, 0, 0, 1]}
    - matrix: {values: [1, 0, -1.3, 0, 1, 0.6, 0, 0, 1]}
    - matrix: {values: [1, 0, 0.01, 0, 1, -0.02, 0, 0, 1]}
    - matrix: {values: [0.7, 0, -0.4, 0, 1.3, -2.2, 0, 0, 1]}
    - matrix: {values: [0, 1, 0, -1, 0, 8, 0, 0, 1]}
    - matrix: {values: [-1, 0, 8.2, 0, -1, 6.3, 0, 0, 1]}
    - matrix: {values: [1, 0.3, -1, 0, 1, 0, 0, 0, 1]}
    - matrix: {values: [1, 0, 0, 0.3, 1, -1, 0, 0, 1]}
    - matrix: {values: [1, 0, 0, 0, 1, 0, 0, 0, 1.7]}
    - matrix: {values: [1, 0, 0, 0, 1, 0, 0.05, 0, 1]}
    - matrix: {values: [1, 0, 0, 0, 1, 0, 0, 0.05, 1]}
    - matrix: {values: [0.7, 0.1, 0.2, -0.1, 0.6, 0.9, 0.0004, -0.0003, 1]}
    # A matrix means the same when negated or scaled.
    - matrix: {values: [-0.7, -0.1, -0.2, 0.1, -0.6, -0.9, -0.01, 0.02, -1]}
    - matrix: {values: [7e-11, 1e-11, 2e-11, -1e-11, 6e-11, 9e-11, 1e-12, -2e-12, 1e-10]}
    - matrix: {values: [9, 1, 2, 1, 7, 3, 1.1, 0.9, 0]}
  outside: &outside
    - matrix: {values: [7.3, 0.4, -41.2, 0.3, 6.1, -29.6, 0, 0, 1]}
    - matrix: {values: [0.9, 0.1, 1003.3, -0.1, 0.8, -777.6, 0, 0, 1]}
    - matrix: {values: [0.9, 0.1, -40001.3, -0.1, 0.8, 0.4, 0, 0, 1]}
    - matrix: {values: [0.9, 0.1, 0.3, -0.1, 0.8, 70001.4, 0, 0, 1]}
    # Only the first column lands beyond 32-bit integers, so the rest can still be judged.
    - matrix: {values: [3.1, 0.4, 7, 2.3, -0.9, -1.1, 1, 0, 1e-10]}
    - matrix: {values: [3.1, -0.4, -7, 2.3, 0.9, 5, 1, 0, 1e-25]}

x-sizes:
  short-axes: &short-axes
    - {input: {shape: {h: [1, 6], w: [1, 2]}}, size: [5, 6]}
    - {input: {shape: {h: [1, 2], w: 7}}, size: [5, 6]}
    - {size: [[1, 9], [9, 1], [1, 1]]}
  long: &long
    - {input: {shape: {h: 5, w: 301}}, size: [3, 277]}
    - {input: {shape: {h: 301, w: 5}}, size: [277, 3]}
    - {input: {shape: {h: 37, w: 35}}, size: [35, 67]}

x-images:
  everyday: &everyday
    - {layout: NCHW, input: {shape: {c: 2}}}
    - {layout: NHWC, input: {shape: {c: [1, 3, 4]}}}
  each-image: &each-image
    - {layout: NCHW, input: {shape: {c: 2}}}
    - {layout: NHWC, input: {shape: {c: [1, 2, 3, 4, 9]}}}
    - {layout: [NCHW4, NHWCD4], input: {shape: {c: 4}}}
  each-layout: &each-layout
    - {layout: [NCHW, NHWC], input: {shape: {n: 2, c: 3}}}
    - {layout: [NHWC, NCHW4, NHWCD4], input: {shape: {n: 3, c: 8}}}

x-types:
  common: &common
    - {dtype: [float32, uint8, float16, int8]}
    - {dtype: quint8, quant: {scale: 0.37, zero_point: 113}}
    - {dtype: qint8, quant: {scale: 2.5, zero_point: -19}}

x-conventions:
  - &modes [nearest, linear, cubic]
  - &borders [constant, replicate, reflect, reflect_101, wrap]

cases:
  - name: borders
    border: *borders
    dtype: [float32, uint8]
    pairwise:
      - variants: *everyday
      - variants: [{variants: *generated}, {variants: *outside}]

  - name: special-matrices
    dtype: [float32, uint8]
    pairwise:
      - variants: *special
      - border: *borders
      - variants: *everyday

  # What one item's matrix allows must not be taken to hold for the next.
  - name: mixed-batches
    dtype: [float32, uint8]
    layout: [NCHW, NHWC]
    border: [constant, replicate]
    input: {shape: {n: 3, c: 3}}
    variants:
      - matrix: {values: [[[1, 0, 0], [0, 1, 0], [0, 0, 1]], &tilted [[0.7, 0.1, 0.2], [-0.1, 0.6, 0.9], [0.03, -0.02, 1]], &far [[-1, 0, 30], [0, -1, 4], [0, 0, -1]]]}
      - matrix: {values: [*tilted, *far, &inside [[0.5, 0, 1], [0, 0.4, 1], [0, 0, 1]]]}
      - matrix: {values: [*inside, *inside, *tilted]}

  - name: other-modes
    mode: [nearest, cubic]
    dtype: [float32, uint8]
    pairwise:
      - variants: [{variants: *generated}, {variants: *special}, {variants: *outside}]
      - border: *borders
      - variants: *everyday

  - name: types
    matrix: {fill: wild}
    pairwise:
      - variants: [{variants: *common}, {dtype: [float64, bfloat16, uint16, int16]}]
      - variants: *each-layout
      - border: *borders
    mode: *modes

  # Every dtype in every layout, under the default border, with one block and an odd number.
  - name: blocks
    matrix: {fill: [affine, pole]}
    pairwise:
      - variants: *common
      - variants:
          - {layout: [NCHW, NHWC], input: {shape: {c: [1, 4, 5]}}}
          - {layout: [NCHW4, NHWCD4], input: {shape: {n: 2, c: [4, 20]}}}

  - name: border-values
    border_value: [0, 77, 100.7]
    matrix: {fill: [affine, pole, zeros]}
    pairwise:
      - variants: *common
      - variants:
          - {layout: [NCHW, NHWC], input: {shape: {n: 2, c: 3}}}
          - {layout: NCHW4, input: {shape: {c: 8}}}

  - name: odd-border-values
    matrix: {fill: affine}
    variants:
      - {dtype: [float32, int8, uint8], border_value: [-45.6, 300], variants: *everyday}
      - {dtype: [qint8, float16, int16], border_value: -45, layout: [NCHW, NHWC, NCHW4], input: {shape: {c: 4}}}
      - {dtype: [uint8, quint8], border_value: 200, layout: [NCHW, NHWC, NCHW4], input: {shape: {c: 4}}}
      - {dtype: [float32, uint8], border_value: 77, mode: [nearest, cubic], variants: *everyday}
      - {dtype: [float32, uint8], border_value: 77, layout: NHWC, input: {shape: {c: [1, 2, 4, 5, 9]}}}

  - name: short-axes
    border: *borders
    pairwise:
      - variants: *short-axes
      - variants: [{mode: linear, dtype: [float32, uint8], layout: [NCHW, NHWC]}, {mode: [nearest, cubic]}]
    matrix: {fill: wild}

  # Powers of two invite a mask in place of a remainder.
  - name: squares
    border: *borders
    dtype: [float32, uint8]
    layout: [NCHW, NHWC]
    matrix: {values: [7.3, 0.4, -41.2, 0.3, 6.1, -29.6, 0, 0, 1]}
    variants:
      - {input: {shape: {h: 8, w: 8}}, size: [16, 16]}
      - {input: {shape: {h: 4, w: 16}}, size: [12, 15]}

  # The denominator changes sign along a row or a column whose two ends both land outside.
  - name: horizons
    border: [constant, replicate]
    dtype: [float32, uint8]
    layout: [NCHW, NHWC]
    size: [17, 19]
    variants:
      - matrix: {values: [-3, 0, 39, 3, 0.1, -28, 1, 0, -9.3]}
      - matrix: {values: [0.1, 3, -25, 0, -3, 36, 0, 1, -8.3]}

  - name: channel-tails
    dtype: [float32, uint8]
    layout: NHWC
    size: [5, 6]
    matrix: {fill: affine}
    pairwise:
      - input: {shape: {c: [7, 11, 19, 35, 67]}}
      - variants: [{border_value: 77}, {border: [replicate, reflect_101]}, {matrix: {fill: pole}, border_value: 9}]

  - name: quantization
    layout: [NCHW, NHWC, NCHW4]
    input: {shape: {c: 4}}
    matrix: {fill: affine}
    quant: {scale: [0.00007, 900]}
    variants:
      - {dtype: quint8, quant: {zero_point: [0, 255]}}
      - {dtype: qint8, quant: {zero_point: [-128, 127]}}

  - name: long-axes
    dtype: [float32, uint8]
    border: [constant, reflect]
    pairwise:
      - variants: *long
      - variants: *everyday

  - name: longer-axes
    dtype: [float32, uint8, float16]
    layout: [NCHW, NHWC]
    variants:
      - {input: {shape: {h: 3, w: 4201}}, size: [2, 4507]}
      - {input: {shape: {h: 4201, w: 3}}, size: [4507, 2]}
      - {input: {shape: {h: 2, w: 70001}}, size: [2, 97]}
      - {input: {shape: {c: 3, h: 300, w: 331}}, size: [19, 23]}

  - name: large
    variants:
      - {dtype: uint8, layout: NHWC, input: {shape: {c: 3, h: 157, w: 151}}, size: [149, 163]}
      - {layout: NCHW, input: {shape: {h: 251, w: 271}}, size: [263, 257], threads: 3}
      - {layout: NHWC, input: {shape: {c: 4, h: 61, w: 53}}, size: [521, 509]}

  - name: many-planes
    dtype: [float32, uint8]
    input: {shape: {h: 3, w: 4}}
    size: [3, 3]
    variants:
      - {layout: [NCHW, NHWC], input: {shape: {n: [5, 261], c: [1, 3]}}}
      - {layout: [NCHW, NHWC, NCHW4, NHWCD4], input: {shape: {n: 2, c: [68, 1036]}}}
      - {layout: NHWC, input: {shape: {c: [2, 5, 6, 7, 11, 16, 17, 31, 35]}}}

  - name: width-tails
    dtype: [float32, uint8]
    size: [[2, 8], [2, 15], [2, 16], [2, 33]]
    variants: *everyday

  - name: strides
    pairwise:
      - variants: &strided
          - input:
              strides:
                [padded_rows, padded_channels, padded_batch, skipped_columns, sparse, transposed,
                 flipped_rows, flipped_columns, flipped_channels, flipped_batch, flipped,
                 broadcast_rows, broadcast_columns, broadcast_channels, broadcast_batch]
          - output:
              strides:
                [padded_rows, padded_channels, padded_batch, skipped_columns, sparse, transposed,
                 flipped_rows, flipped_columns, flipped_channels, flipped_batch, flipped]
          - matrix:
              strides: [padded_rows, padded_batch, skipped_columns, transposed, flipped, flipped_batch, broadcast_batch]
      - variants: *each-layout
      - variants: *common
      - border: *borders
      - matrix: {fill: [perspective, affine, pole, identity]}

  # Every pattern on the images that narrow kernels are written for, under the default border.
  - name: everyday-strides
    dtype: [float32, uint8]
    input: {shape: {n: 2}}
    size: [5, 6]
    matrix: {fill: affine}
    pairwise:
      - variants: *strided
      - variants: *everyday

  # Terms that look negligible, but move a far pixel well past its limit.
  - name: nearly-affine
    dtype: [float32, uint8]
    layout: [NCHW, NHWC]
    variants:
      - input: {shape: {h: 3, w: 2500}}
        size: [2, 2500]
        variants:
          - matrix: {values: [1, 0, 0, 0, 1, 0, 9e-8, 0, 1]}
          - matrix: {values: [1.00009, 0, 0, 0, 1, 0, 0, 0, 1]}
      - input: {shape: {h: 2500, w: 3}}
        size: [2500, 2]
        matrix: {values: [1, 0, 0, 0, 1, 0, 0, 9e-8, 1]}

  - name: padded-rows
    dtype: [float32, uint8]
    matrix: {fill: [perspective, identity]}
    pairwise:
      - variants: *everyday
      - variants: [{input: {strides: padded_rows}}, {output: {strides: padded_rows}}]

  - name: matrix-types
    mode: *modes
    dtype: [float32, uint8, float16]
    input: {shape: {n: 2}}
    matrix: {dtype: [float64, float16]}

  - name: conventions
    matrix: {fill: affine}
    variants:
      - {mode: cubic, cubic_a: [-0.5, -1], dtype: [float32, uint8]}
      - {rounding: [half_up, half_even, half_away, truncate], dtype: [uint8, int8]}
      - {mode: *modes, dtype: [float32, float16, uint8, int8], input: {fill: [extremes, constant]}, border: [constant, replicate]}

  - name: mixtures
    pairwise:
      - variants: [{variants: *generated}, {variants: *special}, {variants: *outside}]
      - variants: [{variants: *everyday}, {variants: *each-layout}]
      - variants: *common
      - border: *borders
      - border_value: [0, 31]
      - threads: [1, 2, 3, 7, 16]
      - size: [[10, 13], [7, 9], [2, 17], [37, 5]]
      - input: {strides: [dense, padded_rows, flipped]}
      - output: {strides: [dense, padded_rows, flipped]}

  - name: threads
    threads: [2, 3, 7]
    dtype: [float32, uint8]
    size: [[1, 9], [5, 4], [37, 5]]
    variants: [{layout: [NCHW, NHWC], input: {shape: {n: [1, 5], c: 3}}}]

  # Neighbours differ in one field, so a cache whose key lacks that field serves a stale map.
  - name: neighbours
    dtype: [float32, uint8]
    layout: [NCHW, NHWC]
    variants:
      - matrix: {values: [1.2, 0.2, -2.3, -0.1, 0.9, -0.4, 0.01, 0.02, 1]}
        input: {shape: {c: 3, h: [5, 6], w: [7, 8]}}
        output: {shape: {h: [9, 4], w: [10, 6]}}
      - matrix: {values: [1.2, 0.2, -2.3, -0.1, 0.9, -0.4, 0.01, 0.02, 1]}
        border: [wrap, replicate, constant]
        border_value: [0, 50]
      - seed: [0, 1, 2]

  - name: neighbouring-quantization
    matrix: {fill: affine}
    input: {shape: {c: 4}}
    dtype: [quint8, qint8]
    layout: [NCHW, NHWC, NCHW4]
    quant: {scale: [0.5, 0.03], zero_point: [0, 77]}

  # Under the default border, which is all that a narrow kernel may see.
  - name: everyday-matrices
    dtype: [float32, uint8]
    pairwise:
      - variants: *everyday
      - variants: *special

  # Whatever one kind of image a kernel is written for, it meets each likely shortcut, in a batch.
  - name: each-kernel
    input: {shape: {n: 2}}
    pairwise:
      - variants:
          - {mode: [nearest, cubic], dtype: [float32, uint8], variants: *everyday}
          - {dtype: [float32, uint8, float16, int8], variants: *each-image}
          - {dtype: quint8, quant: {scale: 0.37, zero_point: 201}, variants: *each-image}
          - {dtype: qint8, quant: {scale: 2.5, zero_point: -99}, variants: *each-image}
      - variants:
          # Tiles of 8 and of 16 have two opposite corners inside the image, and another outside.
          - input: {shape: {n: 1, h: 33, w: 33}}
            size: [33, 34]
            matrix: {values: [0.707, -0.707, 18.2, 0.707, 0.707, -6.7, 0, 0, 1]}
          - matrix: {values: [0, -1, 8, 1, 0, -1, 0, 0, 1]}
          - matrix: {values: [-2, 0, 14, 0, 0.5, 1, 0, 0, 1]}
          - {input: {shape: {h: 1, w: 1}}, matrix: {fill: affine}}
          - {input: {strides: padded_rows}, output: {strides: padded_rows}, threads: 3, refilled: true}
          - {matrix: {fill: wild}, border: [replicate, reflect_101]}

  # Each item of one batch invites another shortcut, and differs from the last in few entries.
  - name: shortcuts
    input: {shape: {n: 20, h: 7, w: 11}}
    size: [5, 7]
    matrix:
      values:
        # Crops: inside the image, and then over each edge.
        - [[1, 0, 2], [0, 1, 1], [0, 0, 1]]
        - [[1, 0, 2], [0, 1, 3], [0, 0, 1]]
        - [[1, 0, 2], [0, 1, -1], [0, 0, 1]]
        - [[1, 0, 5], [0, 1, 1], [0, 0, 1]]
        - [[1, 0, -1], [0, 1, 1], [0, 0, 1]]
        - [[1, 0, 1], [0, 1, 0.5], [0, 0, 1]]
        - [[1, 0, 1.5], [0, 1, 1], [0, 0, 1]]
        # Mirrors and turns.
        - [[-1, 0, 10], [0, 1, 0], [0, 0, 1]]
        - [[-1, 0, 8], [0, 1, 1], [0, 0, 1]]
        - [[1, 0, 1], [0, -1, 5], [0, 0, 1]]
        - [[-1, 0, 8], [0, -1, 5], [0, 0, 1]]
        - [[0, 1, 0], [1, 0, 0], [0, 0, 1]]
        - [[0, 1, 2], [-1, 0, 6], [0, 0, 1]]
        - [[0, -1, 7], [1, 0, 0], [0, 0, 1]]
        # Scalings.
        - [[2, 0, 0], [0, 2, 0], [0, 0, 1]]
        - [[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]
        - [[1, 0, 0], [0, 1, 0], [0, 0, 2]]
        # Maps without an inverse, which need none.
        - [[1, 0, 0], [0, 0, 3], [0, 0, 1]]
        - [[0, 0, 4.3], [0, 1, 0], [0, 0, 1]]
        - [[0, 0, 4.3], [0, 0, 2.6], [0, 0, 1]]
    variants:
      - {dtype: [float32, uint8, float16, int8, quint8, qint8], variants: *each-image}
      - {mode: [nearest, cubic], dtype: [float32, uint8], variants: *everyday}
      - {border: [replicate, reflect, reflect_101, wrap], dtype: [float32, uint8], variants: *everyday}

  # A long row under perspective, which leaves the image again and again. A float reciprocal of 41
  # falls short, so that a remainder made with it is wrong at each multiple.
  - name: each-border
    border: *borders
    dtype: [float32, uint8, float16, qint8]
    input: {shape: {h: 5, w: 41}}
    size: [2, 277]
    matrix: {values: [0.9, 0.1, -0.4, 0.02, 0.9, 0.3, 0.003, 0.002, 1]}
    refilled: true
    variants: *each-image

  - name: whole-vectors
    dtype: [float32, uint8, float16, int8, quint8, qint8]
    layout: NHWC
    input: {shape: {c: 64, h: 3, w: 4}}
    size: [5, 7]

  # A map that is kept must be keyed on each entry of the matrix.
  - name: neighbouring-matrices
    pairwise:
      - {dtype: [float32, uint8], layout: [NCHW, NHWC]}
    variants:
      - matrix: {values: [0.7, 0.1, 0.2, -0.1, 0.6, 0.9, 0.01, 0.02, 1]}
      - matrix: {values: [0.7, 0.1, 0.2, -0.1, 0.6, 0.9, 0.01, 0.02, 1.3]}
      - matrix: {values: [0.7, 0.1, 0.2, -0.1, 0.6, 0.9, -0.02, 0.03, 1.3]}
      - matrix: {values: [0.7, 0.1, 0.6, -0.1, 0.6, 0.4, -0.02, 0.03, 1.3]}

  # Threads may split channels or items instead of rows, and these counts leave a remainder.
  - name: threaded-planes
    dtype: [float32, uint8]
    threads: [2, 3]
    layout: [NCHW, NHWC]
    input: {shape: {h: 3, w: 4}}
    size: [4, 3]
    variants:
      - input: {shape: {c: 97}}
      - input: {shape: {n: 49}}
