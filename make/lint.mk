# The formatter and the linters. FILES picks files or folders; clang-tidy skips a file that has passed as it stands.

.PHONY: lint lint-format lint-shell lint-python lint-tidy format

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
RUFF ?= $(or $(wildcard .deps/ruff/bin/ruff),ruff)

ifneq ($(filter lint% format,$(MAKECMDGOALS)),)
FILES ?= $(wildcard .ci analysis benchmarks common docs examples exercises/exercise.h exercises/checks exercises/originals \
                   exercises/solutions python scripts tests tracer)
LINT_FILES := $(sort $(shell find $(FILES) -type f -not -path 'tests/data/*'))
ifneq ($(.SHELLSTATUS),0)
$(error FILES takes files and folders, from the repository's root)
endif
endif
FORMAT_FILES := $(filter %.c %.h %.cu %.cuh,$(LINT_FILES))
SHELL_FILES := $(filter %.sh %.sbatch .ci/run,$(LINT_FILES))
PYTHON_FILES := $(filter %.py,$(LINT_FILES))
TYPED_FILES := $(filter python/% scripts/%,$(PYTHON_FILES))
TIDY_FILES := $(filter %.c %.cu,$(LINT_FILES))

lint: lint-format lint-shell lint-python lint-tidy

format:
	$(if $(FORMAT_FILES),@$(CLANG_FORMAT) -i $(FORMAT_FILES))
	$(if $(PYTHON_FILES),@$(RUFF) format --quiet --force-exclude $(PYTHON_FILES))

lint-format:
	$(if $(FORMAT_FILES),@$(CLANG_FORMAT) --dry-run --Werror $(FORMAT_FILES))

lint-shell:
	$(if $(SHELL_FILES),@shellcheck $(SHELL_FILES))

# Their settings are in pyproject.toml.
lint-python:
	$(if $(PYTHON_FILES),@$(RUFF) check --quiet $(PYTHON_FILES))
	$(if $(PYTHON_FILES),@$(RUFF) format --quiet --force-exclude --diff $(PYTHON_FILES))
	$(if $(TYPED_FILES),@mypy --no-error-summary $(TYPED_FILES))

lint-tidy: $(TIDY_FILES:%=$(BUILD)/objects/lint/%.passed)

# The analyzer's default of 225,000 states a function takes several times as long.
TIDY_FLAGS = -Xclang -analyzer-config -Xclang max-nodes=25000 -fno-caret-diagnostics $(INCLUDES) $(CUDA_CPPFLAGS)
$(BUILD)/objects/lint/tests/%: private WARNINGS := $(TEST_WARNINGS)

# Kernels are written as C, take their arguments by value, and index with 32 bits because 64 cost several instructions.
# Leaving out its name is how C++ says that a parameter is unused.
KERNEL_CHECKS := --checks=-readability-implicit-bool-conversion,-bugprone-narrowing-conversions,$\
                 -bugprone-implicit-widening-of-multiplication-result,-performance-unnecessary-value-param,$\
                 -readability-named-parameter
CLANG_CUDA_FLAGS = -x cuda -std=c++17 -Wall -Wextra --cuda-host-only -nocudalib --cuda-path=$(CUDA_HOME) \
                   -Wno-unknown-cuda-version -Wno-missing-field-initializers -Xclang -fcuda-allow-variadic-functions \
                   -D__CLANG_CUDA_TEXTURE_INTRINSICS_H__ -isystem make/clang-cuda $(CUDA_INCLUDES:%=-isystem %/cccl)

# Page faults are a fifth of clang-tidy's time, unless its heap grows in large steps and by huge pages.
TIDY_MALLOC := GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216

# $(call tidy,LANGUAGE,OPTIONS,COMPILER FLAGS)
define tidy
$(if $(NVCC),,$(error clang-tidy needs the headers of a CUDA toolkit))
@mkdir -p $(@D) && $(CC) -x $1 $(INCLUDES) $(CUDA_CPPFLAGS) -MM -MG -MP -MT $@ -MF $(@:.passed=.d) $<
$(call say,tidy,$<) $(TIDY_MALLOC) $(CLANG_TIDY) --quiet $2 $< -- $3 $(TIDY_FLAGS) $(CPPFLAGS)
@touch $@
endef

$(BUILD)/objects/lint/benchmarks/spectrum/decoder/main.c.passed: | $(BUILD)/settings/ffmpeg
$(BUILD)/objects/lint/%.c.passed: %.c .clang-tidy $(BUILD)/settings/c $(BUILD)/settings/toolkit | libraries
	$(call tidy,c,,$(C_DIALECT) $(WARNINGS))

$(BUILD)/objects/lint/%.cu.passed: %.cu .clang-tidy $(BUILD)/settings/c $(BUILD)/settings/toolkit | libraries
	$(call tidy,c++,$(KERNEL_CHECKS),$(CLANG_CUDA_FLAGS))
