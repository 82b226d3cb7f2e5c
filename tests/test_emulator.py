"""The CUDA emulator: every version that it supports, each diagnostic, and the counters."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from programs import BUILD, ENVIRONMENT, ROOT, has_data_set, read_csv, run_command

FAULTS_SOURCE = "tests/emulator/faults.cu"
COUNTER_NAMES = (
    "global_sectors_per_request",
    "shared_wavefronts_per_request",
    "active_lanes_per_request",
)


@cache
def get_unemulated_reasons():
    """By CUDA version, why the emulator cannot run it; empty if it can."""
    listing = run_command("make", "--no-print-directory", "list-emulated").stdout
    return dict(line.split("\t") for line in listing.splitlines())


@cache
def build_emulated(*names):
    """Builds without nvcc, which the emulator must not need."""
    build_directory = ENVIRONMENT.get("LADDER_BUILD", "out")
    result = run_command("make", "NVCC=", *(f"{build_directory}/emulated/{n}" for n in names))
    assert result.returncode == 0, result.stdout + result.stderr


def run_emulated(name, *arguments, **variables):
    build_emulated(name)
    return run_command(f"{BUILD}/emulated/{name}", *arguments, **variables)


# ---- Run -----------------------------------------------------------------------------------------


@pytest.fixture(scope="module")
def edge_case_runs(request, tmp_path_factory):
    """Builds the selected versions and runs them in parallel. Maps a name to (result, CSV)."""
    selected_tests = (
        item for item in request.session.items if "edge_case_runs" in item.fixturenames
    )
    names = [item.callspec.params["name"] for item in selected_tests]
    build_emulated(*names)
    output_directory = tmp_path_factory.mktemp("emulated")

    def run_edge_cases(name):
        csv_path = output_directory / f"{name.replace('/', '-')}.csv"
        arguments = ("--headline", 2000, 2000, "--csv", csv_path)
        return run_command(BUILD / "emulated" / name, *arguments, OMP_NUM_THREADS="1"), csv_path

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as executor:
        return dict(zip(names, executor.map(run_edge_cases, names), strict=True))


@pytest.mark.parametrize(
    "name", [n for n, reason in get_unemulated_reasons().items() if not reason]
)
def test_version_passes_its_edge_cases_and_reports_no_time(name, edge_case_runs):
    result, csv_path = edge_case_runs[name]
    if result.returncode == 77 and name.startswith("snn/") and not has_data_set():
        pytest.skip("no FashionMNIST")
    assert result.returncode == 0, result.stderr
    rows = read_csv(csv_path)
    assert {(row["status"], row["device"], row["kernel_ms"]) for row in rows} == {
        ("ok", "emulated", "")
    }


PLAN_TESTS = ["conv_plans", "entropy_plans", "gemm_plan", "library_calls", "sort_plan"]


@pytest.mark.parametrize("name", PLAN_TESTS)
def test_the_library_passes_its_gpu_tests(name):
    build_emulated(*(f"tests/gpu/{test}" for test in PLAN_TESTS))
    result = run_command(BUILD / "emulated/tests/gpu" / name)
    assert result.returncode == 0, result.stdout + result.stderr


def test_only_libraries_and_tensor_core_versions_are_not_emulated():
    for name, reason in get_unemulated_reasons().items():
        assert not reason or "/lib_" in name or re.search("tensor cores|was not found", reason)


@pytest.mark.parametrize(
    ("name", "reason"), [("gemm/gpu_wmma", "tensor cores"), ("reduce/lib_cub", "cub/")]
)
def test_unsupported_version_exits_77_with_the_reason(name, reason):
    result = run_emulated(name, 64)
    assert result.returncode == 77
    assert f"{name}: skipped: not emulated: {reason}" in result.stderr


@pytest.mark.parametrize("checks", ["1", "0"])
def test_standalone_program_gets_correct_results_and_no_diagnostic(checks):
    result = run_emulated("tests/emulator/features", LADDER_EMULATOR_CHECKS=checks)
    assert (result.returncode, result.stdout, result.stderr) == (0, "finished\n", "")


def test_program_outside_the_checkout_is_built_by_its_absolute_path(tmp_path):
    source = tmp_path / "submission.cu"
    source.write_text(
        '__global__ void greet() { printf("thread %d\\n", threadIdx.x); }\n'
        "int main() { greet << <1, 2 >> > (); }\n"
    )
    assert run_emulated(f"{tmp_path}/submission").stdout == "thread 0\nthread 1\n"


def test_context_switch_works_on_aarch64(tmp_path):
    compiler = os.environ.get("AARCH64_CXX", "")
    if not (shutil.which(compiler) and shutil.which("qemu-aarch64")):
        pytest.skip("needs qemu-aarch64, and a cross compiler in AARCH64_CXX")
    program = tmp_path / "out/emulated/tests/emulator/features"
    settings = (f"BUILD={tmp_path}/out", f"CXX={compiler}", "CPU_FLAGS=", "LDFLAGS=-static")
    build_result = run_command("make", "NVCC=", *settings, program)
    assert build_result.returncode == 0, build_result.stderr
    result = run_command("qemu-aarch64", program)
    assert (result.returncode, result.stdout) == (0, "finished\n"), result.stderr


def test_invalid_environment_variable_is_rejected():
    result = run_emulated("tests/emulator/features", LADDER_EMULATOR_TIMEOUT="soon")
    assert result.returncode == 2
    assert "LADDER_EMULATOR_TIMEOUT must be an integer >= 1, got 'soon'" in result.stderr


# ---- Debug ---------------------------------------------------------------------------------------

# By fault: a part of its message, and the x indices of its block and thread if it is in a kernel.
EXPECTED_FAULTS = {
    "global-overflow": ("out-of-bounds 4-byte write at byte offset 400 of a 400-byte", 1, 36),
    "global-underflow": ("out-of-bounds 4-byte read at byte offset -4 ", 0, 0),
    "shared-overflow": ("offset 256 of the 256-byte shared variable 'first'", 0, 63),
    "dynamic-shared-overflow": ("offset 64 of the 64 bytes of dynamic shared memory", 0, 16),
    "local-overflow": ("out-of-bounds index 8 in an array of type 'int [8]'", 0, 8),
    "misaligned": ("misaligned 16-byte read at byte offset 4 ", 0, 0),
    "misaligned-store": ("misaligned 16-byte write at byte offset 8 ", 0, 0),
    "uninitialized-global": ("read of uninitialized memory", 0, 0),
    "uninitialized-shared": ("read of uninitialized memory", 1, 0),
    "shared-race": ("data race at byte offset 0 of the 256-byte shared variable", 0, 1),
    "read-before-write": ("data race at byte offset 252 ", 0, 63),
    "write-after-read": ("data race", 0, 1),
    "warp-barrier-race": ("data race", 0, 32),
    "volatile-race": ("data race", 0, 1),
    "global-race": ("by block (0, 0, 0), thread (0, 0, 0)", 1, 0),
    "write-race": ("data race", 0, 1),
    "atomic-race": ("is not ordered with the atomic operation", 0, 63),
    "missing-fence": ("data race", 1, 0),
    "stream-race": ("by cudaMemcpyAsync in stream 1", 0, 0),
    "barrier-after-exit": ("only part of the block reaches this __syncthreads(): 40 of 64", 0, 0),
    "different-barriers": ("only part of the block reaches this __syncthreads()", 0, 32),
    "partial-warp": ("only part of the mask 0xffffffff reaches this warp operation", 0, 0),
    "lane-not-in-mask": ("mask 0x0000ffff omits it", 0, 16),
    "host-pointer": ("host pointer in a kernel", 0, 0),
    "null-pointer": ("null pointer in a kernel", 0, 0),
    "use-after-free": ("use after free", 0, 0),
    "constant-write": ("write to the 16-byte constant variable 'constant_table'", 0, 0),
    "failed-assertion": ("the kernel aborted", 0, 3),
    "timeout": ("timeout: the block has not finished after 1 s", 0, 0),
    "large-block": ("the number of threads in a block is 2048",),
    "launch-bounds": ("the number of threads in a block is 128, but must be from 1 to 64",),
    "empty-grid": ("invalid launch configuration of kernel do_nothing: gridDim.x is 0",),
    "large-shared": ("dynamic shared memory is 65536, but must be from 0 to 49152",),
    "device-pointer": ("device pointer on the host: 4-byte read at byte offset 12 ",),
    "device-variable": ("device variable 'device_table'",),
    "device-memcpy": ("device pointer on the host: 400-byte read",),
    "copy-direction": ("the destination of cudaMemcpy is a host pointer",),
    "copy-overflow": ("the destination of cudaMemcpy is 400 bytes at byte offset 4 ",),
    "copy-uninitialized": ("read of uninitialized memory: the source of cudaMemcpy",),
    "double-free": ("invalid pointer in cudaFree",),
    "early-read": ("asynchronous result read before synchronization",),
    "early-write": ("overwritten before synchronization",),
    "early-managed-read": ("by write_unguarded in the default stream",),
}


def find_marked_line(marker, fault):
    """The "file:line" whose comment is "MARKER: ..., FAULT, ...", or None."""
    for number, line in enumerate((ROOT / FAULTS_SOURCE).read_text().splitlines(), 1):
        if fault in line.partition(f"// {marker}: ")[2].split(", "):
            return f"{FAULTS_SOURCE}:{number}"
    return None


@pytest.mark.parametrize("fault", EXPECTED_FAULTS)
def test_fault_is_reported_with_its_line_block_and_thread(fault):
    message, *indices = EXPECTED_FAULTS[fault]
    result = run_emulated("tests/emulator/faults", fault, LADDER_EMULATOR_TIMEOUT="1")
    assert result.returncode == 1
    report = re.sub(r".*Assertion .* failed.\n", "", result.stderr)
    assert report.startswith(f"{find_marked_line('fault', fault)}: error: ")
    assert message in report
    assert (find_marked_line("other", fault) or "") in report
    if indices:
        assert ", block ({}, 0, 0), thread ({}, 0, 0)\n".format(*indices) in report


def test_fault_program_runs_cleanly_without_a_fault():
    assert run_emulated("tests/emulator/faults", "none").returncode == 0


@pytest.mark.parametrize(
    ("fault", "feature"),
    [("inline-ptx", "inline PTX (mov.u32)"), ("graph", "cudaStreamBeginCapture")],
)
def test_unsupported_feature_exits_77_with_its_line(fault, feature):
    result = run_emulated("tests/emulator/faults", fault)
    assert result.returncode == 77
    assert f"{find_marked_line('fault', fault)}: skipped: not emulated: {feature}" in result.stderr


def test_checks_can_be_disabled():
    result = run_emulated("tests/emulator/faults", "shared-race", LADDER_EMULATOR_CHECKS="0")
    assert result.returncode == 0


# ---- Profile -------------------------------------------------------------------------------------


def parse_counters(text):
    """The last value of each counter."""
    values = dict(re.findall(r"(\w+): ([\d.]+)$", text, re.MULTILINE))
    return tuple(float(values[name]) for name in COUNTER_NAMES)


@cache
def profile_program(command):
    result = run_emulated(*command.split(), "--profile")
    assert result.returncode == 0, result.stderr
    return result.stdout


EXPECTED_COUNTERS = {
    "store_consecutive": (4, 0, 32),
    "store_shifted": (5, 0, 32),
    "store_strided": (32, 0, 32),
    "store_vectors": (16, 0, 32),
    "add_to_one_word": (1, 0, 32),
    "store_from_even_lanes": (4, 0, 16),
    "store_in_divergent_loop": (1, 0, 8),
    "store_in_nested_loops": (3, 0, 24),
    "use_all_banks": (0, 1, 32),
    "use_even_banks": (0, 2, 32),
    "use_one_bank": (0, 32, 32),
    "use_padded_rows": (0, 1, 32),
    "use_one_word": (0, 1, 32),
    "use_consecutive_bytes": (0, 1, 32),
    "use_shared_doubles": (0, 2, 32),
    "use_shared_vectors": (0, 4, 32),
    "merge_shared_stores": (0, 4, 32),
}


@pytest.mark.parametrize("kernel", EXPECTED_COUNTERS)
def test_counters_of_a_small_kernel_are_exact(kernel):
    sections = re.split(r"^(?:kernel|all) ", profile_program("tests/emulator/counters"), flags=re.M)
    (section,) = (text for text in sections if text.startswith(kernel + "\n"))
    assert parse_counters(section) == EXPECTED_COUNTERS[kernel]


def test_profile_names_the_source_lines_and_ends_with_the_totals():
    output = profile_program("tests/emulator/counters")
    assert "tests/emulator/counters.cu:7: 1 global requests of 32.0 sectors, 32.0 active" in output
    assert "tests/emulator/counters.cu:8: 1 global requests of 16.0 sectors, 32.0 active" in output
    assert tuple(line.split(":")[0] for line in output.splitlines()[-3:]) == COUNTER_NAMES


SECTORS, WAVEFRONTS, LANES = range(3)


@pytest.mark.parametrize(
    ("command", "counter", "nsight_value"),
    [
        ("entropy/gpu_base_1d 64 128", SECTORS, 1.5),
        ("entropy/gpu_uncoalesced 64 128", SECTORS, 30.7),
        ("entropy/gpu_shared 64 128", WAVEFRONTS, 6.4),
        ("entropy/gpu_shared_banks 64 128", WAVEFRONTS, 1.0),
    ],
)
def test_counter_is_within_25_percent_of_nsight_compute(command, counter, nsight_value):
    assert parse_counters(profile_program(command))[counter] == pytest.approx(
        nsight_value, rel=0.25
    )


@pytest.mark.parametrize(
    ("higher", "lower", "counter"),
    [
        ("entropy/gpu_base_2d 32 64 --block 32x8", "entropy/gpu_base_2d 32 64 --block 4x4", LANES),
        ("entropy/gpu_uncoalesced 64 128", "entropy/gpu_base_1d 64 128", SECTORS),
        ("reduce/gpu_strided 65536", "reduce/gpu_sequential 65536", WAVEFRONTS),
        ("reduce/gpu_strided 65536", "reduce/gpu_divergent 65536", LANES),
        ("sort/gpu_merge 20000 --pattern sorted", "sort/gpu_merge 20000", LANES),
    ],
)
def test_counter_separates_the_pair_of_a_lab(higher, lower, counter):
    higher_value, lower_value = (
        parse_counters(profile_program(c))[counter] for c in (higher, lower)
    )
    assert higher_value > 1.5 * lower_value
