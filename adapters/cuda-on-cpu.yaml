# The per-pixel code of the CUDA kernels, built for the CPU so that any machine can check it.
sources: [cuda/on_cpu.cpp]
supports:
  - &images
    coordinates: any
    nearest_rounding: any
    cubic_a: any
    scale: any
    border: any
    pooling: any
    sampling_ratio: any
    spatial_scale: any
  - {<<: *images, op: [resize, resize_backward], layout: [NCW, NWC]}
  - {<<: *images, op: grid_sample, layout: [NCDHW, NDHWC]}
