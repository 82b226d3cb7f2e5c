#!/usr/bin/env bash
# Usage: probe_cuda.sh NVCC HOST_COMPILER...     (mk/toolchain.mk calls it)
# Prints Make assignments for the toolkit and the first host compiler that nvcc accepts. If nvcc
# cannot be used, it prints the cause as cuda.missing and exits with 1.
set -uo pipefail
export LC_ALL=C

nvcc=$1
shift

exit_with_missing_dependency() {
  echo "cuda.missing := $1"
  exit 1
}

command -v "$nvcc" >/dev/null || exit_with_missing_dependency "nvcc was not found: install the CUDA Toolkit 12 or 13"
major_version=$("$nvcc" --version | sed -n 's/.*release \([0-9]*\)\..*/\1/p')
((${major_version:-0} >= 12)) ||
  exit_with_missing_dependency "nvcc is older than CUDA 12, the first with C++20: install the CUDA Toolkit 12 or 13"

# nvcc ignores -std=c++20 if the host compiler is too old for it, so the probe checks the result.
probe_source=$'#if __cplusplus < 202002L\n#error\n#endif'
diagnostics=''
for compiler in "$@"; do
  command -v "$compiler" >/dev/null || continue
  probe=("$nvcc" -std=c++20 -ccbin "$compiler" -E -x cu)
  if diagnostics+=$("${probe[@]}" - <<<"$probe_source" 2>&1 >/dev/null); then
    echo "cuda_host_cxx := $compiler"
    "${probe[@]}" --dryrun /dev/null 2>&1 | tr -d '"' | sed -n \
      -e 's/^#\$ _HERE_=/cuda_bin_directory := /p' -e 's/^#\$ TOP=/cuda_root := /p' \
      -e 's/^#\$ LIBRARIES= */cuda_library_flags := /p'
    echo "cuda_architectures := $("$nvcc" --list-gpu-arch | sed 's/compute_//' | xargs)"
    exit 0
  fi
done

# Every CUDA 12 and 13 accepts GCC 12; a later one is proposed where apt has it and nvcc accepts it.
gcc_version=12
[[ $diagnostics =~ gcc\ versions\ later\ than\ ([0-9]+) ]] && gcc_version=${BASH_REMATCH[1]}
while ((gcc_version > 12)) && ! apt-cache policy "^g\+\+-$gcc_version\$" 2>/dev/null | grep -q 'Candidate: [0-9]'; do
  ((gcc_version--))
done
echo "cuda_host_package := g++-$gcc_version"
exit_with_missing_dependency "nvcc accepts no host compiler among $*: install g++-$gcc_version, or set CUDA_HOST_CXX"
