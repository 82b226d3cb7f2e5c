#!/usr/bin/env bash
# Runs Python with the project's modules on its path: .venv's interpreter, or else the system's.
project_root=$(dirname "$(dirname "$(readlink -f "$0")")")
python=$project_root/.venv/bin/python
[[ -x $python ]] || python=python3
PYTHONUTF8=1 PYTHONPATH=$project_root/scripts${PYTHONPATH:+:$PYTHONPATH} exec "$python" "$@"
