version: 1
defaults: {op: resize}
cases:
  - name: doubled
    mode: nearest
    dtype: [float32, uint8]
    scale: 2
    pairwise:
      - input: {strides: [dense, flipped_rows]}
      - input: {shape: {h: 2, w: {from: 2, to: 3}}}
      - threads: [1, 2]
  - name: literal
    op: warp_perspective
    dtype: quint8
    quant: {scale: 1.4, zero_point: 127}
    border: reflect
    input: {shape: [1, 1, 3, 3], values: [131, 255, 180, 245, 8, 0, 10, 3, 178]}
    matrix: {values: [1.2, 1.2, 0.6, -1.05, -2.0, -0.7, 1.3, 1.5, 3.0]}
    output: {shape: [1, 1, 2, 2], values: [156, 183, 181, 195]}
    tolerance: {epsilon: 0}
    bench: {warmup: 1, iterations: 5, p99_us: {native: 1000}, max_ratio: {mine: 2}}
  - {name: micro, op: ibilinear, dtype: int8, pixels: 3, channels: 5, input_offset: 7, output_stride: 9}
