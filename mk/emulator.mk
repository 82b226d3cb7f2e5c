# $(BUILD)/emulated/NAME: a CUDA program built for the emulator (docs/emulator.md), with g++ only.

EMULATED_ARCH := 80
emulated_objects := $(BUILD)/obj/emulated

# ---- What is emulated ------------------------------------------------------------------------------

sm_70.unemulated := tensor cores
sm_75.unemulated := tensor cores
sm_90a.unemulated := tensor cores and the TMA
cublas.unemulated := cuBLAS
cudnn.unemulated := cuDNN
unemulated_headers := cub/|thrust/|cuda/|cublas|cudnn|cufft|curand|cusolver|cusparse|mma\.h|cooperative_groups

find_unemulated_includes = $(shell sed -nE 's,^.include *[<"](($(unemulated_headers))[^>"]*).*,\1,p' $1)
emulated_programs := $(filter %.cu,$(versions) $(tools) $(faulty_versions) $(gpu_tests))

# $(call get_unemulated_reason,SOURCE) is empty if the source can be emulated.
get_emulated_needs = $(filter-out cuda,$(call get_needs,$1))
get_unemulated_reason = $(strip $(or \
  $(call select_reason,$1,unemulated,not emulated: ),$(call select_reason,$1,missing),\
  $(foreach header,$(firstword $(call find_unemulated_includes,$1)),not emulated: $(header))))
select_reason = $(foreach need,$(firstword $(foreach need,$(call get_emulated_needs,$1),$(if $($(need).$2),$(need)))),$3$($(need).$2))

# ---- Compiling -------------------------------------------------------------------------------------

# ThreadSanitizer's instrumentation calls the emulator, not libtsan, at each memory access.
# The disabled optimizations would split a vector access, or move or duplicate an access.
emulator_cxx := $(CXX) -std=c++20 -O1 -g1 -fopenmp $(CPU_FLAGS) -DLADDER_ARCH=$(EMULATED_ARCH) \
  -I$(emulated_objects) -Isrc/emulator/include -Isrc -Iinclude -ftrack-macro-expansion=0 \
  -fsanitize=thread,bounds --param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0 \
  -Wno-tsan -U__SANITIZE_THREAD__ -U_FORTIFY_SOURCE -fno-tree-sra -fno-tree-loop-im -fno-tree-ch -fno-thread-jumps
emulator_cxx.version := $(cxx_macros)
emulator_stamp := $(BUILD)/obj/emulator_cxx.stamp
emulator_headers := $(shell find src/emulator/include -type f 2>/dev/null)
emulator_sources := $(wildcard src/emulator/*.cpp)
emulator_runtime := $(emulated_objects)/runtime.o
precompiled_header := $(emulated_objects)/precompiled.h.gch

$(emulator_runtime): $(emulator_sources) $(wildcard src/emulator/*.h) $(emulator_headers) $(emulator_stamp)
	$(call log_command,compile src/emulator/*.cpp) $(CXX) -std=c++23 -O2 $(warnings) $(CPU_FLAGS) \
	  -DLADDER_ARCH=$(EMULATED_ARCH) $(addprefix -include ,$(emulator_sources)) -c -x c++ /dev/null -o $@
$(precompiled_header): src/emulator/include/precompiled.h $(emulator_headers) $(emulator_stamp)
	$(call log_command,compile $<) $(emulator_cxx) -x c++-header $< -o $@

$(emulated_objects)/%.cu.o: %.cu src/emulator/rewrite.pl $(precompiled_header) $$(call get_about_header,$$*.cu)
	$(call log_command,compile $< for the emulator) \
	  $(emulator_cxx) $(addprefix -include ,precompiled.h $(call get_about_header,$<)) $(call get_flags,$<,cflags) \
	    -fpch-preprocess -MMD -MP -MF $@.d -MT $@ -E -x c++ $< -o $@.cuda && \
	  perl src/emulator/rewrite.pl < $@.cuda > $@.ii && $(emulator_cxx) -c $@.ii -o $@ && rm $@.cuda $@.ii

# ---- Linking ---------------------------------------------------------------------------------------

get_emulated_sources = $(foreach source,$(wildcard $(patsubst %,src/%/*.cu,$1)),$(if $(call get_unemulated_reason,$(source)),,$(source)))
get_emulated_archives = $(foreach directory,$1,$(if $(call get_emulated_sources,$(directory)),$(emulated_objects)/$(directory).a))
# Unlike find_libraries, this follows the .cu files even where nvcc is missing.
find_emulated_libraries = $(foreach need,$(call get_needs,$1),$(if $(findstring /,$(need)),$(need) \
  $(call find_emulated_libraries,$(filter-out $1,$(call get_emulated_sources,$(need)) $(call get_library_sources,$(need),cpp)))))

$(emulated_objects)/%.members: FORCE | build-directory
	@mkdir -p $(@D) && $(call update_file,$(call get_emulated_sources,$*))
$(emulated_objects)/%.a: $$(addprefix $(emulated_objects)/,$$(addsuffix .o,$$(call get_emulated_sources,$$*))) $(emulated_objects)/%.members
	@rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

# The runtime is linked first, so that it keeps its uninstrumented copies of inline functions.
get_emulated_inputs = $(emulator_runtime) $(emulated_objects)/$1.o $(call get_emulated_archives,$2) $(call get_archives,$2,cpp)
# A program that cannot be emulated becomes a script that prints the reason and exits with status 77.
write_skipping_script = mkdir -p $(@D) && rm -f $@ && \
  printf '%s\n' '\#!/bin/sh' 'echo "$(patsubst $(BUILD)/emulated/%,%,$@): skipped: $1" >&2' 'exit 77' > $@ && chmod +x $@

# $(call emulated_program_rule,SOURCE,REASON,LIBRARIES)
define emulated_program_rule
$(BUILD)/emulated/$(call get_program_names,$1): $(if $2,$1,$(call get_emulated_inputs,$1,$3)) | build-directory
	@$(if $2,$$(call write_skipping_script,$2),$$(call link_program,$1 $(call get_emulated_sources,$3) $(call get_library_sources,$3,cpp)))
endef
$(BUILD)/emulated/%: override cuda_runtime := -pthread

# Only the requested programs get rules, which keeps every other invocation of Make fast. A .cu file
# that is not one of the project's programs is built alone, without the harness.
emulated_versions := $(filter %.cu,$(versions))
requested_emulated_names := $(patsubst $(BUILD)/emulated/%,%,$(filter $(BUILD)/emulated/%,$(MAKECMDGOALS)))
requested_emulated_sources := $(sort $(if $(filter emulated,$(MAKECMDGOALS)),$(emulated_versions)) \
  $(foreach name,$(requested_emulated_names),$(firstword $(wildcard src/$(name).cu $(name).cu))))
$(foreach source,$(requested_emulated_sources),$(eval $(call emulated_program_rule,$(source),$(call \
  get_unemulated_reason,$(source)),$(if $(filter $(source),$(emulated_programs)),$(sort \
  $(call get_program_libraries,$(source),cpp) $(call find_emulated_libraries,$(source)))))))

# ---- Goals -----------------------------------------------------------------------------------------

.PHONY: emulated list-emulated
emulated: $(addprefix $(BUILD)/emulated/,$(call get_program_names,$(emulated_versions)))
# One line for each CUDA version: its name, a tab, and why it is not emulated, if it is not.
list-emulated:
	@printf '%s\t%s\n' $(foreach source,$(emulated_versions),$(call get_program_names,$(source)) \
	  '$(call get_unemulated_reason,$(source))')
