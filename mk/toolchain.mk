# The compilers, and the GPU architecture to build for.

# ---- C++ -------------------------------------------------------------------------------------------

min_gcc_version := 13
# Clang defines __GNUC__ as 4, so only a compiler that leaves __clang__ undefined is checked.
cxx_macros := $(shell echo __clang__ __GNUC__ __GNUC_MINOR__ __clang_major__ | $(CXX) -E -P -x c++ - 2>/dev/null)
gcc_version := $(if $(filter __clang__,$(cxx_macros)),$(word 2,$(cxx_macros)))
ifeq ($(shell test 0$(gcc_version) -gt 0 -a 0$(gcc_version) -lt $(min_gcc_version) && echo old),old)
$(error $(CXX) is GCC $(gcc_version), but C++23 needs GCC $(min_gcc_version) or later: \
  install one and name it, as in CXX=g++-16)
endif

# The programs run where they are built, so they use all that this CPU has.
CPU_FLAGS ?= $(if $(filter x86_64%,$(shell $(CXX) -dumpmachine)),-march=native,-mcpu=native)

# ---- CUDA ------------------------------------------------------------------------------------------

NVCC ?= $(or $(shell command -v nvcc),$(wildcard /usr/local/cuda/bin/nvcc))
host_candidates := $(if $(CUDA_HOST_CXX),'$(CUDA_HOST_CXX)','$(CXX)' g++-15 g++-14 g++-13 g++-12 /usr/bin/g++)

# A successful probe is cached under a checksum of everything that it depends on.
probe_key := $(shell { '$(NVCC)' --version; for name in '$(NVCC)' $(host_candidates); do command -v "$$name"; done; \
  echo '$(cxx_macros)'; } 2>/dev/null | cksum | cut -d' ' -f1)
probe_cache := $(BUILD)/obj/cuda-$(probe_key).cache
define newline


endef
$(eval $(subst |,$(newline),$(shell cat $(probe_cache) 2>/dev/null || { \
  result=$$(scripts/probe_cuda.sh '$(NVCC)' $(host_candidates)) && is_usable=yes; \
  result=$$(echo "$$result" | tr '\n' '|'); echo "$$result"; \
  [ -z "$$is_usable" ] || { echo "$$result" >$(probe_cache).$$$$ && mv $(probe_cache).$$$$ $(probe_cache); } 2>/dev/null; })))

# ARCH is the compute capability of the newest visible GPU, unless it is given. Other tools put
# words like x86_64 in a variable of that name, which are ignored. The toolkit's device query, which
# also serves nvcc -arch=native, asks the driver and so follows CUDA_VISIBLE_DEVICES.
requested_arch := $(shell echo '$(ARCH)' | sed -n 's/^\([1-9][0-9][0-9]\?\)a\?$$/\1/p')
ifeq ($(origin ARCH)$(requested_arch),command line)
$(error ARCH must be a compute capability such as 75 or 90, not '$(ARCH)')
endif
device_query := $(wildcard $(cuda_bin_directory)/__nvcc_device_query)
query_arch = $(shell '$(device_query)' 2>/dev/null | tr , '\n' | \
  sed -n 's/^\([0-9][0-9]*\)[a-z]\?$$/\1/p' | sort -n | tail -n 1)
override ARCH := $(or $(requested_arch),$(if $(device_query),$(query_arch)))
export ARCH
gpu.missing = $(if $(device_query),$(if $(query_arch),,no GPU: found no NVIDIA driver or no visible device))

# With no GPU, or one newer than this nvcc, the build carries PTX, which the driver compiles when
# a program starts.
built_arch := $(or $(filter $(ARCH),$(cuda_architectures)),$(if $(ARCH),80,75))
ifneq ($(built_arch),$(ARCH))
gencode := arch=compute_$(built_arch),code=compute_$(built_arch)
ifneq ($(filter 3% 5% 6% 7%,$(ARCH)),)
cuda.missing := $(or $(cuda.missing),this nvcc cannot build for ARCH=$(ARCH): use CUDA 12)
endif
else ifeq ($(ARCH),90)
gencode := arch=compute_90a,code=sm_90a
else
gencode := arch=compute_$(ARCH),code=[sm_$(ARCH),compute_$(ARCH)]
endif

# $(CXX) links every program, because its libstdc++ is at least as new as the host compiler's.
cuda_runtime := $(cuda_library_flags) -lcudart_static -ldl -lrt -pthread
