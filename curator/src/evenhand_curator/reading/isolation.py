"""A process of its own for a parser written in C, which a damaged file can crash."""

import faulthandler
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from functools import cache

lazy from joblib.externals.loky import ProcessPoolExecutor

from evenhand_shared.errors import BadInput

_IDLE_SECONDS = 10


def isolated[T](read: Callable[[], T], source: str) -> T:
    try:
        return _worker().submit(read).result()
    except BrokenExecutor:
        _worker.cache_clear()
        raise BadInput(f"{source} is damaged, or too large for this computer's memory. Get a new copy.") from None
    except BadInput as error:
        raise error from None


@cache
def _worker() -> Executor:
    # Unlike the standard library's, this one does not run the user's script again as it starts.
    return ProcessPoolExecutor(
        1, timeout=_IDLE_SECONDS, initializer=faulthandler.disable, env={"PYTHONFAULTHANDLER": ""}
    )
