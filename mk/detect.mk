# What this machine has. For each NAME that a "// needs: NAME" line can give:
#   NAME.missing  empty if it is here, otherwise the reason and the remedy
#   NAME.cflags and NAME.libs

sm_70.missing := $(if $(filter 5% 6%,$(ARCH)),needs tensor cores: a GPU of ARCH=70 or later)
sm_75.missing := $(if $(filter 5% 6% 70 72,$(ARCH)),needs the mma instruction: a GPU of ARCH=75 or later)
sm_90a.missing := $(if $(filter 90,$(ARCH)),,needs a Hopper GPU and a build for it (ARCH=90))

cublas.libs := -lcublasLt -lcublas

header_directories := $(subst :, ,$(CPATH)) /usr/local/include /usr/include /usr/include/*-linux-gnu
find_header = $(firstword $(wildcard $(addsuffix /$1,$(header_directories) $2)))
find_library = $(filter /%,$(shell $(CXX) -print-file-name=lib$1.so))

cudnn.missing := $(if $(call find_header,cudnn.h,$(cuda_root)/include),,cuDNN was not found: install it from NVIDIA beside the CUDA Toolkit)
cudnn.libs := -lcudnn

zlib.missing := $(if $(call find_header,zlib.h),,zlib was not found: ./run.sh --setup installs it)
zlib.libs := -lz

# $(call from_pkg_config,NAME,PACKAGE,TITLE)
define from_pkg_config
$1.cflags := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $2 2>/dev/null))
$1.libs := $(shell pkg-config --libs $2 2>/dev/null)
$1.missing = $$(if $$($1.libs),,$3 was not found: ./run.sh --setup installs it)
endef
$(eval $(call from_pkg_config,openblas,openblas,OpenBLAS))
# The JPEG reader calls libjpeg, which Debian's libgdal-dev depends on.
$(eval $(call from_pkg_config,gdal,gdal libjpeg,GDAL or libjpeg))
$(eval $(call from_pkg_config,mpi,ompi-c,Open MPI))
mpi.cflags += -DOMPI_SKIP_MPICXX

# Fedora's OpenBLAS has no pkg-config file. Its libopenblas is the sequential build, so the two
# threaded builds, p (pthreads) and o (OpenMP), are preferred.
ifeq ($(openblas.libs),)
openblas_header := $(or $(call find_header,openblas/openblas_config.h),$(call find_header,openblas_config.h))
ifneq ($(openblas_header),)
openblas.cflags := $(if $(filter-out /usr/include/,$(dir $(openblas_header))),-isystem $(dir $(openblas_header)))
openblas.libs := $(firstword $(foreach name,openblasp openblaso openblas,$(if $(call find_library,$(name)),-l$(name))))
endif
endif
