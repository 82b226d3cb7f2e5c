# libladder, and the goals that install and pack the project.

.PHONY: library install install-library install-tools dist

# ---- The library -----------------------------------------------------------------------------------

version_numbers := $(shell sed -n 's/^.define LADDER_VERSION_[A-Z]* //p' include/ladder/ladder.h)
library_version := $(shell echo $(version_numbers) | tr ' ' .)
# Before 1.0, a minor version may change the ABI.
abi_version := $(if $(filter 0.%,$(library_version)),$(basename $(library_version)),$(firstword $(version_numbers)))
soname := libladder.so.$(abi_version)
shared_library := $(BUILD)/lib/libladder.so.$(library_version)
library_files := $(shared_library) $(addprefix $(BUILD)/lib/,libladder.a ladder.pc ladder.cps)

# The C++ and CUDA runtimes are linked in, so a program may use other versions of them, or none.
# libgomp is shared with the program, so that there is one thread pool and one set of settings.
static_cxx_runtime = $(filter /%,$(shell $(CXX) -print-file-name=libstdc++.a))
system_libraries = $(if $(static_cxx_runtime),,stdc++) gomp m dl rt pthread
api_sources := $(call get_library_sources,kernels/api,cpp cu)

NM ?= $(shell $(CXX) -print-prog-name=nm)
OBJCOPY ?= $(shell $(CXX) -print-prog-name=objcopy)

# One relocatable object whose only global definitions are the C interface. Dissolving the COMDAT
# groups keeps a program's own copies of inline functions and templates from replacing these.
# objcopy does not localize a GNU unique symbol, so those are made weak first.
$(BUILD)/obj/ladder.o: $(call get_objects,$(api_sources)) $(BUILD)/lib/kernels/api.cu.members mk/install.mk \
    $(call get_archives,$(sort $(call find_libraries,$(api_sources),cpp cu)),cpp cu)
	$(call log_command,link libladder) $(CXX) -r -nostdlib -Wl,--force-group-allocation $(filter %.o,$^) \
	  -Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(static_cxx_runtime) \
	  $(if $(cuda.missing),,$(cuda_library_flags) -lcudart_static) -o $@
	@$(OBJCOPY) $$($(NM) $@ | sed -n 's/.* u /--weaken-symbol=/p') $@
	@$(OBJCOPY) --wildcard --keep-global-symbol='ladder_*' $@

$(BUILD)/lib/libladder.a: $(BUILD)/obj/ladder.o
	@rm -f $@ && $(AR) rcs $@ $<
# nodelete: unloading the library would also unload libgomp under its running threads.
$(shared_library): $(BUILD)/obj/ladder.o
	@$(cxx) -shared $< -Wl,-soname,$(soname),-z,defs,-z,nodelete,--as-needed $(addprefix -l,$(system_libraries)) $(LDFLAGS) -o $@
	@ln -sf $(@F) $(@D)/$(soname) && ln -sf $(soname) $(@D)/libladder.so

# Both package files locate the prefix relative to themselves, so an installation can be moved.
$(BUILD)/lib/ladder.pc $(BUILD)/lib/ladder.cps: $(BUILD)/lib/%: mk/package/%.in $(BUILD)/obj/ladder.o
	@sed -e 's/@VERSION@/$(library_version)/; s/@ABI_VERSION@/$(abi_version)/' \
	  -e 's/@LINK_FLAGS@/$(addprefix -l,$(system_libraries))/' \
	  -e 's/@LINK_LIBRARIES@/$(subst " ","$(comma) ",$(system_libraries:%="%"))/' $< > $@

library: $(library_files)
	@$(if $(cuda.missing),echo 'libladder has no GPU kernels: $(subst ','\'',$(cuda.missing))')

# The program with which scripts/benchmark_library.py times the shared library.
benchmark_source := tests/library/library_version.cpp
benchmark_libraries := $(call get_program_libraries,$(benchmark_source),cpp)
$(BUILD)/obj/$(benchmark_source).o: private cxx += $(if $(cuda.missing),,-DLADDER_HAS_CUDA)
$(BUILD)/obj/$(benchmark_source).o: $(BUILD)/lib/kernels/api.cu.members
$(BUILD)/$(basename $(benchmark_source)): $(call get_objects,$(benchmark_source)) $(shared_library) \
    $(call get_archives,$(benchmark_libraries),cpp) $(call get_archives,harness kernels/cuda,cu)
	@$(call link_program,$(benchmark_source) $(call get_library_sources,harness,cu)) \
	  $(shared_library) -Wl,-rpath,'$$ORIGIN/../../lib'

# ---- Installing ------------------------------------------------------------------------------------

PREFIX := /usr/local
# The shell expands the path, since Make's functions would split it at spaces.
install-library install-tools: export LADDER_PREFIX := $(PREFIX)
set_install_root = case $$LADDER_PREFIX in '~' | '~/'*) root=$$HOME$${LADDER_PREFIX\#?};; *) root=$$LADDER_PREFIX;; esac; \
  root=$$DESTDIR$$root

install: install-library install-tools

install-library: library
	@set -e; $(set_install_root); \
	install -D -m 644 -t "$$root/include/ladder" include/ladder/ladder.h; \
	install -D -m 644 -t "$$root/lib/pkgconfig" $(BUILD)/lib/ladder.pc; \
	install -D -m 644 -t "$$root/lib/cps/ladder" $(BUILD)/lib/ladder.cps; \
	install -m 644 -t "$$root/lib" $(BUILD)/lib/libladder.a; \
	install -t "$$root/lib" $(shared_library); \
	cp -Pf $(BUILD)/lib/$(soname) $(BUILD)/lib/libladder.so "$$root/lib"; \
	echo "Installed libladder $(library_version) in $$root"

install-tools: tools
	@set -e; $(set_install_root); install -D -t "$$root/bin" $(call get_executables,$(tools)); \
	echo "Installed the tools in $$root/bin"

dist: build-directory
	@scripts/dist.sh '$(BUILD)'
