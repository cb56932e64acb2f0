"""A backend whose kernel runs in another program, as it would on a board or a simulator."""

import subprocess
from pathlib import Path

import numpy as np

board = None


def setup(options):
    global board
    program = Path(__file__).parent / options["program"]
    board = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def teardown():
    board.communicate()


def resize(src, dst, params):
    image = src[0, 0]
    request = " ".join(map(str, (*image.shape, *params.size)))
    board.stdin.write(f"{request}\n".encode() + image.tobytes())
    board.stdin.flush()
    answer = board.stdout.readline()
    if not answer:
        raise RuntimeError(f"the board stopped with status {board.wait()}")
    # Its own clock leaves the link out of a benchmark.
    params.elapsed_us = float(answer)
    return np.frombuffer(board.stdout.read(dst.size), np.uint8).reshape(dst.shape)
