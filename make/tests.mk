# The test programs, and the targets that run them.

.PHONY: test test-programs sanitize-gpu lessons

SUPPORT_SOURCES := $(wildcard tests/support/*.c)
HOST_TEST_SOURCES := $(wildcard tests/host/test_*.c)
GPU_TEST_SOURCES := $(call sources,$(if $(NVCC),tests/gpu/test_*))
HELPER_SOURCES := $(call sources,tests/programs/*)

test_programs = $(addprefix $(BUILD)/,$(basename $1))
HOST_TESTS := $(call test_programs,$(HOST_TEST_SOURCES))
GPU_TESTS := $(call test_programs,$(GPU_TEST_SOURCES))
HELPERS := $(call test_programs,$(HELPER_SOURCES))

ANALYSIS_LIBRARY := $(BUILD)/objects/libanalysis.a
$(ANALYSIS_LIBRARY): $(call objects,$(filter-out analysis/main.c,$(ANALYSIS_SOURCES))) $(LINK_SETTINGS)
	$(archive)

# test_NAME and test_NAME_* also get the files of benchmarks/NAME.
tested_files = $(foreach name,$(BENCHMARKS),$(if $(filter test_$(name) test_$(name)_%,$2), \
                   $(filter-out %/main.c,$(call $1,$(call benchmark_files,$(name))))))
host_test_objects = $(call cpu_objects,tests/host/$1.c $(call tested_files,cpu_sources,$1))
tested_gpu_files = $(patsubst %.cu,$(if $(filter %_ptx,$1),ptx/)%.cu,$(call tested_files,sources,$1))
gpu_test_objects = $(call objects,$(call sources,tests/gpu/$1) $(call tested_gpu_files,$1))
helper_objects = $(call objects,$(call sources,tests/programs/$1))
TEST_SUPPORT := $(call cpu_objects,$(SUPPORT_SOURCES)) $(ANALYSIS_LIBRARY) $(BENCHMARK_HELPERS)

$(BUILD)/tests/host/test_spectrum_audio: | $(DECODER)
$(HOST_TESTS): $(BUILD)/tests/host/%: $$(call host_test_objects,$$*) $(TEST_SUPPORT) $(HOST_LIBRARY) $(LINK_SETTINGS)
	$(call link,-lcmocka -lsndfile $(ANALYSIS_LIBS))

$(GPU_TESTS): $(BUILD)/tests/gpu/%: $$(call gpu_test_objects,$$*) $(TEST_SUPPORT) $(LIBRARY) $(LINK_SETTINGS)
	$(call link,-lcmocka $(BENCHMARK_LIBS) $(ANALYSIS_LIBS))

$(HELPERS): $(BUILD)/tests/programs/%: $$(call helper_objects,$$*) $(BENCHMARK_HELPERS) $(LIBRARY) $(LINK_SETTINGS)
	$(call link,$(BENCHMARK_LIBS))

# The shared library on the fake runtime, for the Python package's tests. It exports the fake's functions too.
FAKE_SHARED_LIBRARY := $(if $(NVCC),$(BUILD)/tests/fake-gpu/lib/libgputime.so.1)
FAKE_ENTRIES := $(addprefix -u ,gt_stopwatch_result gt_stopwatch_open gt_script_main)
$(BUILD)/tests/fake-gpu/lib/libgputime.so.1: $(call objects,tests/fakes/runtime.c) $(LIBRARY) $(LINK_SETTINGS)
	@mkdir -p $(@D) && ln -sfnr .deps/lib $(@D)/gputime && ln -sfnr $(BUILD)/bin $(@D)/../bin
	$(call link,$(FAKE_ENTRIES) -shared $(CUDA_RUNTIME) $(BASE_LIBS))

test-programs: $(HOST_TESTS) $(GPU_TESTS) $(HELPERS) $(FAKE_SHARED_LIBRARY) $(EXERCISE_TESTS)

RUN_TESTS := GT_BUILD=$(BUILD) GT_CUDA_HOME=$(CUDA_HOME) tests/run.sh
TEST_GLOBS := $(foreach glob,$(TESTS),$(call quote,$(glob)))

# Only what the chosen tests need is built. A script may call any program.
CHOSEN_TESTS := $(if $(filter test,$(MAKECMDGOALS)),$(shell $(RUN_TESTS) --list $(TEST_GLOBS)))
test: $(call test_programs,$(filter-out %.sh,$(CHOSEN_TESTS))) \
      $(if $(filter tests/cli/% tests/gpu/% %/test_slurm.sh,$(CHOSEN_TESTS)),all $(HELPERS) $(FAKE_SHARED_LIBRARY)) \
      $(if $(filter %/test_exercises.sh,$(CHOSEN_TESTS)),$(EXERCISE_TESTS))
	@$(RUN_TESTS) $(TEST_GLOBS)

# Any error in a kernel fails, as does a test that fails under the tool.
COMPUTE_SANITIZER ?= $(or $(wildcard $(CUDA_HOME)/bin/compute-sanitizer),compute-sanitizer)
SANITIZER_TOOLS ?= memcheck racecheck
KERNEL_TESTS := $(filter %_kernels,$(GPU_TESTS))
sanitize-gpu: $(KERNEL_TESTS)
	$(if $(KERNEL_TESTS),,$(error there are no kernel tests without a CUDA toolkit))
	@command -v $(COMPUTE_SANITIZER) >/dev/null || \
	    { echo 'gputime: compute-sanitizer is not installed. Set COMPUTE_SANITIZER to its path.' >&2; exit 1; }
	@scripts/cuda.sh has-gpu || { echo 'gputime: make sanitize-gpu needs an NVIDIA GPU.' >&2; exit 1; }
	@status=0; for tool in $(SANITIZER_TOOLS); do echo "== $$tool"; \
	    GT_TEST_WRAPPER="$(COMPUTE_SANITIZER) --tool $$tool --error-exitcode 1" $(RUN_TESTS) 'gpu/test_*_kernels' || status=1; \
	 done; exit $$status

# A lesson is one file that needs nothing of ours, so it gets no include path. The eighth includes the SGEMM's rungs.
LESSON_INCLUDES :=
lessons: $(if $(NVCC),$(patsubst docs/%.cu,$(BUILD)/%,$(wildcard docs/lessons/*.cu)))
$(BUILD)/lessons/8-bounds: $(wildcard benchmarks/sgemm/*.cu)
$(BUILD)/lessons/8-bounds: private LESSON_INCLUDES := -Icommon -Ibenchmarks
$(BUILD)/lessons/%: docs/lessons/%.cu $(BUILD)/settings/cuda
	@mkdir -p $(@D)
	$(call say,nvcc,$<) $(NVCC) $(CUDA_HOST_FLAGS) -O3 $(CUDA_ARCH_FLAGS) -Wno-deprecated-gpu-targets \
	    -Xcompiler -Wall,-Wextra $(CUDA_ERRORS) $(LESSON_INCLUDES) $< -o $@ -Xlinker --as-needed \
	    $(foreach folder,$(abspath $(CUDA_LIB_FOLDERS)),-L$(folder) -Xlinker -rpath=$(folder)) -lcufft -lcublas
