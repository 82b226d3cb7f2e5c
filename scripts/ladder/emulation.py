"""The status and counters of each emulated version, beside the reference run's times."""

from collections.abc import Sequence
from dataclasses import dataclass

from ladder.family import Family, Result, load_family
from ladder.results import REFERENCE_RUN, ROOT
from ladder.row import FAILURE_STATUSES, Row

COUNTER_LABELS = {
    "global_requests": "global requests",
    "global_sectors_per_request": "sectors/request",
    "shared_requests": "shared requests",
    "shared_wavefronts_per_request": "wavefronts/request",
    "active_lanes_per_request": "active lanes",
}
RATIO_COLUMNS = [column for column in COUNTER_LABELS if column.endswith("_per_request")]


@dataclass(frozen=True)
class EmulatedVersion:
    name: str
    rows: list[Row]

    @property
    def status(self) -> str:
        statuses = {row.status for row in self.rows}
        return next(
            (status for status in (*FAILURE_STATUSES, "ok") if status in statuses), "skipped"
        )

    @property
    def profiled_row(self) -> Row | None:
        return next((row for row in self.rows if row.counters), None)

    def format_status(self) -> str:
        skipped_count = sum(row.status == "skipped" for row in self.rows)
        is_partial = self.status == "ok" and skipped_count > 0
        return (
            f"ok, skipped {skipped_count} of {len(self.rows)} cases" if is_partial else self.status
        )

    def get_counter(self, column: str) -> float | None:
        return self.profiled_row.counters.get(column) if self.profiled_row else None

    def format_counter(self, column: str) -> str:
        value = self.get_counter(column)
        if value is None:
            return ""
        return f"{value:.1f}" if column in RATIO_COLUMNS else f"{value:,.0f}"


def get_emulated_versions(family: Family) -> list[EmulatedVersion]:
    """Returns the versions that have emulated rows, in ladder order."""
    rows_by_version = {
        name: [row for row in family.emulated_rows if row.version == name]
        for name in family.versions
    }
    return [EmulatedVersion(name, rows) for name, rows in rows_by_version.items() if rows]


class Emulation:
    """`versions` ran on the emulator, and `skipped_versions` has the others by reason."""

    def __init__(self, family: Family) -> None:
        all_versions = get_emulated_versions(family)
        self.versions = [version for version in all_versions if version.status != "skipped"]
        self.skipped_versions: dict[str, list[str]] = {}
        for version in all_versions:
            if version.status == "skipped":
                self.skipped_versions.setdefault(version.rows[0].note, []).append(version.name)
        cases = (row.case for version in self.versions if (row := version.profiled_row))
        self.profiled_case = " or ".join(dict.fromkeys(cases))
        self.reference = load_family(ROOT / "results" / REFERENCE_RUN, family.name)

    def group_by_code_path(self) -> dict[str, list[str]]:
        """A version can select another kernel on the emulator than it does on the H100."""
        versions_by_path: dict[str, list[str]] = {}
        for version in self.versions:
            if (row := version.profiled_row) and row.code_path:
                versions_by_path.setdefault(row.code_path, []).append(version.name)
        return versions_by_path

    def find_reference_result(self, version: EmulatedVersion) -> Result | None:
        return self.reference.find_result(version.name) if self.reference else None

    def format_reference_time(self, version: EmulatedVersion) -> str:
        result = self.find_reference_result(version)
        return result.ranked_time.format_median() if result else ""

    def format_legend(self) -> str:
        legend = "Emulated here: verified on the edge cases"
        if self.profiled_case:
            legend += f", with counters for {self.profiled_case}"
        results = [*filter(None, map(self.find_reference_result, self.versions))]
        if not (self.reference and results):
            return f"{legend}. The emulator measures no time."
        scope = "time with copies" if results[0].rate_includes_copies else "kernel time"
        return (
            f"{legend}. Timed there: {REFERENCE_RUN} ms is the reference run's {scope} for "
            f"{self.reference.headline_case}, on {self.reference.machine.get('gpu')}."
        )

    def format_table(self, columns: Sequence[str]) -> list[list[str]]:
        header = [
            "version",
            "emulated",
            *(COUNTER_LABELS[name] for name in columns),
            f"{REFERENCE_RUN} ms",
        ]
        rows = [
            [
                version.name,
                version.format_status(),
                *map(version.format_counter, columns),
                self.format_reference_time(version),
            ]
            for version in self.versions
        ]
        return [header, *rows]
