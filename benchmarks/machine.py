"""The cores that a timing may use, and the best that one of them can do."""

import os
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

import facsfast

CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def using(threads: int, instruction_set: str | None = None) -> Iterator[None]:
    """Holds facsfast and every peer to so many threads, on as many cores."""
    threads_before, set_before = facsfast.get_num_threads(), facsfast.get_instruction_set()
    _pin(CORES[:threads])  # XLA and TBB have pools that threadpoolctl does not know
    facsfast.set_num_threads(threads)
    facsfast.set_instruction_set(instruction_set or set_before)
    try:
        with threadpool_limits(threads):
            yield
    finally:
        facsfast.set_instruction_set(set_before)
        facsfast.set_num_threads(threads_before)
        _pin(CORES)


def _pin(cores: list[int]) -> None:
    for thread in os.listdir("/proc/self/task"):
        with suppress(ProcessLookupError):  # it has just ended
            os.sched_setaffinity(int(thread), cores)


@dataclass(frozen=True)
class Work:
    """What a job's algorithm cannot do without.

    An operation is one lane of any arithmetic instruction, so a fused multiply-add counts once.
    `bytes` are those that must be read or written, each counted once.
    """

    float32: float = 0
    float64: float = 0
    bytes: float = 0

    def limit(self) -> tuple[float, str]:
        """The least seconds on one core, and whether arithmetic or memory sets them."""
        arithmetic = self.float32 / _operation_rate("f4") + self.float64 / _operation_rate("f8")
        memory = self.bytes / _read_rate(int(self.bytes).bit_length()) if self.bytes else 0
        return max((arithmetic, "arithmetic"), (memory, "memory"))


def _least_seconds(call: Callable[[], object]) -> float:
    with using(threads=1):
        return min(timeit.repeat(call, number=1, repeat=20))


@cache
def _operation_rate(dtype: str) -> float:
    """Multiply-adds a second in a large BLAS product, which comes close to the core's peak."""
    side = 768
    left, right, product = np.ones((3, side, side), dtype)
    return side**3 / _least_seconds(lambda: np.matmul(left, right, out=product))


@cache
def _read_rate(size_bits: int) -> float:
    """Bytes a second from the level of cache or memory that holds a job of this size."""
    values = np.ones(max(1 << size_bits - 1, 1 << 19) // 4, np.float32)
    return values.nbytes / _least_seconds(lambda: values @ values)
