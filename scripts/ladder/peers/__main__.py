"""Usage: python -m ladder.peers FAMILY WORK_DIRECTORY BUILD_DIRECTORY MAX_SECONDS"""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from math import inf
from pathlib import Path
from statistics import quantiles
from time import perf_counter

from ladder.peers import LibraryBaseline
from ladder.results import read_rows, write_rows
from ladder.row import Row

MIN_SAMPLES = 3
MAX_SAMPLES = 200
MIN_RUNS_PER_CASE = 1 + MIN_SAMPLES  # the verification run is also the warm-up


def sample_quartiles(
    measure_ms: Callable[[], float], max_seconds: float
) -> tuple[list[float], int]:
    """Returns the three quartiles and the sample count."""
    samples: list[float] = []
    deadline = perf_counter() + max_seconds / 20
    while len(samples) < MIN_SAMPLES or (perf_counter() < deadline and len(samples) < MAX_SAMPLES):
        samples.append(measure_ms())
    return quantiles(samples, n=4, method="inclusive"), len(samples)


def compute_work(row: Row) -> float:
    """Returns the work of the row's case, in rate_unit times seconds."""
    return (row.rate or 0) * (row.kernel_ms or 0) / 1000


def make_result_row(peer: LibraryBaseline, reference_row: Row) -> Row:
    return Row(
        reference_row.family,
        peer.version,
        reference_row.case,
        rate_unit=reference_row.rate_unit,
        precision=reference_row.precision,
        headline=reference_row.headline,
        device=peer.device,
    )


def measure_case(
    peer: LibraryBaseline, reference_row: Row, build_directory: Path, max_seconds: float
) -> Row:
    """`reference_row` is a C++ version's row, which provides the case, work and tolerance."""
    row = make_result_row(peer, reference_row)
    try:
        benchmark = peer.prepare_benchmark(reference_row.case_sizes, build_directory)
    except ImportError as error:
        return replace(row, status="skipped", note=str(error).strip().partition("\n")[0])
    tolerance = reference_row.tolerance
    row = replace(row, error=benchmark.error, tolerance=tolerance, settings=benchmark.settings)
    if not benchmark.error <= (tolerance or 0):
        note = f"the error {benchmark.error:.3g} exceeds the tolerance {tolerance or 0:.3g}"
        return replace(row, status="wrong", note=note)
    kernel_quartiles, sample_count = sample_quartiles(benchmark.measure_kernel_ms, max_seconds)
    total_quartiles = kernel_quartiles
    if benchmark.measure_total_ms:
        total_quartiles, _ = sample_quartiles(benchmark.measure_total_ms, max_seconds)
    return replace(
        row,
        note=benchmark.note,
        kernel_p25_ms=kernel_quartiles[0],
        kernel_ms=kernel_quartiles[1],
        kernel_p75_ms=kernel_quartiles[2],
        total_p25_ms=total_quartiles[0],
        total_ms=total_quartiles[1],
        total_p75_ms=total_quartiles[2],
        samples=sample_count,
        rate=1000 * compute_work(reference_row) / kernel_quartiles[1],
    )


def run_peer(
    peer: LibraryBaseline, timed_rows: list[Row], build_directory: Path, max_seconds: float
) -> list[Row]:
    is_gpu_missing = peer.device == "gpu" and not any(row.is_on_gpu for row in timed_rows)
    rows_by_case = {
        row.case: row
        for row in timed_rows
        if row.precision == peer.precision and peer.case_filter(row)
    }
    rows, last_rate = [], inf
    for reference_row in sorted(rows_by_case.values(), key=compute_work):
        if progress_file := os.environ.get("LADDER_PROGRESS_FILE"):  # restarts run.sh's timeout
            Path(progress_file).touch()
        estimated_seconds = MIN_RUNS_PER_CASE * compute_work(reference_row) / last_rate
        if is_gpu_missing or (reference_row.headline and estimated_seconds > 10 * max_seconds):
            reason = "no GPU" if is_gpu_missing else "would exceed the time limit"
            row = replace(make_result_row(peer, reference_row), status="skipped", note=reason)
        else:
            row = measure_case(peer, reference_row, build_directory, max_seconds)
            last_rate = row.rate or last_rate
        detail = f"; {row.note}" if row.rate is None else f", {row.rate:.4g} {row.rate_unit}"
        print(f"{row.family}/{row.version} {row.case}: {row.status}{detail}")
        rows.append(row)
    return rows


def main(family: str, work_directory: Path, build_directory: Path, max_seconds: float) -> None:
    if not find_spec(f"ladder.peers.{family}"):
        return
    rows = [row for path in work_directory.glob("*.csv") for row in read_rows(path)]
    timed_rows = [row for row in rows if row.kernel_ms and not row.params]
    for peer in import_module(f"ladder.peers.{family}").PEERS:
        peer_rows = run_peer(peer, timed_rows, build_directory, max_seconds)
        write_rows(work_directory / f"{peer.version}.csv", peer_rows)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4]) or inf)
