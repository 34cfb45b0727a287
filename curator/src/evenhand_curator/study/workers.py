"""Where a study's tasks run: on this machine's cores, or on a Dask cluster."""

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from copy import copy
from functools import partial

lazy from distributed import Client, wait
lazy from joblib import Parallel, delayed, parallel_config

from evenhand_curator.study.fitting import Fitted, run_task
from evenhand_curator.study.plan import Material, Task
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.progress import notice

_CONNECTING_SECONDS = 20
_POLLING_SECONDS = 2
_WORKERLESS_SECONDS = 120
"""Long enough for a cluster that starts its workers on demand."""


def run_tasks(
    material: Material, tasks: Sequence[Task], scheduler: str | None, jobs: int | None
) -> Iterator[tuple[Task, Fitted]]:
    """Results as they come."""
    if tasks:
        yield from _on_cluster(material, tasks, scheduler) if scheduler else _locally(material, tasks, jobs)


def _locally(material: Material, tasks: Sequence[Task], jobs: int | None) -> Iterator[tuple[Task, Fitted]]:
    with parallel_config("loky", inner_max_num_threads=1):
        # No memory-mapping, which would put the register in a shared temporary folder.
        workers = Parallel(jobs or -1, return_as="generator_unordered", max_nbytes=None, batch_size=1)
        yield from workers(delayed(run_task)(material, task) for task in tasks)


def _on_cluster(material: Material, tasks: Sequence[Task], scheduler: str) -> Iterator[tuple[Task, Fitted]]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise BadInput('--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError, RuntimeError:
        raise BadInput(
            f"No Dask scheduler answers at {quoted([scheduler])}. Check the address and TLS settings."
        ) from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # Dask logs a traceback for each failure below
        try:
            yield from _results(client, material, tasks)
        except KilledWorker:
            raise BadInput("Dask's workers keep dying on one task. Give each more memory, and run again.") from None
        except Exception as error:
            # Dask has many ways to say that the scheduler is gone. With the scheduler there, it is a task's own error.
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise BadInput(
                f"The Dask scheduler at {quoted([scheduler])} was lost. Start it, and run the study again."
            ) from None


def _results(client: Client, material: Material, tasks: Sequence[Task]) -> Iterator[tuple[Task, Fitted]]:
    # A task rather than scattered data, so that the scheduler can make it again if a worker dies.
    shared = client.submit(partial(copy, material), pure=False)
    pending = {client.submit(partial(run_task, task=task), shared, pure=False, retries=2) for task in tasks}
    while pending:
        try:
            with client.as_current():
                done, pending = wait(pending, _POLLING_SECONDS, return_when="FIRST_COMPLETED")
        except TimeoutError:
            _require_a_worker(client)
        else:
            yield from (future.result() for future in done)


def _require_a_worker(client: Client) -> None:
    if not client.nthreads():
        notice(f"The Dask cluster has no workers. Waiting up to {_WORKERLESS_SECONDS} seconds for one.")
        deadline = time.monotonic() + _WORKERLESS_SECONDS
        while not client.nthreads():
            if time.monotonic() > deadline:
                raise BadInput("The Dask cluster has no workers. Start one with `dask worker`, and run again.")
            time.sleep(_POLLING_SECONDS)
