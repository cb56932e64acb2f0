# Your own cases: the sizes that you ship, and each input that once broke.
# `kernelgate schema` prints a JSON Schema for your editor.
version: 1
defaults: {op: resize, mode: linear, dtype: uint8, layout: NHWC}

cases:
  - name: camera
    input:
      shape: {h: 480, w: 640, c: [1, 3]} # a list sweeps
      strides: [dense, padded_rows]
    size: [[224, 224], [240, 320]]

  - name: by-hand
    input: {values: [[0, 100]]}
    output: {values: [[0, 25, 75, 100]]}
