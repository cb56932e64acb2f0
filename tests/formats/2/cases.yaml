cases:
  - name: many
    mode: nearest
    dtype: [uint8, int8, float32]
    input: {shape: {h: [2, 3], w: [2, 3, 4, 5, 6]}, low: 10, high: 100}
    scale: 2
  - {name: one alone, mode: nearest, dtype: float16, input: {values: [[1, 2]]}, scale: 2}
