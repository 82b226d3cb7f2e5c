"""The sections common to all families. Each is omitted if the run has no data for it."""

from ladder.family import NOISY_LEGEND, Family, Result, format_number
from ladder.report import charts
from ladder.report.page import Markup, Page, format_code, format_code_list, format_markup
from ladder.row import Row
from ladder.selection import Ladder


def format_comparison(
    subject: Result | None, baseline: Result | None, *, include_copies: bool = False
) -> list[str]:
    """Returns one sentence that compares the two results, or none if either is missing."""
    if not subject or not baseline:
        return []
    subject_time, baseline_time = (
        r.total_time if include_copies else r.kernel_time for r in (subject, baseline)
    )
    labels = [format_code(f"{r.version} {r.row.params}".strip()) for r in (subject, baseline)]
    scope = format_markup(" from host to host" if include_copies else "")
    speedup = subject_time.format_speedup(baseline_time)
    times = f"{subject_time.format_median()} against {baseline_time.format_median()} ms"
    return [format_markup("{} against {}{}: **{}** ({}).", *labels, scope, speedup, times)]


def format_failure(row: Row) -> str:
    label = format_markup("{} {}", format_code(row.version), f"{row.case} {row.params}")
    return format_markup("{}: {}", Markup(label.rstrip()), f"{row.status}, {row.note}")


def add_version_groups(page: Page, label: str, versions_by_reason: dict[str, list[str]]) -> None:
    if versions_by_reason:
        page.add_paragraph("{}:", label)
        page.add_bullets(
            [
                format_markup("{}: {}.", format_code_list(versions), reason)
                for reason, versions in versions_by_reason.items()
            ]
        )


def add_ranking(page: Page, family: Family) -> None:
    page.add_heading(3, f"Ranking at {family.headline_case}" if family.results else "Ranking")
    if failed_rows := [row for row in family.failed_rows if not row.is_emulated]:
        page.add_paragraph("**These versions were wrong or failed, so their times are omitted:**")
        page.add_bullets([format_failure(row) for row in failed_rows])
    groups = family.rank_by_precision()
    if groups:
        page.add_chart(
            f"{family.name}-ranking", "The versions ranked by rate", charts.plot_ranking(family)
        )
    for precision, group in groups.items():
        if len(groups) > 1:
            page.add_paragraph("With **{}** operands:", precision)
        header, *rows = family.format_ranking_table(group)
        page.add_table(header, [[format_code(name), *cells] for name, *cells in rows])
    if family.has_noisy_ranking():
        page.add_paragraph("{}", NOISY_LEGEND)
    add_version_groups(page, family.skipped_label.capitalize(), family.group_skipped_versions())


def add_saved_ranking(page: Page, ladder: Ladder) -> None:
    page.add_heading(3, "Beside the saved run")
    page.add_paragraph("{}", ladder.legend)
    for precision, (header, *rows) in ladder.format_ranking_tables().items():
        if precision:
            page.add_paragraph("With **{}** operands:", precision)
        page.add_table(header, [[format_code(name), *cells] for name, *cells in rows])


def add_run_comparison(page: Page, family: Family, other: Family, other_name: str) -> None:
    """Compares at the headline case, or else at the largest case that both runs have."""
    common_results = [
        r for r in family.results if not r.row.params and other.get_case_results(r.row.case)
    ]
    page.add_heading(3, f"Comparison with {other_name}")
    if not common_results:
        page.add_paragraph("The two runs have no case in common.")
        return
    case = max(
        common_results, key=lambda r: (r.row.case == family.headline_case, r.row.case_volume)
    ).row.case
    case_results = other.get_case_results(case) + family.get_case_results(case)
    rows = []
    for version in dict.fromkeys(result.version for result in case_results):
        results = family.find_result(version, case), other.find_result(version, case)
        subject, baseline = (result.ranked_time if result else None for result in results)
        times = (time.format_median() if time else "" for time in (subject, baseline))
        speedup = subject.format_speedup(baseline) if subject and baseline else ""
        rows.append([format_code(version), *times, speedup])
    hardware = (str(other.machine.get(key) or f"no {key.upper()}") for key in ("gpu", "cpu"))
    page.add_paragraph("At {}. {} ran on {} and {}.", case, other_name, *hardware)
    page.add_table(["version", "this run, ms", f"{other_name}, ms", "this run is"], rows)


def format_step_speedup(family: Family, version: str) -> str:
    subject = family.find_result(version)
    baseline = family.find_result(family.get_source(version)["Builds on"])
    if not subject or not baseline:
        return "not measured"
    if subject.row.precision != baseline.row.precision:
        return "another precision: not compared"
    speedup = subject.ranked_time.format_speedup(baseline.ranked_time)
    # A step that only shortens the copies can have a longer kernel time.
    if (
        subject.is_on_gpu
        and baseline.is_on_gpu
        and subject.rate < baseline.rate
        and subject.total_time.p75 < baseline.total_time.p25
    ):
        total_speedup = subject.total_time.format_speedup(baseline.total_time)
        return format_markup("**{}**; with copies {}", speedup, total_speedup)
    return format_markup("**{}**", speedup)


def add_step_speedups(page: Page, family: Family) -> None:
    rows = []
    for version in family.versions:
        source = family.get_source(version)
        if source["Builds on"] in family.versions:
            step = format_markup(
                "{} from {}", format_code(version), format_code(source["Builds on"])
            )
            rows.append(
                [step, format_step_speedup(family, version), source["Bottleneck"], source["Change"]]
            )
    if not rows:
        return
    page.add_heading(3, "Speed-up of each step")
    page.add_table(["step", f"at {family.headline_case}", "bottleneck before", "change"], rows, 4)


def add_design_table(page: Page, family: Family) -> None:
    page.add_heading(3, "Thread mapping and memory spaces")
    sources = [(version, family.get_source(version)) for version in family.versions]
    rows = [[format_code(name), s["Threads"], s["Memory"]] for name, s in sources if s.fields]
    page.add_table(["version", "blocks and threads", "memory spaces"], rows, 3)


def add_size_sweep(page: Page, family: Family, rate_limit: tuple[float, str] | None) -> None:
    square_results = family.select_square_results()
    if len({result.row.case for result in square_results}) < 2:
        return
    page.add_heading(3, "Rate against size")
    page.add_paragraph(
        "Dashed lines run on the CPU. A line ends where its next case would exceed the time limit."
    )
    main_precision = square_results[0].row.precision
    groups = {
        "size": [r for r in square_results if r.row.precision == main_precision],
        "size-other": [r for r in square_results if r.row.precision != main_precision],
    }
    for name, results in groups.items():
        if name != "size" and len({result.version for result in results}) < 2:
            continue
        if main_precision:
            page.add_paragraph(
                "With **{}** operands:", " or ".join(sorted({r.row.precision for r in results}))
            )
        figure = charts.plot_rate_by_size(family, results, rate_limit if name == "size" else None)
        page.add_chart(f"{family.name}-{name}", "Rate against size", figure)


def add_block_shapes(page: Page, family: Family) -> None:
    groups = family.group_by_setting("block")
    if not groups:
        return
    page.add_heading(3, "Block shape")
    page.add_chart(
        f"{family.name}-blocks",
        "Rate against block shape",
        charts.plot_block_shapes(family, groups),
    )
    rows = []
    for version, cases in groups.items():
        for case, results in cases.items():
            best, slowest = max(results, key=lambda r: r.rate), min(results, key=lambda r: r.rate)
            tied = [
                r.row.get_setting("block")
                for r in results
                if r.kernel_time.is_tied_with(best.kernel_time)
            ]
            fastest = ", ".join(sorted(tied, key=charts.get_block_sort_key))
            if len(tied) > 1:
                fastest += " (a tie)"
            rows.append(
                [
                    format_code(version),
                    case,
                    fastest,
                    slowest.row.get_setting("block"),
                    slowest.kernel_time.format_speedup(best.kernel_time),
                ]
            )
    page.add_table(
        ["version", "case", "fastest block", "slowest block", "slowest against fastest"], rows, 5
    )


def add_thread_scaling(page: Page, family: Family) -> None:
    groups = family.group_by_setting("threads")
    runs = {
        version: {int(r.row.get_setting("threads")): r for r in results}
        for version, cases in groups.items()
        for results in cases.values()  # in ascending size, so the largest case is kept
        if any(r.row.get_setting("threads") == "1" for r in results)
    }
    runs = {version: dict(sorted(results.items())) for version, results in runs.items()}
    if not runs:
        return
    page.add_heading(3, "Thread scaling")
    page.add_chart(
        f"{family.name}-threads",
        "Speed-up against threads",
        charts.plot_thread_scaling(family, runs),
    )
    rows = []
    for version, results in runs.items():
        serial, parallel = results[1], results[max(results)]
        rates = (
            format_number(serial.rate),
            format_number(parallel.rate),
            f"{format_number(parallel.rate / serial.rate)}×",
        )
        rows.append([format_code(version), serial.row.case, str(max(results)), *rates])
    page.add_table(
        ["version", "case", "threads", f"{family.rate_unit} on one", "on all", "speed-up"], rows, 2
    )


def add_copy_overhead(page: Page, family: Family) -> None:
    gpu_results = [r for r in family.get_case_results(family.headline_case) if r.is_on_gpu]
    results = [r for r in gpu_results if r.row.precision == gpu_results[0].row.precision]
    if not results:
        return
    page.add_heading(3, "Kernel against host-to-host time")
    page.add_chart(
        f"{family.name}-copies",
        "Kernel and host-to-host time",
        charts.plot_kernel_and_total_time(family, results),
    )
    fastest = min(results, key=lambda result: result.kernel_time.median)
    page.add_paragraph(
        "At {} the fastest kernel, {}, is {} of its host-to-host time. "
        "From host to host the best is {}.",
        family.headline_case,
        format_code(fastest.version),
        f"{fastest.kernel_time.median / fastest.total_time.median:.0%}",
        format_fastest_with_copies(results),
    )


def format_fastest_with_copies(results: list[Result]) -> str:
    best = min(results, key=lambda result: result.total_time.median)
    tied = [result.version for result in results if result.total_time.is_tied_with(best.total_time)]
    template = "a tie of {}, at {} ms" if len(tied) > 1 else "{}, at {} ms"
    return format_markup(template, format_code_list(tied), best.total_time.format_median())


def add_edge_cases(
    page: Page, family: Family, versions: list[str], pairs: list[tuple[str, str, str]]
) -> None:
    """For each (case, params, baseline case), adds the ratio of each version's two rates."""
    rows = []
    for case, params, baseline_case in pairs:
        result_pairs = [
            (family.find_result(v, case, params), family.find_result(v, baseline_case))
            for v in versions
        ]
        cells = [
            f"{subject.rate / baseline.rate:.0%}" if subject and baseline else ""
            for subject, baseline in result_pairs
        ]
        if any(cells):
            rows.append([f"{case} {params}", baseline_case, *cells])
    if rows:
        page.add_heading(3, "Irregular sizes and input patterns")
        page.add_paragraph(
            "Each value is the rate on the case as a percentage of the rate on the baseline case."
        )
        page.add_table(["case", "baseline case", *map(format_code, versions)], rows, 2)
