"""Runs each stage of a recording on its own thread, so that the stages overlap."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")

_END: Any = object()


def in_background(items: Iterable[Item], ahead: int = 4) -> Generator[Item, None, None]:
    """Yield the items, while another thread already works on the next few."""
    iterator = iter(items)
    worker = ThreadPoolExecutor(1, "recording")
    try:
        # The first item may wait long for the compiler. Made on this thread, Ctrl-C can stop it.
        item = next(iterator, _END)
        coming = deque(worker.submit(next, iterator, _END) for _ in range(ahead - 1))
        while item is not _END:
            coming.append(worker.submit(next, iterator, _END))
            yield item
            item = coming.popleft().result()
    finally:
        worker.shutdown(cancel_futures=True)
        if isinstance(iterator, Generator):
            iterator.close()
