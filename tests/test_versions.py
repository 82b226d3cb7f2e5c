"""What holds for every version that Make finds."""

import re

import pytest

from ladder.sources import read_sources
from programs import (
    assert_all_correct,
    get_executable,
    has_gpu,
    is_cuda,
    list_versions,
    read_csv,
    run_command,
    run_program,
)
from shapes import CASES, PAST_2_TO_THE_31, SANITIZER_CASES, SETTINGS_CASE

every_version = pytest.mark.parametrize("name", list_versions())


def get_family(name):
    return name.split("/")[0]


@every_version
def test_is_correct_on_edge_and_random_shapes(name, tmp_path):
    assert_all_correct(get_executable(name), CASES[get_family(name)], tmp_path)


def list_setting_values(usage):
    """By setting, the values other than its default to try, from the text of --help."""
    values_by_setting = {}
    for name, help_text, default in re.findall(r"--([\w-]+) VALUE +(.*) \(default (.*)\)", usage):
        if ": " in help_text:
            values = help_text.split(": ")[1].split(", ")
        elif name == "block" and "x" in default:
            values = ["1x1", "7x3", "1x64", "1024x1", "32x32"]
        else:
            values = ["1", "33", "1024"] if name == "block" else ["1", "3", "7"]
        values_by_setting[name] = [value for value in values if value != default]
    return values_by_setting


@every_version
def test_is_correct_under_each_of_its_settings(name, tmp_path):
    executable = get_executable(name)
    values_by_setting = list_setting_values(run_command(executable, "--help").stdout)
    shape = SETTINGS_CASE[get_family(name)]
    cases = [
        f"{shape}:{key}={value}" for key, values in values_by_setting.items() for value in values
    ]
    assert_all_correct(executable, [shape, *cases], tmp_path)
    # The settings column lists them independently of --help.
    settings = re.findall(r"([\w-]+)=", read_csv(tmp_path / "rows.csv")[0]["settings"])
    assert [setting for setting in settings if not values_by_setting.get(setting)] == []


@pytest.mark.large
@every_version
def test_indexes_past_2_to_the_31(name):
    if name.split("/")[1].startswith("cpu"):
        pytest.skip("not applicable: one core would take minutes")
    if name in ("conv/lib_cudnn", "dot/gpu_unified", "snn/gpu_naive"):
        pytest.skip("not applicable: exceeds this version's limit or the GPU's memory")
    for case in PAST_2_TO_THE_31[get_family(name)]:
        assert ": ok" in run_program(name, "--case", case, "--profile").stdout


@every_version
def test_opens_with_a_comment_that_help_shows(name):
    family, version = name.split("/")
    sources = read_sources(family)
    source = sources[version]
    assert all([source.title, source["Change"], source["Threads"], source["Memory"]])
    assert source["Builds on"] == "nothing" or (
        source["Builds on"] in sources and source["Bottleneck"]
    )
    result = run_command(get_executable(name, needs_to_run=False), "--help")
    assert result.returncode == 0
    assert source.title in " ".join(result.stdout.split())
    assert "Example: " in result.stdout


@pytest.mark.parametrize("name", [name for name in list_versions() if is_cuda(name)])
def test_is_skipped_with_a_reason_without_a_gpu(name, tmp_path):
    run_program(
        name,
        "--headline",
        8,
        8,
        "--csv",
        tmp_path / "rows.csv",
        expected_code=77,
        CUDA_VISIBLE_DEVICES="",
    )
    [row] = read_csv(tmp_path / "rows.csv")
    assert (row["status"], row["kernel_ms"]) == ("skipped", "")
    assert row["note"].startswith("no GPU")


@pytest.mark.parametrize("name", ["entropy/gpu_shared", "gemm/lib_cublas"])
def test_runs_on_the_device_that_is_named(name):
    get_executable(name)
    case = ("--case", SANITIZER_CASES[get_family(name)][0], "--profile")
    assert ": ok" in run_program(name, *case, "--device", 0).stdout
    assert (
        "--device 99: the GPUs here are 0 to"
        in run_program(name, *case, "--device", 99, expected_code=2).stderr
    )


def test_device_info_measures_the_gpu_or_reports_that_there_is_none():
    if has_gpu():
        assert (
            float(re.search(r"measured copy.* (\d+)\n", run_program("tools/device-info").stdout)[1])
            > 0
        )
    assert (
        "no GPU"
        in run_program("tools/device-info", expected_code=77, CUDA_VISIBLE_DEVICES="").stderr
    )
    assert "--help" in run_program("tools/device-info", "--bogus", expected_code=2).stderr
