"""Runs that are stopped, killed or short of room, here and on a cluster."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from videos import repeated

import facsfast
from facsfast.batch import publishing
from facsfast.batch.workers import Processes
from facsfast.cli import main

pytestmark = pytest.mark.whole_program


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def start(study, out, *options, **settings):
    call = [sys.executable, "-m", "facsfast", "analyze", study, "-o", out, "--threads", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*call, *options], start_new_session=True, **pipes, **settings)


def wait_for(condition):
    for _ in range(6000):
        with suppress(OSError, psutil.Error):
            if found := condition():
                return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def reader_of(name, parent):
    def find():
        children = psutil.Process(parent).children(recursive=True)
        return [p for p in children if any(f.path.endswith(name) for f in p.open_files())]

    return wait_for(find)[0]


@pytest.fixture(scope="module")
def study(blink_clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    repeated(blink_clip, 30, folder / "long.mp4")
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(blink_clip, folder / name)
    return folder


@pytest.fixture(scope="module")
def expected(study, tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    with ThreadPoolExecutor(2) as executor:
        assert not facsfast.analyze_files(study, out, executor=executor).failures
    return contents(out)


def assert_whole_or_absent(out, expected):
    visible = {
        name: data for name, data in contents(out).items() if name.endswith((".csv", ".json"))
    }
    assert "long.csv" not in visible
    assert "summary.csv" not in visible
    assert visible.items() <= expected.items()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_rerun_finishes_a_stopped_run(study, expected, tmp_path, number):
    for name in ("summary.csv", "summary.facsfast.json"):
        (tmp_path / name).write_bytes(expected[name])
    run = start(study, tmp_path)
    wait_for(lambda: list(tmp_path.glob(".*/progress/2")))
    workers = psutil.Process(run.pid).children()
    (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)
    errors = run.communicate(timeout=60)[1]  # which waits for the workers too
    if number == signal.SIGINT:
        assert (run.returncode, errors) == (130, "facsfast: interrupted\n")
    wait_for(lambda: not any(p.is_running() and p.status() != "zombie" for p in workers))
    assert_whole_or_absent(tmp_path, expected)
    assert not facsfast.analyze_files(study, tmp_path).failures
    assert contents(tmp_path) == expected


def test_a_killed_worker_is_replaced(study, expected, tmp_path):
    run = start(study, tmp_path)
    reader_of("long.mp4", run.pid).kill()
    assert (run.communicate(timeout=60)[1], run.returncode) == ("", 0)
    assert contents(tmp_path) == expected


def test_a_call_that_always_kills_its_worker_fails_alone():
    with Processes(1) as executor:
        fatal, harmless = executor.submit(os._exit, 1), executor.submit(abs, -2)
        assert harmless.result() == 2
        with pytest.raises(ChildProcessError, match="died twice"):
            fatal.result()


def test_with_a_broken_pool_every_file_is_listed(study, tmp_path):
    with ProcessPoolExecutor(1, initializer=os._exit, initargs=(1,)) as executor:
        batch = facsfast.analyze_files(study, tmp_path, executor=executor, report=lambda _: None)
    assert ["BrokenProcessPool" in cause for cause in batch.failures.values()] == [True] * 3


def test_a_file_that_finds_no_room_fails_alone(study, expected, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

    run = start(study, tmp_path, "--export", "landmarks", preexec_fn=limit)
    assert run.communicate(timeout=60)[1] == f"facsfast: {study}/long.mp4: File too large\n"
    assert run.returncode == 1
    assert not [*tmp_path.glob("long*"), *tmp_path.glob(".*")]
    assert (tmp_path / "a.csv").read_bytes() == expected["a.csv"]


def test_failures_are_listed_even_if_the_summary_finds_no_room(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(publishing, "sync", lambda _: Path("/dev/full").write_text("x"))
    assert main(["analyze", str(tmp_path / "a.mp4"), "-o", str(tmp_path)]) == 1
    assert capsys.readouterr().err.splitlines() == [
        f"facsfast: {tmp_path}/a.mp4: No such file or directory",
        f"facsfast: {tmp_path}/summary.csv: No space left on device",
    ]
    assert not list(tmp_path.iterdir())


def test_a_stop_between_any_two_renames_leaves_no_mixed_tables(blink_clip, tmp_path):
    def code(name, span):
        facsfast.analyze_files(blink_clip, tmp_path / name, span=span)
        return contents(tmp_path / name)

    def rename(path, target, real=Path.rename):
        if next(steps) == 0:
            raise KeyboardInterrupt
        return real(path, target)

    old, new = code("old", (0, 0.2)), code("new", (0, 0.4))
    for allowed in range(7):
        steps, out = (
            iter(range(allowed, -9, -1)),
            shutil.copytree(tmp_path / "old", tmp_path / str(allowed)),
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, "rename", rename)
            with pytest.raises(KeyboardInterrupt):
                code(out.name, (0, 0.4))
        left = contents(out)
        assert left.items() <= old.items() or left.items() <= new.items()
        assert "blink.csv" not in left or {"blink.events.csv", "blink.blinks.csv"} <= left.keys()
        assert code(out.name, (0, 0.4)) == new


def test_a_dask_cluster_that_loses_a_worker_writes_the_same_files(study, expected, tmp_path):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        run = start(study, tmp_path, "--scheduler", cluster.scheduler_address)
        victim = reader_of("long.mp4", os.getpid())
        assert victim.pid in [worker.pid for worker in cluster.workers.values()]
        victim.kill()
        assert (run.communicate(timeout=120)[1], run.returncode) == ("", 0)
    assert contents(tmp_path) == expected
