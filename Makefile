# make                  every version and tool that this machine can build, into out/
# make entropy          one family
# make emulated         the CUDA versions for the CPU, into out/emulated/; needs no GPU and no nvcc
# make test             the tests; those that need a GPU are skipped without one
# make sanitize         compute-sanitizer on every GPU version
# make sanitize-host    ASan and UBSan on the CPU code
# make lint             the formatters and linters
# make standalone V=entropy/gpu_shared     one version and its harness as a single file
# make library          libladder, shared and static, into out/lib/
# make install PREFIX=~/.local             the tools and the library; or install-tools, install-library
# make dist             a tarball that needs no git
# make clean            removes the build directory, if Make created it
#
# Variables: ARCH=75, BUILD=out, WERROR=1, CXX, NVCC, CUDA_HOST_CXX, CPU_FLAGS, CXXFLAGS, NVCCFLAGS,
# LDFLAGS.

MAKEFLAGS += --no-builtin-rules
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

include mk/build_directory.mk mk/toolchain.mk mk/detect.mk mk/sources.mk

# ---- Flags -----------------------------------------------------------------------------------------

CXXFLAGS := -O3
NVCCFLAGS := -O3 -lineinfo
warnings := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
cxx := $(CXX) -std=c++23 -Isrc -Iinclude -fopenmp $(warnings) $(CPU_FLAGS) $(CXXFLAGS)
nvcc := $(NVCC) -std=c++20 -Isrc -Iinclude -ccbin $(cuda_host_cxx) -gencode '$(gencode)' -DLADDER_ARCH=$(built_arch) \
        -Wno-deprecated-gpu-targets $(addprefix -Xcompiler=,-fopenmp $(warnings)) \
        $(if $(WERROR),--Werror all-warnings) $(NVCCFLAGS)
# The versions link the same objects as the shared library.
library_flags := -fPIC -fvisibility=hidden

# Writes $1 to the target, unless the target already holds it.
update_file = { echo "$1" | cmp -s - $@ || echo "$1" > $@; }

# Each stamp holds a compiler's command and version, so that a change of either rebuilds.
cxx.version := $(cxx_macros)
nvcc.version := $(probe_key)
$(BUILD)/obj/%.stamp: FORCE | build-directory
	@$(call update_file,$($*) $($*.version))

# ---- Rules -----------------------------------------------------------------------------------------

# A command is summarised in one line, unless VERBOSE=1.
log_command = $(if $(VERBOSE),,@echo "  $1";) mkdir -p $(@D) &&
# A version is compiled with its name and opening comment, for its rows and its --help.
get_about_header = $(if $(filter $1,$(versions) $(faulty_versions)),$(BUILD)/obj/$1.about.h)
# $1 is the prefix that passes a flag to the host compiler.
get_compile_flags = $(addprefix -include ,$(call get_about_header,$<)) $(call get_flags,$<,cflags) \
  $(if $(filter src/kernels/%,$<),$(addprefix $1,$(library_flags))) -MMD -MP -MF $@.d

$(BUILD)/obj/%.about.h: % scripts/about.sh | build-directory
	@mkdir -p $(@D) && scripts/about.sh $< > $@
$(BUILD)/obj/%.cpp.o: %.cpp $(BUILD)/obj/cxx.stamp $$(call get_about_header,$$*.cpp)
	$(call log_command,compile $<) $(cxx) $(call get_compile_flags,) -c $< -o $@
$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/obj/nvcc.stamp $$(call get_about_header,$$*.cu)
	$(call log_command,compile $<) $(nvcc) $(call get_compile_flags,-Xcompiler=) -c $< -o $@
$(BUILD)/obj/%.unity.o: $$(wildcard $$*/*.cpp) $(BUILD)/obj/cxx.stamp
	$(call log_command,compile $*/*.cpp) $(cxx) $(addprefix -include ,$(wildcard $*/*.cpp)) $(call get_compile_flags,) -c -x c++ /dev/null -o $@

include mk/libraries.mk mk/emulator.mk mk/install.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

# ---- Goals -----------------------------------------------------------------------------------------

.PHONY: all $(families) tools list toolkit test test-programs sanitize sanitize-host lint standalone FORCE

# One line for each source: its name, a tab, and why it cannot be built, if it cannot.
print_sources = printf '%s\t%s\n' $(foreach source,$1,$(call get_program_names,$(source)) '$(call get_missing_dependency,$(source))')
print_skipped_targets = $(call print_sources,$1) | awk -F'\t' '$$2 { skipped[$$2] = skipped[$$2] " " $$1 } \
  END { for (reason in skipped) print "not built:" skipped[reason] "\n  because " reason }'
tool_parts = $(call get_sources,$(addprefix src/,$(filter-out kernels/%,$(call find_libraries,$(tools),cpp cu))))

all: $(families) tools library
$(families) tools: $$(call get_executables,$$(call get_sources,src/$$@))
	@$(call print_skipped_targets,$(call get_sources,src/$@) $(if $(filter tools,$@),$(tool_parts)))
toolkit:
	@$(NVCC) --version
# For the scripts: make print-NAME prints the value of a variable.
print-%: FORCE
	@echo '$($*)'
list:
	@$(call print_sources,$(versions) $(tools))

# The unit tests use GoogleTest. The end-to-end tests run the programs as a user does.
unit_tests := $(wildcard tests/*_test.cpp)
$(BUILD)/obj/tests/%_test.cpp.o: cxx += -O0
$(BUILD)/tests/unit: $(call get_objects,$(unit_tests)) $(call get_archives,$(call get_program_libraries,$(unit_tests),cpp),cpp)
	@$(call link_program,$(unit_tests)) -lgtest_main -lgtest -pthread
test-programs: all $(BUILD)/tests/unit $$(call get_executables,$(faulty_versions) $(gpu_tests))

test sanitize sanitize-host lint:
	+@scripts/$(subst -,_,$@).sh

standalone: build-directory
	@scripts/standalone.sh '$(V)' '$(BUILD)/standalone' '$(built_arch)' '$(gencode)' '$(CXX)' '$(cuda_host_cxx)' \
	  '$(foreach source,$(wildcard src/$(V).cpp src/$(V).cu),$(call get_flags,$(source),cflags) $(call get_flags,$(source),libs))'
