"""entropy/mpi under mpirun."""

import numpy as np
import pytest

from entropy_filter import assert_close, compute_reference
from programs import assert_all_correct, get_executable, run_command

each_rank_count = pytest.mark.parametrize("rank_count", [1, 2, 3, 4])


def make_mpirun_command(rank_count):
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", rank_count]


def filter_file(rank_count, directory, levels, **variables):
    np.save(directory / "in.npy", levels)
    files = ["--input", directory / "in.npy", "--output", directory / "out.npy"]
    return run_command(
        *make_mpirun_command(rank_count),
        get_executable("entropy/mpi"),
        *files,
        timeout=60,
        **variables,
    )


def list_names(directory):
    return sorted(path.name for path in directory.iterdir())


@each_rank_count
def test_is_correct_for_any_row_count(rank_count, tmp_path):
    cases = [f"{rows}x37" for rows in (*range(1, 11), 301)]
    assert_all_correct(
        get_executable("entropy/mpi"),
        cases,
        tmp_path,
        command_prefix=make_mpirun_command(rank_count),
    )


@each_rank_count
@pytest.mark.parametrize(("rows", "order"), [(3, "C"), (41, "F")])
def test_each_rank_reads_and_writes_its_band(rank_count, rows, order, tmp_path):
    levels = np.random.default_rng(rows).integers(0, 16, (rows, 29))
    completed = filter_file(rank_count, tmp_path, np.asarray(levels, order=order))
    assert f"on {rank_count} rank(s)" in completed.stdout, completed.stderr
    assert_close(np.load(tmp_path / "out.npy"), compute_reference(levels))


def test_an_invalid_value_in_one_band_stops_all_ranks_and_leaves_no_file(tmp_path):
    levels = np.zeros((20, 5), int)
    levels[17, 2] = 16
    completed = filter_file(3, tmp_path, levels)
    assert (completed.returncode, completed.stderr.count("index [17, 2]: 16 is not")) == (2, 1)
    assert list_names(tmp_path) == ["in.npy"]


@pytest.mark.parametrize("implementation", ["ompio", "^ompio"])
def test_writes_to_a_long_path_with_a_colon(implementation, tmp_path):
    directory = tmp_path / ("d" * 200) / ("12:30" + "d" * 200)
    directory.mkdir(parents=True)
    levels = np.random.default_rng(1).integers(0, 16, (20, 7))
    completed = filter_file(3, directory, levels, OMPI_MCA_io=implementation)
    assert completed.returncode == 0, completed.stderr
    assert_close(np.load(directory / "out.npy"), compute_reference(levels))
    assert list_names(directory) == ["in.npy", "out.npy"]


# Open MPI needs files of a few MiB for its shared memory; ulimit counts blocks of 512 bytes.
LIMIT_FILE_SIZE = "trap '' XFSZ; ulimit -f 24000"


@pytest.mark.parametrize(
    ("rank", "setup_command", "expected_cause"),
    [
        (0, LIMIT_FILE_SIZE, "File too large"),
        (2, LIMIT_FILE_SIZE, "incomplete write"),
        (2, "cd other_node", "No such file or directory on rank 2"),
    ],
)
def test_a_write_error_on_one_rank_keeps_the_old_output(
    rank, setup_command, expected_cause, tmp_path
):
    np.save(tmp_path / "in.npy", np.zeros((2000, 2000), np.uint8))
    (tmp_path / "out.npy").write_text("earlier")
    (tmp_path / "other_node").mkdir()
    script = f'if [ "$OMPI_COMM_WORLD_RANK" = {rank} ]; then {setup_command}; fi; exec "$@"'
    command = [get_executable("entropy/mpi"), "--input", tmp_path / "in.npy", "--output", "out.npy"]
    completed = run_command(
        *make_mpirun_command(3), "sh", "-c", script, "sh", *command, cwd=tmp_path, timeout=60
    )
    assert completed.returncode == 1
    assert completed.stderr.count(f"entropy/mpi: out.npy: cannot write: {expected_cause}") == 1
    assert (tmp_path / "out.npy").read_text() == "earlier"
    assert list_names(tmp_path) == ["in.npy", "other_node", "out.npy"]
