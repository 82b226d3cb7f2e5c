# The build directory: its name, its creation and its removal.

BUILD := $(or $(LADDER_BUILD),out)
override BUILD := $(strip $(BUILD))
export LADDER_BUILD := $(BUILD)

# Make splits a path at spaces, and both Make and the shell interpret these characters.
special_characters := * ? [ ] { } ( ) < > | & ; : % = \ ' " ` $$ \#
is_invalid_build := $(filter-out 1,$(words $(BUILD))) $(filter -%,$(BUILD)) \
  $(foreach character,$(special_characters),$(findstring $(character),$(BUILD)))
ifneq ($(strip $(is_invalid_build)),)
$(error BUILD must be a path with no spaces or shell characters, not '$(BUILD)')
endif

# The marker is written only if mkdir creates the directory, and make clean requires it.
build_marker := $(BUILD)/.created-by-make

.PHONY: build-directory clean

build-directory:
	@mkdir -p $$(dirname $(BUILD)) && if mkdir $(BUILD) 2>/dev/null; then touch $(build_marker); fi
	@mkdir -p $(BUILD)/obj

clean:
	@test ! -e $(BUILD) -o -f $(build_marker) || \
	  { echo "make clean: nothing was removed, because Make did not create $(BUILD)" >&2; exit 2; }
	rm -rf $(BUILD)
