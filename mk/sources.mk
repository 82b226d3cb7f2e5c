# The programs and their requirements, which are found in the source tree and never listed.

get_sources = $(sort $(wildcard $(foreach directory,$1,$(directory)/*.cpp $(directory)/*.cu)))

families := $(patsubst src/%/common/,%,$(wildcard src/*/common/))
versions := $(call get_sources,$(addprefix src/,$(families)))
tools := $(call get_sources,src/tools)
faulty_versions := $(call get_sources,tests/faulty)
gpu_tests := $(call get_sources,tests/gpu)

misnamed_version := $(shell find $(addprefix src/,$(families)) -maxdepth 1 \( -name '*.cpp' -o -name '*.cu' \) | \
  awk '{ name = $$0; sub(/\.[a-z]*$$/, "", name) } name ~ /[^-A-Za-z0-9_\/]/ || seen[name]++' | head -n 1)
ifneq ($(misnamed_version),)
$(error $(misnamed_version): a version needs a unique name that consists of letters, digits, _ and -)
endif

# A source's "// needs:" line names what it requires: entries of mk/detect.mk, such as zlib, and the
# project's libraries, such as kernels/gemm. One pass gives words of the form FILE:NAME.
source_metadata := $(shell awk '/^\/\/ needs:/ { sub(/.*needs:/, ""); sub(/\r/, ""); for (i = 1; i <= NF; ++i) print FILENAME ":" $$i }' \
  $(call get_sources,src/* src/*/* tests tests/*))
get_needs = $(sort $(if $(filter %.cu,$1),cuda) \
  $(foreach source,$1,$(patsubst $(source):%,%,$(filter $(source):%,$(source_metadata)))))

# $(call get_flags,SOURCES,cflags) or $(call get_flags,SOURCES,libs)
get_flags = $(foreach need,$(call get_needs,$1),$($(need).$2))
# Why a source cannot be compiled on this machine; empty if it can.
get_missing_dependency = $($(firstword $(foreach need,$(call get_needs,$1),$(if $($(need).missing),$(need)))).missing)
filter_buildable = $(foreach source,$1,$(if $(call get_missing_dependency,$(source)),,$(source)))

get_program_names = $(basename $(patsubst src/%,%,$1))
get_executables = $(addprefix $(BUILD)/,$(call get_program_names,$(call filter_buildable,$1)))
get_objects = $(patsubst %,$(BUILD)/obj/%.o,$1)
