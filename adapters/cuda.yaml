# The in-house CUDA kernels.
sources: [cuda/kernels.cu]
