"""Sorting: against CUB at each size, and the effect of the input order."""

from ladder.family import PEER_PREFIXES, Family, format_number
from ladder.report.page import Page, format_code
from ladder.report.sections import add_edge_cases

POSITION = 7
TITLE = "Sort"
INTRODUCTION = "Sorting N uint32 keys. The output must equal the sorted input exactly."
RADIX_BYTES_PER_KEY = 36  # one read for the histogram, then four reads and four writes
PATTERN_CASE = str(2**22)
SUMMARY_CASE = str(2**24)


def count_operations_and_bytes(sizes: list[int]) -> tuple[float, float]:
    return sizes[0] * sizes[0].bit_length(), 8 * sizes[0]


def get_rate_limit(family: Family) -> tuple[float, str] | None:
    rate = family.get_peak_throughput("copy_gb_s") / RADIX_BYTES_PER_KEY
    return (rate, f"memory limit for four passes, {format_number(rate)}") if rate else None


def add_cub_comparison(page: Page, family: Family) -> None:
    gpu_versions = {row.version for row in family.rows if row.is_on_gpu}
    versions = [v for v in family.versions if v in gpu_versions and not v.startswith(PEER_PREFIXES)]
    rows = []
    for library in family.results:
        if library.version == "lib_cub" and not library.row.params:
            results = (family.find_result(version, library.row.case) for version in versions)
            cells = [
                r.kernel_time.format_speedup(library.kernel_time) if r else "" for r in results
            ]
            rows.append([library.row.case, library.kernel_time.format_median(), *cells])
    if rows:
        page.add_heading(3, "Against CUB")
        page.add_table(["keys", "CUB ms", *map(format_code, versions)], rows)


def add_sections(page: Page, family: Family) -> None:
    add_cub_comparison(page, family)
    patterns = ("sorted", "reversed", "equal", "few")
    pairs = [(PATTERN_CASE, f"pattern={pattern}", PATTERN_CASE) for pattern in patterns]
    add_edge_cases(page, family, family.versions, pairs)
