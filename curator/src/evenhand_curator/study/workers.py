"""Where a study's tasks run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial

from evenhand_curator.study.fitting import Fitted, run_task
from evenhand_curator.study.plan import Material, Task
from evenhand_shared.errors import BadInput, quoted

_CONNECTING_SECONDS = 20


def run_tasks(
    material: Material, tasks: Sequence[Task], scheduler: str | None, jobs: int | None
) -> Iterator[tuple[Task, Fitted]]:
    """Results as they come."""
    if tasks:
        yield from _on_cluster(material, tasks, scheduler) if scheduler else _locally(material, tasks, jobs)


def _locally(material: Material, tasks: Sequence[Task], jobs: int | None) -> Iterator[tuple[Task, Fitted]]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        # No memory-mapping, which would put the register in a shared temporary folder.
        workers = Parallel(jobs or -1, return_as="generator_unordered", max_nbytes=None, batch_size=1)
        yield from workers(delayed(run_task)(material, task) for task in tasks)


def _on_cluster(material: Material, tasks: Sequence[Task], scheduler: str) -> Iterator[tuple[Task, Fitted]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise BadInput('--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError):
        raise BadInput(
            f"No Dask scheduler answers at {quoted([scheduler])}. Check the address and TLS settings."
        ) from None
    with client:
        # A task rather than scattered data, so that the scheduler can make it again if a worker dies.
        shared = client.submit(partial(copy, material), pure=False)
        futures = [client.submit(partial(run_task, task=task), shared, pure=False, retries=2) for task in tasks]
        for _, result in as_completed(futures, with_results=True, loop=client.loop):
            yield result
