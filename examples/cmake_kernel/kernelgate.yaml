# cmake -B build && cmake --build build && ctest --test-dir build
cases: [builtin:core]
baseline: baseline.txt
backends:
  thumbnail:
    use: build/libthumbnail_gate.so
    supports: {op: resize, mode: linear, dtype: uint8, layout: NHWC, channels: 1, strides: rows}
