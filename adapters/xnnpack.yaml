# What holds for every symbol that starts with xnn_.
overread: 16 # XNN_EXTRA_BYTES
precision:
  # Half-precision kernels round each difference, product and sum to float16.
  - when: {dtype: float16}
    extra_roundings: 5
