# The library, the analysis program, the benchmarks, the audio decoder and the tracer.

# The .c and .cu files that match a pattern without its ending, less those that need a toolkit if there is none.
cpu_sources = $(foreach source,$(wildcard $(1:=.c)),$(if $(filter gpu%,$(notdir $(source))),,$(source)))
sources = $(if $(NVCC),$(wildcard $(1:=.c) $(1:=.cu)),$(call cpu_sources,$1))
benchmark_files = benchmarks/$1/* benchmarks/$1/helpers/*

HOST_SOURCES := $(wildcard $(patsubst %,common/%/*.c,base result trace save measure supervisor stopwatch harness))
NO_GPU_SOURCE := $(wildcard common/gpu/none.c)
GPU_SOURCES := $(filter-out $(NO_GPU_SOURCE),$(wildcard common/gpu/*.c common/gpu/*.cu))
TRACER_SOURCES := $(if $(CUPTI_LIB),$(wildcard tracer/*.c tracer/*/*.c))
ANALYSIS_SOURCES := $(sort $(shell find analysis -name '*.c'))
BENCHMARKS := $(patsubst benchmarks/%/main.c,%,$(wildcard benchmarks/*/main.c))
PRODUCT_SOURCES := $(HOST_SOURCES) $(if $(NVCC),$(GPU_SOURCES),$(NO_GPU_SOURCE)) $(TRACER_SOURCES) $(ANALYSIS_SOURCES) \
                   $(call sources,$(call benchmark_files,*))

LIBRARY := $(BUILD)/lib/libgputime.a
SHARED_LIBRARY := $(BUILD)/lib/libgputime.so.1
HOST_LIBRARY := $(BUILD)/objects/libhost.a
TRACER := $(if $(TRACER_SOURCES),$(BUILD)/lib/libgputime-trace.so)
BENCHMARK_PROGRAMS := $(BENCHMARKS:%=$(BUILD)/bin/gputime-%)
PROGRAMS := $(if $(wildcard analysis/main.c),$(BUILD)/bin/gputime) $(BENCHMARK_PROGRAMS)
BENCHMARK_LIBS := -lsndfile $(GSL_LIBS) $(CUDA_LDFLAGS) $(CUDA_LIBS) $(BASE_LIBS)

HOST_OBJECTS := $(call objects,$(HOST_SOURCES))
NO_GPU_OBJECT := $(call cpu_objects,$(NO_GPU_SOURCE))

$(HOST_LIBRARY): $(HOST_OBJECTS) $(NO_GPU_OBJECT) $(LINK_SETTINGS)
	$(archive)

LIBRARY_OBJECTS := $(HOST_OBJECTS) $(if $(NVCC),$(call objects,$(GPU_SOURCES)),$(NO_GPU_OBJECT))
$(LIBRARY): $(LIBRARY_OBJECTS) $(LINK_SETTINGS)
	$(archive)

# The number in its name rises only if a program that was linked with an earlier one would break.
SHARED_LIBS := -shared -Wl,-soname,$(notdir $(SHARED_LIBRARY)),--version-script,common/gputime.map $(CUDA_RUNTIME) $(BASE_LIBS)
$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) common/gputime.map $(LINK_SETTINGS)
	$(call link,$(SHARED_LIBS))

$(BUILD)/bin/gputime: $(call objects,$(ANALYSIS_SOURCES)) $(HOST_LIBRARY) $(LINK_SETTINGS)
	$(call link,$(ANALYSIS_LIBS))

benchmark_objects = $(call objects,$(call sources,$(call benchmark_files,$1)))
BENCHMARK_HELPERS := $(BUILD)/objects/libbenchmarks-shared.a
$(BENCHMARK_HELPERS): $(call benchmark_objects,shared) $(LINK_SETTINGS)
	$(archive)

$(BENCHMARK_PROGRAMS): $(BUILD)/bin/gputime-%: $$(call benchmark_objects,$$*) $(BENCHMARK_HELPERS) $(LIBRARY) $(LINK_SETTINGS)
	$(call link,$(BENCHMARK_LIBS))

# The SGEMM loads OpenBLAS as it runs, and skips cpu-blas if there is none.
.PHONY: openblas
$(BUILD)/bin/gputime-sgemm $(BUILD)/tests/host/test_sgemm_check: | openblas
openblas: | libraries
	@$(FETCH) openblas || true

# Where FFmpeg cannot be had, its settings are empty and there is no decoder.
DECODER := $(BUILD)/lib/gputime-decode
$(DECODER): $(wildcard benchmarks/spectrum/decoder/*) $(BUILD)/settings/c $(BUILD)/settings/ffmpeg
	@rm -f $@ && ln -sfnr .deps-ffmpeg/lib $(BUILD)/lib/gputime-ffmpeg
	$(if $(file <$(BUILD)/settings/ffmpeg),$(call say,link,$@) $(COMPILE_C) $(filter %.c,$^) -o $@ $(LDFLAGS) -L.deps-ffmpeg/lib \
	    -Xlinker -rpath-link=.deps-ffmpeg/lib -Xlinker --disable-new-dtags -Xlinker -rpath='$$ORIGIN/gputime-ffmpeg' \
	    -lavformat -lavcodec -lavutil -lm)

# The tracer is loaded into other people's programs, so it exports nothing of the library's.
TRACER_LIBS := -shared -Wl,--exclude-libs,ALL $(CUDA_LDFLAGS) -lcupti $(BASE_LIBS)
$(BUILD)/lib/libgputime-trace.so: $(call objects,$(TRACER_SOURCES)) $(HOST_LIBRARY) $(LINK_SETTINGS)
	$(if $(TRACER),,$(error the tracer needs a CUDA toolkit with CUPTI))
	$(call link,$(TRACER_LIBS))

# A tracer left by a build with another toolkit would otherwise be found and loaded.
ifeq ($(TRACER),)
.PHONY: no-tracer
suite: no-tracer
no-tracer:
	@rm -f $(BUILD)/lib/libgputime-trace.so
endif
