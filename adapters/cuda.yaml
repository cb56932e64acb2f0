# The in-house CUDA kernels.
sources: [cuda/kernels.cu]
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
