"""Threads only slow down matrix products as small as the studies'."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401 (SciPy brings a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # looking for them takes longer than many a table


def one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit
