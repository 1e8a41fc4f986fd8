"""PDFium's getters for one item at a time, called for many.

Most of a call through pypdfium2 goes on checking and converting its arguments. Mapping the bare
function over arguments that need no conversion is several times faster.
"""

import ctypes
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def integers(name: str, *arguments: Iterable[Any]) -> Integers:
    """The result of each call. An argument is an int or, from `handles`, a pointer."""
    return np.fromiter(map(_bare(name, ctypes.c_int), *arguments), np.int64)


def addresses(name: str, *arguments: Iterable[Any]) -> Integers:
    return np.fromiter(map(_bare(name, ctypes.c_ssize_t), *arguments), np.int64)


def doubles(name: str, *arguments: Iterable[Any]) -> Floats:
    return np.fromiter(map(_bare(name, ctypes.c_double), *arguments), np.float64)


def outputs(
    name: str, count: int, *arguments: Iterable[Any], shape: tuple[int, int], dtype: str = "f4"
) -> Floats:
    """A row for each of `count` calls, which fill `shape[0]` pointers with `shape[1]` numbers."""
    pointers, numbers = shape
    table = np.zeros((count + 1, pointers * numbers), dtype)
    memory, row = ctypes.c_char.from_buffer(table.data), table.strides[0]
    targets = (
        map(ctypes.byref, repeat(memory), range(offset, count * row, row))
        for offset in range(0, row, row // pointers)
    )
    integers(name, *arguments, *targets)
    return np.nan_to_num(table[:count], posinf=0, neginf=0).astype(np.float64)


def handles(values: Integers) -> list[ctypes.c_void_p]:
    return list(map(ctypes.c_void_p, values.tolist()))


def always(handle: Any) -> Iterator[Any]:
    """One handle as the argument of every call."""
    return repeat(ctypes.byref(ctypes.cast(handle, ctypes.POINTER(ctypes.c_char)).contents))


@cache
def _bare(name: str, result: Any) -> Any:
    address = ctypes.cast(getattr(pdfium, name), ctypes.c_void_p).value
    return ctypes.PYFUNCTYPE(result)(address or 0)
