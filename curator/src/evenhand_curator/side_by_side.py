"""Use the cores for whole tasks, each on one thread.

Sums that a library splits among threads round differently, so a release would differ from machine to machine. Whole
tasks also keep the cores busier: most of these models are too small to split.
"""

import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from threading import Event

from threadpoolctl import ThreadpoolController

from evenhand_shared.progress import step

_MOST_WORKERS = 8
"""Each holds a copy of its rows."""


@dataclass(frozen=True)
class _Cores:
    libraries: ThreadpoolController
    count: int
    """The numerical libraries' own limit, so that a study's workers do not oversubscribe."""
    abandoned: Event = field(default_factory=Event)
    """Set once nobody needs the result, as after an error or Ctrl-C. Tasks that have not begun are then dropped."""

    def claim(self) -> None:
        """OpenMP keeps a limit for each thread, whereas that of BLAS holds for the process."""
        _cores.set(self)
        self.libraries.limit(limits=1, user_api="openmp")


_cores: ContextVar[_Cores | None] = ContextVar("cores", default=None)


@contextmanager
def one_thread_each() -> Iterator[_Cores]:
    """Hold the numerical libraries to one thread. Their threads go to `side_by_side` instead."""
    if cores := _cores.get():
        yield cores
        return
    import_module("evenhand_vendor.boosting")  # only what is loaded can be limited
    libraries = ThreadpoolController()
    cores = _Cores(libraries, min([_MOST_WORKERS, *(one["num_threads"] for one in libraries.info())]))
    token = _cores.set(cores)
    try:
        # Libraries set and restore the warning filters, which threads may do out of turn.
        with libraries.limit(limits=1), warnings.catch_warnings():
            yield cores
    finally:
        _cores.reset(token)


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Collection[Item], description: str = ""
) -> list[Result]:
    """The results in order. With a `description`, progress is shown."""
    if len(items) < 2:
        return [work(item) for item in items]
    progress = step(description, len(items)) if description else nullcontext(lambda: None)
    with one_thread_each() as cores, _workers(cores, cores.count) as workers, progress as advance:
        results = []
        for result in (workers.map if cores.count > 1 else map)(work, items):
            if cores.abandoned.is_set():
                raise CancelledError
            results.append(result)
            advance()
        return results


@contextmanager
def meanwhile[Result](work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Begin `work` beside the block, and give the function that waits for its result."""
    with one_thread_each() as cores:
        own = replace(cores, abandoned=Event())
        with _workers(own, 1) as worker:
            try:
                yield worker.submit(work).result if cores.count > 1 else cache(work)
            finally:
                own.abandoned.set()


@contextmanager
def _workers(cores: _Cores, count: int) -> Iterator[ThreadPoolExecutor]:
    workers = ThreadPoolExecutor(count, initializer=cores.claim)
    try:
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)
