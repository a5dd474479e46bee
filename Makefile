PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# A sourced ROS would put its own rclpy ahead of the one in .venv, which has only Fast DDS.
unexport PYTHONPATH AMENT_PREFIX_PATH RMW_IMPLEMENTATION ROS_DISTRO

.PHONY: demo test lint picture
.NOTPARALLEL:

demo: $(INSTALLED)
	$(BIN)/temporal-smoothing demo

test: lint
	$(BIN)/pytest
	@# Kernels check no bounds unless told to.
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest test/test_*.py $(addprefix test/,adaptive kernels motion paper scores)

picture: $(INSTALLED)
	$(BIN)/python docs/before_after.py docs/before_after.jpg

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): setup.cfg
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[all,dev]'
	touch $@
