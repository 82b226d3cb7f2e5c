"""Lookup, comparison and ranking of one family's results."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log2
from pathlib import Path

from ladder.results import MachineInfo, read_machines, read_rows
from ladder.row import FAILURE_STATUSES, Row
from ladder.sources import Source, count_descendants, read_sources, sort_versions

PEER_PREFIXES = ("lib_", "py_")  # of the versions that call a third-party library
MAX_SPREAD = 0.1  # Timing::is_noisy() in src/harness/sampling.h applies the same limit
NOISY_LEGEND = (
    f"A time marked ? is too noisy to rank: its spread is over ±{MAX_SPREAD:.0%}. "
    "Run again on an idle machine."
)


def format_number(value: float) -> str:
    """Formats `value` with three significant digits and no exponent."""
    rounded = float(f"{value:.3g}")
    if rounded >= 100:
        return f"{rounded:,.0f}"
    return f"{rounded:.{2 - int(f'{rounded:e}'.split('e')[1])}f}"


@dataclass(frozen=True)
class Timing:
    """The median and the quartiles of a set of samples, in milliseconds."""

    median: float
    p25: float
    p75: float

    @property
    def relative_spread(self) -> float:
        """Half the interquartile range, as a fraction of the median."""
        return (self.p75 - self.p25) / 2 / self.median

    @property
    def is_noisy(self) -> bool:
        return self.relative_spread > MAX_SPREAD

    def format_median(self) -> str:
        return format_number(self.median) + "?" * self.is_noisy

    def is_tied_with(self, other: "Timing") -> bool:
        """Whether the interquartile ranges overlap, or the medians are within 1%."""
        has_overlap = self.p25 <= other.p75 and other.p25 <= self.p75
        return has_overlap or abs(self.median / other.median - 1) < 0.01

    def format_speedup(self, baseline: "Timing") -> str:
        suffix = " (noisy)" if self.is_noisy or baseline.is_noisy else ""
        if self.is_tied_with(baseline):
            return f"a tie{suffix}"
        if self.median < baseline.median:
            return f"{format_number(baseline.median / self.median)}× faster{suffix}"
        return f"{format_number(self.median / baseline.median)}× slower{suffix}"


@dataclass(frozen=True)
class Result:
    """A row that passed verification and was timed."""

    row: Row
    version: str
    kernel_time: Timing
    total_time: Timing
    rate: float

    @staticmethod
    def from_row(row: Row) -> "Result":
        def make_timing(*values: float | None) -> Timing:
            return Timing(*(value or 0.0 for value in values))

        kernel_time = make_timing(row.kernel_ms, row.kernel_p25_ms, row.kernel_p75_ms)
        total_time = make_timing(row.total_ms, row.total_p25_ms, row.total_p75_ms)
        return Result(row, row.version, kernel_time, total_time, row.rate or 0.0)

    @property
    def rate_includes_copies(self) -> bool:
        return self.row.rate_unit.endswith("with copies")

    @property
    def ranked_time(self) -> Timing:
        """The denominator of `rate`."""
        return self.total_time if self.rate_includes_copies else self.kernel_time

    @property
    def is_on_gpu(self) -> bool:
        return self.row.is_on_gpu

    @property
    def is_library(self) -> bool:
        return self.version.startswith("lib_")

    @property
    def is_peer(self) -> bool:
        return self.version.startswith(PEER_PREFIXES)

    def format_spread(self) -> str:
        sample_count = self.row.samples or 0
        spread = f"±{self.ranked_time.relative_spread:.1%}"
        text = f"(n={sample_count:g})" if sample_count < 3 else spread
        return text + " noisy" * self.ranked_time.is_noisy


class Family:
    def __init__(self, name: str, rows: list[Row], machine: MachineInfo) -> None:
        self.name, self.rows, self.machine = name, rows, machine
        self.emulated_rows = [row for row in rows if row.is_emulated]
        self.sources = read_sources(name)
        gpu_versions = {row.version for row in rows if row.is_on_gpu}
        self.versions = sort_versions({row.version for row in rows}, gpu_versions, self.sources)
        self.failed_rows = [row for row in rows if row.status in FAILURE_STATUSES]
        # A version that fails one case is excluded from the results of all cases.
        failed_versions = {row.version for row in self.failed_rows}
        self.results = [
            Result.from_row(row)
            for row in rows
            if row.status == "ok" and row.kernel_ms and row.version not in failed_versions
        ]
        self.results.sort(key=lambda r: (self.versions.index(r.version), r.row.case_volume))
        self.headline_case = next((row.case for row in rows if row.headline), rows[0].case)
        self.rate_unit = next((row.rate_unit for row in rows if row.rate_unit), "")

    def get_source(self, version: str) -> Source:
        return self.sources.get(version, Source())

    def get_peak_throughput(self, key: str) -> float:
        """Returns the throughput that device-info measured under `key`, or 0 without a GPU."""
        return float(self.machine.get("card", {}).get(key, 0))

    def get_case_results(self, case: str) -> list[Result]:
        """Returns the results of `case` at default settings, in ladder order."""
        return [r for r in self.results if r.row.case == case and not r.row.params]

    def find_result(self, version: str, case: str = "", params: str = "") -> Result | None:
        key = (version, case or self.headline_case, params)
        return next((r for r in self.results if (r.version, r.row.case, r.row.params) == key), None)

    def group_by_setting(self, setting: str) -> dict[str, dict[str, list[Result]]]:
        """Groups by version and case the results that differ only in `setting`, default first."""
        groups: dict[str, dict[str, list[Result]]] = {}
        for result in self.results:
            if result.row.params == f"{setting}={result.row.get_setting(setting)}":
                cases = groups.setdefault(result.version, {})
                default = self.find_result(result.version, result.row.case)
                cases.setdefault(result.row.case, [default] if default else []).append(result)
        return groups

    def select_square_results(self) -> list[Result]:
        """Selects, for each version and power of two, the nearest square at default settings."""
        nearest: dict[tuple[str, int], tuple[float, Result]] = {}
        for result in self.results:
            if not result.row.params and len(set(result.row.case_sizes)) == 1:
                exponent = log2(result.row.case_sizes[0])
                key, distance = (result.version, round(exponent)), abs(exponent - round(exponent))
                if key not in nearest or distance < nearest[key][0]:
                    nearest[key] = (distance, result)
        return [result for _, result in nearest.values()]

    def select_baseline(self, candidates: Iterable[Result]) -> Result | None:
        """Selects the candidate that the most versions build on.

        A version that has no "Builds on" line, or that no version builds on, is never a baseline.
        """
        descendant_counts = {
            result: count_descendants(result.version, self.sources)
            for result in candidates
            if self.get_source(result.version)["Builds on"]
        }
        ancestors = (result for result, count in descendant_counts.items() if count > 0)
        return max(ancestors, key=descendant_counts.__getitem__, default=None)

    def rank_by_precision(self) -> dict[str, list[Result]]:
        """Returns the headline case's results for each precision, fastest first."""
        groups: dict[str, list[Result]] = {}
        for result in self.get_case_results(self.headline_case):
            groups.setdefault(result.row.precision, []).append(result)
        return {name: sorted(group, key=lambda r: -r.rate) for name, group in groups.items()}

    def has_noisy_ranking(self) -> bool:
        results = self.get_case_results(self.headline_case)
        return any(r.kernel_time.is_noisy or r.total_time.is_noisy for r in results)

    def format_ranking_table(self, ranking: list[Result]) -> list[list[str]]:
        """Returns a header and rows, with speed-ups over the ladder's root and the best library."""
        roots = (r for r in ranking if self.get_source(r.version)["Builds on"] not in self.versions)
        best_library = next((r for r in ranking if r.is_library), None)
        baselines = [r for r in dict.fromkeys([self.select_baseline(roots), best_library]) if r]
        first_step = min(ranking, key=lambda r: self.versions.index(r.version))
        time_labels = ["kernel ms", "with copies ms"]
        if first_step.rate_includes_copies:
            time_labels.reverse()
        header = ["version", time_labels[0], "spread", self.rate_unit]
        header += [*(f"vs {baseline.version}" for baseline in baselines), time_labels[1], "error"]
        table = [header]
        for result in ranking:
            unranked_time = result.kernel_time if result.rate_includes_copies else result.total_time
            speedups = (r.ranked_time.median / result.ranked_time.median for r in baselines)
            table.append(
                [
                    result.version,
                    result.ranked_time.format_median(),
                    result.format_spread(),
                    format_number(result.rate),
                    *(f"{format_number(speedup)}×" for speedup in speedups),
                    unranked_time.format_median() if result.is_on_gpu else "",
                    f"{result.row.error or 0:.1e}",
                ]
            )
        return table

    def group_skipped_versions(self) -> dict[str, list[str]]:
        """Groups by reason the versions that skipped the headline case."""
        versions_by_reason: dict[str, list[str]] = {}
        for row in sorted(self.rows, key=lambda row: self.versions.index(row.version)):
            is_headline = (row.case, row.params) == (self.headline_case, "")
            if row.status == "skipped" and is_headline and not row.is_emulated:
                versions_by_reason.setdefault(row.note, []).append(row.version)
        return versions_by_reason

    @property
    def skipped_label(self) -> str:
        """The label of group_skipped_versions(), some of which may have run on the emulator."""
        return "not timed" if self.emulated_rows else "skipped"


def load_family(directory: Path, name: str) -> Family | None:
    """Returns None if the results directory has no rows of the family `name`."""
    machine = read_machines(directory).get(name)
    rows = [] if machine is None else read_rows(directory / f"{name}.csv")
    return Family(name, rows, machine or {}) if rows else None
