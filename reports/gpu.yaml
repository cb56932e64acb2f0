# What `make gpu-test` checks.
cases: [builtin:core, builtin:megengine]
backends:
  cuda: {jobs: 1}
  torch-cuda: {use: torch, device: cuda, jobs: 1}
  onnxruntime-cuda: {use: onnxruntime, device: cuda, jobs: 1}
  triton: {use: ../examples/triton/upsample.py:upsample, like: aten.upsample_bilinear2d, device: cuda, jobs: 1}
  # It compiles each case, so the Makefile gives it only builtin:tvm.
  tvm-cuda: {use: tvm, device: cuda, jobs: 1}
