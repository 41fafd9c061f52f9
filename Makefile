# `make help` lists the targets and the settings. Sources are found by wildcard, so a new file needs no edit here.

ifneq ($(filter 3.% 4.0 4.1,$(MAKE_VERSION)),)
$(error gputime needs GNU make 4.2 or later, and this is $(MAKE_VERSION))
endif

# Other tools export names such as these: conda's compilers set BUILD=x86_64-conda-linux-gnu. So these settings count
# only on make's command line, and these variables, which the build may leave unset, start out empty.
COMMAND_LINE_SETTINGS := ARCHIVE ARGS BUILD FILES FUZZ REVISION SANITIZE TESTS V WERROR
OPTIONAL_VARIABLES := DEFINES HOST_ERRORS SANITIZERS PROBED LINT_FILES CUDA_ERRORS CUDA_ARCH_FLAGS CUDA_HOST_FLAGS \
                      CUDA_INCLUDES CUDA_LIB_FOLDERS CUDA_LDFLAGS CUDA_LIBS CUDA_RUNTIME CUPTI_LIB
from_environment = $(foreach name,$1,$(if $(filter environment,$(origin $(name))),$(name)))
$(foreach name,$(call from_environment,$(COMMAND_LINE_SETTINGS) $(OPTIONAL_VARIABLES)),$(eval undefine $(name)))

BUILD ?= build
ifneq ($(words $(BUILD)),1)
$(error make cannot build in a folder with a space in its name. Give BUILD a relative path, or one without spaces)
endif
override BUILD := $(patsubst %/,%,$(BUILD))

MAKEFLAGS += --no-builtin-rules --no-builtin-variables --no-print-directory
ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
else ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all suite run-all clean help FORCE

# One shell word, whatever the text holds.
quote = '$(subst ','\'',$1)'
has_flag = $(findstring $1,$(filter-out -%,$(firstword $(MAKEFLAGS))))

include make/cuda.mk make/compile.mk make/programs.mk make/exercises.mk make/tests.mk make/fuzz.mk make/lint.mk \
        make/install.mk make/report.mk

all: suite $(DECODER)
suite: $(PROGRAMS) $(LIBRARY) $(SHARED_LIBRARY) $(TRACER)

run-all: suite $(if $(findstring --input,$(ARGS)),$(DECODER))
	@$(BUILD)/bin/gputime run $(ARGS)

clean:
	rm -rf $(addprefix $(BUILD)/,bin lib share tests objects settings lessons exercises fuzz)

help:
	@cat make/help.txt
