"""The harness detects versions that give wrong results or move work out of the timed calls."""

import re
import shlex

import pytest

from programs import VERIFY_ONLY, get_executable, read_csv, run_command, run_program

FAULTS = {
    ("entropy", "23 31"): [
        "nan",
        "imprecise",
        "unwritten-edge",
        "transposed",
        "first-call-only",
        "cached",
    ],
    ("entropy", "9 9 --pattern flat"): ["negative-zero", "cached"],
    ("entropy", "4500 4501"): ["unwritten-interior"],  # only a sample is compared
    ("entropy_gpu", "23 31"): ["rounded-down", "first-call-only", "no-upload", "no-download"],
    ("entropy_copies", "23 31"): ["no-upload", "no-download", "writes-past-host-output"],
    ("gemm", "40 50 60"): ["half-precision", "dropped-term", "swapped", "unwritten", "infinite"],
    ("gemm", "900 800 500"): ["half-precision", "dropped-term", "swapped", "unwritten", "infinite"],
}


@pytest.mark.parametrize(("name", "sizes"), FAULTS)
def test_wrong_versions_get_no_time_and_no_output(name, sizes, tmp_path):
    csv_path, output = tmp_path / "rows.csv", tmp_path / "out.npy"
    command = [f"tests/faulty/{name}", *sizes.split(), *VERIFY_ONLY, "--csv", csv_path]
    run_program(*command)
    assert read_csv(csv_path)[-1]["status"] == "ok"
    for fault in FAULTS[name, sizes]:
        run_program(*command, "--fault", fault, "--output", output, expected_code=1)
        row = read_csv(csv_path)[-1]
        assert (row["status"], row["kernel_ms"], row["total_ms"], row["rate"]) == (
            "wrong",
            "",
            "",
            "",
        )
        assert list(tmp_path.iterdir()) == [csv_path]


def test_a_fault_in_the_calibration_case_fails_the_run():
    sizes = ("--headline", 40_000, 512, *VERIFY_ONLY)
    completed_process = run_program(
        "tests/faulty/entropy", *sizes, "--fault", "calibration-only", expected_code=1
    )
    assert "512x512 fault=calibration-only: wrong" in completed_process.stderr


def test_a_version_with_zero_copy_access_is_timed_on_the_actual_input():
    assert ": ok" in run_program("tests/gpu/zero_copy", 20, 32).stdout


def test_a_kernel_launch_error_is_a_failure():
    completed_process = run_program(
        "tests/faulty/entropy_gpu", 9, 9, "--fault", "bad-launch", expected_code=1
    )
    assert "failed; a kernel did not start" in completed_process.stderr


def run_headline(name, fault, tmp_path, *options):
    """Runs a faulty version as `run.sh --quick` does, and returns its only row."""
    csv_path = tmp_path / "rows.csv"
    command = [get_executable(f"tests/faulty/{name}"), "--headline", 64, 64, "--fault", fault]
    completed_process = run_command(*command, *options, "--csv", csv_path)
    [row] = read_csv(csv_path)
    assert completed_process.returncode == int(row["status"] != "ok")
    return row


@pytest.mark.parametrize(
    ("name", "fault", "expected_case"),
    [
        ("entropy", "square-only", "--case 7x5"),
        ("entropy", "one-past-tile", "--case 3x1025"),
        ("entropy", "flat-only", "--case 1x1 --fault flat-only --pattern flat"),
        ("gemm", "n-as-row-stride", "--case 2x3x5"),
        ("entropy_gpu", "rounded-down", "--case 1x1"),
    ],
)
def test_an_edge_case_rejects_a_version_that_passes_the_headline_case(
    name, fault, expected_case, tmp_path
):
    headline_case = "64x64x64" if name == "gemm" else "64x64"
    run_program(f"tests/faulty/{name}", "--case", headline_case, "--fault", fault, *VERIFY_ONLY)
    row = run_headline(name, fault, tmp_path)
    assert (row["status"], row["kernel_ms"]) == ("wrong", "")
    message, command = row["note"].split("; to reproduce: ")
    assert expected_case in command
    reproduced = run_command(*shlex.split(command))
    assert reproduced.returncode == 1
    assert message in reproduced.stderr


def test_a_sweep_verifies_the_edge_cases_with_each_setting(tmp_path):
    run_program("tests/faulty/entropy", "--sweep", "--csv", tmp_path / "rows.csv", expected_code=1)
    [row] = read_csv(tmp_path / "rows.csv")
    assert (row["case"], row["params"], row["status"]) == ("1x1", "fault=nan", "wrong")


@pytest.mark.parametrize(
    "name", ["entropy/omp", "gemm/omp", "conv/omp", "snn/omp", "image/omp_sliding"]
    + ["reduce/cpu", "dot/cpu", "sort/cpu"],
)  # fmt: skip
def test_every_family_has_edge_cases_for_each_pattern(name):
    progress = run_program(
        name, "--headline", 8, 8, *VERIFY_ONLY, LADDER_PROGRESS_FILE="/dev/stderr"
    ).stderr
    edge_commands = [line for line in progress.splitlines() if " --case " in line]
    patterns = re.findall(r"--pattern VALUE .*: \w+, (.*) \(", run_program(name, "--help").stdout)
    default_count = sum("--pattern" not in command for command in edge_commands)
    assert default_count >= 4
    for pattern in ", ".join(patterns).replace(",", "").split():
        assert sum(f"--pattern {pattern}" in command for command in edge_commands) == default_count
    assert run_command(*shlex.split(edge_commands[-1]), *VERIFY_ONLY).returncode == 0


def test_edge_cases_are_neither_printed_nor_recorded(tmp_path):
    options = ["--print", "--kernel", 5, "--pad", 0, "--channels", 1, "--filters", 1]
    completed_process = run_program(
        "conv/cpu", "--headline", 6, 7, *options, "--csv", tmp_path / "r.csv"
    )
    assert len(completed_process.stdout.split()) == 2 * 3
    assert [row["headline"] for row in read_csv(tmp_path / "r.csv")] == ["yes"]


@pytest.mark.parametrize("name", ["entropy", "entropy_copies", "entropy_gpu"])
@pytest.mark.parametrize(
    ("fault", "expected_message"),
    [
        ("modifies-input", "the input was modified"),
        ("writes-before", "wrote before the output, at index -2"),
        ("writes-past", "wrote past the output of 1500 element(s), at index 1503"),
    ],
)
def test_a_write_outside_the_output_is_reported(name, fault, expected_message):
    completed_process = run_program(
        f"tests/faulty/{name}", 30, 50, "--fault", fault, expected_code=1
    )
    assert f"wrong; {expected_message}" in completed_process.stderr


@pytest.mark.parametrize(
    ("name", "fault", "expected_message"),
    [
        ("entropy_timing", "early-return", "after the input changed, row"),
        ("entropy_timing", "thread", ""),
        ("entropy_timing", "thread-joined-by-hooks", "work was left on another thread"),
        ("entropy_timing", "work-in-hook", "an untimed hook computes it"),
        ("entropy_copies", "early-return", "after the input changed, row"),
        ("entropy_copies", "early-return-with-copies", "after the input changed, row"),
        ("entropy_gpu", "early-return", "after the input changed, row"),
        ("entropy_gpu", "early-return-with-copies", "after the input changed, row"),
        ("entropy_streams", "thread", ""),
        ("entropy_streams", "non-blocking-stream", "nan"),
        ("entropy_streams", "forked-stream", "work was left on another thread or stream"),
    ],
)
def test_a_call_that_returns_before_its_work_is_done_is_rejected(
    name, fault, expected_message, tmp_path
):
    row = run_headline(name, fault, tmp_path)
    assert (row["status"], row["kernel_ms"]) == ("wrong", "")
    assert expected_message in row["note"]


# The versions wait for at least min_ms, so a slow machine cannot fail these tests.
@pytest.mark.parametrize(
    ("name", "fault", "min_ms"),
    [
        ("entropy_timing", "none", 5),
        ("entropy_timing", "cache-by-first-row", 5),
        ("entropy_timing", "cache-by-input", 5),
        ("entropy_timing", "cache-on-second-use", 5),
        ("entropy_timing", "cache-until-notified", 5),
        ("entropy_streams", "none", 0.19),
        ("entropy_streams", "cache-by-input", 0.19),
    ],
)
def test_a_version_that_caches_is_timed_in_full(name, fault, min_ms, tmp_path):
    csv_path = tmp_path / "rows.csv"
    run_program(f"tests/faulty/{name}", 40, 50, "--fault", fault, "--csv", csv_path)
    [row] = read_csv(csv_path)
    assert min(float(row["kernel_ms"]), float(row["total_ms"])) >= min_ms
    assert "timed on new inputs" in row["note"] or "cache" not in fault


def test_a_cache_is_detected_although_an_edge_case_had_the_same_sizes(tmp_path):
    options = ("--fault", "cache-by-input", "--csv", tmp_path / "rows.csv")
    run_program("tests/faulty/entropy_timing", "--headline", 64, 128, *options)
    assert float(read_csv(tmp_path / "rows.csv")[0]["kernel_ms"]) >= 5


def test_an_edge_case_that_runs_out_of_memory_is_a_failure(tmp_path):
    assert run_headline("entropy", "allocation", tmp_path)["status"] == "failed"


def test_declined_edge_cases_are_counted_in_the_note(tmp_path):
    row = run_headline("entropy", "declines-one-row", tmp_path, *VERIFY_ONLY)
    assert (row["status"], row["note"]) == ("ok", "declined 8 edge case(s)")


def test_a_time_with_high_variance_is_marked_as_noisy():
    arguments = (9, 9, "--fault", "noisy")
    assert "too noisy to rank" in run_program("tests/faulty/entropy_timing", *arguments).stdout
