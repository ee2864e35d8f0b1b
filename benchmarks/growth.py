"""How a job's time and memory grow when its input is ten times the size."""

import ctypes
import re
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from machine import using
from race import Call

# The larger input also falls out of a cache, and its pages come fresh from the system.
TIME_ALLOWANCE, MEMORY_ALLOWANCE = 2.5, 1.5
UNMEASURABLE_BYTES = 2 << 20


@dataclass
class Growth:
    job: str
    time: float
    required_time: float
    megabytes: tuple[float, float]
    required_memory: float


def measure_growth(
    results: list[Growth], job: str, make: Callable[[int], Call], *, time: float, memory: float
) -> None:
    """`make(1)` and `make(10)` give the two calls; `time` and `memory` are the factors by which
    the algorithm must grow. Memory is the peak during a call, beyond its inputs."""
    seconds, peaks = [], []
    with using(threads=1):
        for call in make(1), make(10):
            peaks.append(_peak_bytes(call))
            seconds.append(min(timeit.repeat(call, number=1, repeat=3)))
    factor = seconds[1] / seconds[0]
    results.append(Growth(job, factor, time, (peaks[0] / 1e6, peaks[1] / 1e6), memory))
    if factor > TIME_ALLOWANCE * time:
        pytest.fail(f"{job}: time grows {factor:.0f} times, not {time:g}", pytrace=False)
    if peaks[1] > MEMORY_ALLOWANCE * memory * max(peaks[0], UNMEASURABLE_BYTES):
        pytest.fail(f"{job}: memory grows from {peaks[0]} to {peaks[1]} bytes", pytrace=False)


def _peak_bytes(call: Call) -> int:
    ctypes.CDLL(None).malloc_trim(0)  # memory that malloc has kept would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = _high_water_mark()
    call()
    return _high_water_mark() - before


def _high_water_mark() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
