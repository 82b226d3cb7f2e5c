"""OpenMP's binding variables must not confine a library baseline to fewer CPUs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from programs import ENVIRONMENT, ROOT, get_executable, run_command

ALL_CPUS = sorted(os.sched_getaffinity(0))
DEFAULT_ENVIRONMENT = {
    name: value for name, value in ENVIRONMENT.items() if not name.startswith(("OMP_", "GOMP_"))
}
for_each_binding = pytest.mark.parametrize(
    "variables",
    [
        *({"OMP_PROC_BIND": policy} for policy in ("true", "close", "spread", "master")),
        {"OMP_PLACES": "cores"},
        {"OMP_PLACES": "threads", "OMP_PROC_BIND": "spread"},
        {"GOMP_CPU_AFFINITY": " ".join(map(str, ALL_CPUS))},
    ],
    ids=lambda variables: ",".join(variables) + "=" + next(iter(variables.values()))[:8],
)
pytestmark = pytest.mark.skipif(len(ALL_CPUS) < 2, reason="needs two CPUs")


def get_thread_affinities(cpus, variables):
    """Returns the affinity of each thread of lib_openblas, while it blocks on a full pipe."""
    command = ["taskset", "-c", ",".join(map(str, cpus)), get_executable("gemm/lib_openblas")]
    with subprocess.Popen(
        [*command, "512", "512", "512", "--print", "--profile"],
        env=DEFAULT_ENVIRONMENT | variables,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdout.read(1)
        threads = Path(f"/proc/{process.pid}/task").iterdir()
        affinities = sorted(sorted(os.sched_getaffinity(int(thread.name))) for thread in threads)
        process.communicate()
    assert process.returncode == 0
    return affinities


@for_each_binding
@pytest.mark.parametrize("cpus", [ALL_CPUS, ALL_CPUS[1:]], ids=["all_cpus", "taskset"])
def test_openblas_has_the_same_threads_as_without_binding(cpus, variables):
    affinities = get_thread_affinities(cpus, variables)
    assert affinities == get_thread_affinities(cpus, {})
    assert len(affinities) >= len(cpus)
    assert set().union(*affinities) == set(cpus)


@for_each_binding
def test_python_baselines_keep_all_cpus_after_loading_openmp(variables):
    script = (
        "import ctypes, os, ladder.peers; ctypes.CDLL('libgomp.so.1'); "
        "print(sorted(os.sched_getaffinity(0)))"
    )
    completed = run_command(
        sys.executable, "-c", script, PYTHONPATH=str(ROOT / "scripts"), **variables
    )
    assert completed.stdout == f"{ALL_CPUS}\n", completed.stderr
