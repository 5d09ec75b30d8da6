"""Compiles CUDA source as C++, and runs its threads one after another."""

import ctypes
import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from . import devices
from .arrays import unwrap

PRELUDE = """
#include <math.h>
#define __global__
#define __device__
static thread_local struct { unsigned x; } blockIdx, threadIdx, blockDim, gridDim;
"""
LAUNCHER = """
extern "C" void launch_{name}(unsigned blocks, unsigned threads, {parameters}) {{
    gridDim.x = blocks, blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
        for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) {name}({arguments});
}}
"""
TYPES = {
    "unsigned char": np.uint8,
    "signed char": np.int8,
    "int": np.int32,
    "unsigned int": np.uint32,
    "long long": np.int64,
    "double": np.float64,
}
GUARD = 256


@cache
def _compiled(code):
    assert "__shared__" not in code, "threads that cooperate cannot run one after another"
    kernels = dict(re.findall(r"__global__ void (\w+)\(([^)]*)\)", code))
    for name, parameters in kernels.items():
        arguments = ",".join(re.findall(r"(\w+)\s*(?:,|$)", parameters))
        code += LAUNCHER.format(name=name, parameters=parameters, arguments=arguments)
    with TemporaryDirectory() as folder:
        library = Path(folder) / "kernels.so"
        command = ["c++", "-O1", "-fno-strict-aliasing", "-shared", "-fPIC", "-xc++", "-"]
        subprocess.run([*command, "-o", library], input=PRELUDE + code, text=True, check=True)
        return ctypes.CDLL(str(library)), kernels


class RawModule:
    def __init__(self, code):
        self.library, self.kernels = _compiled(code)

    def get_function(self, name):
        declared = re.findall(r"(const )?(\w[\w ]*?)(\*?) \w+\s*(?:,|$)", self.kernels[name])

        def launch(grid, block, arguments):
            assert min(grid) > 0
            devices.current().launches += 1
            passed, outputs = [], []
            for (constant, kind, pointer), argument in zip(declared, arguments, strict=True):
                if not pointer:
                    assert type(argument) is {"long long": int, "double": float}[kind]
                    passed.append(np.ctypeslib.as_ctypes_type(TYPES[kind])(argument))
                    continue
                array = unwrap(argument)
                assert array.dtype == TYPES[kind]
                assert array.flags.c_contiguous
                if not constant:  # a margin on both sides shows writes out of bounds
                    padded = np.pad(array.ravel(), GUARD, constant_values=77)
                    outputs.append((array, padded))
                    array = padded[GUARD:]
                passed.append(ctypes.c_void_p(array.ctypes.data))
            self.library[f"launch_{name}"](*grid, *block, *passed)
            for array, padded in outputs:
                assert (np.append(padded[:GUARD], padded[-GUARD:]) == 77).all()
                array.flat = padded[GUARD:-GUARD]

        return launch
