"""Results format 2, and the migration of format 1, of which data/format1 is a sample."""

import json
import shutil
from dataclasses import replace

import pytest

from ladder.collect import collect_emulated_rows, collect_rows
from ladder.peers import LibraryBaseline, PreparedBenchmark
from ladder.peers.__main__ import run_peer
from ladder.report.document import write_report
from ladder.results import ResultsFileError, read_machines, read_rows, write_rows
from ladder.row import Row
from ladder.store import save_family
from programs import ROOT, read_csv

FORMAT1_DIRECTORY = ROOT / "tests/data/format1"
FAMILIES = ["conv", "entropy", "gemm", "snn"]
ADDED_COLUMNS = ["device", "workspace_bytes", "code_path"]
CPU_VERSIONS = {"cpu", "omp", "mpi", "lib_openblas", "py_numpy", "py_skimage"}
CUDNN_CODE_PATH = (
    "implicit precomputed GEMM in NCHW; unfused Winograd in NCHW took 0.148 ms but failed a check"
)
# By the prefix of a format 1 note: the expected workspace_bytes and code_path.
EXPECTED_CELLS = {
    f"workspace {mebibytes} MiB in 1 slab(s)": (str(int(mebibytes * 2**20)), "1 slab(s)")
    for mebibytes in (6.75, 245, 412, 1728)
} | {
    code_path: ("", code_path)
    for code_path in (
        CUDNN_CODE_PATH,
        "tiles of 64 filters",
        "tiles of 128x256",
        "tensor-core path",
        "fp32 path: too small or thin for the split to pay",
        "fastest of 7 algorithms",
        "fastest of 8 algorithms",
        "kernel for SapphireRapids",
        "bands: 4",
        "1 rank(s)",
    )
}


@pytest.fixture
def results_directory(tmp_path):
    return shutil.copytree(FORMAT1_DIRECTORY, tmp_path / "run")


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_format1_cell_is_migrated(family, tmp_path):
    old_path, new_path = FORMAT1_DIRECTORY / f"{family}.csv", tmp_path / "migrated.csv"
    write_rows(new_path, read_rows(old_path))
    assert read_rows(new_path) == read_rows(old_path)
    for old_cells, new_cells in zip(read_csv(old_path), read_csv(new_path), strict=True):
        assert list(new_cells) == [*list(old_cells)[:20], *ADDED_COLUMNS, *list(old_cells)[20:]]
        prefix = next((key for key in EXPECTED_CELLS if old_cells["note"].startswith(key)), "")
        workspace_bytes, code_path = EXPECTED_CELLS.get(prefix, ("", ""))
        assert new_cells == old_cells | {
            "note": old_cells["note"].removeprefix(prefix).removeprefix("; "),
            "device": "cpu" if old_cells["version"] in CPU_VERSIONS else "gpu",
            "workspace_bytes": workspace_bytes,
            "code_path": code_path,
        }


def test_a_directory_of_mixed_formats_gives_the_same_report(results_directory, tmp_path):
    write_report(results_directory, tmp_path / "format1")
    assert read_files(results_directory) == read_files(FORMAT1_DIRECTORY)

    expected_machines = json.loads((FORMAT1_DIRECTORY / "machine.json").read_text())["families"]
    for family in "conv", "snn":
        rows = read_rows(results_directory / f"{family}.csv")
        save_family(results_directory, family, rows, expected_machines[family])
        assert "device" in read_csv(results_directory / f"{family}.csv")[0]
    machine_document = json.loads((results_directory / "machine.json").read_text())
    assert machine_document == {"format": 2, "families": expected_machines}
    for name in "gemm.csv", "entropy.csv", "previous/conv.csv", "previous/snn.csv":
        expected_content = (FORMAT1_DIRECTORY / name.removeprefix("previous/")).read_bytes()
        assert (results_directory / name).read_bytes() == expected_content

    write_report(results_directory, tmp_path / "mixed")
    assert read_files(tmp_path / "mixed") == read_files(tmp_path / "format1")
    write_report(results_directory, tmp_path / "mixed", results_directory / "previous")
    text = (tmp_path / "mixed/README.md").read_text()
    assert "| `gpu_fused` | 0.0568 | 0.0568 | a tie |" in text
    assert all(value in text for value in (CUDNN_CODE_PATH, "(tensor-core path)", "0.9150"))
    assert "charts/conv-im2col.png" in text


def test_format2_cells_are_exact_and_its_notes_are_not_parsed(tmp_path):
    row = Row(
        "conv",
        "gpu_im2col",
        "1",
        note="workspace 1 MiB; tensor-core path",
        device="cpu",
        workspace_bytes=2**40 + 1,
        metrics={"bias": "-0.123456789"},
    )
    write_rows(tmp_path / "rows.csv", [row])
    assert read_rows(tmp_path / "rows.csv") == [row]
    assert (tmp_path / "rows.csv").read_text().endswith(",cpu,1099511627777,,-0.123456789\n")


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_message"),
    [
        (",gpu,", ",tpu,", "line 2: device must be one of cpu, gpu, emulated, got 'tpu'"),
        (",gpu,", ",,", "line 2: device must be"),
        (",64,", ",6.4,", "line 2: workspace_bytes must be a non-negative integer, got '6.4'"),
        ("code_path", "path", "line 1: .* no column 'code_path'"),
    ],
)
def test_an_invalid_format2_cell_is_rejected(old_text, new_text, expected_message, tmp_path):
    path = tmp_path / "rows.csv"
    write_rows(path, [Row("conv", "version", "1", device="gpu", workspace_bytes=64)])
    path.write_text(path.read_text().replace(old_text, new_text))
    with pytest.raises(ResultsFileError, match=expected_message):
        read_rows(path)


def test_a_later_format_is_rejected(tmp_path):
    (tmp_path / "machine.json").write_text('{"format": 3, "families": {}}')
    with pytest.raises(ResultsFileError, match="unsupported results format 3: .* formats 1 to 2"):
        read_machines(tmp_path)


def test_failed_and_skipped_programs_have_a_device(tmp_path):
    write_rows(tmp_path / "custom.csv", [Row("entropy", "custom", "1x1", device="gpu")])
    terminations = {"cpu": "unbuilt", "custom": "exit 139", "gpu_packed": "unavailable no nvcc"}
    for version, termination in terminations.items():
        (tmp_path / f"{version}.ended").write_text(termination)
    rows = [row for row in collect_rows("entropy", tmp_path, "9x9") if row.headline]
    assert [(row.status, row.device) for row in rows] == [
        ("failed", "cpu"),
        ("failed", "gpu"),
        ("skipped", "gpu"),
    ]


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"device": "emulated"}, "kernel_ms must be empty in an emulated row"),
        ({"metrics": {"global_requests": "nan"}}, "global_requests must be a non-negative number"),
    ],
)
def test_an_emulated_time_or_an_invalid_counter_is_rejected(overrides, expected_message, tmp_path):
    timed_row = next(row for row in read_rows(FORMAT1_DIRECTORY / "gemm.csv") if row.kernel_ms)
    write_rows(tmp_path / "rows.csv", [replace(timed_row, **overrides)])
    with pytest.raises(ResultsFileError, match=expected_message):
        read_rows(tmp_path / "rows.csv")


def write_emulated_run(directory, name, termination, log, status="ok"):
    write_rows(
        directory / f"{name}.csv", [Row("dot", "mine", "7", status=status, device="emulated")]
    )
    for extension, text in ("ended", termination), ("log", log), ("progress", "mine --case 9\n"):
        (directory / f"{name}.{extension}").write_text(text)


@pytest.mark.parametrize("name", ["mine", "mine.profile"])
@pytest.mark.parametrize(
    ("termination", "log", "expected_status", "expected_note"),
    [
        (
            "exit 1",
            "dot/mine 7: ok\na.cu:3: error: race\n  in kernel k\n  Add a barrier.\n",
            "wrong",
            "a.cu:3: error: race; in kernel k; Add a barrier; to reproduce: mine --case 9",
        ),
        ("exit 77", "a.cu:3: skipped: not emulated: x", "skipped", "a.cu:3: not emulated: x"),
        ("exit 139", "", "failed", "crashed: Segmentation fault; to reproduce: mine --case 9"),
        ("timeout 5", "", "failed", "hung: killed after 5 s"),
    ],
)
def test_an_emulated_program_that_ends_after_a_correct_case_is_not_ok(
    name, termination, log, expected_status, expected_note, tmp_path
):
    write_emulated_run(tmp_path, "mine", "exit 0", "")
    write_emulated_run(tmp_path, name, termination, log)
    [row] = collect_emulated_rows("dot", tmp_path, "mine")
    assert (row.status, row.device, row.case) == (expected_status, "emulated", "")
    assert row.note.startswith(expected_note)


def test_a_version_that_declines_the_profiled_case_has_no_counters(tmp_path):
    write_rows(tmp_path / "mine.csv", [Row("dot", "mine", "1", device="emulated")])
    (tmp_path / "mine.ended").write_text("exit 0")
    write_emulated_run(tmp_path, "mine.profile", "exit 77", "global_requests: 0", "skipped")
    rows = collect_emulated_rows("dot", tmp_path, "mine")
    assert [(row.status, row.counters) for row in rows] == [("ok", {}), ("skipped", {})]


def test_python_peers_have_a_device(tmp_path):
    [cpu_row] = [row for row in read_rows(FORMAT1_DIRECTORY / "gemm.csv") if row.version == "omp"]
    benchmark = PreparedBenchmark(0, lambda: 1)
    for reference_device, peer_device, expected_status in (
        ("cpu", "cpu", "ok"),
        ("cpu", "gpu", "skipped"),
        ("gpu", "gpu", "ok"),
    ):
        peer = LibraryBaseline("py_mock", peer_device, lambda *_: benchmark, "fp32")
        [row] = run_peer(peer, [replace(cpu_row, device=reference_device)], tmp_path, 1)
        assert (row.status, row.device) == (expected_status, peer_device)
