# On a GPU, write `device: cuda` in place of `env`.
backends:
  triton:
    use: upsample.py:upsample
    like: aten.upsample_bilinear2d
    env: {TRITON_INTERPRET: "1"}
