"""The `race` and `growth` fixtures, and the tables that end a run."""

import os
from collections.abc import Callable
from functools import partial

# They would hold OpenBLAS below its best, and are read when it loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import pytest
from growth import Growth, measure_growth
from pytest_benchmark.fixture import BenchmarkFixture
from race import Race, Result

import facsfast

RESULTS: list[Result] = []
GROWTHS: list[Growth] = []


@pytest.fixture
def race(benchmark: BenchmarkFixture) -> Race:
    return Race(benchmark, RESULTS)


@pytest.fixture
def growth() -> Callable[..., None]:
    return partial(measure_growth, GROWTHS)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    def table(title: str, heading: str, rows: list[list[str]]) -> None:
        if not rows:
            return
        terminalreporter.section(title)
        rows = [heading.split(" | "), *rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        for row in rows:
            terminalreporter.line(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |")

    table(
        f"ratios to the fastest peer, on one thread with {facsfast.get_instruction_set()}",
        "Job | Peer | Peer, ms | facsfast, ms | Limit, ms | Ratio | Floor | AVX2 | Two threads each"
        " | Second thread's gain | Missed",
        [_race_row(result) for result in RESULTS],
    )
    table(
        "growth at ten times the size",
        "Job | Time | Required | Memory, MB | Required",
        [_growth_row(result) for result in GROWTHS],
    )


def _race_row(result: Result) -> list[str]:
    return [
        result.job,
        result.peer,
        _milliseconds(result.peer_seconds),
        _milliseconds(result.seconds),
        f"{_milliseconds(result.limit[0])}, {result.limit[1]}" if result.limit else "",
        _ratio(result.peer_seconds, result.seconds),
        f"{result.floor:g}",
        _ratio(result.peer_seconds, result.avx2_seconds),
        _ratio(result.two_thread_peer_seconds, result.two_thread_seconds),
        _ratio(result.seconds, result.two_thread_seconds),
        "MISSED" if result.misses else "",
    ]


def _growth_row(result: Growth) -> list[str]:
    return [
        result.job,
        f"x{result.time:.1f}",
        f"x{result.required_time:g}",
        "{:.1f} to {:.1f}".format(*result.megabytes),
        f"x{result.required_memory:g}",
    ]


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.3g}" if seconds < 0.1 else f"{seconds * 1000:,.0f}"


def _ratio(slower: float | None, faster: float | None) -> str:
    if slower is None or faster is None:
        return ""
    return f"{slower / faster:.3g}" if slower < 100 * faster else f"{slower / faster:,.0f}"
