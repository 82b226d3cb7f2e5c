"""How Make finds its compilers, the GPU and OpenBLAS, and what `make clean` may remove."""

import os
import shutil

import pytest

from programs import get_executable, run_command

# A CUDA driver with two GPUs, of which CUDA_VISIBLE_DEVICES selects one or both.
MOCK_DRIVER = """
#include <cstdlib>
static const int kCapabilities[] = {75, 89}, kMajorAttribute = 75;
static const char* selection = std::getenv("CUDA_VISIBLE_DEVICES");
extern "C" {
int cuInit(unsigned) { return 0; }
int cuGetErrorName(int, const char** name) { return *name = "", 0; }
int cuDeviceGetCount(int* count) { return *count = selection[1] ? 2 : 1, 0; }
int cuDeviceGet(int* device, int index) { return *device = selection[2 * index] - '0', 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int capability = kCapabilities[device];
  return *value = attribute == kMajorAttribute ? capability / 10 : capability % 10, 0;
}
}
"""


def run_make(*arguments, **variables):
    return run_command("make", "--no-print-directory", "-s", *arguments, **variables)


def get_make_variable(name, *arguments, **variables):
    completed_process = run_make(f"print-{name}", *arguments, **variables)
    assert completed_process.returncode == 0, completed_process.stderr
    return completed_process.stdout.strip()


def write_compiler(path, flags):
    path.write_text(
        f'#!/bin/sh\nexec {shutil.which(os.environ.get("CXX", "g++"))} -w {flags} "$@"\n'
    )
    path.chmod(0o755)
    return path


def test_a_gcc_that_is_too_old_is_reported(tmp_path):
    compiler = write_compiler(tmp_path / "g++", "-U__GNUC__ -D__GNUC__=12")
    completed_process = run_make("list", f"CXX={compiler}")
    assert completed_process.returncode == 2
    assert "is GCC 12, but C++23 needs GCC 13 or later" in completed_process.stderr


def test_a_compiler_that_nvcc_rejects_removes_only_the_cuda_programs(tmp_path):
    get_executable("tools/device-info", needs_to_run=False)
    compiler = write_compiler(tmp_path / "g++", "-U__GNUC__ -D__GNUC__=99")
    assert get_make_variable("cuda_host_cxx", f"CXX={compiler}") not in ("", str(compiler))
    listing = run_make("list", f"CUDA_HOST_CXX={compiler}").stdout
    missing_dependencies = dict(line.split("\t") for line in listing.splitlines())
    assert missing_dependencies["entropy/omp_simd"] == ""
    assert "install g++-1" in missing_dependencies["entropy/gpu_shared"]


def test_a_toolkit_that_is_too_old_is_reported(tmp_path):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text("#!/bin/sh\necho Cuda compilation tools, release 11.8, V11.8.89\n")
    nvcc.chmod(0o755)
    assert "older than CUDA 12" in get_make_variable("cuda.missing", f"NVCC={nvcc}")


def test_arch_follows_the_devices_that_the_driver_reports(tmp_path):
    get_executable("tools/device-info", needs_to_run=False)
    (tmp_path / "driver.cpp").write_text(MOCK_DRIVER)
    run_command("g++", "-shared", "-fPIC", "driver.cpp", "-o", "libcuda.so.1", cwd=tmp_path)
    for selection, expected_arch in ("0", "75"), ("1", "89"), ("0,1", "89"):
        variables = {
            "ARCH": "",
            "LD_LIBRARY_PATH": str(tmp_path),
            "CUDA_VISIBLE_DEVICES": selection,
        }
        assert get_make_variable("ARCH", **variables) == expected_arch


def test_openblas_is_found_without_pkg_config_and_its_threaded_build_is_preferred(tmp_path):
    (tmp_path / "openblas").mkdir()
    for name in "openblas/openblas_config.h", "libopenblas.so", "libopenblasp.so":
        (tmp_path / name).touch()
    variables = dict.fromkeys(["CPATH", "LIBRARY_PATH", "PKG_CONFIG_LIBDIR"], str(tmp_path))
    variables["PKG_CONFIG_PATH"] = ""
    assert get_make_variable("openblas.libs", **variables) == "-lopenblasp"
    assert get_make_variable("openblas.cflags", **variables) == f"-isystem {tmp_path}/openblas/"
    assert get_make_variable("openblas.missing", **variables) == ""


@pytest.mark.parametrize(
    "build", ["{0}/a {0}/b/out", "{0}/a", "{0}/a/", "{0}/*", "{0}/out;{0}/a", "{0}/a/notes.txt", ""]
)
def test_make_clean_keeps_files_that_make_did_not_create(build, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/notes.txt").write_text("existing")
    setting = "BUILD=" + build.format(tmp_path)
    run_make(
        setting, "standalone", "V=sort/cpu"
    )  # building in a directory does not mark it as created by Make
    completed_process = run_make(setting, "clean")
    assert completed_process.returncode == 2
    assert (
        "BUILD must be" in completed_process.stderr or "did not create" in completed_process.stderr
    )
    assert (tmp_path / "a/notes.txt").read_text() == "existing"


@pytest.mark.parametrize("goal", ["standalone", "{0}/obj/src/harness/text.cpp.o"])
def test_make_clean_removes_the_directory_that_make_created(goal, tmp_path):
    build = tmp_path / "new/out"
    assert run_make(f"BUILD={build}", goal.format(build), "V=sort/cpu").returncode == 0
    for _ in range(2):
        assert run_make(f"BUILD={build}", "clean").returncode == 0
        assert list(build.parent.iterdir()) == []
