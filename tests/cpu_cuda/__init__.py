"""A stand-in for CuPy that runs coevo's real CUDA sources and tiling code on the CPU.

It is as strict as CuPy where that catches mistakes: device and host arrays do not mix, an array
belongs to one device, and memory runs out. It says nothing of speed, or of races between threads.
"""

from types import SimpleNamespace

import numpy as np

from . import cublas, devices
from .arrays import allocate, asarray
from .kernels import RawModule

__all__ = ["RawModule", "asarray", "cuda", "empty", "get_default_memory_pool", "zeros"]


def zeros(shape, dtype):
    return allocate(np.zeros(shape, dtype))


def empty(shape, dtype):
    return allocate(np.full(shape, 99, dtype))  # never zero by luck


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


cuda = SimpleNamespace(
    Device=devices.Device,
    Stream=devices.Stream,
    get_current_stream=devices.Stream,
    cublas=cublas,
    device=SimpleNamespace(get_cublas_handle=lambda: 0),
    memory=SimpleNamespace(OutOfMemoryError=devices.OutOfMemoryError),
    runtime=SimpleNamespace(
        getDeviceCount=lambda: len(devices.cards),
        getDeviceProperties=lambda number: {"name": b"Pretend GPU"},
        CUDA_R_8I=3,
        CUDA_R_32I=10,
    ),
)
