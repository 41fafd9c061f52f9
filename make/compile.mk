# How one source becomes an object and objects become a program, and what makes either out of date.

ifeq ($(filter-out default undefined,$(origin CC)),)
CC := $(if $(shell command -v cc),cc,gcc)
endif
AR := $(or $(AR),ar)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
TEST_WARNINGS := -Wall -Wextra
ifeq ($(WERROR),1)
HOST_ERRORS := -Werror
CUDA_ERRORS := -Werror all-warnings -Xcompiler -Werror
endif
ifeq ($(SANITIZE),1)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

# No -march=native and no fast-math: a figure must mean the same on every machine.
# conda exports -O2 and -march in its flags, which would replace ours. Those on make's command line are left as they are.
OPTIMIZE := $(if $(SANITIZERS),-O1,-O2)
TUNING_FLAGS := -O% -march=% -mtune=% -mcpu=% -ffast-math
$(foreach name,$(call from_environment,CFLAGS CPPFLAGS),$(eval $(name) := $$(filter-out $(TUNING_FLAGS),$$($(name)))))
INCLUDES := -Icommon -Ianalysis -Ibenchmarks -Itests -isystem .deps/include -isystem .deps-ffmpeg/include
C_DIALECT := -std=c11 -D_GNU_SOURCE -idirafter make/cupti-in-c
COMPILE_C = $(CC) $(C_DIALECT) $(OPTIMIZE) -g -fPIC $(WARNINGS) $(HOST_ERRORS) $(SANITIZERS) $(INCLUDES) $(DEFINES) \
            $(CPPFLAGS) $(CFLAGS)
COMPILE_CUDA = $(NVCC) $(CUDA_HOST_FLAGS) -std=c++17 -O3 -lineinfo $(CUDA_ARCH_FLAGS) -Wno-deprecated-gpu-targets \
               -Xcompiler -g,-fPIC,-Wall,-Wextra,-Wshadow $(CUDA_ERRORS) $(INCLUDES) $(CUDA_CPPFLAGS) $(NVCCFLAGS)

# Every round is a fresh process, so --as-needed keeps each program from loading a library that it does not call.
# The old kind of run path is the one that also serves libsndfile's own codecs. Being relative, it survives an install.
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -pthread -L.deps/lib -Wl,-rpath-link,.deps/lib \
       -Wl,--as-needed,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/gputime'
BASE_LIBS := -ljansson -lm -ldl
GSL_LIBS := -lgsl -lgslcblas
# The C++ runtime is there for its demangler. By this name it links on a machine that has no g++.
ANALYSIS_LIBS := -ldw -lz -l:libstdc++.so.6 $(GSL_LIBS) $(BASE_LIBS)

say = $(if $(filter 1,$V),,@$(if $(call has_flag,s),,printf '  %-5s %s\n' $1 $2;))
objects = $(1:%=$(BUILD)/objects/%.o)
# The same sources as a machine without the toolkit would compile them.
cpu_objects = $(1:%=$(BUILD)/objects/no-cuda/%.o)

# The analysis and the library's host code never see the toolkit, so a change of toolkit does not compile them again.
sees_toolkit = $(filter-out $(HOST_SOURCES) $(ANALYSIS_SOURCES),$1)
$(BUILD)/objects/%.c.o: %.c $(BUILD)/settings/c $$(if $$(call sees_toolkit,$$*.c),$(BUILD)/settings/toolkit) | libraries
	@mkdir -p $(@D)
	$(call say,cc,$<) $(COMPILE_C) $(if $(call sees_toolkit,$<),$(CUDA_CPPFLAGS)) -MMD -MP -c $< -o $@

$(BUILD)/objects/no-cuda/%.c.o: %.c $(BUILD)/settings/c | libraries
	@mkdir -p $(@D)
	$(call say,cc,$<) $(COMPILE_C) -DGT_NO_CUDA -MMD -MP -c $< -o $@

$(BUILD)/objects/%.cu.o: %.cu $(BUILD)/settings/cuda | libraries
	@mkdir -p $(@D)
	$(call say,nvcc,$<) $(COMPILE_CUDA) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

# The same kernels as compute_80 PTX alone, for tests/gpu/test_NAME_ptx.c.
$(BUILD)/objects/ptx/%: private CUDA_ARCH_FLAGS := -gencode arch=compute_80,code=compute_80
$(BUILD)/objects/ptx/%.cu.o: %.cu $(BUILD)/settings/cuda | libraries
	@mkdir -p $(@D)
	$(call say,ptx,$<) $(COMPILE_CUDA) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

$(BUILD)/objects/benchmarks/% $(BUILD)/objects/no-cuda/benchmarks/%: private OPTIMIZE := -O3
# Hopper's own tensor core instructions exist only in code for 90a, which no later card runs.
ANY_HOPPER := arch=compute_90,code=sm_90
ONLY_HOPPER := arch=compute_90a,code=sm_90a
$(call objects,benchmarks/sgemm/split_hopper.cu): private CUDA_ARCH_FLAGS := $(patsubst $(ANY_HOPPER),$(ONLY_HOPPER),$(CUDA_ARCH_FLAGS))
$(BUILD)/objects/tests/% $(BUILD)/objects/no-cuda/tests/%: private WARNINGS := $(TEST_WARNINGS)
$(BUILD)/objects/tests/% $(BUILD)/objects/no-cuda/tests/%: private HOST_ERRORS :=

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)

# Recipes for a target that depends on its objects and archives, in link order, and on $(LINK_SETTINGS).
LINK_SETTINGS := $(BUILD)/settings/link
define link
@mkdir -p $(@D)
$(call say,link,$@) $(LINK) -o $@ $(filter %.o %.a,$^) $1
endef
define archive
@mkdir -p $(@D) && rm -f $@
$(call say,ar,$@) $(AR) qcsD $@ $(filter %.o,$^)
endef

# A tarball has no .git, so `make dist` leaves the revision in a file.
ifeq ($(REVISION),)
override REVISION := $(shell cat .revision 2>/dev/null || { test -e .git && git describe --always --dirty 2>/dev/null; })
endif
$(call objects,common/base/options.c): private DEFINES := $(if $(REVISION),$(call quote,-DGT_SOURCE_REVISION="$(REVISION)"))
$(call objects,common/base/options.c): $(BUILD)/settings/revision

# Each of these files is rewritten only when its text changes, which rebuilds what depends on it.
FETCHED = $(shell cksum .deps/lib/packages.txt 2>/dev/null)
SETTINGS_c = $(COMPILE_C) $(shell $(CC) --version | head -1) $(FETCHED)
SETTINGS_toolkit = $(CUDA_CPPFLAGS)
SETTINGS_cuda = $(COMPILE_CUDA) $(shell $(NVCC) --version | tail -1)
SETTINGS_link = $(LINK) $(CUDA_LDFLAGS) $(CUDA_LIBS) $(ANALYSIS_LIBS) $(PRODUCT_SOURCES) $(SUPPORT_SOURCES)
SETTINGS_revision = $(REVISION)
FETCH = CC=$(call quote,$(CC) $(CPPFLAGS) $(LDFLAGS)) scripts/fetch-libraries.sh
$(BUILD)/settings/ffmpeg: private PROBED = "$$($(FETCH) avformat && echo found $$(cat .deps-ffmpeg/lib/*.txt 2>&1 | cksum))"
$(addprefix $(BUILD)/settings/,c toolkit cuda link revision ffmpeg): FORCE | libraries
	@mkdir -p $(@D); text=$(call quote,$(SETTINGS_$(@F)))$(PROBED); \
	 [ -f $@ ] && [ "$$text" = "$$(cat $@)" ] || printf '%s\n' "$$text" >$@

# The links give the build folder the layout of an installation, seen from bin/ and from each folder of tests.
.PHONY: libraries
NEEDED_LIBRARIES := gsl jansson sndfile dw z $(if $(filter test% lint% sanitize-gpu $(BUILD)/tests/%,$(MAKECMDGOALS)),cmocka)
libraries:
	@$(FETCH) $(NEEDED_LIBRARIES)
	@mkdir -p $(addprefix $(BUILD)/,lib share/gputime tests)
	@ln -sfnr .deps/lib $(BUILD)/lib/gputime && ln -sfnr results $(BUILD)/share/gputime/results
	@ln -sfn ../lib $(BUILD)/tests/lib && ln -sfn ../share $(BUILD)/tests/share
