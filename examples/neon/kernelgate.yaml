# On Debian or Ubuntu: apt install gcc-aarch64-linux-gnu qemu-user
backends:
  neon:
    sources: [halve.c]
    cc: aarch64-linux-gnu-gcc
    runner: [qemu-aarch64, -L, /usr/aarch64-linux-gnu]
    supports:
      op: resize
      mode: [linear, area] # at exactly half, they are the same
      dtype: uint8
      layout: NCHW
      strides: rows
      height_ratio: 0.5
      width_ratio: 0.5
