"""Device arrays, which dispatch NumPy's functions as CuPy's do."""

import weakref
from types import SimpleNamespace

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import devices

# What the code under test may use. Another test checks that the real CuPy has each of them.
METHODS = {"any", "clip", "copy", "ravel", "reshape", "sum"}
FUNCTIONS = {
    "asarray",
    "empty_like",
    "fill_diagonal",
    "flatnonzero",
    "partition",
    "unpackbits",
    "where",
}
UFUNCS = set(
    "absolute add bitwise_or divide fmax greater greater_equal invert isnan less matmul maximum "
    "multiply sqrt subtract".split()
)


def allocate(result):
    if not isinstance(result, np.ndarray | np.generic):
        return result
    card, result = devices.current(), np.asarray(result)
    if result.base is None:
        card.take(result.nbytes)
        weakref.finalize(result, card.take, -result.nbytes)
    return DeviceArray(result, card)


def asarray(array):
    return array if isinstance(array, DeviceArray) else allocate(np.array(array))


def unwrap(value):
    if isinstance(value, tuple):
        return tuple(map(unwrap, value))
    if isinstance(value, np.ndarray | list):
        raise TypeError("a host array in a device operation")
    if not isinstance(value, DeviceArray):
        return value
    assert value.card is devices.current(), "an array of another device"
    return value.contents


def call(function, arguments, options):
    options = {name: unwrap(value) for name, value in options.items()}
    with np.errstate(all="ignore"):
        result = function(*unwrap(arguments), **options)
    return DeviceArray(result, devices.current()) if "out" in options else allocate(result)


class DeviceArray(NDArrayOperatorsMixin):
    def __init__(self, contents, card):
        self.contents, self.card = contents, card
        self.shape, self.size, self.dtype = contents.shape, contents.size, contents.dtype

    def get(self):
        self.card.downloaded += self.contents.nbytes
        return unwrap(self).copy()

    @property
    def T(self):
        return DeviceArray(self.contents.T, self.card)

    @property
    def data(self):
        assert self.contents.flags.c_contiguous
        return SimpleNamespace(ptr=unwrap(self).ctypes.data)

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        return lambda *arguments, **options: call(getattr(unwrap(self), name), arguments, options)

    def __array__(self, *_, **__):
        raise TypeError("no implicit conversion to a NumPy array")

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        assert method == "__call__"
        assert ufunc.__name__ in UFUNCS, ufunc
        return call(ufunc, inputs, options)

    def __array_function__(self, function, types, arguments, options):
        assert function.__name__ in FUNCTIONS, function
        return asarray(*arguments) if function is np.asarray else call(function, arguments, options)

    def __getitem__(self, index):
        # A host array may serve as an index.
        return allocate(unwrap(self)[index if isinstance(index, np.ndarray) else unwrap(index)])

    def __setitem__(self, index, value):
        unwrap(self)[unwrap(index)] = unwrap(value)

    def __len__(self):
        return len(self.contents)

    def __bool__(self):
        return bool(unwrap(self))

    def __float__(self):
        return float(unwrap(self))
