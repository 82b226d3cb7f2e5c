"""Shows the versions that --only names among the other versions of the saved run.

The two runs are combined only for display, in tables that name each row's run.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from ladder.family import Family, load_family
from ladder.store import format_hardware

Table = list[list[str]]  # a header, then rows that start with a version's name


@dataclass(frozen=True)
class Ladder:
    """`family` has this run's rows, and the saved run's rows of `saved_versions`."""

    family: Family
    saved_versions: frozenset[str] = frozenset()
    legend: str = ""  # names the saved run, or explains why there is none

    def add_run_column(self, table: Table) -> Table:
        if not self.saved_versions:
            return table
        header, *rows = table
        labeled_rows = [[*r, "saved" if r[0] in self.saved_versions else "this run"] for r in rows]
        return [[*header, "run"], *labeled_rows]

    def format_ranking_tables(self) -> dict[str, Table]:
        """Returns a table for each precision that this run timed."""
        return {
            precision: self.add_run_column(self.family.format_ranking_table(ranking))
            for precision, ranking in self.family.rank_by_precision().items()
            if any(result.version not in self.saved_versions for result in ranking)
        }


def load_ladder(family: Family, saved_directory: Path | None) -> Ladder:
    """Adds the versions of `saved_directory` that `family` lacks, if the hardware is the same."""
    if not saved_directory:
        return Ladder(family)
    saved = load_family(saved_directory, family.name)
    if not saved or format_hardware(saved.machine) != format_hardware(family.machine):
        legend = (
            f"{saved_directory} has no {family.name} results from this hardware to show here: "
            f"run with --only {family.name} once."
        )
        return Ladder(family, legend=legend)
    saved_versions = frozenset(saved.versions) - frozenset(family.versions)
    saved_rows = [replace(row, headline="") for row in saved.rows if row.version in saved_versions]
    legend = f"Rows marked saved are from {saved_directory}, of {saved.machine.get('date')}."
    combined = Family(family.name, family.rows + saved_rows, family.machine)
    return Ladder(combined, saved_versions, legend if saved_versions else "")
