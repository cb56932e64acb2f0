# What `kernelgate bench` times by default: MegEngine's benchmarks, NKI's, and everyday pictures.
version: 1
defaults: {op: resize, tags: [bench]}

x-sizes: &sizes
  - {input: {shape: {h: 256, w: 256}}, size: [[256, 5120], [512, 512]]}
  - {input: {shape: {h: 256, w: 5120}}, size: [256, 256]}
  - {input: {shape: {h: 512, w: 512}}, size: [256, 256]}

cases:
  - name: bench-planes
    dtype: [float32, int8]
    input: {shape: {c: 100}}
    variants: *sizes

  - name: bench-nchw4
    layout: NCHW4
    dtype: qint8
    input: {shape: {c: 100}}
    variants: *sizes

  - name: bench-lanczos
    mode: lanczos4
    layout: NHWC
    input: {shape: [1, 128, 128, 3]}
    size: [256, 256]

  - name: bench-backward
    op: resize_backward
    input: {shape: {c: 100}}
    variants: *sizes

  # MegEngine draws its matrices from N(0, 1), which sends most pixels to the border. These land
  # in the image, as a real warp's do. Its 140x114 is probably meant as 140x144, but stays.
  - name: bench-warp
    op: warp_perspective
    border: replicate
    size: [224, 224]
    threads: [1, 2, 4]
    bench: {iterations: 50}
    variants:
      - input: {shape: {c: [10, 20, 30], h: 700, w: 490}}
      - input: {shape: {c: [10, 20, 30], h: 500, w: 334}}
      - input: {shape: {c: [10, 20], h: 140, w: 144}}
      - input: {shape: {c: 30, h: 140, w: 114}}

  # The budgets are for Neuron hardware, so they bind only a backend of that name.
  - name: bench-nki
    mode: nearest
    layout: NHWC
    input: {shape: [1, 30, 20, 1280], low: 0, high: 1}
    size: [59, 38]
    bench: {warmup: 5, iterations: 10}
    variants:
      - {dtype: float32, input: {shape: [10, 30, 20, 1280]}, bench: {p99_us: {neuron: 1722}}}
      - {dtype: [float16, bfloat16], bench: {p99_us: {neuron: 659}}}

  - name: bench-rgb
    layout: NHWC
    dtype: uint8
    variants:
      - {input: {shape: [1, 1080, 1920, 3]}, size: [[224, 224], [540, 960]]}
      - {input: {shape: [1, 2160, 3840, 3]}, size: [[224, 224], [1080, 1920]]}
