# `make run` and `make test` do all their own set-up. They need Python 3.14, with venv
# and its headers, and a C++20 compiler.

PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
OUT ?= out
BIN := $(VENV)/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find cmake src ! -path '*/__pycache__*' ! -type d)
CPP := $(shell find src/cpp tests benchmarks examples -name '*.[ch]pp' -o -name '*.[ch]')
# The build tools stay in the environment, so that a rebuild compiles only what changed.
BUILD_TOOLS := import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")

INSTALL := PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pip install --quiet --no-compile --no-build-isolation --check-build-dependencies

# A process for each core, in which idle threads sleep instead of spinning.
PYTEST := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 8 --dist worksteal

.PHONY: run test sanitize fuzz portable lint stubs model bench accuracy speed batch training study

run: $(VENV)/installed
ifndef VIDEO
	$(BIN)/python -m facsfast.demo "$(OUT)/demo.mp4"
	$(BIN)/facsfast analyze "$(OUT)/demo.mp4" -o "$(OUT)"
	@cat "$(OUT)/demo.events.csv"
else
	$(BIN)/facsfast analyze "$$VIDEO" -o "$(OUT)"
endif

test: $(VENV)/installed
	$(PYTEST)

build/sanitized/installed: $(VENV)/installed
	$(INSTALL) --no-deps --upgrade --target build/sanitized/site . -C build-dir=build/sanitized/objects \
	  -C cmake.define.FACSFAST_SANITIZE=address,undefined -C install.strip=false
	touch $@

# Python itself is not instrumented, so the runtimes load first and its leaks are ignored.
sanitize: build/sanitized/installed
	PYTHONPATH=build/sanitized/site PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	  LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  $(PYTEST) --capture=sys -m "not whole_program"

# What reads a model is instrumented, and the rest comes from the installed library.
FUZZ_RUNS ?= 4000
FUZZED := tests/cpp/fuzz_model.cpp $(wildcard src/cpp/pipeline/*.cpp src/cpp/occlusion/*.cpp) \
  src/cpp/svm/banded_svm.cpp src/cpp/svm/svm.cpp src/cpp/warp/head.cpp src/cpp/warp/frontal_warp.cpp
FUZZER := clang++ -std=c++20 -fsanitize=address,undefined,fuzzer -fno-sanitize-recover=all

build/fuzz/%.o: %.cpp $(VENV)/installed
	@mkdir -p $(@D)
	$(FUZZER) -Isrc/cpp -Isrc/cpp/include -c $< -o $@

fuzz: $(FUZZED:%.cpp=build/fuzz/%.o)
	$(FUZZER) $^ -Lbuild/python -lfacsfast -Wl,-rpath,$(abspath build/python) -o build/fuzz/model
	$(BIN)/python tests/fuzz_seeds.py build/fuzz/corpus
	build/fuzz/model -seed=1 -runs=$(FUZZ_RUNS) -timeout=20 -verbosity=0 -artifact_prefix=build/fuzz/ build/fuzz/corpus

portable: $(VENV)/installed
	PATH="$(abspath $(BIN)):$$PATH" .ci/portable

lint: $(VENV)/installed $(VENV)/linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml --allowlist .ci/stubtest-allowlist facsfast._core
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(BIN)/python .ci/clang_tidy.py build/python

stubs: $(VENV)/installed $(VENV)/linters
	$(BIN)/pybind11-stubgen facsfast._core -o src
	$(BIN)/ruff check --fix --quiet src/facsfast/_core.pyi
	$(BIN)/ruff format --quiet src/facsfast/_core.pyi

model: $(VENV)/installed
	$(BIN)/python -m facsfast.training "$${FACSFAST_DATA:?see docs/development.md}" -o src/facsfast/models/shipped.facsfast

bench: $(VENV)/installed $(VENV)/peers
	$(BIN)/python -m pytest benchmarks --benchmark-quiet $(BENCH_FLAGS)

accuracy: $(VENV)/installed
	status=0; for name in model_card steadiness occlusion accuracy keyframes recovery feature_detectors; do \
	  $(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

batch: $(VENV)/installed
	status=0; for name in batch viewer; do $(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

training: $(VENV)/installed
	$(BIN)/python benchmarks/training.py

study: $(VENV)/installed
	$(BIN)/python benchmarks/study.py

speed: $(VENV)/installed .venv-mediapipe/installed
	status=0; for name in speed embedded; do \
	  $(BIN)/python benchmarks/$$name.py --peer-python .venv-mediapipe/bin/python || status=1; done; exit $$status

$(VENV)/tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -c '$(BUILD_TOOLS)' > $(VENV)/build-tools.txt
	$(BIN)/pip install --quiet --upgrade "pip>=25.1" cmake ninja -r $(VENV)/build-tools.txt
	touch $@

$(VENV)/installed: $(VENV)/tools $(SOURCES)
	$(INSTALL) ".[test]" \
	  -C build-dir=build/python -C cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON $(BUILD_FLAGS)
	touch $@

$(VENV)/linters: $(VENV)/tools
	$(BIN)/pip install --quiet --group lint
	touch $@

$(VENV)/peers: $(VENV)/installed
	$(BIN)/pip install --quiet --group bench
	touch $@

# It needs NumPy 1 and an older Python, so it cannot share an environment.
PEER_PYTHON ?= python3.12
.venv-mediapipe/installed:
	$(PEER_PYTHON) -m venv .venv-mediapipe
	.venv-mediapipe/bin/pip install --quiet mediapipe==0.10.21 av
	touch $@
