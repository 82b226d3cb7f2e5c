"""docs/labs.md: its commands run, and under Nsight Compute each metric changes as documented."""

import csv
import re
from statistics import mean

import pytest

from programs import ROOT, get_executable, run_command

ROW = re.compile(
    r"^\| ([\w -]+) \| `(.+)`<br>`(.+)` \| (.*) \| `(.+)`: .* \| .* \| (.+) → (.+) \|$", re.M
)
PAGE = ROOT / "docs/labs.md"
DEMOS = [
    pytest.param(*row[1:], id=row[0])
    for row in ROW.findall(PAGE.read_text() if PAGE.exists() else "")
]
each_demo = pytest.mark.parametrize(("first", "second", "diff", "metric", "before", "after"), DEMOS)


def parse_command(command, needs_to_run=True):
    path, *arguments = command.split()
    return [get_executable(path.removeprefix("out/"), needs_to_run), *arguments]


def measure_metric(command, metric):
    """A count's total over the launches, or any other metric's mean."""
    ncu = ["ncu", "--clock-control", "none", "--csv", "--metrics", metric]
    result = run_command(*ncu, *parse_command(command), "--profile")
    rows = csv.DictReader(line for line in result.stdout.splitlines() if line.startswith('"'))
    values = [float(row["Metric Value"].replace(",", "")) for row in rows]
    assert values, result.stdout + result.stderr
    return sum(values) if metric.endswith(".sum") else mean(values)


def get_direction(before, after):
    return (after > 1.2 * before) - (before > 1.2 * after)


def test_every_row_of_the_table_is_read():
    assert len(DEMOS) == PAGE.read_text().count("<br>") > 15


@each_demo
def test_commands_are_accepted_and_the_diff_has_two_files(
    first, second, diff, metric, before, after
):
    for command in first, second:
        result = run_command(*parse_command(command, needs_to_run=False), CUDA_VISIBLE_DEVICES="")
        assert "no GPU" in result.stderr
    if diff:
        assert run_command("bash", "-c", diff.strip("`")).returncode == 1


@pytest.mark.labs
@each_demo
def test_the_metric_changes_as_documented(first, second, diff, metric, before, after):
    documented_values = (
        float(text.replace(" M", "e6").replace(" k", "e3")) for text in (before, after)
    )
    assert get_direction(
        measure_metric(first, metric), measure_metric(second, metric)
    ) == get_direction(*documented_values)
