"""The installed C interface on CUDA streams and in CUDA graphs."""

import ctypes
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_ulonglong, c_void_p

import numpy as np
import pytest

from library_bindings import (
    INVALID_ARGUMENT,
    Cpu,
    Gpu,
    GuardedArray,
    Handle,
    create_handle,
    install_library,
    load_library,
)
from library_cases import CASE_FACTORIES, make_large_cases, make_sort_case
from programs import has_gpu

CUDA_SUCCESS, CUDA_ERROR_NOT_READY = 0, 600
CAPTURE_MODE_GLOBAL = 0
DELAY_MICROSECONDS = 1_000_000


@pytest.fixture
def gpu():
    if not has_gpu():
        pytest.skip("no GPU")
    gpu = Gpu()
    yield gpu
    gpu.call_cuda("cudaDeviceSynchronize")
    gpu.free_allocations()


@pytest.fixture
def handle(gpu):
    with create_handle(load_library(install_library()), gpu) as handle:
        yield handle


@pytest.fixture
def random():
    return np.random.default_rng(1)


def record_event(gpu, stream):
    event = gpu.create_object("cudaEventCreateWithFlags", 0)
    gpu.call_cuda("cudaEventRecord", event, stream)
    return event


def delay_stream(gpu, stream):
    """Returns an event that completes at the end of the delay."""
    usleep = ctypes.CDLL(None).usleep
    gpu.call_cuda("cudaLaunchHostFunc", stream, usleep, c_void_p(DELAY_MICROSECONDS))
    return record_event(gpu, stream)


@contextmanager
def capture_graph(gpu):
    """Yields the executable graph, which is valid after the block."""
    graph, executable = c_void_p(), c_void_p()
    gpu.call_cuda("cudaStreamBeginCapture", gpu.stream, CAPTURE_MODE_GLOBAL)
    try:
        yield executable
    finally:
        gpu.call_cuda("cudaStreamEndCapture", gpu.stream, byref(graph))
    gpu.call_cuda("cudaGraphInstantiateWithFlags", byref(executable), graph, c_ulonglong(0))
    gpu.call_cuda("cudaGraphDestroy", graph)


def replay_and_verify(gpu, executable, cases):
    for case in cases:
        case.output.restore_values()
    gpu.call_cuda("cudaGraphLaunch", executable, gpu.stream)
    for case in cases:
        case.verify_arrays()


def get_free_bytes(gpu):
    free_bytes, total_bytes = c_size_t(), c_size_t()
    gpu.call_cuda("cudaMemGetInfo", byref(free_bytes), byref(total_bytes))
    return free_bytes.value


def test_a_new_handle_uses_the_default_stream(gpu, random):
    with Handle(load_library(install_library()), gpu.index) as handle:
        for case in make_large_cases(gpu, random):
            case.call_function(handle)
            gpu.call_cuda("cudaStreamSynchronize", None)
            case.verify_arrays()


def test_a_repeated_call_is_queued_on_a_non_blocking_stream(gpu, handle, random):
    cases = make_large_cases(gpu, random)
    for case in cases:
        case.run_and_verify(handle)
        case.output.restore_values()
    # Until the delay ends the arrays hold zeros, which work on any other stream would read.
    arrays = [array for case in cases for array in (*case.inputs, case.output)]
    copies = [GuardedArray(gpu, array.values) for array in arrays]
    for array, copy in zip(arrays, copies, strict=True):
        gpu.copy_bytes(array.address, copy.address, array.values.nbytes)  # warms up the copy
        zeros = np.zeros_like(array.values)
        gpu.copy_bytes(array.address, zeros.ctypes.data, zeros.nbytes)
    delay_event = delay_stream(gpu, gpu.stream)
    for array, copy in zip(arrays, copies, strict=True):
        gpu.queue_copy(array.address, copy.address, array.values.nbytes)
    for case in cases:
        case.call_function(handle)
    assert gpu.runtime.cudaEventQuery(delay_event) == CUDA_ERROR_NOT_READY, "a call synchronized"
    for case in cases:
        case.verify_arrays()


@pytest.mark.parametrize("is_captured", [False, True], ids=["direct", "captured"])
def test_a_new_stream_waits_for_a_destroyed_stream(is_captured, gpu, handle, random):
    warm_up, first, second = (make_sort_case(gpu, random, 500_000, key_type=0) for _ in range(3))
    warm_up.run_and_verify(handle)
    old_stream = gpu.create_stream()
    handle.set_stream(old_stream)
    delay_event = delay_stream(gpu, old_stream)
    first.call_function(handle)
    gpu.call_cuda("cudaStreamDestroy", old_stream)
    if is_captured:
        with capture_graph(gpu) as executable:
            handle.set_stream(gpu.stream)
            second.call_function(handle)
        gpu.call_cuda("cudaGraphLaunch", executable, gpu.stream)
    else:
        handle.set_stream(gpu.stream)
        second.call_function(handle)
    gpu.call_cuda("cudaStreamSynchronize", gpu.stream)
    assert gpu.runtime.cudaEventQuery(delay_event) == CUDA_SUCCESS
    first.verify_arrays()
    second.verify_arrays()


@pytest.mark.parametrize("is_first_call", [False, True], ids=["repeated", "first"])
def test_a_graph_replays_after_the_workspace_has_grown(is_first_call, gpu, handle, random):
    cases = [make(gpu, random) for make in [*CASE_FACTORIES.values()] * 5]
    cases += make_large_cases(gpu, random)
    for case in [] if is_first_call else cases:
        case.run_and_verify(handle)
        case.output.restore_values()
    with capture_graph(gpu) as executable:
        for case in cases:
            case.call_function(handle)
    for case in cases:
        case.output.assert_unchanged()
    replay_and_verify(gpu, executable, cases)

    make_sort_case(gpu, random, 20_000_000).run_and_verify(handle)
    # If the captured workspace had been freed, these allocations could reuse its memory.
    later_arrays = [GuardedArray(gpu, np.ones(2**20 << shift, np.uint8)) for shift in range(5)]
    replay_and_verify(gpu, executable, cases)
    for array in later_arrays:
        array.assert_unchanged()


def test_calls_on_two_branches_of_a_graph_are_ordered(gpu, handle, random):
    cases = [make_sort_case(gpu, random, 300_000) for _ in range(2)]
    branch_stream = gpu.create_stream()
    with capture_graph(gpu) as executable:
        gpu.call_cuda("cudaStreamWaitEvent", branch_stream, record_event(gpu, gpu.stream), 0)
        for case, stream in zip(cases, (gpu.stream, branch_stream), strict=True):
            handle.set_stream(stream)
            case.call_function(handle)
        gpu.call_cuda("cudaStreamWaitEvent", gpu.stream, record_event(gpu, branch_stream), 0)
    for _ in range(5):
        replay_and_verify(gpu, executable, cases)


def test_growth_and_destruction_free_the_workspace(gpu, random):
    max_key_count = 2**25
    array = GuardedArray(gpu, random.integers(2**32, size=max_key_count, dtype=np.uint32))
    arguments = {"key_type": 0, "input": array.address, "output": array.address}

    def sort_prefixes(key_counts):
        """Returns the free bytes before the handle is destroyed."""
        with create_handle(load_library(install_library()), gpu) as handle:
            for key_count in key_counts:
                handle.call_function("ladder_sort_keys", **arguments, key_count=key_count)
            return get_free_bytes(gpu)

    expected_free_bytes = sort_prefixes([max_key_count])
    free_bytes = sort_prefixes(range(2**22, max_key_count + 1, 2**22))
    assert free_bytes > expected_free_bytes - array.values.nbytes / 2


@pytest.mark.parametrize("name", CASE_FACTORIES)
def test_host_arrays_are_rejected(name, gpu, handle, random):
    case = CASE_FACTORIES[name](Cpu(), random)
    assert handle.try_function(case.function_name, **case.arguments) == INVALID_ARGUMENT
    assert "must be in the memory of GPU 0, got 0x" in handle.get_last_error()
    case.output.assert_unchanged()
    CASE_FACTORIES[name](gpu, random).run_and_verify(handle)
