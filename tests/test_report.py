"""The report's findings are computed from the rows, and all text from the rows is escaped."""

import html
import random
import re
from dataclasses import replace

import pytest

from ladder import sources
from ladder.family import NOISY_LEGEND, Family, Timing, format_number, load_family
from ladder.report import charts
from ladder.report.document import add_chapter, load_families, write_report
from ladder.report.overview import add_summary, format_readme, summarize_family
from ladder.report.page import Page
from ladder.results import ResultsFileError, read_machines, read_rows, write_rows
from ladder.row import Row
from ladder.selection import Ladder
from ladder.store import save_family
from ladder.terminal import print_summary
from programs import ROOT


def make_timed_row(version, ms, spread=0.0, **overrides):
    kernel = {"kernel_ms": ms, "kernel_p25_ms": ms - spread, "kernel_p75_ms": ms + spread}
    total = {"total_ms": ms + 1, "total_p25_ms": ms + 1, "total_p75_ms": ms + 1}
    row = Row("entropy", version, "9x9", samples=9, rate=1 / ms, device="gpu", **kernel, **total)
    return replace(row, headline="yes", **overrides)


def make_skipped_row(version, case, note=""):
    return Row("entropy", version, case, status="skipped", note=note, device="cpu")


def make_emulated_rows(version, sectors="4.0", **overrides):
    """Returns the version's row for the absent GPU, and the row of its profiled case."""
    gpu_row = replace(make_skipped_row(version, "9x9", "no GPU"), device="gpu", headline="yes")
    metrics = {"global_requests": "1234", "global_sectors_per_request": sectors}
    row = Row("entropy", version, "128x128", device="emulated", metrics=metrics)
    return [gpu_row, replace(row, **overrides)]


def generate_report(directory, rows, **machine):
    save_family(directory, "entropy", rows, machine)
    write_report(directory, directory / "report")
    return tuple((directory / "report" / name).read_text() for name in ("README.md", "index.html"))


@pytest.mark.parametrize(
    ("ms", "spread", "expected_speedup"),
    [
        (1, 0.09, "2.00× faster"),
        (6, 0.1, "3.00× slower"),
        (2.2, 0.21, "a tie"),
        (1, 0.2, "2.00× faster (noisy)"),
    ],
)
def test_findings_are_computed(ms, spread, expected_speedup, tmp_path):
    text, _ = generate_report(
        tmp_path, [make_timed_row("gpu_base_1d", 2), make_timed_row("gpu_base_2d", ms, spread)]
    )
    assert f"`gpu_base_2d` against `gpu_base_1d`: **{expected_speedup}**" in text


def test_a_version_that_fails_one_case_has_no_times(tmp_path):
    wrong_row = Row(
        "entropy", "gpu_packed", "7x7", status="wrong", note="row 1 differs", device="gpu"
    )
    text, _ = generate_report(
        tmp_path, [make_timed_row("gpu_base_1d", 2), make_timed_row("gpu_packed", 0.777), wrong_row]
    )
    assert "wrong, row 1 differs" in text
    assert "0.777" not in text


def test_a_noisy_time_is_marked_in_the_terminal_and_the_report(tmp_path, capsys):
    text, _ = generate_report(
        tmp_path, [make_timed_row("gpu_base_1d", 2, 0.19), make_timed_row("gpu_base_2d", 5, 0.6)]
    )
    print_summary(*load_families(tmp_path))
    for output in text, capsys.readouterr().out:
        assert re.search(r"5\.00\?[ |]+±12.0% noisy", output)
        assert "2.00?" not in output
        assert NOISY_LEGEND in output


def test_the_last_replaced_run_and_the_last_full_run_are_always_kept(tmp_path):
    rng, commands = random.Random(13), []
    for index in range(60):
        commands.append(f"./run.sh {index} {index}" + " --quick" * (rng.random() < 0.7))
        rows = [make_skipped_row(version, str(index)) for version in "ab"]
        save_family(tmp_path, "entropy", rows, {"command": commands[-1]})
        saved_commands = set()
        for path in tmp_path.rglob("entropy.csv"):
            [saved_index] = {int(row.case) for row in read_rows(path)}
            assert read_machines(path.parent)["entropy"]["command"] == commands[saved_index]
            saved_commands.add(commands[saved_index])
        full_commands = [command for command in commands if "--quick" not in command]
        assert saved_commands >= {*commands[-2:], *full_commands[-1:]}


def test_no_speed_up_is_quoted_across_precisions(tmp_path):
    rows = [
        make_timed_row("gpu_base_1d", 7, precision="fp32"),
        make_timed_row("gpu_base_2d", 1, precision="bf16"),
    ]
    text, _ = generate_report(tmp_path, rows)
    assert "another precision: not compared" in text
    assert "7.00× |" not in text


def test_the_device_column_determines_the_device(tmp_path):
    rows = [make_timed_row("gpu_base_1d", 2, device="cpu")]
    assert "No GPU version was timed here" in generate_report(tmp_path, rows)[0]
    rows = [make_timed_row("omp", 2, total_ms=2)]
    assert "Kernel against host-to-host time" in generate_report(tmp_path, rows)[0]


@pytest.mark.parametrize("builds_on", ["", "// Builds on: nothing", "// Builds on: cpu"])
@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("has_gpu_baseline", [False, True])
def test_a_users_version_is_never_the_baseline(
    builds_on, device, has_gpu_baseline, tmp_path, monkeypatch
):
    monkeypatch.setattr(sources, "ROOT", tmp_path)
    (tmp_path / "src/entropy").mkdir(parents=True)
    expected_baseline = "gpu_naive" if has_gpu_baseline else "cpu"
    versions = [("cpu", "cpu", "// Builds on: nothing"), ("a_user_version", device, builds_on)]
    if has_gpu_baseline:
        versions.append(("gpu_naive", "gpu", "// Builds on: cpu"))
    versions.append(("gpu_tuned", "gpu", f"// Builds on: {expected_baseline}"))
    rows = []
    for index, (version, version_device, comment) in enumerate(versions):
        (tmp_path / f"src/entropy/{version}.cpp").write_text(f"// Title\n{comment}\n")
        rows.append(make_timed_row(version, 10 - index, device=version_device))
    family = Family("entropy", rows, {})
    header, *_ = family.format_ranking_table(family.rank_by_precision()[""])
    assert [label for label in header if label.startswith("vs ")] == ["vs cpu"]
    assert summarize_family(family).baseline.version == expected_baseline


def test_names_and_notes_are_escaped(tmp_path):
    markup = "<script>x</script> [a](b) $^$ `|`"
    rows = [make_timed_row(markup, 1), make_skipped_row("cpu", "9x9", markup)]
    _, page = generate_report(tmp_path, rows, command=markup)
    assert "<script>" not in page
    assert html.unescape(page).count(markup) >= 4  # at least: overview, machine, ranking, skipped


def test_random_text_round_trips_through_the_page_and_the_csv(tmp_path):
    rng = random.Random(9)
    for _ in range(300):
        note = "".join(rng.choices('ab_*`[]()<>&|\\#+-=@!$~",;', k=rng.randint(1, 12)))
        page = Page()
        page.add_bullets([note])
        page.add_table(["x"], [[note]])
        cells = re.findall(r"<(?:li|td)[^>]*>(.*?)</(?:li|td)>", page.format_html(""))
        assert [html.unescape(cell) for cell in cells] == [note, note]
        assert "<" not in "".join(cells)
        rows = [replace(make_skipped_row("cpu", "1", note), code_path=note)]
        write_rows(tmp_path / "rows.csv", rows)
        assert read_rows(tmp_path / "rows.csv") == rows


def test_a_corrupt_csv_is_rejected_with_its_line_number(tmp_path):
    write_rows(tmp_path / "rows.csv", [make_timed_row("cpu", 1), make_timed_row("omp", 2.5)])
    (tmp_path / "rows.csv").write_text((tmp_path / "rows.csv").read_text().replace("2.5", "fast"))
    with pytest.raises(ResultsFileError, match="line 3.*fast"):
        read_rows(tmp_path / "rows.csv")


def test_numbers_have_three_digits_and_no_exponent():
    values = (0.00001234, 0.9996, 12.34, 99.96, 123456)
    assert [format_number(value) for value in values] == [
        "0.0000123",
        "1.00",
        "12.3",
        "100",
        "123,000",
    ]
    assert Timing(100, 100, 100).format_speedup(Timing(100.5, 100.5, 100.5)) == "a tie"


def test_two_runs_are_compared(tmp_path):
    generate_report(
        tmp_path / "other",
        [make_timed_row("gpu_base_1d", 1), make_timed_row("gpu_base_2d", 3)],
        gpu="T4",
    )
    generate_report(tmp_path / "this", [make_timed_row("gpu_base_1d", 4)])
    write_report(tmp_path / "this", tmp_path / "report", tmp_path / "other")
    text = (tmp_path / "report/README.md").read_text()
    assert "other ran on T4" in text
    assert "| `gpu_base_1d` | 4.00 | 1.00 | 4.00× slower |" in text


def test_emulated_versions_are_shown_beside_the_reference_times_and_not_ranked(tmp_path, capsys):
    rows = [
        make_timed_row("cpu", 2, device="cpu"),
        *make_emulated_rows("gpu_uncoalesced", "30.5"),
        *make_emulated_rows("gpu_mine", code_path="fp32 path"),
        *make_emulated_rows("gpu_race", status="wrong", note="a.cu:7: error: <race>", metrics={}),
        *make_emulated_rows("gpu_mma", status="skipped", note="not emulated: mma", metrics={}),
    ]
    text, _ = generate_report(tmp_path, rows)
    [family] = load_families(tmp_path)
    assert [result.version for result in family.results] == ["cpu"]
    reference_result = load_family(ROOT / "results/h100", "entropy").find_result("gpu_uncoalesced")
    expected_ms = reference_result.kernel_time.format_median()
    assert f"| `gpu_uncoalesced` | ok | 1,234 | 30.5 |  |  |  | {expected_ms} |" in text
    assert "| `gpu_mine` | ok | 1,234 | 4.0 |  |  |  |  |" in text
    assert "| `gpu_race` | 2 | 1 |" in text
    assert "- `gpu_mma`: not emulated: mma." in text
    assert (tmp_path / "report/charts/entropy-counters.png").exists()
    print_summary(family)
    stdout = capsys.readouterr().out
    assert re.search(rf"gpu_uncoalesced +ok +30.5 +{expected_ms}\n", stdout)
    for output in html.unescape(text), stdout:
        assert "a.cu:7: error: <race>" in output
        assert "fp32 path" in output
        assert re.search(
            "Emulated here.*counters for 128x128.*Timed there.*2000x2000.*H100", output
        )


@pytest.mark.parametrize(("saved_gpu", "is_shown"), [("T4", True), ("A100", False)])
def test_a_selection_is_ranked_among_the_saved_versions_of_the_same_hardware(
    saved_gpu, is_shown, tmp_path, capsys
):
    saved_rows = [make_timed_row("gpu_base_1d", 2), make_timed_row("gpu_mine", 7.77)]
    save_family(tmp_path, "entropy", saved_rows, {"gpu": saved_gpu})
    save_family(tmp_path / "selection", "entropy", [make_timed_row("gpu_mine", 3)], {"gpu": "T4"})
    write_report(tmp_path / "selection", tmp_path / "report", None, tmp_path)
    print_summary(*load_families(tmp_path / "selection"), tmp_path)
    for output in (tmp_path / "report/README.md").read_text(), capsys.readouterr().out:
        ranking = re.search(r"gpu_base_1d.*2\.00.*saved.*\n.*gpu_mine.*3\.00.*this run", output)
        assert bool(ranking) == is_shown
        assert "7.77" not in output


def test_the_report_of_any_single_version_can_be_generated(monkeypatch):
    monkeypatch.setattr(Page, "add_chart", lambda *_: None)
    for name in dir(charts):
        if name.startswith("plot_") and name != "plot_size_curves":
            monkeypatch.setattr(charts, name, lambda *_, **__: None)
    for family in load_families(ROOT / "results/h100"):
        for version in family.versions:
            rows = [row for row in family.rows if row.version == version]
            selection = Family(family.name, rows, family.machine)
            page = Page()
            add_summary(page, [selection], "..")
            add_chapter(page, selection, Ladder(selection), family, "h100")
            assert f"`{version}`" in page.format_markdown()


def test_the_readme_has_the_table_of_the_reference_run(tmp_path):
    readme = (ROOT / "README.md").read_text()
    (tmp_path / "README.md").write_text(readme.replace("× faster", "× slower"))
    families = load_families(ROOT / "results/h100")
    assert format_readme(tmp_path / "README.md", families).decode() == readme


def test_the_reference_run_can_be_redrawn(tmp_path):
    write_report(ROOT / "results/h100", tmp_path)
    text, page = (tmp_path / "README.md").read_text(), (tmp_path / "index.html").read_text()
    chart_paths = re.findall(r"\]\((charts/.*?)\)", text)
    assert {f"charts/{path.name}" for path in (tmp_path / "charts").iterdir()} == set(chart_paths)
    assert page.count('src="data:image/png') == page.count("src=") == len(chart_paths) > 10
    assert "did not measure" not in text
