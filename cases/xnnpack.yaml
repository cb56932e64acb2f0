# XNNPACK's tests of its indirect bilinear microkernels, for tiles of 1, 2, 4, 8 and 16.
# A tile counts channels in HWC and pixels in CHW. Offsets and strides are primes above the sizes.
version: 1
defaults:
  op: ibilinear
  tags: [xnnpack]
  seed: [0, 1, 2] # upstream runs each case three times

# The absolute terms are those that upstream added in 2025, since a relative limit fails near 0.
x-forms:
  hwc: &hwc
    - dtype: float32
      input: {low: 0, high: 1}
      tolerance: {rtol: 1e-4, atol: 1e-6}
    - &float16
      dtype: float16
      input: {low: 0.1, high: 1}
      weights: {low: 0.1, high: 1}
      tolerance: {rtol: 1e-2, atol: 1e-4}
    - dtype: [int8, uint8]
      weights: {low: 0, high: 2047}
      tolerance: {epsilon: 0}
  chw: &chw
    - dtype: float32
      input: {low: 0, high: 1}
      tolerance: {rtol: 1e-4, atol: 1e-6}
    - *float16

cases:
  - name: xnnpack-c1
    layout: HWC
    variants:
      - {pixels: 1, channels: {from: 1, to: 9}, variants: *hwc}
      - {pixels: 2, channels: {from: 1, to: 5}, variants: *hwc}
      - pixels: {from: 1, to: 4}
        channels: {from: 1, to: 5}
        variants: [{input_offset: 7, variants: *hwc}, {output_stride: 7, variants: *hwc}]

  - name: xnnpack-c2
    layout: HWC
    variants:
      - {pixels: 1, channels: [{from: 1, to: 3}, {from: 4, to: 18, step: 2}], variants: *hwc}
      - {pixels: 2, channels: {from: 1, to: 10}, variants: *hwc}
      - pixels: {from: 1, to: 4}
        channels: {from: 1, to: 10}
        variants: [{input_offset: 13, variants: *hwc}, {output_stride: 13, variants: *hwc}]

  - name: xnnpack-c4
    layout: HWC
    variants:
      - {pixels: 1, channels: [{from: 1, to: 7}, {from: 8, to: 36, step: 4}], variants: *hwc}
      - {pixels: 2, channels: {from: 1, to: 20, step: 3}, variants: *hwc}
      - pixels: {from: 1, to: 4}
        channels: {from: 1, to: 20, step: 3}
        variants: [{input_offset: 23, variants: *hwc}, {output_stride: 23, variants: *hwc}]

  - name: xnnpack-c8
    layout: HWC
    variants:
      - {pixels: 1, channels: [{from: 1, to: 15}, {from: 16, to: 72, step: 8}], variants: *hwc}
      - {pixels: 2, channels: {from: 1, to: 40, step: 7}, variants: *hwc}
      - pixels: {from: 1, to: 4}
        channels: {from: 1, to: 40, step: 7}
        variants: [{input_offset: 43, variants: *hwc}, {output_stride: 43, variants: *hwc}]

  - name: xnnpack-c16
    layout: HWC
    variants:
      - {pixels: 1, channels: [{from: 1, to: 31}, {from: 32, to: 144, step: 16}], variants: *hwc}
      - {pixels: 2, channels: {from: 1, to: 80, step: 15}, variants: *hwc}
      - pixels: {from: 1, to: 4}
        channels: {from: 1, to: 80, step: 15}
        variants: [{input_offset: 83, variants: *hwc}, {output_stride: 83, variants: *hwc}]

  - name: xnnpack-p1
    layout: CHW
    variants:
      - {pixels: {from: 1, to: 9}, channels: 1, variants: *chw}
      - {pixels: {from: 1, to: 5}, channels: [1, 2], variants: *chw}
      - pixels: {from: 1, to: 4}
        channels: {from: 1, to: 5}
        variants: [{input_offset: 7, variants: *chw}, {input_stride: 23, variants: *chw}]

  - name: xnnpack-p2
    layout: CHW
    variants:
      - {pixels: [{from: 1, to: 3}, {from: 4, to: 18, step: 2}], channels: 1, variants: *chw}
      - {pixels: {from: 1, to: 10}, channels: [1, 2], variants: *chw}
      - pixels: {from: 1, to: 9}
        channels: {from: 1, to: 5}
        variants: [{input_offset: 7, variants: *chw}, {input_stride: 43, variants: *chw}]

  - name: xnnpack-p4
    layout: CHW
    variants:
      - {pixels: [{from: 1, to: 7}, {from: 8, to: 36, step: 4}], channels: 1, variants: *chw}
      - {pixels: {from: 1, to: 20, step: 3}, channels: [1, 2], variants: *chw}
      - pixels: {from: 1, to: 19, step: 3}
        channels: {from: 1, to: 5}
        variants: [{input_offset: 7, variants: *chw}, {input_stride: 83, variants: *chw}]

  - name: xnnpack-p8
    layout: CHW
    variants:
      - {pixels: [{from: 1, to: 15}, {from: 16, to: 72, step: 8}], channels: 1, variants: *chw}
      - {pixels: {from: 1, to: 40, step: 7}, channels: [1, 2], variants: *chw}
      - pixels: {from: 1, to: 39, step: 7}
        channels: {from: 1, to: 5}
        variants: [{input_offset: 7, variants: *chw}, {input_stride: 163, variants: *chw}]

  - name: xnnpack-p16
    layout: CHW
    variants:
      - {pixels: [{from: 1, to: 31}, {from: 32, to: 144, step: 16}], channels: 1, variants: *chw}
      - {pixels: {from: 1, to: 80, step: 15}, channels: [1, 2], variants: *chw}
      - pixels: {from: 1, to: 79, step: 15}
        channels: {from: 1, to: 5}
        variants: [{input_offset: 7, variants: *chw}, {input_stride: 331, variants: *chw}]

  # What upstream never tries: an offset together with a stride, taps that alias, weights at both
  # ends of their range, and negative floats. These take the derived limits.
  - name: xnnpack-blind-spots
    seed: 0
    input_offset: 83
    taps: [shuffled, aliased]
    weights: {fill: [uniform, extremes]}
    variants:
      - layout: HWC
        dtype: [float32, float16, int8, uint8]
        pixels: 5
        channels: [1, 3, 7, 16, 31, 49]
        output_stride: 83
      - layout: CHW
        dtype: [float32, float16]
        pixels: [1, 3, 7, 16, 31, 49]
        channels: 3
        input_stride: 331
