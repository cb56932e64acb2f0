# The baseline here has format 2. Every later release must open it unchanged.
cases: [cases.yaml]
baseline: baseline.txt
portable_baseline: true
backends:
  mine:
    use: kernel.py
    known: [{when: {dtype: int8}, max_error: 1, reason: one step too dark}]
