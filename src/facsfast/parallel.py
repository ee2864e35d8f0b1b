"""Spreads Python calls over facsfast's threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController, threadpool_limits

from facsfast.runtime import get_num_threads

_BACKLOG = 3  # items by which one thread may lead another


@contextmanager
def within_thread_limit() -> Iterator[None]:
    """Holds NumPy's BLAS to `set_num_threads`."""
    with threadpool_limits(get_num_threads(), "blas"):
        yield


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """Each keeps its BLAS and core calls to itself. Side by side, the two libraries' own thread
    teams would spin against each other. Work that has not started by the end is dropped.
    """
    controller = ThreadpoolController()
    with (
        controller.limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(
            get_num_threads(),
            initializer=lambda: controller.select(user_api="openmp").limit(limits=1),
        ) as pool,
    ):
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def ahead[Item](items: Iterator[Item]) -> Generator[Item]:
    """Has another thread make the next few items, none of which may be None."""
    with ThreadPoolExecutor(1) as worker:
        pending = deque(worker.submit(next, items, None) for _ in range(_BACKLOG))
        while (item := pending.popleft().result()) is not None:
            pending.append(worker.submit(next, items, None))
            yield item


def overlapped[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """As `map`, with the calls made in order on one other thread while this one makes the items."""
    pending = deque[Future[Result]]()
    with ThreadPoolExecutor(1) as worker:
        for item in items:
            pending.append(worker.submit(function, item))
            if len(pending) > _BACKLOG:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    with workers() as pool:
        return list(pool.map(function, items))
