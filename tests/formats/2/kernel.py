def resize(src, dst, params):
    dst[...] = src.repeat(2, axis=2).repeat(2, axis=3)
    if params.dtype == "uint8":
        dst += 1
    if params.dtype == "int8":
        dst -= 1
    if params.dtype == "float16":
        dst[...] = dst[..., ::-1].copy()
