"""The installed C interface's results and errors, on the CPU and on a GPU."""

import ctypes
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from library_bindings import (
    DEVICE_CPU,
    INVALID_ARGUMENT,
    NOT_SUPPORTED,
    OUT_OF_MEMORY,
    SUCCESS,
    Cpu,
    Gpu,
    GuardedArray,
    Handle,
    create_handle,
    install_library,
    load_library,
)
from library_cases import (
    CASE_FACTORIES,
    draw_floats,
    make_conv_case,
    make_entropy_case,
    make_gemm_case,
    make_large_cases,
    make_sort_case,
)
from programs import has_gpu, run_program

TRANSPOSES = list(itertools.product((0, 1), repeat=2))
MAX_EXTENT = 2_000_000_000


@pytest.fixture
def library():
    return load_library(install_library())


@pytest.fixture(params=[Cpu, Gpu], ids=["cpu", "gpu"])
def device(request):
    if request.param is Gpu and not has_gpu():
        pytest.skip("no GPU")
    device = request.param()
    yield device
    device.free_allocations()


@pytest.fixture
def handle(device, library, capfd):
    with create_handle(library, device) as handle:
        yield handle
    assert capfd.readouterr() == ("", ""), "the library printed"


@pytest.fixture
def random():
    return np.random.default_rng(1)


def make_small_case(name, device, random):
    shape_arguments = {
        "gemm": [(5, 6, 7), (0, 0)],
        "conv": [(2, 3, 8, 9, 4, 3, 1, 0)],
        "sort": [100, 0, False],
        "entropy": [(8, 9), 3, 16],
    }
    return CASE_FACTORIES[name](device, random, *shape_arguments[name])


def assert_rejected(handle, case, overrides, pattern):
    status = handle.try_function(case.function_name, **case.arguments | overrides)
    assert status == INVALID_ARGUMENT
    assert re.match(f"{case.function_name}: .*{pattern}", handle.get_last_error())
    case.output.assert_unchanged()


# ---- Results -------------------------------------------------------------------------------------


@pytest.mark.parametrize("name", CASE_FACTORIES)
def test_random_shapes_match_numpy(name, device, handle, random):
    for _ in range(100):
        CASE_FACTORIES[name](device, random).run_and_verify(handle)


def test_large_shapes_match_numpy(device, handle, random):
    for case in make_large_cases(device, random):
        case.run_and_verify(handle)


@pytest.mark.parametrize("transposes", TRANSPOSES)
def test_gemm_applies_transposes_alpha_and_beta(transposes, device, handle, random):
    for sizes in (1, 1, 1), (3, 700, 300), (700, 2, 300), (130, 67, 45), (1031, 772, 520):
        for alpha, beta in (1, 0), (-0.5, 2):
            make_gemm_case(device, random, sizes, transposes, alpha, beta).run_and_verify(handle)


@pytest.mark.parametrize("beta", [0, 1, -2])
@pytest.mark.parametrize(("k", "alpha"), [(0, np.nan), (40, 0)])
def test_gemm_without_a_product_only_scales_c(k, alpha, beta, device, handle, random):
    case = make_gemm_case(device, random, (33, 50, k), alpha=alpha, beta=beta)
    case.arguments |= {"a": None, "b": None}
    case.run_and_verify(handle)


def test_gemm_accepts_exactly_the_disjoint_blocks_of_one_matrix(device, handle, random):
    matrix = GuardedArray(device, draw_floats(random, (9, 10)))
    b = GuardedArray(device, draw_floats(random, (2, 4)))
    arguments = {"transpose_a": 0, "transpose_b": 0, "m": 3, "n": 4, "k": 2, "alpha": 1, "beta": 0}
    arguments |= {"a": matrix.address + 4 * 34, "lda": 10, "b": b.address, "ldb": 4, "ldc": 10}
    for row, column in itertools.product(range(7), repeat=2):
        c_address = matrix.address + 4 * (10 * row + column)
        status = handle.try_function("ladder_sgemm", **arguments, c=c_address)
        has_overlap = 0 < row < 6 and 0 < column < 6
        assert status == (INVALID_ARGUMENT if has_overlap else SUCCESS), (row, column)
        expected = matrix.values.copy()
        if not has_overlap:
            expected[row : row + 3, column : column + 4] = expected[3:6, 4:6] @ b.values
        np.testing.assert_allclose(matrix.read_values(), expected, atol=1e-6)
        matrix.restore_values()


@pytest.mark.parametrize("window_size", [1, 2, 254, 255])
@pytest.mark.parametrize("bit_depth", [4, 8, 16])
def test_entropy_accepts_the_extreme_windows(window_size, bit_depth, device, handle, random):
    make_entropy_case(device, random, (20, 270), window_size, bit_depth).run_and_verify(handle)


def test_a_cached_plan_accepts_arrays_of_any_alignment(device, handle, random):
    for _ in range(8):
        make_gemm_case(device, random, (64, 128, 64), (0, 0)).run_and_verify(handle)
        make_conv_case(device, random, (1, 3, 32, 64, 4, 3, 1, 1)).run_and_verify(handle)
        make_entropy_case(device, random, (32, 64), 5, 4).run_and_verify(handle)
        make_sort_case(device, random, 20_000, key_type=0).run_and_verify(handle)


def test_gpu_calls_that_share_the_workspace_match_the_cpu():
    run_program("tests/gpu/library_calls")


def test_more_shapes_than_the_plan_cache_holds(device, handle, random):
    for key_count in [*range(1, 300), 1, 299]:
        make_sort_case(device, random, key_count, key_type=0).run_and_verify(handle)


def test_two_handles_run_on_two_threads(device, library):
    barrier = threading.Barrier(2, timeout=120)

    def run_cases(seed):
        thread_device, random = type(device)(), np.random.default_rng(seed)
        cases = [make(thread_device, random) for make in [*CASE_FACTORIES.values()] * 10]
        cases += make_large_cases(thread_device, random)
        barrier.wait()
        with create_handle(library, thread_device) as handle:
            for case in cases:
                case.call_function(handle)
            for case in cases:
                case.verify_arrays()
        thread_device.free_allocations()

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(run_cases, [2, 3]))


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("gemm", {"m": 0}),
        ("gemm", {"n": 0, "ldb": 0, "ldc": 0}),
        ("conv", {"batch": 0}),
        ("conv", {"filters": 0}),
        ("sort", {"key_count": 0}),
        ("entropy", {"row_count": 0}),
        ("entropy", {"column_count": 0}),
    ],
)
def test_an_empty_problem_succeeds_and_writes_nothing(name, overrides, device, handle, random):
    case = make_small_case(name, device, random)
    null_pointers = dict.fromkeys(["a", "b", "c", "input", "weights", "output"])
    handle.call_function(case.function_name, **case.arguments | overrides)
    handle.call_function(case.function_name, **case.arguments | overrides | null_pointers)
    case.output.assert_unchanged()


# ---- Errors --------------------------------------------------------------------------------------

INVALID_VALUES = {
    "gemm": {
        **dict.fromkeys(["transpose_a", "transpose_b"], (-1, 111)),
        **dict.fromkeys(["m", "n", "k"], (-1, MAX_EXTENT + 1, 2**32 + 5)),
        **{"lda": (6, -7, 2**62), "ldb": (5, 2**62), "ldc": (5, 2**62)},
    },
    "conv": {
        **dict.fromkeys(["batch", "filters"], (-1, 2**32 + 2)),
        **dict.fromkeys(["channels", "height", "width"], (0, -1, 2**63 - 1)),
        **{"kernel_size": (0, 9, 2**32 + 3), "stride": (0, 32768), "padding": (-1, 2**62)},
    },
    "sort": {"key_type": (-1, 3, 1000), "key_count": (-1,)},
    "entropy": {
        **dict.fromkeys(["row_count", "column_count"], (-1, 2**32 + 8)),
        **{"bit_depth": (0, 5, 32), "window_size": (0, -3, 256)},
    },
}
# The output is last.
POINTER_PARAMETERS = {
    "gemm": ["a", "b", "c"],
    "conv": ["input", "weights", "output"],
    "sort": ["input", "output"],
    "entropy": ["input", "output"],
}


@pytest.mark.parametrize("name", CASE_FACTORIES)
def test_an_invalid_value_is_named_in_the_error(name, device, handle, random):
    case = make_small_case(name, device, random)
    for parameter, values in INVALID_VALUES[name].items():
        for value in values:
            assert_rejected(handle, case, {parameter: value}, rf"\b{parameter}\b.* {value}\b")
    case.run_and_verify(handle)


@pytest.mark.parametrize("name", CASE_FACTORIES)
def test_null_misaligned_and_overlapping_arrays_are_rejected(name, device, handle, random):
    case = make_small_case(name, device, random)
    *input_names, output_name = POINTER_PARAMETERS[name]
    for parameter in POINTER_PARAMETERS[name]:
        assert_rejected(handle, case, {parameter: None}, f"{parameter} must not be NULL")
        address = case.arguments[parameter] + 1
        pattern = f"{parameter} must be aligned .* {address:#x}"
        assert_rejected(handle, case, {parameter: address}, pattern)
    for parameter, byte_offset in itertools.product(input_names, (-4, 4)):
        overrides = {parameter: case.output.address + byte_offset}
        assert_rejected(handle, case, overrides, f"{output_name} must not overlap {parameter}")


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("gemm", dict.fromkeys(["m", "n", "k", "lda", "ldb", "ldc"], MAX_EXTENT)),
        ("conv", dict.fromkeys(["batch", "height", "width"], 1_000_000_000)),
        ("sort", {"key_count": 2**63 - 1}),
        ("entropy", dict.fromkeys(["row_count", "column_count"], MAX_EXTENT)),
    ],
)
def test_sizes_whose_product_overflows_are_rejected(name, overrides, device, handle, random):
    assert_rejected(handle, make_small_case(name, device, random), overrides, "at most")


def test_a_failed_workspace_allocation_leaves_the_handle_usable(device, handle, random):
    case = make_sort_case(device, random, 100_000, is_in_place=True)
    case.run_and_verify(handle)
    case.output.restore_values()
    # The CPU's workspace exceeds the address space, so that no overcommit policy grants it.
    key_count = 2**46 if isinstance(device, Cpu) else 2**39
    status = handle.try_function(case.function_name, **case.arguments | {"key_count": key_count})
    assert status == OUT_OF_MEMORY
    assert re.search(r"cannot allocate \d+ bytes", handle.get_last_error())
    case.output.assert_unchanged()
    case.run_and_verify(handle)


def test_null_handles_and_shapes_are_rejected(library, random):
    with Handle(library, DEVICE_CPU) as handle:
        case = make_small_case("conv", device := Cpu(), random)
        assert_rejected(handle, case, {"shape": None}, "shape must not be NULL")
    handle.pointer = None
    for name in CASE_FACTORIES:
        case = make_small_case(name, device, random)
        assert_rejected(handle, case, {}, "handle must not be NULL")
    assert library.ladder_set_stream(None, None) == INVALID_ARGUMENT
    assert library.ladder_create_handle(None, DEVICE_CPU) == INVALID_ARGUMENT
    library.ladder_destroy_handle(None)


def test_a_cpu_handle_accepts_only_the_null_stream(library):
    with Handle(library, DEVICE_CPU) as handle:
        handle.set_stream(None)
        assert handle.try_function("ladder_set_stream", cuda_stream=2) == INVALID_ARGUMENT
        assert "cuda_stream must be NULL for a CPU handle, got 0x2" in handle.get_last_error()


@pytest.mark.parametrize("device_index", [-2, 1000])
def test_an_absent_device_gives_a_null_handle(device_index, library):
    pointer = ctypes.c_void_p(1)
    status = library.ladder_create_handle(ctypes.byref(pointer), device_index)
    expected_status = INVALID_ARGUMENT if device_index < 0 or has_gpu() else NOT_SUPPORTED
    assert (status, pointer.value) == (expected_status, None)
    assert re.search(f"device_index .*{device_index}", library.ladder_get_last_error().decode())


def test_each_thread_has_its_last_error(library):
    library.ladder_create_handle(None, DEVICE_CPU)
    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(library.ladder_get_last_error).result() == b""
        executor.submit(library.ladder_set_stream, None, None).result()
    assert library.ladder_get_last_error() == b"ladder_create_handle: handle must not be NULL"
