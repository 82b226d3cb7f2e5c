"""Times Python libraries on the cases that the C++ programs ran (./run.sh --peers).

A module named after a family defines PEERS, a list of LibraryBaseline. A library that is not
installed is skipped.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Literal

from ladder.row import Row

# With any of these, loading an OpenMP runtime binds the main thread to one OpenMP place, and a BLAS
# library's threads and all child processes inherit that affinity. This runs before any such import.
for variable in "OMP_PROC_BIND", "OMP_PROC_BIND_ALL", "OMP_PLACES", "GOMP_CPU_AFFINITY":
    os.environ.pop(variable, None)


def measure_wall_ms(function: Callable[[], object]) -> float:
    start = perf_counter()
    function()
    return 1000 * (perf_counter() - start)


@dataclass(frozen=True)
class PreparedBenchmark:
    """A case that a library has computed once, to obtain its error, and that can now be timed."""

    error: float
    measure_kernel_ms: Callable[[], float]
    measure_total_ms: Callable[[], float] | None = None  # None without host-device copies
    note: str = ""
    settings: str = ""


@dataclass(frozen=True)
class LibraryBaseline:
    version: str
    device: Literal["cpu", "gpu"]
    # Its arguments are the case's sizes and the build directory.
    prepare_benchmark: Callable[[list[int], Path], PreparedBenchmark]
    precision: str = ""
    case_filter: Callable[[Row], bool] = lambda _: True  # selects among the C++ versions' cases
