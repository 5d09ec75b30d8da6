"""How many threads and how much memory this process may use."""

import math
import os
from pathlib import Path

from coevo.errors import InputError

_CGROUP = Path("/sys/fs/cgroup")
_ALWAYS_FITS = 2**26


def _container_limit(name: str) -> list[int]:
    """The numbers in a control-group file; none where there is no such limit."""
    try:
        return [int(word) for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def default_threads() -> int:
    count = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        count = len(os.sched_getaffinity(0))
    if quota := _container_limit("cpu.max"):
        count = min(count, math.ceil(quota[0] / quota[1]))
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(count, int(asked)) if asked.isdecimal() and int(asked) else count


def available_memory() -> int:
    import psutil

    held = psutil.Process().memory_info().rss
    limits = [limit - held for limit in _container_limit("memory.max")]
    return min([psutil.virtual_memory().available, *limits])


def require_memory(size: float, what: str, advice: str) -> None:
    if size > _ALWAYS_FITS and size > (available := available_memory()):
        raise InputError(
            f"{what} needs {size / 1e9:,.1f} GB of memory and {available / 1e9:,.1f} GB is "
            f"available; {advice}"
        )
