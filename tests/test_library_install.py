"""libladder as a package: its files, its symbols, and programs that are built against it."""

import ctypes
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from library_bindings import (
    NOT_SUPPORTED,
    PARAMETERS,
    Cpu,
    create_handle,
    get_make_variable,
    install_library,
    load_library,
    run_checked,
)
from library_cases import CASE_FACTORIES
from programs import BUILD, ROOT, VERIFY_ONLY, has_gpu, run_command

EXPORTED_SYMBOLS = {
    *PARAMETERS,
    *("ladder_create_handle", "ladder_destroy_handle", "ladder_get_last_error"),
}
STRICT_FLAGS = ("-Wall", "-Wextra", "-pedantic", "-Werror")
# The system's compiler, linker and libgomp can be older than those that built the library.
SYSTEM_CC = shutil.which("gcc", path="/usr/bin") or "cc"


@pytest.fixture
def prefix():
    return install_library()


def query_pkg_config(prefix, *options):
    variables = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return shlex.split(run_checked("pkg-config", *options, "ladder", **variables))


def build_and_run_c_consumer(prefix, is_static, directory):
    flags = query_pkg_config(prefix, "--cflags", "--libs", *["--static"] * is_static)
    if is_static:
        flags[flags.index("-lladder")] = "-l:libladder.a"
        flags += ["-DCOUNT_ALLOCATIONS", "-Wl,--wrap=malloc,--wrap=posix_memalign"]
    source = ROOT / "tests/library/consumer.c"
    run_checked(SYSTEM_CC, "-std=c99", "-fopenmp", *STRICT_FLAGS, source, *flags, cwd=directory)
    # libgomp is the one that the compiler linked.
    libgomp = Path(run_checked(SYSTEM_CC, "-print-file-name=libgomp.so").strip()).resolve()
    search_path = f"{libgomp.parent}" + ("" if is_static else f":{prefix / 'lib'}")
    run_checked(directory / "a.out", cwd=directory, LD_LIBRARY_PATH=search_path)


def test_the_installed_files_have_the_header_version(prefix):
    header = (prefix / "include/ladder/ladder.h").read_text()
    major, minor, patch = re.findall(r"#define LADDER_VERSION_\w+ (\d+)", header)
    version, soname = f"{major}.{minor}.{patch}", f"libladder.so.{major}.{minor}"
    assert {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()} == {
        *("include/ladder/ladder.h", "lib/pkgconfig/ladder.pc", "lib/cps/ladder/ladder.cps"),
        *("lib/libladder.a", "lib/libladder.so", f"lib/{soname}", f"lib/libladder.so.{version}"),
    }
    assert f"[{soname}]" in run_checked("readelf", "--dynamic", prefix / "lib/libladder.so")
    assert query_pkg_config(prefix, "--modversion") == [version]


@pytest.mark.parametrize(("name", "option"), [("libladder.so", "-D"), ("libladder.a", "-g")])
def test_only_the_interface_is_exported(name, option, prefix):
    listing = run_checked("nm", option, "--defined-only", prefix / "lib" / name)
    assert set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)) == EXPORTED_SYMBOLS


def test_the_shared_library_needs_no_cuda_library_and_no_build_path(prefix):
    entries = run_checked("readelf", "--dynamic", prefix / "lib/libladder.so")
    assert not re.search("libcu|libnv|RPATH|RUNPATH", entries)


@pytest.mark.parametrize("is_static", [False, True], ids=["shared", "static"])
def test_a_c_program_builds_with_pkg_config(is_static, prefix, tmp_path):
    build_and_run_c_consumer(prefix, is_static, tmp_path)


@pytest.mark.parametrize("target", ["ladder::ladder", "ladder::ladder_static"])
def test_the_cmake_example(target, prefix, tmp_path):
    if not shutil.which("cmake"):
        pytest.skip("needs CMake")
    project = shutil.copytree(ROOT / "examples/cmake", tmp_path / "project")
    script = project / "CMakeLists.txt"
    script.write_text(script.read_text().replace("ladder::ladder)", f"{target})"))
    options = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS={' '.join(STRICT_FLAGS)}"
    run_checked("cmake", "-S", ".", "-B", "build", *options, cwd=project)
    run_checked("cmake", "--build", "build", cwd=project)
    assert run_checked(project / "build/multiply") == "14 32\n32 77\n"
    is_shared = "libladder" in run_checked("readelf", "--dynamic", project / "build/multiply")
    assert is_shared == (target == "ladder::ladder")

    script.write_text(re.sub(r"\(ladder [\d.]+", "(ladder 99", script.read_text()))
    assert "compatible" in run_command("cmake", "build", cwd=project).stderr


def run_python_example(name, prefix):
    return run_checked(
        sys.executable, ROOT / "examples" / name, prefix / "lib/libladder.so", cwd=prefix
    )


def test_the_numpy_example(prefix):
    assert run_python_example("numpy_entropy.py", prefix) == "[0.   1.25 2.25 2.  ]\n"


def test_the_torch_example(prefix):
    if not has_gpu():
        pytest.skip("no GPU")
    pytest.importorskip("torch")
    assert run_python_example("torch_sgemm.py", prefix) == "True\n"


def test_the_static_library_coexists_with_a_program_s_cuda_runtime(prefix, tmp_path):
    if reason := get_make_variable("cuda.missing"):
        pytest.skip(reason)
    shutil.copy(prefix / "lib/libladder.a", tmp_path)  # nvcc mishandles spaces in paths
    shutil.copytree(prefix / "include", tmp_path / "include")
    command = get_make_variable("NVCC"), "-ccbin", get_make_variable("cuda_host_cxx"), "-Iinclude"
    command += "-gencode", get_make_variable("gencode"), ROOT / "tests/library/cuda_consumer.cu"
    libraries = query_pkg_config(prefix, "--static", "--libs-only-l")
    run_checked(*command, "-L.", *libraries, cwd=tmp_path)
    completed_process = run_command(tmp_path / "a.out")
    assert completed_process.returncode == (0 if has_gpu() else 77), completed_process.stdout
    assert has_gpu() or "no GPU" in completed_process.stdout


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_the_benchmark_program_passes_the_harness_checks(device):
    if device == "gpu" and not has_gpu():
        pytest.skip("no GPU")
    executable = BUILD / "tests/library/library_version"
    run_checked("make", get_make_variable("BUILD") + "/tests/library/library_version")
    for family in "conv", "entropy", "gemm", "image", "sort":
        run_checked(executable, family, device, "--headline", 50, 70, *VERIFY_ONLY)


def unpack_tarball(directory):
    run_checked("make", "dist", f"BUILD={directory / 'dist'}")
    [tarball] = directory.glob("dist/*.tar.gz")
    run_checked("tar", "xf", tarball, cwd=directory)
    return directory / tarball.name.removesuffix(".tar.gz")


def clone_repository(directory):
    run_checked("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), directory / "clone")
    return directory / "clone"


@pytest.mark.parametrize("fetch_source", [unpack_tarball, clone_repository])
def test_the_library_installs_from_source_without_cuda(fetch_source, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a checkout, for make dist and git clone")
    source_directory = fetch_source(tmp_path)
    # Generic CPU flags also test the portable build.
    settings = "BUILD=out", "NVCC=no-nvcc", "CPU_FLAGS=", "CXXFLAGS=-O1", "PREFIX=~/my prefix"
    output = run_checked(
        "make", "install-library", *settings, cwd=source_directory, HOME=str(tmp_path)
    )
    assert "libladder has no GPU kernels: nvcc was not found" in output
    shutil.rmtree(source_directory)

    prefix = tmp_path / "my prefix"
    build_and_run_c_consumer(prefix, True, tmp_path)
    library, device, random = load_library(prefix), Cpu(), np.random.default_rng(4)
    with create_handle(library, device) as handle:
        for make_case in [*CASE_FACTORIES.values()] * 20:
            make_case(device, random).run_and_verify(handle)
    assert library.ladder_create_handle(ctypes.byref(ctypes.c_void_p()), 0) == NOT_SUPPORTED
    assert b"built without CUDA" in library.ladder_get_last_error()
