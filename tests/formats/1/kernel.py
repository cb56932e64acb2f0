import numpy as np

OPTIONS = {}


def setup(options):
    OPTIONS.update(options)


def resize(src, dst, params):
    doubled = src.repeat(2, axis=2).repeat(2, axis=3)
    dst[...] = np.minimum(doubled, 254) + OPTIONS["shift"] if params.dtype == "uint8" else doubled
