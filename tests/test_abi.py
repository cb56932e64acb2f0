"""What the harness reads from kernelgate.h is what the compiler reads, and what was released."""

import ctypes
import subprocess

from kernelgate.kernels.abi import CONSTANTS, INCLUDE_DIR, CParams, CTensor
from kernelgate.model import SAMPLE_DTYPES, Mode, Rounding
from kernelgate.model.layouts import IMAGE_LAYOUTS
from kernelgate.operators.sampling.axis import Coordinates, NearestRounding
from kernelgate.operators.sampling.borders import Border

RELEASED_CODES = [
    (SAMPLE_DTYPES, "float32 float64 float16 bfloat16 uint8 int8 uint16 int16 quint8 qint8"),
    (IMAGE_LAYOUTS, "NCHW NHWC NCHW4 NHWCD4"),
    (Mode, "nearest linear cubic area lanczos4 lanczos3"),
    (Coordinates, "half_pixel align_corners asymmetric pytorch_half_pixel half_pixel_symmetric"),
    (NearestRounding, "floor ceil round_prefer_floor round_prefer_ceil"),
    (Rounding, "nearest half_up half_even half_away truncate"),
    (Border, "constant replicate reflect reflect_101 wrap"),
]


def test_the_compiler_agrees_with_every_offset_and_constant():
    claims = [f"{name} == {value}" for name, value in CONSTANTS.items()]
    for name, struct in (("kg_tensor", CTensor), ("kg_params", CParams)):
        claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for member, _ in struct._fields_:
            claims.append(f"offsetof({name}, {member}) == {getattr(struct, member).offset}")
    source = '#include <stddef.h>\n#include "kernelgate.h"\n'
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    command = ["cc", "-fsyntax-only", f"-I{INCLUDE_DIR}", "-xc", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_released_words_keep_their_codes():
    for members, released in RELEASED_CODES:
        codes = {word: CONSTANTS[word.c_name] for word in members if word in released.split()}
        assert [codes[word] for word in released.split()] == list(range(len(released.split())))
