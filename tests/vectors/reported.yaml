# Small inputs that broke real libraries, reduced from public bug reports or found beside them.
# Each output is the right one. docs/reference/backends.md gives the library versions.
defaults: {op: resize}
cases:
# torch: a scale is dropped when the output happens to be twice the input
- name: scale-near-two
  mode: nearest
  scale: [2.05, 3.15]
  input:
    shape: [1, 1, 4, 2]
    values: [0, 1, 2, 3, 4, 5, 6, 7]
  output:
    shape: [1, 1, 8, 6]
    values: [0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 2, 2, 2, 2, 3, 3, 4, 4, 4,
      4, 5, 5, 4, 4, 4, 4, 5, 5, 6, 6, 6, 6, 7, 7]
# onnxruntime: integer results are truncated
- name: integer-rounding
  dtype: uint8
  coordinates: align_corners
  input:
    shape: [1, 1, 1, 2]
    values: [1, 2]
  output:
    shape: [1, 1, 1, 6]
    values: [1, 1, 1, 2, 2, 2]
# opencv: positions snap to 1/32 pixel for some dtypes
- name: subpixel-shift
  op: warp_perspective
  dtype: float64
  border: replicate
  input:
    shape: [1, 1, 2, 2]
    values: [0, 250, 0, 250]
  matrix:
    values: [1, 0, 0.0078125, 0, 1, 0, 0, 0, 1]
  output:
    shape: [1, 1, 2, 2]
    values: [1.953125, 250, 1.953125, 250]
# torch: antialiasing to width 1 repeats the first row
- name: antialias-width-one
  antialias: true
  exclude_outside: true
  input:
    shape: [1, 1, 8, 4]
    values: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27,
      28, 29, 30, 31]
  output:
    shape: [1, 1, 4, 1]
    values: [4.3571429, 11.5, 19.5, 26.6428571]
# opencv: cubic stops wrapping far outside the image
- name: cubic-wrap-far-out
  op: warp_perspective
  mode: cubic
  border: wrap
  input:
    shape: [1, 1, 1, 2]
    values: [10, 20]
  matrix:
    values: [1, 0, -17, 0, 1, 0, 0, 0, 1]
  output:
    shape: [1, 1, 1, 2]
    values: [20, 10]
# all pass: a kernel that steps by in/out ends on 6
- name: scale-is-not-size
  scale: [1, 1.5]
  input:
    shape: [1, 1, 1, 7]
    values: [0, 1, 2, 3, 4, 5, 6]
  output:
    shape: [1, 1, 1, 10]
    values: [0, 0.5, 1.1666667, 1.8333333, 2.5, 3.1666667, 3.8333333, 4.5, 5.1666667, 5.8333333]
# all pass: whole ratios hide a missing half-pixel offset
- name: centred-nearest
  mode: nearest
  coordinates: half_pixel
  input:
    shape: [1, 1, 1, 5]
    values: [0, 1, 2, 3, 4]
  output:
    shape: [1, 1, 1, 7]
    values: [0, 1, 1, 2, 3, 3, 4]
