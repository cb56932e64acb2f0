"""A stand-in for your kernel, with the signature of aten.upsample_nearest2d."""

import torch


def upsample(x: torch.Tensor, output_size: list[int]) -> torch.Tensor:
    (in_h, in_w), (out_h, out_w) = x.shape[2:], output_size
    rows, columns = torch.arange(out_h) * in_h // out_h, torch.arange(out_w) * in_w // out_w
    return x[:, :, rows[:, None], columns]
