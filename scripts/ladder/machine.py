"""Collects the hardware, the toolchain and the commit of a run."""

import json
import os
import platform
import re
import subprocess
from datetime import datetime, timezone
from pathlib import Path

from ladder.results import ROOT, MachineInfo


def query_command(*command: str, pattern: str = r"(.+)") -> str:
    """Returns group 1 of `pattern` in the stdout of `command`, or "" if the command fails."""
    try:
        environment = {**os.environ, "LC_ALL": "C"}
        completed_process = subprocess.run(
            command, capture_output=True, text=True, timeout=30, env=environment, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    match = re.search(pattern, completed_process.stdout)
    return match[1].strip() if match else ""


def collect_hardware_info(gpus_json: Path) -> MachineInfo:
    """`gpus_json` has the output of `device-info --json`, and is empty without a GPU."""
    gpus = json.loads(gpus_json.read_text() or "[]") if gpus_json.exists() else []
    gpu_properties = gpus[0] if gpus else {}
    return {
        "gpu": gpu_properties.get("name", ""),
        "cpu": query_command("lscpu", pattern=r"Model name:(.+)") or platform.machine(),
        "cpu_threads": len(os.sched_getaffinity(0)),
        "card": gpu_properties,
    }


def query_commit() -> str:
    commit = query_command(
        "git", f"--git-dir={ROOT}/.git", "describe", "--always", "--dirty", "--abbrev=12"
    )
    commit_path = ROOT / "COMMIT"  # written by make dist, whose tarball has no .git
    return commit_path.read_text().strip() if not commit and commit_path.is_file() else commit


def collect_machine_info(gpus_json: Path, command: str) -> MachineInfo:
    driver_query = "nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"
    return collect_hardware_info(gpus_json) | {
        "driver": query_command(*driver_query),
        "toolkit": query_command("make", "-s", "toolkit", pattern=r"V(\d+\.\d+\.\d+)"),
        "compiler": query_command(os.environ.get("CXX", "g++"), "--version"),
        "commit": os.environ.get("LADDER_COMMIT", query_commit()),
        "command": command,
        "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
    }
