# The exercises. A program is one version of an exercise, linked with its check: exercises/mine/2-spectrum.cu becomes
# build/exercises/mine-2-spectrum. The version `skipping` is the tests', and leaves work out.

EXERCISES := $(basename $(notdir $(wildcard exercises/originals/*.cu)))
EXERCISE_NUMBERS := $(foreach name,$(EXERCISES),$(firstword $(subst -, ,$(name))))
exercise_programs = $(if $(NVCC),$(EXERCISES:%=$(BUILD)/exercises/$1-%))
EXERCISE_TESTS := $(foreach version,originals solutions skipping,$(call exercise_programs,$(version)))

# $(call exercise_rule,VERSION,SOURCE): % stands for the exercise's name.
define exercise_rule
$(EXERCISES:%=$(BUILD)/exercises/$1-%): $(BUILD)/exercises/$1-%: \
        $(call objects,$2 exercises/checks/%.cu exercises/checks/check.cu) $(LIBRARY) $(LINK_SETTINGS)
	$$(call link,$$(CUDA_LDFLAGS) $$(CUDA_LIBS) $$(BASE_LIBS))
endef
$(foreach version,mine originals solutions,$(eval $(call exercise_rule,$(version),exercises/$(version)/%.cu)))
$(eval $(call exercise_rule,skipping,tests/fakes/exercises.cu))

# The student's copy. Not even `make -B` replaces it.
$(EXERCISES:%=exercises/mine/%.cu):
	@test -e $@ || { mkdir -p $(@D) && cp exercises/originals/$(@F) $@ && echo 'Your copy, to edit, is $@'; }

# exercise-2 checks the student's copy, and solution-2 the solution.
.PHONY: $(EXERCISE_NUMBERS:%=exercise-%) $(EXERCISE_NUMBERS:%=solution-%)
exercise_named = $(filter $1-%,$(EXERCISES))
ifeq ($(NVCC),)
$(EXERCISE_NUMBERS:%=exercise-%): exercise-%: exercises/mine/$$(call exercise_named,$$*).cu
run_check = @echo 'Nothing was checked, not even that it compiles: there is no CUDA toolkit. `make toolkit` installs one.'; exit 3
else
$(EXERCISE_NUMBERS:%=exercise-%): exercise-%: $(BUILD)/exercises/mine-$$(call exercise_named,$$*)
$(EXERCISE_NUMBERS:%=solution-%): solution-%: $(BUILD)/exercises/solutions-$$(call exercise_named,$$*)
run_check = @PATH=$(BUILD)/bin:$$PATH $(filter $(BUILD)/exercises/%,$^)
endif
$(EXERCISE_NUMBERS:%=exercise-%) $(EXERCISE_NUMBERS:%=solution-%): $(if $(NVCC),$(BUILD)/bin/gputime $(TRACER))
	$(run_check)
