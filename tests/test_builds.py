"""Other ways to build: as one file, and for other vector units."""

import gzip
import json
import os
import platform
import shutil
import tempfile
from pathlib import Path

import pytest

from programs import (
    ROOT,
    assert_all_correct,
    get_executable,
    has_gpu,
    is_cuda,
    read_csv,
    run_command,
)
from shapes import CASES


@pytest.mark.parametrize(
    "name",
    [
        "entropy/omp_simd",
        "entropy/gpu_shared",
        "gemm/gpu_split",
        "conv/gpu_im2col",
        "reduce/gpu_shuffle",
    ],
)
def test_standalone_builds_with_the_command_that_it_prints(name, tmp_path):
    get_executable(name, needs_to_run=False)
    generation = run_command(
        "make", "--no-print-directory", "standalone", f"V={name}", f"BUILD={tmp_path}"
    )
    compilation = run_command(
        "bash", "-c", generation.stdout.splitlines()[-1], cwd=tmp_path / "standalone"
    )
    assert (compilation.returncode, compilation.stderr) == (0, "")
    result = run_command(tmp_path / "standalone" / name.replace("/", "_"), "--headline", 50, 70)
    assert result.returncode == (77 if is_cuda(name) and not has_gpu() else 0)
    assert f"{name} " in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("arch", "gencode"),
    [("80", "code=[sm_80,compute_80]"), ("90a", "code=sm_90a"), ("990", "code=compute_80")],
)
def test_arch_selects_the_code_to_build(arch, gencode, tmp_path):
    get_executable("tools/device-info", needs_to_run=False)
    dry_run = run_command("make", "--dry-run", f"ARCH={arch}", f"BUILD={tmp_path}", "tools")
    assert gencode in dry_run.stdout
    assert "compute capability" in run_command("make", f"ARCH=sm_{arch}", "list").stderr


def test_standalone_rejects_what_is_not_a_version():
    assert "not a version" in run_command("make", "standalone", "V=harness/cpu").stderr


@pytest.mark.parametrize(
    ("compiler", "flags", "emulator"),
    [
        ("g++", "-march=haswell", []),
        ("g++", "-march=x86-64", []),
        (
            os.environ.get("AARCH64_CXX", "aarch64-linux-gnu-g++"),
            "-march=armv8-a",
            ["qemu-aarch64"],
        ),
    ],
)
def test_vector_code_is_correct_on_other_processors(compiler, flags, emulator, tmp_path):
    if platform.machine() != "x86_64" or not all(map(shutil.which, [compiler, *emulator[:1]])):
        pytest.skip(f"needs x86-64 and {' '.join([compiler, *emulator[:1]])}")
    build = tmp_path / "out"
    settings = [f"BUILD={build}", f"CXX={compiler}", f"CPU_FLAGS={flags}", "CXXFLAGS=-O1"]
    settings += ["LDFLAGS=-static"] * bool(emulator)
    if "needs GCC" in run_command("make", *settings, "list").stderr:
        pytest.skip(f"{compiler} is too old; name another with AARCH64_CXX")
    build_result = run_command(
        "make", *settings, build / "entropy/omp_simd", build / "gemm/omp", cwd=ROOT
    )
    assert build_result.returncode == 0, build_result.stderr
    for name, cases in ("entropy/omp_simd", CASES["entropy"]), ("gemm/omp", CASES["gemm"][:40]):
        (tmp_path / "rows.csv").unlink(missing_ok=True)
        assert_all_correct(build / name, cases, tmp_path, command_prefix=emulator)


def test_the_tarball_runs_without_git_under_decimal_commas_and_as_another_user():
    if not (ROOT / ".git").exists() or not run_command("git", "ls-files", "scripts/dist.sh").stdout:
        pytest.skip("make dist needs a checkout that git tracks")
    with tempfile.TemporaryDirectory() as name:  # pytest's directories are private
        directory = Path(name)
        directory.chmod(0o777)
        assert run_command("make", "dist", f"BUILD={directory}").returncode == 0
        [tarball] = directory.glob("*.tar.gz")
        command_prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (
            os.geteuid() == 0
        )
        run_command(*command_prefix, "tar", "xf", tarball, cwd=directory)
        project = directory / tarball.name.removesuffix(".tar.gz")
        run_command("localedef", "-i", "de_DE", "-f", "UTF-8", directory / "de_DE.UTF-8")
        variables = {"LOCPATH": name, "LC_ALL": "de_DE.UTF-8", "HOME": name, "LADDER_BUILD": "out"}
        command = [project / "run.sh", 60, 70, "--quick", "--only", "sort", "--max-seconds", 0.5]
        result = run_command(
            *command_prefix, *command, cwd=directory, NVCC="no-nvcc", PIP_NO_INDEX="1", **variables
        )
        assert result.returncode == 0, result.stdout + result.stderr
        assert float(read_csv(project / "results/local/sort.csv")[0]["kernel_ms"]) > 0
        machine = json.loads((project / "results/local/machine.json").read_text())
        assert project.name == "kernel-ladder-" + machine["families"]["sort"]["commit"]


def test_installed_tools_work_outside_the_checkout(tmp_path):
    assert run_command("make", "install", f"PREFIX={tmp_path}").returncode == 0
    (tmp_path / "in.txt").write_text("1 2\n")
    assert (
        run_command(tmp_path / "bin/local-entropy", "in.txt", "out.txt", cwd=tmp_path).returncode
        == 0
    )
    assert (tmp_path / "out.txt").read_text() == "1 1\n"


def test_a_download_with_the_wrong_checksum_is_not_kept(tmp_path):
    (tmp_path / "train-labels-idx1-ubyte.gz").write_bytes(gzip.compress(b"not the data"))
    script = f"has_header() {{ :; }}; apt_install() {{ :; }}; . '{ROOT}/src/snn/common/setup.sh'"
    variables = {"FASHION_MNIST_URL": tmp_path.as_uri()}
    result = run_command(
        "bash", "-c", script + "; download_fashion_mnist", cwd=tmp_path, **variables
    )
    assert (result.returncode, list(tmp_path.glob("data/*/*/*"))) == (1, [])
