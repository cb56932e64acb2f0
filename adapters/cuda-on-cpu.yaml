# The per-pixel code of the CUDA kernels, built for the CPU so that any machine can check it.
sources: [cuda/on_cpu.cpp]
