"""run.sh from end to end, in a copy of the project on a machine with no nvcc."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from programs import BUILD, ENVIRONMENT, ROOT, read_csv, run_command

WITHOUT_CUDA = {"NVCC": "no-nvcc", "LADDER_BUILD": "out"}
QUICK_ARGUMENTS = ("60", "70", "--quick", "--only", "entropy")


def get_unneeded_objects(directory, names):
    """Returns the names of the tests' objects and of nvcc's, but not of the emulator's."""
    is_emulated = Path(directory).is_relative_to(BUILD / "obj/emulated")
    return [name for name in names if name == "tests" or (".cu.o" in name and not is_emulated)]


@pytest.fixture
def project(tmp_path):
    copy_directory = tmp_path / "a copy"
    for directory in "src", "scripts", "mk", "include", "data/weights":
        shutil.copytree(ROOT / directory, copy_directory / directory)
    shutil.copytree(BUILD / "obj", copy_directory / "out/obj", ignore=get_unneeded_objects)
    for file in "Makefile", "run.sh":
        shutil.copy2(ROOT / file, copy_directory)
    if (ROOT / ".venv").exists():
        (copy_directory / ".venv").symlink_to(ROOT / ".venv")
    return copy_directory


def run_script(project, *arguments, expected_code=0):
    completed_process = run_command(
        project / "run.sh", *arguments, cwd=project.parent, **WITHOUT_CUDA
    )
    assert completed_process.returncode == expected_code, (
        completed_process.stdout + completed_process.stderr
    )
    return completed_process


def add_version(project, name, old_text, new_text):
    source = (project / "src/entropy/cpu_log.cpp").read_text()
    assert old_text in source
    (project / f"src/entropy/{name}.cpp").write_text(
        source.replace(old_text, new_text).replace("#include", "#include <unistd.h>\n#include", 1)
    )


def add_faulty_version(project, name, statement):
    """Adds a copy of cpu_log whose compute function starts with `statement`."""
    signature = "void compute_entropy(const Job& job) {"
    add_version(project, name, signature, f"{signature} {statement}")


def remove_cuda_versions(project, family, kept_versions=()):
    """Avoids the time that a run without --quick takes to build them for the emulator."""
    for path in (project / "src" / family).glob("*.cu"):
        if path.stem not in kept_versions:
            path.unlink()


def add_reduction(project, name, old_text, new_text):
    source = (project / "src/reduce/gpu_sequential.cu").read_text()
    assert old_text in source
    (project / f"src/reduce/{name}.cu").write_text(source.replace(old_text, new_text, 1))


def read_rows_by_version(project, family="entropy"):
    rows = read_csv(project / f"results/local/{family}.csv")
    assert len({row["version"] for row in rows}) == len(rows)
    return {row["version"]: row for row in rows}


def test_runs_every_family_and_reports_why_the_gpu_versions_were_skipped(project):
    stdout = run_script(project, "60", "70", "--quick").stdout
    assert stdout.index("entropy 60x70\n") < stdout.index("gemm 60x70x70 fp32\n")
    rows = read_rows_by_version(project)
    assert rows["omp_simd"]["status"] == "ok"
    assert (rows["gpu_packed"]["status"], rows["gpu_packed"]["case"]) == ("skipped", "60x70")
    assert (rows["omp_simd"]["device"], rows["gpu_packed"]["device"]) == ("cpu", "gpu")
    machine = json.loads((project / "results/local/machine.json").read_text())
    assert machine["format"] == 2
    assert machine["families"]["gemm"]["command"] == "./run.sh 60 70 --quick"
    page = (project / "report/local/index.html").read_text()
    assert "nvcc was not found" in page
    assert 'href="../h100/index.html"' in page

    expected_gemm_csv = (project / "results/local/gemm.csv").read_bytes()
    run_script(project, "20", "30", "--quick", "--only=entropy")
    assert read_rows_by_version(project)["cpu"]["case"] == "20x30"
    assert (project / "results/local/gemm.csv").read_bytes() == expected_gemm_csv


def test_a_new_file_is_ranked_and_broken_ones_do_not_stop_the_rest(project):
    add_version(project, "cpu_mine", "Builds on:  cpu", "Builds on:  cpu_log")
    add_version(project, "cpu_wrong", "sum / float(n)", "sum / 25")
    add_faulty_version(project, "cpu_typo", "undeclared")
    add_faulty_version(project, "cpu_crash", "__builtin_trap();")
    loop = "for (volatile bool is_running = true; is_running;) "
    add_faulty_version(project, "cpu_hang", loop + "{}")
    add_faulty_version(project, "cpu_hang_printing", loop + 'std::puts("x: ok, 1 ms");')
    add_faulty_version(project, "cpu_hang_one_line", loop + "std::putchar('.');")
    add_faulty_version(project, "cpu_hang_closed", loop + "close(1), close(2);")
    completed_process = run_script(project, *QUICK_ARGUMENTS, "--timeout", "3", expected_code=1)
    assert completed_process.stdout.count("\n") < 1200
    rows = read_rows_by_version(project)
    expected_notes = {"cpu_typo": "does not compile", "cpu_crash": "crashed"}
    expected_notes |= {
        f"cpu_hang{kind}": "hung" for kind in ("", "_printing", "_one_line", "_closed")
    }
    assert rows["cpu_crash"]["note"].endswith("to reproduce: out/entropy/cpu_crash --case 1x1")
    for version, expected_note in expected_notes.items():
        assert rows[version]["status"] == "failed"
        assert rows[version]["note"].split(":")[0] == expected_note
    assert (rows["cpu_wrong"]["status"], rows["cpu_wrong"]["kernel_ms"]) == ("wrong", "")
    assert rows["cpu_mine"]["status"] == rows["omp_simd"]["status"] == "ok"
    assert "WRONG: cpu_wrong" in completed_process.stdout
    assert "`cpu_mine` from `cpu_log`" in (project / "report/local/README.md").read_text()


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def read_emulated_rows(path):
    """Returns the last emulated row of each version, which is the profiled case's if it passed."""
    rows = [row for row in read_csv(path) if row["device"] == "emulated"]
    assert not any(row["kernel_ms"] or row["rate"] or row["headline"] for row in rows)
    return {row["version"]: row for row in rows}


def test_a_full_run_emulates_the_cuda_versions_and_a_selection_leaves_it_unchanged(project):
    remove_cuda_versions(project, "reduce", ["gpu_strided", "gpu_sequential", "lib_cub"])
    run_script(project, "60", "70", "--only", "reduce", "--max-seconds", "0.01")
    rows = read_emulated_rows(project / "results/local/reduce.csv")
    assert (rows["gpu_strided"]["status"], rows["gpu_strided"]["case"]) == ("ok", "16384")
    assert float(rows["gpu_strided"]["shared_wavefronts_per_request"]) > 3
    assert float(rows["gpu_sequential"]["shared_wavefronts_per_request"]) == 1
    assert rows["lib_cub"]["status"] == "skipped"
    assert rows["lib_cub"]["note"].startswith("not emulated: cub/")
    saved_files = read_files(project / "results/local") | read_files(project / "report/local")

    add_reduction(project, "gpu_race", "stride];\n    __syncthreads();", "stride];")
    arguments = ("60", "70", "--quick", "--only", "reduce/gpu_race,reduce/cpu")
    stdout = run_script(project, *arguments, expected_code=1).stdout
    assert all(path.read_bytes() == content for path, content in saved_files.items())
    assert not (project / "results/local/previous").exists()
    selection_path = project / "results/local/selection/reduce.csv"
    assert {row["version"] for row in read_csv(selection_path)} == {"cpu", "gpu_race"}
    race_row = read_emulated_rows(selection_path)["gpu_race"]
    assert race_row["status"] == "wrong"
    for output in stdout, (project / "report/local/selection/README.md").read_text():
        output = output.replace("\\", "")
        assert re.search(
            r"gpu_race.cu:\d+: error: data race.*block \(0, 0, 0\), thread \(\d+", output
        )
        assert re.search(r"gpu_strided.* ok .* saved", output)
    command = race_row["note"].partition("; to reproduce: ")[2].split()
    reproduction = run_command(*command, cwd=project)
    assert reproduction.returncode == 1
    assert race_row["note"].startswith(reproduction.stderr.splitlines()[0])


def test_quick_emulates_only_a_named_version_whose_hang_is_killed(project):
    add_reduction(project, "gpu_hang", "__syncthreads();", "for (volatile int i = 1; i;) {}")
    arguments = ("60", "70", "--quick", "--only", "reduce,reduce/gpu_hang")
    run_script(project, *arguments, "--timeout", "3", expected_code=1)
    [row] = read_emulated_rows(project / "results/local/selection/reduce.csv").values()
    assert (row["version"], row["status"], row["note"][:4]) == ("gpu_hang", "failed", "hung")

    def is_running():
        executable = project / "out/emulated/reduce/gpu_hang"
        pids = run_command("pgrep", "-x", "gpu_hang").stdout.split()
        return any(os.path.realpath(f"/proc/{pid}/exe") == str(executable) for pid in pids)

    command = [project / "run.sh", *arguments]
    with subprocess.Popen(command, env=ENVIRONMENT | WITHOUT_CUDA) as process:
        while not is_running():
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=5) == 130
    assert not is_running()


def test_a_timeout_restarts_with_each_case(project):
    add_faulty_version(project, "cpu_slow", "usleep(50'000);")  # 40 edge cases take 4 s
    run_script(project, *QUICK_ARGUMENTS, "--timeout", "2")
    assert read_rows_by_version(project)["cpu_slow"]["status"] == "ok"


def test_replaced_results_move_to_previous_and_other_hardware_needs_overwrite(project):
    results = project / "results/h100"
    shutil.copytree(ROOT / "results/h100", results)
    reference_files = read_files(results)
    arguments = (*QUICK_ARGUMENTS, "--name", "h100")
    completed_process = run_script(project, *arguments, expected_code=2)
    assert "add --overwrite" in completed_process.stderr
    assert "running" not in completed_process.stdout
    assert read_files(results) == reference_files

    (project / "README.md").write_text("")
    assert "now in results/h100/previous\n" in run_script(project, *arguments, "--overwrite").stdout
    assert "now in results/h100/previous/quick\n" in run_script(project, *arguments).stdout
    archived_rows = (results / "previous/entropy.csv").read_bytes()
    assert archived_rows == reference_files[results / "entropy.csv"]
    assert {row["case"] for row in read_csv(results / "entropy.csv")} == {"60x70"}


def test_a_family_is_rerun_into_format1_results(project):
    results = project / "results/local"
    shutil.copytree(ROOT / "tests/data/format1", results)
    old_files = read_files(results)
    run_script(project, *QUICK_ARGUMENTS, "--overwrite")
    assert read_rows_by_version(project)["cpu"]["device"] == "cpu"
    assert (results / "gemm.csv").read_bytes() == old_files[results / "gemm.csv"]
    assert (results / "previous/entropy.csv").read_bytes() == old_files[results / "entropy.csv"]
    run_script(project, "--redraw", "--compare", "local/previous")
    text = (project / "report/local/README.md").read_text()
    assert "Comparison with previous" in text
    assert "(tensor-core path)" in text


@pytest.mark.parametrize("directory", ["results/local", "results/local/previous", "report/local"])
def test_an_unwritable_directory_is_reported_before_anything_is_built(project, directory):
    (project / directory).parent.mkdir(parents=True, exist_ok=True)
    (project / directory).write_text("a file, which not even root can write into")
    completed_process = run_script(project, *QUICK_ARGUMENTS, expected_code=2)
    assert (completed_process.stdout, completed_process.stderr.count("\n")) == ("", 1)
    assert f"cannot write to {directory}" in completed_process.stderr


def test_a_full_disk_gives_one_line_and_leaves_the_report_and_the_results_unchanged(project):
    run_script(project, *QUICK_ARGUMENTS)
    for size_limit, directory, arguments in (
        (30_000, "report", ["--redraw"]),
        (1500, "results", QUICK_ARGUMENTS),
    ):
        expected_files = read_files(project / directory)
        command = ["prlimit", f"--fsize={size_limit}", project / "run.sh", *arguments]
        completed_process = run_command(*command, **WITHOUT_CUDA)
        assert (completed_process.returncode, completed_process.stderr.count("\n")) == (1, 1)
        assert f"cannot write {directory}/local" in completed_process.stderr
        assert read_files(project / directory) == expected_files


def test_an_interrupted_run_leaves_earlier_results_unchanged(project):
    run_script(project, *QUICK_ARGUMENTS)
    expected_files = read_files(project / "results/local")
    remove_cuda_versions(project, "entropy")
    command = [project / "run.sh", "--only", "entropy"]
    with subprocess.Popen(
        command, env=ENVIRONMENT | WITHOUT_CUDA, stdout=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stdout if ": ok, " in line)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 130
    assert read_files(project / "results/local") == expected_files


def test_a_size_that_cannot_fit_is_rejected_and_leaves_earlier_results_unchanged(project):
    run_script(project, *QUICK_ARGUMENTS)
    expected_rows = read_rows_by_version(project)
    remove_cuda_versions(project, "entropy")
    completed_process = run_script(
        project, "1000000", "1000000", "--only", "entropy", expected_code=2
    )
    assert "needs 5000000000000 bytes" in completed_process.stdout
    assert read_rows_by_version(project) == expected_rows


@pytest.mark.parametrize("name", ["cpu copy.cpp", "cpu.cu"])
def test_a_file_that_make_cannot_name_is_reported(project, name):
    shutil.copy(project / "src/entropy/cpu.cpp", project / "src/entropy" / name)
    completed_process = run_script(project, *QUICK_ARGUMENTS, expected_code=2)
    assert "a version needs a unique name" in completed_process.stderr


def test_results_of_a_later_format_are_rejected_and_unchanged(project):
    machine_path = project / "results/local/machine.json"
    machine_path.parent.mkdir(parents=True)
    machine_path.write_text('{"format": 3}')
    assert (
        "unsupported results format 3"
        in run_script(project, *QUICK_ARGUMENTS, expected_code=2).stderr
    )
    assert machine_path.read_text() == '{"format": 3}'


@pytest.mark.parametrize(
    "arguments",
    [
        "0 5",
        "-5 5",
        "20x 5",
        "5",
        "1000000000000 5",
        "--only sorting",
        "--only ,",
        "--only sorting/cpu",
        "--only entropy/",
        "--only entropy/absent",
        "--only gemm,entropy/common/problem",
        "--only /cpu",
        "--name ../x",
        "--name",
        "--max-seconds x",
        "--fast",
        "--redraw --name absent",
        "--compare absent",
    ],
)
def test_invalid_arguments_are_rejected_before_anything_runs(arguments):
    completed_process = run_command(ROOT / "run.sh", *arguments.split())
    assert (completed_process.returncode, completed_process.stdout) == (2, "")
    assert completed_process.stderr.count("\n") == 1
