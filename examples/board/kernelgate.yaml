# Build the stand-in for the board with `make board`, then `kernelgate run`.
backends:
  board:
    use: driver.py
    options: {program: board}
    jobs: 1 # there is one board
    guarded: false # the kernel sees only copies, so results say that guard pages did not apply
    supports: {op: resize, mode: nearest, dtype: uint8, layout: NCHW, batch: 1, channels: 1}
