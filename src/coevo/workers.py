"""A thread pool for short tasks that release the GIL, with a progress bar."""

import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from threading import Lock
from typing import Any, Protocol, TypeVar

from coevo.errors import require_count
from coevo.machine import default_threads

Task = TypeVar("Task")
Task_co = TypeVar("Task_co", covariant=True)
Outcome = TypeVar("Outcome")

_QUIET_SECONDS = 1.0
_CHUNK_CELLS = 2**19


class Tasks(Protocol[Task_co]):
    """A list of tasks, or something that counts them and makes them as they are needed."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Task_co]: ...


class Workers:
    """Runs tasks on `threads` threads. Ctrl-C waits only for the tasks already running.

    `progress` says whether long work shows a bar; None shows it on a terminal or in a notebook.
    """

    def __init__(self, threads: int | None = None, progress: bool | None = None) -> None:
        self.threads = default_threads() if threads is None else require_count("threads", threads)
        if progress is None:
            progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self.progress = progress

    def run(
        self,
        work: Callable[[Task], Outcome],
        tasks: Tasks[Task],
        label: str,
        collect: Callable[[Outcome], object] = lambda _: None,
    ) -> None:
        """Call `work` on every task, and `collect` on the outcomes: in order, on this thread."""
        started = time.monotonic()
        bar = None
        with ExitStack() as stack:
            stack.enter_context(_one_blas_thread())
            outcomes = stack.enter_context(closing(self._outcomes(work, tasks)))
            for done, outcome in enumerate(outcomes, 1):
                collect(outcome)
                if bar is not None:
                    bar.update()
                elif self.progress and time.monotonic() - started > _QUIET_SECONDS:
                    from tqdm import tqdm

                    layout = "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
                    bar = tqdm(None, label, len(tasks), False, initial=done, bar_format=layout)
                    stack.callback(bar.close)

    def run_chunks(self, work: Callable[[slice], object], count: int, cells_each: float) -> None:
        """Call `work` on slices that cover `count` characters of `cells_each` cells."""
        step = max(1, int(_CHUNK_CELLS / cells_each))
        chunks = [slice(start, min(start + step, count)) for start in range(0, count, step)]
        self.run(work, chunks, "preparing")

    def _outcomes(
        self, work: Callable[[Task], Outcome], tasks: Tasks[Task]
    ) -> Generator[Outcome, None, None]:
        if self.threads == 1 or len(tasks) <= 1:
            yield from map(work, tasks)
            return
        # A pool per call leaves no threads behind to hang a forked child.
        pool = ThreadPoolExecutor(self.threads, "coevo")
        pending: deque[Future[Outcome]] = deque()
        try:
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > 3 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


_blas_lock = Lock()
_blas_limits: list[Any] = []


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so the last of several overlapping runs restores it."""
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()
