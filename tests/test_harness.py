"""The command line that all versions share."""

import signal
import subprocess
import time

import numpy as np
import pytest

from ladder.results import COLUMNS
from programs import VERIFY_ONLY, get_executable, read_csv, run_command, run_program

VERSION = "entropy/cpu_log"
GRID_TEXT = "12 15 2 4\n4 5 2 4\n14 4 5 12\n"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_termination_signal_leaves_no_temporary_file(signal_number, tmp_path):
    command = [get_executable("entropy/cpu"), "1500", "1500", "--output", tmp_path / "out.npy"]
    with subprocess.Popen(
        [*command, "--max-seconds", "100"],
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),
    ) as process:
        while not run_command("find", tmp_path, "-type", "f", "-size", "+0").stdout:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal_number)
    assert (process.returncode, list(tmp_path.iterdir())) == (-signal_number, [])


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("", "give the sizes"),
        ("5", "two sizes"),
        ("0 5", "'0'"),
        ("-5 5", "'-5'"),
        ("5 -12", "'-12'"),
        ("20x 5", "'20x'"),
        ("10^12 5", "'10^12'"),
        ("1000000000000 5", "from 1 to 2000000000"),
        ("1000000 1000000", "needs 5000000000000 bytes of host memory"),
        ("2000000000 2000000000", "are free"),
        ("5 5 --seed", "--seed needs a value"),
        ("5 5 --seed x", "'x'"),
        ("5 5 --csv=", "needs a value"),
        ("5 5 --max-seconds -1", "'-1'"),
        ("5 5 --max-seconds nan", "'nan'"),
        ("5 5 --pattern wavy", "random, flat"),
        ("5 5 --block 32", "option --block"),
        ("--case 5x5:colour=red", "no setting colour"),
        ("--sweep --print", "cannot be combined with --input"),
        ("5 5 --input a.txt", "cannot be combined with sizes"),
        ("--input missing.txt", "missing.txt"),
        ("5 5 --output missing/out.npy", "missing/out.npy"),
        ("5 5 --output out.png", "out.png"),
        ("5 5 --csv missing/rows.csv", "missing/rows.csv"),
    ],
)
def test_an_invalid_argument_gives_a_one_line_error_message(arguments, expected_message):
    completed_process = run_program(VERSION, *arguments.split(), expected_code=2)
    assert expected_message in completed_process.stderr
    assert (completed_process.stdout, completed_process.stderr.count("\n")) == ("", 1)


def test_the_generated_input_depends_only_on_the_seed():
    def generate_input(name, *options, thread_count="2"):
        return run_program(
            name, 9, 40, "--print-input", "--profile", *options, OMP_NUM_THREADS=thread_count
        ).stdout

    assert generate_input(VERSION) == generate_input("entropy/omp_simd", thread_count="3")
    assert generate_input(VERSION) != generate_input(VERSION, "--seed", 2)
    assert set(generate_input(VERSION).split()) == {str(level) for level in range(16)}


def test_csv_rows_are_appended_under_one_header(tmp_path):
    csv_path = tmp_path / "rows.csv"
    run_program("entropy/omp", 30, 40, "--csv", csv_path, OMP_NUM_THREADS="2")
    run_program(
        "entropy/omp",
        30,
        40,
        "--csv",
        csv_path,
        "--pattern",
        "flat",
        "--threads",
        1,
        OMP_NUM_THREADS="2",
    )
    first_row, second_row = read_csv(csv_path)
    assert list(first_row) == COLUMNS
    assert (first_row["case"], first_row["params"], first_row["settings"]) == (
        "30x40",
        "",
        "pattern=random;threads=2",
    )
    assert second_row["params"] == "pattern=flat;threads=1"
    assert (
        float(first_row["kernel_p25_ms"])
        <= float(first_row["kernel_ms"])
        <= float(first_row["kernel_p75_ms"])
    )
    assert float(first_row["rate"]) == pytest.approx(
        1200 / float(first_row["kernel_ms"]) / 1e6, rel=1e-4
    )


@pytest.mark.parametrize("free_bytes", [0, 1, 60])
def test_a_full_disk_leaves_no_partial_csv_row(free_bytes, tmp_path):
    csv_path = tmp_path / "rows.csv"
    run_program(VERSION, 5, 5, "--csv", csv_path)
    expected = csv_path.read_bytes()
    size_limit = f"--fsize={len(expected) + free_bytes}"
    completed_process = run_command(
        "prlimit", size_limit, get_executable(VERSION), 6, 6, "--csv", csv_path
    )
    assert (completed_process.returncode, completed_process.stderr.count("\n")) == (1, 1)
    assert "rows.csv: File too large" in completed_process.stderr
    assert csv_path.read_bytes() == expected


@pytest.mark.parametrize("fault", ["allocation", "allocation-in-thread"])
def test_a_failed_allocation_gives_one_line_and_no_file(fault, tmp_path):
    file_options = ["--csv", tmp_path / "rows.csv", "--output", tmp_path / "out.npy"]
    completed_process = run_program(
        "tests/faulty/entropy", 5, 5, "--fault", fault, *file_options, expected_code=2
    )
    assert completed_process.stderr.count("\n") == 1
    assert "cannot allocate host memory" in completed_process.stderr
    assert read_csv(tmp_path / "rows.csv") == []
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_a_size_over_the_address_space_limit_is_rejected():
    command = ["prlimit", "--as=400000000", get_executable(VERSION), "--headline", 10_000, 10_000]
    completed_process = run_command(*command)
    assert completed_process.returncode == 2
    assert "needs 500000000 bytes of host memory" in completed_process.stderr


def test_a_sweep_skips_cases_that_would_exceed_the_time_limit(tmp_path):
    run_program(VERSION, "--sweep", *VERIFY_ONLY, "--csv", tmp_path / "rows.csv")
    first_row, *other_rows = read_csv(tmp_path / "rows.csv")
    assert first_row["status"] == "ok"
    assert {(row["status"], "--max-seconds 0" in row["note"]) for row in other_rows} == {
        ("skipped", True)
    }


def test_a_slow_headline_case_is_skipped_after_calibration(tmp_path):
    run_program(
        "gemm/cpu",
        "--headline",
        9000,
        9000,
        *VERIFY_ONLY,
        "--csv",
        tmp_path / "rows.csv",
        expected_code=77,
    )
    assert [row["case"] for row in read_csv(tmp_path / "rows.csv")] == ["9000x9000x9000"]


def test_spreadsheet_and_numpy_exports_give_the_same_result(tmp_path):
    def run_on_file(name):
        return run_program(VERSION, "--input", tmp_path / name, "--print", "--profile")

    (tmp_path / "clean.txt").write_text(GRID_TEXT)
    (tmp_path / "excel.csv").write_bytes(
        ("\ufeffa;b;c;d\n" + GRID_TEXT.replace(" ", ";")).replace("\n", "\r\n").encode()
    )
    levels = np.loadtxt(tmp_path / "clean.txt")
    np.savetxt(tmp_path / "numpy.txt", levels, header="levels")
    np.save(tmp_path / "swapped.npy", np.asfortranarray(levels.astype(">i2")))
    np.save(tmp_path / "floats.npy", levels)
    for name in "excel.csv", "numpy.txt", "swapped.npy", "floats.npy":
        assert run_on_file(name).stdout == run_on_file("clean.txt").stdout
    assert "skipped" in run_on_file("excel.csv").stderr


@pytest.mark.parametrize(
    ("content", "expected_location"),
    [
        ("1 2\n3 16\n", "line 2"),
        ("1 2\n3\n", "line 2"),
        ("1,,2\n", "line 1"),
        ("1,5;2,5\n", "line 1"),
    ],
)
def test_a_malformed_input_is_reported_and_preserves_the_output_file(
    content, expected_location, tmp_path
):
    input_path, output = tmp_path / "in.txt", tmp_path / "out.txt"
    input_path.write_text(content)
    output.write_text("existing")
    completed_process = run_program(
        VERSION, "--input", input_path, "--output", output, expected_code=2
    )
    assert f"in.txt: {expected_location}" in completed_process.stderr
    assert output.read_text() == "existing"


@pytest.mark.parametrize("title", ["Matrix A (3x3)", "Lab 3 input", "Run 1"])
def test_a_title_line_that_contains_a_number_is_skipped(title, tmp_path):
    (tmp_path / "in.txt").write_text(f"{title}\n1 2 3\n4 5 6\n")
    completed_process = run_program(
        VERSION, "--input", tmp_path / "in.txt", "--print-input", "--profile"
    )
    assert completed_process.stdout.split() == list("123456")
    assert title in completed_process.stderr


def test_output_does_not_overwrite_the_input(tmp_path):
    (tmp_path / "in.txt").write_text(GRID_TEXT)
    (tmp_path / "link.txt").symlink_to("in.txt")
    run_program(
        VERSION, "--input", tmp_path / "in.txt", "--output", tmp_path / "link.txt", expected_code=2
    )
    assert (tmp_path / "in.txt").read_text() == GRID_TEXT


def test_output_is_the_result_of_the_users_input_even_after_timing(tmp_path):
    (tmp_path / "in.txt").write_text(GRID_TEXT)
    run_program(VERSION, "--input", tmp_path / "in.txt", "--output", tmp_path / "out.txt")
    assert np.loadtxt(tmp_path / "out.txt")[0, :2] == pytest.approx([2.50326, 2.41830], abs=6e-6)
