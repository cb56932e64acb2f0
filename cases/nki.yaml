# The nearest-neighbour resize of the AWS Neuron Kernel Interface samples.
version: 1
defaults:
  op: resize
  tags: [nki]
  mode: nearest
  layout: NHWC
  input: {shape: [1, 30, 20, 1280], low: 0, high: 1}
  size: [59, 38]

cases:
  # The latency budgets are for Neuron hardware, so they bind only a backend of that name.
  - name: nki
    tolerance: {atol: 0.01, rtol: 1e-5}
    bench: {warmup: 5, iterations: 10}
    variants:
      - {dtype: float32, input: {shape: [10, 30, 20, 1280]}, bench: {p99_us: {neuron: 1722}}}
      - {dtype: [float16, bfloat16], bench: {p99_us: {neuron: 659}}}

  # Upstream's 0.01 allows for a reference made before the cast. Nearest is a copy, and here the
  # reference sees the stored data, so the derived limits ask for the exact value.
  - name: nki-exact
    dtype: [float32, float16, bfloat16]
