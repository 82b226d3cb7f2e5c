# shellcheck shell=bash
# Sourced by run.sh: runs one program, shows its output, and enforces --timeout.

running_pid='' erase_line=''
[[ -t 1 ]] && erase_line=$'\e[K'

kill_running_program() {
  # shellcheck disable=SC2046 # word splitting yields one argument for each child PID
  [[ -z $running_pid ]] || { kill -KILL "$running_pid" $(pgrep -P "$running_pid"); wait "$running_pid"; } 2>/dev/null
}

# At a terminal, the next line overwrites this one.
show_progress_line() {
  if [[ -t 1 ]]; then printf '  %.76s\e[K\r' "$1"; else printf '  %s\n' "$1"; fi
}

show_output_line() {
  if [[ -t 1 && ($1 == *": ok, "* || $1 == *": skipped; "*) ]]; then
    show_progress_line "$1"
  elif [[ $1 != *": skipped; "* ]]; then
    printf '  %s%s\n' "$1" "$erase_line"
  fi
}

# Usage: watch_program PATH_PREFIX TIMEOUT_SECONDS COMMAND...
# The program rewrites PATH_PREFIX.progress at the start of each case, and is killed if that file
# is older than the timeout; output does not reset the timeout. PATH_PREFIX.log receives its last
# lines, and PATH_PREFIX.ended its termination status. Fails only if those files cannot be written.
watch_program() {
  local path_prefix=$1 timeout_seconds=$2 max_line_count=500 max_line_length=2000 max_log_line_count=50
  local line='' log_lines=() line_count=0 text read_status termination='' is_running=true
  local deadline=$((EPOCHSECONDS + timeout_seconds))
  shift 2
  mkfifo "$path_prefix.pipe" && : >"$path_prefix.progress" || return 1
  LADDER_PROGRESS_FILE=$path_prefix.progress "$@" </dev/null >"$path_prefix.pipe" 2>&1 &
  running_pid=$!
  while true; do
    kill -0 "$running_pid" 2>/dev/null || is_running=false
    IFS= read -r -n "$max_line_length" -t 0.5 text
    read_status=$? line+=$text
    if [[ $line ]] && ((read_status <= 128 || ${#line} > max_line_length)); then
      ((++line_count > max_line_count)) || show_output_line "$line"
      ((line_count != max_line_count)) || echo "  (further output is not shown)"
      log_lines[line_count]=$line line=''
      ((line_count <= max_log_line_count)) || unset 'log_lines[line_count - max_log_line_count]'
    fi
    ((read_status == 0)) || $is_running || break
    ((read_status != 1)) || sleep 0.01 # the program closed its output, and is about to exit or hung
    if ((timeout_seconds > 0 && EPOCHSECONDS > deadline)); then
      deadline=$(($(stat -c %Y "$path_prefix.progress") + timeout_seconds))
      ((EPOCHSECONDS <= deadline)) || { termination="timeout $timeout_seconds" && break; }
    fi
  done <"$path_prefix.pipe"
  if [[ $termination ]]; then
    kill_running_program
  else
    wait "$running_pid" 2>/dev/null
    termination="exit $?"
  fi
  running_pid=''
  { printf '%s\n' "${log_lines[@]}" >"$path_prefix.log" && echo "$termination" >"$path_prefix.ended"; } 2>/dev/null
}
