# What `make runtimes` checks.
cases: [builtin:core]
backends:
  openvino: {}
  scipy: {}
  kornia: {}
  # The Makefile writes this script.
  torchvision: {python: ../.venv/runtimes/bin/torchvision-python}
  litert: {}
  litert-builtin: {use: litert, options: {delegate: false}}
