# These files were stored by the first release. Every later one must open them unchanged.
version: 1
cases: [cases.yaml]
baseline: baseline.txt
backends:
  mine:
    use: kernel.py
    options: {shift: 1}
    supports: {op: resize, mode: nearest, strides: any, scale: true}
    precision: [{when: {dtype: uint8}, extra_roundings: 1}]
    known:
      - when: {dtype: uint8}
        max_error: 1
        reason: one step too bright
  native: {}
