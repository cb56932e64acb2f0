# The indirect bilinear microkernel. builtin:xnnpack goes through each tile size in more detail.
version: 1
defaults: {op: ibilinear}

cases:
  - name: channels
    layout: HWC
    dtype: [float32, float16, int8, uint8]
    pairwise:
      - channels: [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 70, 300]
      - variants:
          - {pixels: [1, 3]}
          - {pixels: 4, input_offset: 83, output_stride: 331, weights: {fill: extremes}}

  - name: pixels
    layout: CHW
    dtype: [float32, float16]
    pairwise:
      - pixels: [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 70, 300]
      - variants:
          - {channels: [1, 3]}
          - {channels: 4, input_offset: 7, input_stride: 1201, weights: {fill: extremes}}

  - name: data
    pixels: 41
    channels: 19
    taps: [shuffled, aliased]
    input: {fill: [uniform, extremes]}
    variants:
      - {layout: HWC, dtype: [float32, float16, int8, uint8]}
      - {layout: CHW, dtype: [float32, float16]}

  # Weights of one half give exact ties, which must round up for negative values too.
  - name: ties
    dtype: [int8, uint8]
    pixels: 9
    channels: 19
    weights: {low: 1024, high: 1024}
