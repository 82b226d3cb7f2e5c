# The static libraries. A directory src/DIRECTORY gives lib/DIRECTORY.cpp.a and lib/DIRECTORY.cu.a,
# so that a CPU version links no CUDA code. Each holds the sources that this machine can compile.

# $(call get_library_sources,DIRECTORIES,EXTENSIONS)
get_library_sources = $(call filter_buildable,$(filter $(addprefix %.,$2),$(call get_sources,$(addprefix src/,$1))))
get_archives = $(foreach directory,$1,$(foreach extension,$2,\
  $(if $(call get_library_sources,$(directory),$(extension)),$(BUILD)/lib/$(directory).$(extension).a)))

# $(call find_libraries,SOURCES,EXTENSIONS) follows the "// needs:" lines from library to library.
find_libraries = $(foreach need,$(call get_needs,$1),$(if $(findstring /,$(need)),\
  $(need) $(call find_libraries,$(filter-out $1,$(call get_library_sources,$(need),$2)),$2)))

# $(call get_program_libraries,SOURCE,EXTENSIONS): a version also links its family's problem.
get_program_libraries = $(sort harness io kernels/cuda $(call find_libraries,$1,$2) \
  $(if $(filter $1,$(versions)),$(patsubst src/%,%common,$(dir $1))))

# These directories hold many small .cpp files, which compile three times as fast as one translation unit.
unity_archives := $(addsuffix .cpp,harness io io/raster $(addsuffix /common,$(families)) \
  $(addprefix kernels/,conv entropy gemm sort))
get_members = $(if $(filter $1,$(unity_archives)),$(call get_objects,src/$(basename $1).unity),\
  $(call get_objects,$(call get_library_sources,$(basename $1),$(patsubst .%,%,$(suffix $1)))))

# The list of members is a prerequisite, so that a removed source also leaves the archive.
$(BUILD)/lib/%.members: FORCE | build-directory
	@mkdir -p $(@D) && $(call update_file,$(call get_library_sources,$(basename $*),$(patsubst .%,%,$(suffix $*))))
$(BUILD)/lib/%.a: $$(call get_members,$$*) $(BUILD)/lib/%.members
	@rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

# $(call link_program,SOURCES) is the recipe that links a rule's objects and archives. A tool and the
# C interface find their optional parts through weak symbols, which do not pull a member out of an archive.
comma := ,
link_program = mkdir -p $(@D) && $(cxx) $(filter %.o,$^) \
  $(if $(filter $1,$(tools) $(gpu_tests)),-Wl$(comma)--whole-archive) -Wl,--start-group $(filter %.a,$^) -Wl,--end-group,--no-whole-archive \
  $(call get_flags,$1,libs) $(if $(filter %.cu,$1),$(cuda_runtime)) $(LDFLAGS) -o $@

# $(call program_rule,SOURCE,EXTENSIONS).
define program_rule
$(BUILD)/$(call get_program_names,$1): $(call get_objects,$1) $(call get_archives,$(call get_program_libraries,$1,$2),$2)
	@$$(call link_program,$1 $(call get_library_sources,$(call get_program_libraries,$1,$2),$2))
endef
$(foreach source,$(versions) $(tools) $(faulty_versions) $(gpu_tests),\
  $(eval $(call program_rule,$(source),cpp $(if $(filter %.cu $(tools),$(source)),cu))))
