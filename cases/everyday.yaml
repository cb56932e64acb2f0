# One image at a time, in the shapes that people run. For `kernelgate bench builtin:everyday`.
version: 1
defaults: {tags: [bench], layout: NHWC, dtype: uint8}

x-antialias: &antialias {mode: linear, antialias: true, exclude_outside: true}

cases:
  - name: thumbnail
    input: {shape: [[1, 480, 640, 3], [1, 1080, 1920, 3]]}
    size: [224, 224]
    variants: [{mode: [nearest, linear, cubic, area]}, *antialias]

  - name: from-4k
    input: {shape: [1, 2160, 3840, 3]}
    variants:
      - {mode: linear, size: [224, 224]}
      - {mode: [cubic, area], size: [360, 640]}
      - {<<: *antialias, size: [360, 640], threads: [1, 2]}

  - name: detector
    size: [640, 640]
    variants:
      - {input: {shape: [1, 720, 1280, 1]}, mode: [nearest, linear, cubic]}
      - {input: {shape: [1, 1080, 1920, 3]}, threads: [1, 2]}
      - {input: {shape: [1, 1080, 1920, 4]}, mode: [linear, area]}

  # Both layouts, so that each library is timed in its better one.
  - name: network-input
    dtype: float32
    layout: [NCHW, NHWC]
    input: {shape: {c: 3, h: 480, w: 640}}
    size: [224, 224]
    variants: [{mode: [nearest, linear, cubic, area]}, *antialias]

  - name: doubled
    input: {shape: {c: 3, h: 480, w: 640}}
    size: [960, 1280]
    variants:
      - {mode: [nearest, linear]}
      - {mode: cubic, threads: [1, 2]}
      - {mode: [nearest, linear], dtype: float32, layout: NCHW}

  - name: feature-map
    dtype: float32
    input: {shape: {c: 256, h: 40, w: 40}}
    size: [80, 80]
    variants:
      - {mode: [nearest, linear], layout: [NCHW, NHWC]}
      - {layout: NCHW, input: {shape: {c: 21, h: 65, w: 65}}, size: [513, 513], threads: [1, 2]}

  - name: video-frame
    input: {shape: [1, 720, 1280, 3]}
    size: [720, 1280]
    variants:
      - {op: warp_affine, matrix: {values: [0.9, 0.15, 20, -0.15, 0.9, 110]}, threads: [1, 2]}
      - {op: warp_perspective, matrix: {values: [0.9, 0.1, 20, -0.05, 0.95, 40, 2e-5, 5e-5, 1]}}
      - {op: remap, map: {fill: smooth}}

  - name: flow-warp
    op: grid_sample
    dtype: float32
    layout: NCHW
    input: {shape: [1, 3, 480, 640]}
    grid: {fill: smooth}
    size: [480, 640]

  - name: box-head
    op: roi_align
    dtype: float32
    layout: NCHW
    input: {shape: [1, 256, 50, 68]}
    rois: {shape: [100, 5], fill: inside}
    sampling_ratio: 2
    size: [7, 7]
