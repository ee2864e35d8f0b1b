"""Where jobs run: processes on this machine, or a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from facsfast.extras import require_extra
from facsfast.runtime import get_instruction_set
from facsfast.video.landmarks import load_quietly

_CONNECT_SECONDS = 15


class Processes(Executor):
    """Each process is a pool of its own, since a death breaks every call in a pool.

    A call whose process dies gets one more try, in a new one.
    """

    def __init__(self, count: int) -> None:
        self._minders, self._minded = ThreadPoolExecutor(count), threading.local()
        self._pools: list[Any] = []
        self._lock, self._closed = threading.Lock(), False

    def submit[**P, T](self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        def call() -> T:
            for _ in range(2):
                try:
                    return self._pool().submit(fn, *args, **kwargs).result()
                except BrokenExecutor:
                    del self._minded.pool
            raise ChildProcessError("its worker died twice; it may have run out of memory")

        return self._minders.submit(call)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._minders.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
        for pool in self._pools:
            pool.shutdown(wait)
        self._minders.shutdown(wait)

    def _pool(self) -> Executor:
        # Unlike the standard pool, loky does not run the user's script again in each process.
        from loky import ProcessPoolExecutor

        with self._lock:
            if self._closed:
                raise RuntimeError("the run has ended")
            if not hasattr(self._minded, "pool"):
                alone = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
                self._minded.pool = ProcessPoolExecutor(
                    1,
                    initializer=_settle_in,
                    initargs=(os.getpid(),),
                    env=alone | {"FACSFAST_SIMD": get_instruction_set()},
                )
                self._pools.append(self._minded.pool)
        pool: Executor = self._minded.pool
        return pool


def _settle_in(parent: int) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run decides what Ctrl-C means
    threading.Thread(target=follow_parent, daemon=True).start()
    load_quietly()


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    require_extra("dask", "--scheduler", "distributed")
    from distributed import Client
    from distributed.comm import resolve_address

    resolve_address(address)  # a client that fails on this takes half a minute to close
    with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        yield client.get_executor(pure=False)
