"""The questions of the entropy lab, answered from the run."""

from ladder.family import Family, format_number
from ladder.report.page import Page, format_code, format_markup
from ladder.report.sections import add_edge_cases, format_comparison

POSITION = 1
TITLE = "Local entropy"
INTRODUCTION = (
    "For each element of an array of levels 0 to 15: the Shannon entropy of the 5×5 window around "
    "it. The error is the maximum absolute difference from a double-precision reference, in bits."
)
BYTES_PER_ELEMENT = 5  # 1 byte read and 4 bytes written

# Pairs of versions that differ in one optimization: (optimization, subject, baseline).
OPTIMIZATIONS = [
    ("Coalesced addresses", "gpu_base_1d", "gpu_uncoalesced"),
    ("A 2D layout of threads", "gpu_base_2d", "gpu_base_1d"),
    ("Looking up the logarithms", "gpu_base_log", "gpu_base_2d"),
    ("Counters in shared memory, not local memory", "gpu_shared", "gpu_local_array"),
    ("No bank conflicts, and a shorter sum", "gpu_shared_banks", "gpu_shared_log"),
    ("Reusing counts between windows, in registers", "gpu_packed", "gpu_shared_banks"),
]
SUMMARY_CASE = "16384x16384"


def count_operations_and_bytes(sizes: list[int]) -> tuple[float, float]:
    return 25 * sizes[0] * sizes[1], BYTES_PER_ELEMENT * sizes[0] * sizes[1]


def get_rate_limit(family: Family) -> tuple[float, str] | None:
    rate = family.get_peak_throughput("copy_gb_s") / BYTES_PER_ELEMENT
    return (rate, f"memory limit, {format_number(rate)}") if rate else None


def add_answer(page: Page, question: str, findings: list[str], introduction: str = "") -> None:
    page.add_heading(3, question)
    if introduction:
        page.add_paragraph(introduction)
    page.add_bullets(findings or ["This run did not measure the versions that would answer this."])


def add_log_table(page: Page, family: Family) -> None:
    find_result = family.find_result
    findings = format_comparison(find_result("cpu_log"), find_result("cpu"))
    findings += format_comparison(find_result("gpu_base_log"), find_result("gpu_base_2d"))
    table_results_by_case = family.group_by_setting("table").get("gpu_shared_log", {})
    for case, results in table_results_by_case.items():
        for result in results:
            for line in format_comparison(result, find_result("gpu_shared", case)):
                memory_space = result.row.get_setting("table")
                findings.append(
                    format_markup("Table in {} memory, at {}. {}", memory_space, case, line)
                )
    if not table_results_by_case:
        findings += format_comparison(find_result("gpu_shared_log"), find_result("gpu_shared"))
    for case, results in family.group_by_setting("logs").get("gpu_shared_banks", {}).items():
        findings += [
            format_markup("Without bank conflicts, at {}. {}", case, line)
            for line in format_comparison(results[0], results[-1])
        ]
    introduction = (
        "A window has n ≤ 25 elements, of which c ≤ n share a level, and log2(c/n) is "
        "log2 c − log2 n. So only the logarithms of 1 to 25 are ever needed. "
        "With the table, against without it:"
    )
    add_answer(page, "Why only log2 of 1 to 25, and does the table help?", findings, introduction)


def add_thread_layouts(page: Page, family: Family) -> None:
    find_result = family.find_result
    findings = format_comparison(find_result("gpu_base_2d"), find_result("gpu_base_1d"))
    findings += format_comparison(find_result("gpu_base_2d"), find_result("gpu_uncoalesced"))
    introduction = (
        "A 1D layout can number its threads along the rows (`gpu_base_1d`) or down the columns "
        "(`gpu_uncoalesced`). The first comparison isolates the second dimension; the "
        "other also includes the effect of coalescing."
    )
    add_answer(page, "1D or 2D?", findings, introduction)


def add_cpu_gpu_comparison(page: Page, family: Family) -> None:
    find_result = family.find_result
    findings = []
    for gpu, cpu in ("gpu_base_2d", "omp"), ("gpu_base_2d", "omp_simd"), ("gpu_packed", "omp_simd"):
        findings += format_comparison(find_result(gpu), find_result(cpu))
    for gpu, cpu in ("gpu_base_2d", "omp"), ("gpu_streams", "omp_simd"):
        findings += format_comparison(find_result(gpu), find_result(cpu), include_copies=True)
    findings += format_comparison(find_result("omp_simd"), find_result("omp"))
    single_thread_results = (
        r
        for r in family.results
        if (r.version, r.row.case) == ("omp_simd", family.headline_case)
        and r.row.get_setting("threads") == "1"
    )
    subject = next(single_thread_results, None)
    findings += [
        format_markup("On one core. {}", line)
        for line in format_comparison(subject, find_result("py_skimage"))
    ]
    introduction = (
        "Baseline against baseline and tuned against tuned, with and without the GPU's copies:"
    )
    add_answer(page, "OpenMP or CUDA?", findings, introduction)


def add_optimization_ranking(page: Page, family: Family) -> None:
    speedups = []
    for optimization, subject_version, baseline_version in OPTIMIZATIONS:
        subject = family.find_result(subject_version)
        baseline = family.find_result(baseline_version)
        if subject and baseline:
            finding = format_markup("{}. {}", optimization, *format_comparison(subject, baseline))
            speedups.append((subject.rate / baseline.rate, finding))
    findings: list[str] = [line for _, line in sorted(speedups, reverse=True)]
    best = max(family.results, key=lambda result: result.rate, default=None)
    rate_limit = get_rate_limit(family)
    if best and rate_limit:
        findings.append(
            format_markup(
                "The limit is memory bandwidth. Each element moves 5 bytes, so this GPU's measured "
                "{} GB/s allows {} Gpx/s. "
                "The best rate of the run, {} at {}, is **{}** of that.",
                format_number(family.get_peak_throughput("copy_gb_s")),
                format_number(rate_limit[0]),
                format_code(best.version),
                best.row.case,
                f"{best.rate / rate_limit[0]:.0%}",
            )
        )
    introduction = "From the largest speed-up to the smallest:" if speedups else ""
    add_answer(page, "What determines a CUDA program's speed?", findings, introduction)


def add_sections(page: Page, family: Family) -> None:
    pairs = [("16381x16383", "", SUMMARY_CASE), ("1237x3001", "", "2000x2000")]
    pairs += [(SUMMARY_CASE, f"pattern={pattern}", SUMMARY_CASE) for pattern in ("flat", "smooth")]
    add_edge_cases(page, family, ["omp_simd", "gpu_shared_banks", "gpu_packed"], pairs)
    add_log_table(page, family)
    add_thread_layouts(page, family)
    add_cpu_gpu_comparison(page, family)
    add_optimization_ranking(page, family)
