"""Bilinear upsampling in Triton, with the signature of aten.upsample_bilinear2d."""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def neighbours(index, start, step, length):
    position = tl.minimum(tl.maximum(start + index * step, 0.0), length - 1)
    first = position.to(tl.int64)
    return first, tl.minimum(first + 1, length - 1), position - first


@triton.jit
def blend(left, right, weight, mask):
    a, b = tl.load(left, mask).to(tl.float32), tl.load(right, mask).to(tl.float32)
    return a + (b - a) * weight


@triton.jit
def bilinear(src, dst, strides, shape, size, starts, steps, BLOCK: tl.constexpr):
    place = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    plane = place // (size[0] * size[1])
    mask = plane < shape[0] * shape[1]
    top, bottom, down = neighbours(place // size[1] % size[0], starts[0], steps[0], shape[2])
    left, right, across = neighbours(place % size[1], starts[1], steps[1], shape[3])
    image = src + plane // shape[1] * strides[0] + plane % shape[1] * strides[1]
    left, right = image + left * strides[3], image + right * strides[3]
    upper = blend(left + top * strides[2], right + top * strides[2], across, mask)
    lower = blend(left + bottom * strides[2], right + bottom * strides[2], across, mask)
    tl.store(dst + place, upper + (lower - upper) * down, mask)


def line(before, after, align_corners, scale):
    """Output i samples the position start + i * step."""
    if align_corners:
        return 0.0, (before - 1) / max(after - 1, 1) * (after > 1)
    step = 1 / scale if scale else before / after
    return step / 2 - 0.5, step


def upsample(x, output_size, align_corners, scales_h=None, scales_w=None):
    result = x.new_empty((*x.shape[:2], *output_size))
    lines = map(line, x.shape[2:], output_size, [align_corners] * 2, (scales_h, scales_w))
    starts, steps = zip(*lines, strict=True)
    blocks = (triton.cdiv(result.numel(), BLOCK),)
    bilinear[blocks](
        x, result, x.stride(), tuple(x.shape), tuple(output_size), starts, steps, BLOCK
    )
    return result
