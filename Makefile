PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
FLOORS := $(VENV)/floors
RUNTIMES := $(VENV)/runtimes
# An interpreter that has torchvision, for where pip's torchvision does not match its torch.
TORCHVISION_PYTHON ?=
# For the run of `make runtimes`, such as -j 1.
RUN_FLAGS ?=

.PHONY: report test lint docs baseline floors runtimes gpu-test

report: $(VENV)/.backends
	$(BIN)/kernelgate run

test: $(VENV)/.dev $(VENV)/opencv4/.installed
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.mypy $(BIN)/lint-imports --no-cache --no-logo

# A broken link is a warning, and a warning fails the build.
docs: $(VENV)/.dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

# Records this project's own baseline and conformance summary.
baseline: $(VENV)/.backends
	$(BIN)/kernelgate run --config reports/kernelgate.yaml --update-baseline --shrink-seconds 0
	$(BIN)/kernelgate run --config reports/kernelgate.yaml
	cp reports/latest/summary.md reports/conformance.md

# Checks the oldest versions that pyproject.toml allows. Some have wheels only for Python 3.11.
# TVM compiles each case, so it gets a sample.
floors: $(FLOORS)/.installed
	$(FLOORS)/bin/kernelgate run builtin:core --out reports/latest/floors \
		-b opencv -b torch -b onnxruntime -b pillow -b native
	$(FLOORS)/bin/kernelgate run builtin:core --out reports/latest/floors-tvm -b tvm --shard 1/100
	$(FLOORS)/bin/pytest tests/test_input_files.py tests/test_case_files.py tests/test_many_machines.py

# Checks OpenVINO, SciPy, Kornia, torchvision and LiteRT, and records their summary.
runtimes: $(RUNTIMES)/.installed $(if $(TORCHVISION_PYTHON),,$(RUNTIMES)/.torchvision)
	python=$$(command -v '$(or $(TORCHVISION_PYTHON),$(RUNTIMES)/bin/python)') && \
		printf '#!/bin/sh\nexec "%s" "$$@"\n' "$$(realpath -s "$$python")" >$(RUNTIMES)/bin/torchvision-python
	chmod +x $(RUNTIMES)/bin/torchvision-python
	$(RUNTIMES)/bin/kernelgate run --config reports/runtimes.yaml --out reports/latest/runtimes $(RUN_FLAGS)
	$(RUNTIMES)/bin/pytest tests/test_runtimes.py
	cp reports/latest/runtimes/summary.md reports/runtimes.md

# Needs a GPU, nvcc, and CUDA builds of torch and ONNX Runtime in the virtual environment.
gpu-test: $(VENV)/.dev
	$(BIN)/pytest tests/test_gpu.py
	$(BIN)/kernelgate run --config reports/gpu.yaml -b cuda -b torch-cuda -b onnxruntime-cuda -b triton
	$(BIN)/kernelgate run --config reports/gpu.yaml builtin:tvm -b tvm-cuda --out reports/latest/tvm

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "kernelgate needs Python 3.11 or later; try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.backends: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e '.[all]'
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@ $(VENV)/.backends

# Each "name[extra]>=version" of pyproject.toml, except the build's, becomes name==version.
$(FLOORS)/.installed: pyproject.toml | $(BIN)/python
	$(PYTHON) -m venv --clear $(@D)
	grep -v '^requires ' $< | grep -oE '"[^" ]+>=[0-9.]+"' | sed -E 's/"|\[.*\]//g; s/>=/==/' >$(@D)/floors.txt
	$(@D)/bin/pip install --quiet -c $(@D)/floors.txt -e '.[all,tvm,dask]' pytest jsonschema
	@touch $@

$(RUNTIMES)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -c constraints.txt -e '.[openvino,scipy,kornia,litert]' pytest
	@touch $@

$(RUNTIMES)/.torchvision: $(RUNTIMES)/.installed
	$(@D)/bin/pip install --quiet -c constraints.txt -e '.[torchvision]'
	@touch $@

# A second interpreter, with OpenCV 4 and without kernelgate.
$(VENV)/opencv4/.installed: | $(BIN)/python
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet 'opencv-python-headless==4.14.*'
	@touch $@
