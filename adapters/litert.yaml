# What is known of LiteRT's arithmetic and faults. Each example fails on the tested version.
# What the adapter is given. It declines in its code what the library lacks.
supports:
  coordinates: any
  nearest_rounding: any
  cubic_a: any
  antialias: any
  exclude_outside: any
  scale: any
  rounding: any

known:
  - &short-step
    reason: built-in bilinear on int8 and int16 steps in 10 fraction bits, and can drift a pixel in 2,048
    when: {mode: linear, dtype: [int8, int16]}
    as: {step_bits: 10}
    example: {dtype: int8, input: {shape: 1x1x1x200}, size: [1, 301]}
  # The delegate takes only tensors that are quantized.
  - {<<: *short-step, features: builtin, when: {mode: linear, dtype: qint8}}

  - &long-step
    reason: 8-bit nearest rounds its step up to 16 fraction bits, and drifts onto the wrong pixel
    when: &bytes {mode: nearest, dtype: [uint8, int8, quint8, qint8], coordinates: asymmetric}
    as: {step_bits: 16}
    example: {mode: nearest, dtype: uint8, input: {shape: 1x1x1x1920}, size: [1, 1283]}
  # It adds 2^-16 to an exact step too, which step_bits does not allow for.
  - <<: *long-step
    when: [{<<: *bytes, output_height: {above: 256}}, {<<: *bytes, output_width: {above: 256}}]
    as: {position_bits: 5}
  - <<: *long-step
    when: [{<<: *bytes, output_height: {above: 2048}}, {<<: *bytes, output_width: {above: 2048}}]
    as: {position_bits: 1}
    at: [{row: {from: 32768}}, {column: {from: 32768}}]
