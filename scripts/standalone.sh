#!/usr/bin/env bash
# Usage: standalone.sh FAMILY/VERSION DIRECTORY ARCH GENCODE CXX CUDA_HOST_CXX LIBRARY_FLAGS
# (make standalone calls it)
# Writes a version and the parts of the project that it uses as one file, and prints how to build it.
set -euo pipefail

version=$1 output_directory=$2 arch=$3 gencode=$4 cxx=$5 cuda_host_cxx=$6 libraries=$7
source=src/$version.cu
[[ -f $source ]] || source=src/$version.cpp
if [[ ! -f $source || ! -d $(dirname "$source")/common ]]; then
  echo "make standalone: '$version' is not a version; try V=entropy/gpu_shared" >&2
  exit 2
fi
extension=${source##*.}
name=${version/\//_}
if [[ $extension == cu ]]; then
  grep -q '^// needs:.*sm_90a' "$source" && arch=90 gencode=arch=compute_90a,code=sm_90a
  [[ ${cuda_host_cxx:-g++} == g++ ]] || host_flag="-ccbin $cuda_host_cxx"
  compile="nvcc -std=c++20 ${host_flag:-} -O3 -gencode '$gencode' -Xcompiler -fopenmp"
else
  compile="$cxx -std=c++23 -O3 -march=native -fopenmp"
fi
compile=$(echo "$compile $name.$extension $libraries -o $name" | tr -s ' ')

declare -A printed_files
implementation_files=()

# Prints a file with its project headers inlined, each once, and records their implementation files.
print_with_includes() {
  local file=$1 line implementation_file
  [[ -z ${printed_files[$file]:-} ]] || return 0
  printed_files[$file]=1
  [[ $file != *.cuh || $extension == cu ]] || return 0
  case $file in
    *.h) implementation_file=${file%.h}.cpp ;;
    *.cuh) implementation_file=${file%.cuh}.cu ;;
  esac
  [[ -f ${implementation_file:-} ]] && implementation_files+=("$implementation_file")
  while IFS= read -r line || [[ $line ]]; do
    if [[ $line =~ ^#include\ \"(.*)\" ]]; then
      print_with_includes "src/${BASH_REMATCH[1]}"
    elif [[ $line != '#pragma once' ]]; then
      printf '%s\n' "$line"
    fi
  done <"$file"
}

mkdir -p "$output_directory"
{
  printf '// %s as one file. Build it with:\n//\n//   %s\n//\n' "$version" "$compile"
  printf '// The version itself starts at line @LINE@; the rest is the harness.\n\n'
  scripts/about.sh "$source"
  [[ $extension != cu ]] ||
    printf '#define LADDER_ARCH %s\n#pragma nv_diag_suppress declared_but_not_referenced\n\n' "$arch"
  # The harness comes first, so that the version's names cannot affect it.
  print_with_includes "$(dirname "$source")/common/problem.h"
  for ((i = 0; i < ${#implementation_files[@]}; ++i)); do print_with_includes "${implementation_files[i]}"; done
  printf '\n// ======== THE VERSION ========\n\n'
  print_with_includes "$source"
  for (( ; i < ${#implementation_files[@]}; ++i)); do print_with_includes "${implementation_files[i]}"; done
} | cat -s >"$output_directory/$name.$extension.part"
start=$(grep -n -m 1 '== THE VERSION ==' "$output_directory/$name.$extension.part")
sed -i "1,6s/@LINE@/${start%%:*}/" "$output_directory/$name.$extension.part"
mv "$output_directory/$name.$extension.part" "$output_directory/$name.$extension"
printf 'Wrote %s. In that directory, build it with:\n%s\n' "$output_directory/$name.$extension" "$compile"
