#!/usr/bin/env bash
# Builds, verifies and times every version that this machine can run, and generates the report.
set -uo pipefail

print_usage() {
  cat <<'END'
Usage: ./run.sh [ROWS COLS] [options]

ROWS COLS is the headline case (2000 2000 by default). Without a GPU, the CUDA
versions are verified and profiled on the emulator, and are not timed.

  --only NAME[,NAME]      only these families (entropy) or versions (entropy/cpu);
                          a run that names a version is saved apart, in selection/
  --quick                 the headline case only, without the sweeps; emulates
                          only the versions that --only names
  --name NAME             write results/NAME and report/NAME (default local)
  --overwrite             replace results that were measured on other hardware
  --peers                 also time the Python libraries that are installed
  --max-seconds S         time limit for a case; 0 disables it (default 2)
  --timeout S             kill a program that finishes no case in S seconds
                          (default 60 + 20 times the time limit; 0 disables it)
  --compare [NAME]        compare the run with results/NAME (default h100)
  --redraw                generate the report from saved results, and run nothing
  --open                  open the report in a browser
  --setup                 install the optional libraries and data, and run nothing
  --help                  this text

Exit codes: 0 all correct, 1 a version was wrong or failed, 2 bad arguments or
results that cannot be replaced
END
}

exit_with_usage_error() {
  echo "run.sh: $1" >&2
  exit 2
}

cd "$(dirname "$(readlink -f "$0")")" || exit 1
command_line="./run.sh${*:+ $*}"
build_directory=${LADDER_BUILD:-out}
export LADDER_BUILD=${build_directory#./} # Make removes a leading ./ from its goals
make=(make --no-print-directory)
export LC_NUMERIC=C
trap '' XFSZ # a file size limit then fails the write, as a full disk does

# ---- Arguments ---------------------------------------------------------------------------------------

sizes=() only_names='' run_name=local comparison_name=h100 max_seconds=2 timeout_seconds=''
sweep_option=(--sweep) run_peers=false redraw_only=false open_report=false allow_overwrite=false
while (($#)); do
  option=$1
  shift
  if [[ $option =~ ^--(only|name|compare|max-seconds|timeout)= ]]; then
    set -- "${option#*=}" "$@"
    option=${option%%=*}
  fi
  case $option in
    --only | --name | --max-seconds | --timeout) [[ ${1:-} ]] || exit_with_usage_error "$option needs a value" ;;
  esac
  case $option in
    --only) only_names=$1 && shift ;;
    --name) run_name=$1 && shift ;;
    --max-seconds) max_seconds=$1 && shift ;;
    --timeout) timeout_seconds=$1 && shift ;;
    --compare) [[ ${1:-0} =~ ^(-|[0-9]+$) && ! -d results/${1:-?} ]] || { comparison_name=$1 && shift; } ;;
    --quick) sweep_option=() ;;
    --overwrite) allow_overwrite=true ;;
    --peers) run_peers=true ;;
    --redraw) redraw_only=true ;;
    --open) open_report=true ;;
    --setup) exec scripts/setup.sh --upgrade compiler report optional ;;
    --help | -h) print_usage && exit 0 ;;
    --*) exit_with_usage_error "unknown option $option; see --help" ;;
    *) sizes+=("$option") ;;
  esac
done

((${#sizes[@]})) || sizes=(2000 2000)
for size in "${sizes[@]}"; do
  if [[ ! $size =~ ^0*[1-9][0-9]{0,9}$ ]] || ((10#$size > 2000000000)); then
    exit_with_usage_error "ROWS and COLS must be integers from 1 to 2000000000, not '$size'"
  fi
done
((${#sizes[@]} == 2)) || exit_with_usage_error "expected two sizes, ROWS and COLS, got ${#sizes[@]}"
[[ $run_name =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ ]] || exit_with_usage_error "--name takes letters, digits, '.', '_' and '-'"
[[ $comparison_name == h100 || -e results/$comparison_name/machine.json ]] || exit_with_usage_error "there are no results in results/$comparison_name"
[[ $max_seconds =~ ^([0-9]{1,6}\.?[0-9]*|\.[0-9]+)$ ]] || exit_with_usage_error "--max-seconds must be a number, not '$max_seconds'"
[[ $timeout_seconds =~ ^[0-9]{0,9}$ ]] || exit_with_usage_error "--timeout must be a non-negative integer, not '$timeout_seconds'"
timeout_seconds=$((10#${timeout_seconds:-$(awk -v limit="$max_seconds" 'BEGIN { print limit == 0 ? 0 : int(60 + 20 * limit) }')}))

# The entropy family runs first; the others follow in alphabetical order.
all_families=(entropy)
for directory in src/*/common; do
  family=$(basename "${directory%/common}")
  [[ $family == "${all_families[0]}" ]] || all_families+=("$family")
done
IFS=', ' read -ra selected_names <<<"${only_names:-${all_families[*]}}"
for name in "${selected_names[@]}"; do
  family=${name%%/*}
  [[ -z $name || " ${all_families[*]} " == *" $family "* ]] || exit_with_usage_error "unknown family '$family'; the families are: ${all_families[*]}"
  [[ $name == */* ]] || continue
  versions=$(find "src/$family/" -maxdepth 1 \( -name '*.cpp' -o -name '*.cu' \) -printf '%f\n' | sed 's/\.[a-z]*$//' | sort)
  grep -qxF -e "${name#*/}" <<<"$versions" || exit_with_usage_error "unknown version '$name'; the versions of $family are: ${versions//$'\n'/ }"
done
families=()
for family in "${all_families[@]}"; do
  [[ " ${selected_names[*]%%/*} " == *" $family "* ]] && families+=("$family")
done
((${#families[@]})) || exit_with_usage_error "--only needs a family: ${all_families[*]}"

# A run that names a version lacks the family's other rows, so it must not replace results/NAME.
results_directory=results/$run_name report_directory=report/$run_name saved_run=()
if [[ $only_names == */* ]]; then
  saved_run=("$results_directory")
  results_directory+=/selection report_directory+=/selection
fi

# ---- Running -----------------------------------------------------------------------------------------

# shellcheck source=scripts/watch.sh
source scripts/watch.sh
# shellcheck source=scripts/emulate.sh
source scripts/emulate.sh

exit_with_write_error() {
  echo "run.sh: cannot write to $work_directory, which may be on a full disk; finished families are saved" >&2
  exit 1
}

# Measures the GPU's peak throughputs. Without a GPU, the CUDA versions are excluded from the build.
detect_gpu() {
  local reason
  reason=$("${make[@]}" print-gpu.missing)
  [[ -z $reason ]] || { make+=("cuda.missing=$reason") && return; }
  "${make[@]}" "$build_directory/tools/device-info" >/dev/null 2>&1 || return 0
  reason=$("$build_directory/tools/device-info" --json 2>&1 >"$work_directory/gpus.json")
  (($? != 77)) || make+=("cuda.missing=${reason#*skipped: }")
}

# Usage: select_programs LIST_GOAL NAME...
# Prints the lines of `make LIST_GOAL` for the versions and families that the NAMEs name.
select_programs() {
  "${make[@]}" "$1" | awk -F'\t' -v names=" ${*:2} " \
    '{ family = $1; sub("/.*", "", family) } index(names, " " $1 " ") || index(names, " " family " ")'
}

# Sets program_list and emulated_list. A line has a program, a tab, and why it cannot be built.
list_programs() {
  local name emulated_names=()
  program_list=$(select_programs list "${selected_names[@]}") emulated_list=''
  [[ $("${make[@]}" print-cuda.missing) ]] || return 0
  for name in "${selected_names[@]}"; do
    [[ ${#sweep_option[@]} == 0 && $name != */* ]] || emulated_names+=("$name")
  done
  emulated_list=$(select_programs list-emulated "${emulated_names[@]}" | sed 's,^,emulated/,')
}

build_families() {
  local family targets=()
  for family in "$@"; do
    mapfile -t -O "${#targets[@]}" targets < <(printf '%s\n' "$program_list" "$emulated_list" |
      sed -nE "s,^((emulated/)?$family/.*)\t$,\1,p")
  done
  ((${#targets[@]})) || return 0
  echo "== building $*"
  "${make[@]}" --keep-going --silent "${targets[@]/#/$build_directory/}" 2>&1 | grep -v '^  compile'
  ((PIPESTATUS[0] == 0)) && all_built=true || all_built=false
}

# Usage: run_programs COMMAND < LIST
# Calls `COMMAND PROGRAM` for each program that is built, and records why the others are not.
run_programs() {
  local program missing_dependency path_prefix
  while IFS=$'\t' read -r program missing_dependency; do
    path_prefix=$work_directory/$program
    if [[ $missing_dependency ]]; then
      echo "unavailable $missing_dependency" 2>/dev/null >"$path_prefix.ended"
    elif ! $all_built && ! "${make[@]}" "$build_directory/$program" >"$path_prefix.log" 2>&1; then
      echo "unbuilt" 2>/dev/null >"$path_prefix.ended"
    else
      "$1" "$program"
    fi || exit_with_write_error
  done
}

# shellcheck disable=SC2317,SC2329 # called by run_programs
time_program() {
  watch_program "$work_directory/$1" "$timeout_seconds" "$build_directory/$1" --headline "${sizes[@]}" "${sweep_option[@]}" \
    --max-seconds "$max_seconds" --csv "$work_directory/$1.csv"
}

# shellcheck disable=SC2317,SC2329 # called by run_programs
queue_emulated_program() {
  start_emulation "$work_directory/$1" "$timeout_seconds" "$build_directory/$1" "$family"
  show_progress_line "${1#emulated/}: emulating"
}

run_family() {
  local family=$1
  mkdir -p "$work_directory/"{,emulated/}"$family" 2>/dev/null || exit_with_write_error
  echo "== $family: running"
  run_programs time_program < <(grep "^$family/" <<<"$program_list")
  if $run_peers; then
    watch_program "$work_directory/$family/peers" "$timeout_seconds" scripts/python.sh -u -m ladder.peers \
      "$family" "$work_directory/$family" "$build_directory" "$max_seconds" || exit_with_write_error
  fi
  run_programs queue_emulated_program < <(grep "^emulated/$family/" <<<"$emulated_list")
  wait_for_emulations || exit_with_write_error # so that none runs while the next family is timed
  printf '%s' "$erase_line"
  scripts/python.sh -m ladder.collect "$family" "$work_directory/$family" "$results_directory" "${saved_run[@]}" \
    --emulated "$work_directory/emulated/$family" --headline "${sizes[@]}" --gpus "$work_directory/gpus.json" --command "$command_line"
}

exit_code=0
if $redraw_only; then
  [[ -e $results_directory/machine.json ]] || exit_with_usage_error "there are no results in $results_directory"
  scripts/setup.sh report
else
  scripts/setup.sh compiler report "${families[@]}" || exit 1
  check_results=(scripts/python.sh -m ladder.store "$results_directory" "$report_directory")
  "${check_results[@]}" || exit 2
  "${make[@]}" list >/dev/null || exit 2
  work_directory=$(mktemp -d) || exit 1
  trap 'kill_running_program; kill_emulations; rm -rf "$work_directory"' EXIT
  trap 'echo; echo "run.sh: interrupted; finished families are saved"; exit 130' INT TERM
  echo "== looking for a GPU"
  detect_gpu
  $allow_overwrite || "${check_results[@]}" --gpus "$work_directory/gpus.json" --families "${families[@]}" || exit 2
  list_programs
  # One parallel build is fastest, but with under 8 cores the first family runs before the rest build.
  first_batch_size=$(($(nproc) < 8 ? 1 : ${#families[@]}))
  for family in "${families[@]}"; do
    [[ $family != "${families[0]}" ]] || build_families "${families[@]:0:first_batch_size}"
    [[ $family != "${families[first_batch_size]:-}" ]] || build_families "${families[@]:first_batch_size}"
    run_family "$family"
    family_exit_code=$?
    ((family_exit_code != 3)) || exit 1 # the results could not be saved, and the cause has been printed
    ((family_exit_code <= exit_code)) || exit_code=$family_exit_code
  done
  ((exit_code != 2)) || [[ -e $results_directory/machine.json ]] || exit 2
fi

scripts/python.sh -m ladder.report "$results_directory" "$report_directory" "results/$comparison_name" "${saved_run[@]}"
case $? in
  0) $open_report && scripts/python.sh -m webbrowser "file://$PWD/$report_directory/index.html" ;;
  77) ;; # no matplotlib, and the message has been printed
  *) exit_code=1 ;;
esac
exit "$exit_code"
