"""Computation announces its long steps here. Nothing is shown unless a command is listening."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def _silent(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda: None)


_listener: ContextVar[Listener] = ContextVar("progress", default=_silent)


def step(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Mark a piece of work. The context yields a function to call after each of its `total` parts."""
    return _listener.get()(description, total)


def track[Item](items: Collection[Item], description: str) -> Iterator[Item]:
    with step(description, len(items)) as advance:
        for item in items:
            yield item
            advance()


def notice(message: str) -> None:
    """Tell the user of something that was done on the way, and that they did not ask for just now."""
    logging.getLogger("evenhand").warning(message)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
