# shellcheck shell=bash
# Sourced by run.sh: runs emulated programs, one on each core, since they are not timed.

# The case on which all of a family's versions are profiled. The default is 128x128 for an image,
# 128x128x128 for GEMM and 16384 for a vector; snn's headline case would be the entire test set.
default_profile_case='--headline 128 128'
declare -A profile_cases=([snn]='--case 4')

# Usage: emulate_program PATH_PREFIX TIMEOUT_SECONDS EXECUTABLE FAMILY
# Verifies the edge cases and, if they pass, profiles one case under PATH_PREFIX.profile.
emulate_program() {
  local path_prefix=$1 timeout_seconds=$2 executable=$3 family=$4 profile_case
  read -ra profile_case <<<"${profile_cases[$family]:-$default_profile_case}"
  trap 'kill_running_program; exit 1' TERM
  export OMP_NUM_THREADS=1 # for the reference, because the other cores run other programs
  watch_program "$path_prefix" "$timeout_seconds" "$executable" --headline 1 1 --csv "$path_prefix.csv" || return
  [[ $(<"$path_prefix.ended") == 'exit 0' ]] || return 0
  watch_program "$path_prefix.profile" "$timeout_seconds" "$executable" "${profile_case[@]}" --profile \
    --csv "$path_prefix.profile.csv"
}

emulation_pids=()

# Runs emulate_program in the background, as soon as a core is free.
start_emulation() {
  while (($(jobs -rp | wc -l) >= $(nproc))); do sleep 0.05; done
  emulate_program "$@" >/dev/null &
  emulation_pids+=($!)
}

# Fails if the files of an emulation could not be written.
wait_for_emulations() {
  local pid exit_code=0
  for pid in "${emulation_pids[@]}"; do wait "$pid" || exit_code=1; done
  emulation_pids=()
  return "$exit_code"
}

kill_emulations() {
  # shellcheck disable=SC2046 # word splitting yields one argument for each PID
  ((${#emulation_pids[@]} == 0)) || { kill -TERM $(jobs -rp); wait; } 2>/dev/null
}
