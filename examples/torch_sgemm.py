"""Multiplies PyTorch tensors on the GPU, on PyTorch's current stream.

Usage: python3 torch_sgemm.py ~/.local/lib/libladder.so
"""

import sys
from ctypes import CDLL, byref, c_char_p, c_float, c_int64, c_void_p

import torch

library = CDLL(sys.argv[1])
library.ladder_get_last_error.restype = c_char_p


def check_status(status: int) -> None:
    if status != 0:
        raise RuntimeError(library.ladder_get_last_error().decode())


def get_matrix_arguments(matrix: torch.Tensor) -> tuple[c_void_p, c_int64]:
    """Returns the pointer and the leading dimension."""
    assert matrix.dtype == torch.float32 and matrix.stride(1) == 1
    return c_void_p(matrix.data_ptr()), c_int64(matrix.stride(0))


m, n, k = 1000, 2000, 3000
a, b = torch.rand(m, k, device="cuda"), torch.rand(k, n, device="cuda")
c = torch.empty(m, n, device="cuda")

handle = c_void_p()
check_status(library.ladder_create_handle(byref(handle), a.device.index))
check_status(library.ladder_set_stream(handle, c_void_p(torch.cuda.current_stream().cuda_stream)))
product_arguments = (c_float(1), *get_matrix_arguments(a), *get_matrix_arguments(b))
output_arguments = (c_float(0), *get_matrix_arguments(c))
sizes = map(c_int64, (m, n, k))
check_status(library.ladder_sgemm(handle, 0, 0, *sizes, *product_arguments, *output_arguments))
print(torch.allclose(c.double(), a.double() @ b.double(), rtol=1e-5))
library.ladder_destroy_handle(handle)
