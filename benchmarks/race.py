"""Times one job in facsfast and in its peers, and sets the ratio against its floors."""

import copy
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pytest
from machine import CORES, Work, using
from pytest_benchmark.fixture import BenchmarkFixture

import facsfast

Call = Callable[[], Any]

SECONDS_EACH = 0.15  # of timing for each contender, unless one call takes longer
SHORTEST_ROUND = 0.001
NO_SLOWER = 0.9  # two timings of the same code differ by up to a tenth


@dataclass
class Result:
    """One row of the table. Times are the seconds of a call in its best round."""

    job: str
    peer: str
    peer_seconds: float
    seconds: float
    floor: float
    avx2_seconds: float | None = None
    two_thread_seconds: float | None = None
    two_thread_peer_seconds: float | None = None
    limit: tuple[float, str] | None = None
    misses: list[str] = field(default_factory=list)

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def require(self, name: str, value: float, least: float) -> None:
        if value < least:
            self.misses.append(f"{name} is {value:.2f}, under {least:.2f}")


class Race:
    """The `race` fixture."""

    def __init__(self, benchmark: BenchmarkFixture, results: list[Result]) -> None:
        # pytest-benchmark's fixture times one function, so each contender gets a copy.
        self._template = copy.copy(benchmark)
        self._unused = [benchmark]
        self._results = results

    def __call__(
        self,
        job: str,
        ours: Call,
        peers: Mapping[str, Call],
        agree: Callable[[Any, Any], object],
        *,
        floor: float | None = None,
        large: bool = False,
        work: Work | None = None,
    ) -> None:
        """Checks the results, times every contender, and fails the test if a floor is missed.

        `agree(ours, theirs)` raises if two results differ. `floor` is the least ratio to the
        fastest peer on one thread. A job without one is part of a sweep, and must reach 2 where
        the peer takes over a millisecond and 1 elsewhere. A `large` job must gain 1.7 from a
        second thread; any other must not lose. A peer that is told its number of threads takes it
        from `facsfast.get_num_threads()`.
        """
        with using(threads=1):
            ours()  # may make plans and load modules
            own_result, own_estimate = _first_call(ours)
            estimates = {}
            for name, call in peers.items():
                their_result, estimates[name] = _first_call(call)
                agree(own_result, their_result)
            del own_result, their_result
            if self._template.disabled:
                self._unused.pop()(ours)
                return
        best: dict[str, float] = {}

        def timed(name: str, call: Call, estimate: float) -> float:
            best[name] = min(best.get(name, math.inf), self._time(job, name, call, estimate))
            return best[name]

        def measure() -> Result:
            with using(threads=1):
                times = {name: timed(name, peers[name], estimates[name]) for name in peers}
                seconds = timed("facsfast", ours, own_estimate)
            peer = min(times, key=times.__getitem__)
            least = floor or (2 if times[peer] > 0.001 else 1)
            result = Result(job, peer, times[peer], seconds, least, limit=work and work.limit())
            result.require("the ratio", result.ratio, least)
            if facsfast.get_instruction_set() == "avx512":
                with using(threads=1, instruction_set="avx2"):
                    result.avx2_seconds = timed("facsfast, AVX2", ours, own_estimate)
                share = seconds / result.avx2_seconds
                if floor:
                    result.require("the share of the ratio that AVX2 keeps", share, 0.5)
                else:
                    result.require("the ratio with AVX2", share * result.ratio, max(1, least / 2))
            if len(CORES) > 1:
                with using(threads=2):
                    result.two_thread_seconds = timed("facsfast, 2", ours, own_estimate)
                    if floor:
                        result.two_thread_peer_seconds = timed(
                            f"{peer}, 2", peers[peer], estimates[peer]
                        )
                gain = seconds / result.two_thread_seconds
                result.require("the gain from two threads", gain, 1.7 if large else NO_SLOWER)
            return result

        result = measure()
        # Other work on the host can slow every round of one contender, so all get more rounds.
        if result.misses or result.seconds > 2.1 * (result.two_thread_seconds or math.inf):
            result = measure()
        self._results.append(result)
        if result.misses:
            pytest.fail(f"{job}: {'; '.join(result.misses)}", pytrace=False)

    def _time(self, job: str, name: str, call: Call, estimate: float) -> float:
        benchmark = self._unused.pop() if self._unused else copy.copy(self._template)
        benchmark.group, benchmark.name = job, name
        benchmark.fullname = f"{self._template.fullname}: {job}: {name}"
        if estimate < SECONDS_EACH:
            estimate = min(estimate, _first_call(call)[1])
        iterations = max(1, round(SHORTEST_ROUND / estimate))
        fewest = 5 if estimate < 0.1 else 3 if estimate < 1 else 1
        rounds = max(fewest, round(SECONDS_EACH / (estimate * iterations)))
        benchmark.pedantic(call, rounds=rounds, iterations=iterations)
        return float(benchmark.stats.stats.min)


def _first_call(call: Call) -> tuple[Any, float]:
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start
