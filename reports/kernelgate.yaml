# This project's own gate. `make baseline` records it again.
cases: [builtin:core]
baseline: baseline.txt
# Whether a library's known fault shows depends on the processor, so its rules judge those cases.
portable_baseline: true
backends: [opencv, torch, onnxruntime, native]
